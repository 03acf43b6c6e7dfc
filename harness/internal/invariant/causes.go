package invariant

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/kubeobj"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// maxOwnerDepth keeps a cycle of owners from being followed for ever.
const maxOwnerDepth = 6

// causes traces what Kubernetes' own controllers do back to the write that led to it. It looks only at
// the objects, since a real cluster does not say which of its controllers acted.
type causes struct {
	run    clusterView
	writes int
	// deleted holds the objects, other than pods, that are being deleted or are gone.
	deleted map[types.UID]deletion
	// ownerEdits holds the last write to each object's owners. podDeletingEdits holds, for each
	// workload or node, the last write that made Kubernetes delete its pods.
	ownerEdits, podDeletingEdits map[types.UID]write
	// teardowns counts the deletions that are teardowns.
	teardowns int

	// madeFor maps each object that the controller created to the custom resource that it was reconciling, even if that is no
	// owner. A binary does not say what it reconciles, so its objects may map to several of the subjects.
	madeFor  map[types.UID][]types.UID
	subjects []client.Object
	custom   map[types.NamespacedName]types.UID
	requests map[int64]types.NamespacedName
}

// clusterView is the part of a Run that causes needs.
type clusterView interface {
	kube.Reader
	Now() time.Time
	Note(string)
	Operator() *plugin.Operator
}

// write is a commit by the controller or by a step of the scenario.
type write struct {
	// number counts from 1, so zero means that there is no such write.
	number int
	at     time.Time
	own    bool
	verb   string
	key    kube.Key
}

type deletion struct {
	write
	object client.Object
	// teardown is set if someone other than the controller deleted a custom
	// resource, and so asked for all that belongs to it to go.
	teardown bool
}

func newCauses(run clusterView) *causes {
	return &causes{
		run: run, deleted: map[types.UID]deletion{}, ownerEdits: map[types.UID]write{}, podDeletingEdits: map[types.UID]write{},
		madeFor: map[types.UID][]types.UID{}, custom: map[types.NamespacedName]types.UID{},
		requests: map[int64]types.NamespacedName{},
	}
}

func isCustom(kind schema.GroupKind) bool {
	return strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io")
}

func isDirectWrite(c *kube.Change) bool {
	return c.Actor == kube.ActorController || c.Actor == kube.ActorScenario
}

func (l *causes) newWrite(c *kube.Change, verb string) write {
	l.writes++
	return write{number: l.writes, at: l.run.Now(), own: c.Actor == kube.ActorController, verb: verb, key: c.Key}
}

func (l *causes) happened(event kube.Event) {
	switch e := event.(type) {
	case *kube.ReconcileStart:
		l.requests[e.ID] = e.Request.NamespacedName
	case *kube.ReconcileEnd:
		delete(l.requests, e.ID)
	}
}

func (l *causes) changed(c *kube.Change) {
	if c.Old == nil {
		l.created(c)
	}
	if kubeobj.BeginsRemoval(c) && c.Key.Kind != kube.PodKind {
		l.recordDeletion(c)
	}
	if c.New == nil || !isDirectWrite(c) {
		return
	}
	var owners []metav1.OwnerReference
	if c.Old != nil {
		owners = c.Old.GetOwnerReferences()
	}
	if !slices.EqualFunc(owners, c.New.GetOwnerReferences(), func(a, b metav1.OwnerReference) bool { return a.UID == b.UID }) {
		l.ownerEdits[c.New.GetUID()] = l.newWrite(c, "left no living owner on")
	}
	if verb := describePodDeletingEdit(c.Old, c.New); verb != "" {
		l.podDeletingEdits[c.New.GetUID()] = l.newWrite(c, verb)
	}
	if target := targetOverMaximum(l.run, c.New); target != nil {
		l.podDeletingEdits[target.GetUID()] = l.newWrite(c, "set too low a maximum in")
	}
}

func (l *causes) created(c *kube.Change) {
	switch uid := c.New.GetUID(); {
	case c.Process != "":
		l.madeFor[uid] = l.guessSubjects(c)
	case c.Actor == kube.ActorController:
		if subject, found := l.custom[l.requests[c.Reconcile]]; found {
			l.madeFor[uid] = []types.UID{subject}
		}
	case isCustom(c.Key.Kind):
		l.custom[client.ObjectKeyFromObject(c.New)] = uid
		if l.run.Operator().Packaged != nil && isSubject(c.Key.Kind) {
			l.subjects = append(l.subjects, c.New)
		}
	}
}

func (l *causes) recordDeletion(c *kube.Change) {
	e := deletion{object: c.Old, write: l.newWrite(c, "deleted")}
	if !isDirectWrite(c) {
		e.write = l.causeOfCollection(c.Old)
	}
	if e.teardown = isCustom(c.Key.Kind) && !e.own && !orphans(c); e.teardown {
		l.teardowns++
	}
	l.deleted[c.Old.GetUID()] = e
}

// orphans reports whether a deletion leaves the object's dependents.
func orphans(c *kube.Change) bool {
	return c.New != nil && slices.Contains(c.New.GetFinalizers(), metav1.FinalizerOrphanDependents)
}

// causeOfPodRemoval finds the write that led to a pod's deletion. It returns the zero write if there is none.
func (l *causes) causeOfPodRemoval(c *kube.Change) write {
	pod := c.Old.(*corev1.Pod)
	if c.Actor == kube.ActorScenario {
		return write{}
	}
	// Kubernetes marks the pods that it preempts, or removes from a failed or tainted node.
	if mark := kube.PodCondition(pod, corev1.DisruptionTarget); mark != nil && mark.Status == corev1.ConditionTrue {
		if node := getNode(l.run, pod.Spec.NodeName); mark.Reason == "DeletionByTaintManager" && kube.NodeReady(node) {
			return l.podDeletingEdits[node.UID]
		}
		return write{}
	}
	if d := l.causeOfCollection(pod); d.number > 0 {
		return d
	}
	var last write
	l.anyOwner(pod, func(uid types.UID) bool {
		if d := l.podDeletingEdits[uid]; d.key.Kind != kube.NodeKind {
			last = later(last, d)
		}
		return false
	})
	// A pod that was created after the write already reflects it, so the write is not why it goes.
	if pod.CreationTimestamp.After(last.at) {
		return write{}
	}
	return last
}

// causeOfCollection finds the write that left an object without its namespace, or without any owner.
func (l *causes) causeOfCollection(obj client.Object) write {
	if space := l.run.Get(kube.Key{Kind: kube.NamespaceKind, Name: obj.GetNamespace()}); space != nil && space.GetDeletionTimestamp() != nil {
		return l.deleted[space.GetUID()].write
	}
	var last write
	if !l.hasLivingOwner(obj) {
		for _, ref := range obj.GetOwnerReferences() {
			last = later(last, later(l.ownerEdits[obj.GetUID()], l.deleted[ref.UID].write))
		}
	}
	return last
}

// hasLivingOwner reports whether any owner of an object exists and is not being deleted.
func (l *causes) hasLivingOwner(obj client.Object) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		owner := l.findOwner(obj, &ref)
		return owner != nil && owner.GetDeletionTimestamp() == nil
	})
}

func later(a, b write) write {
	if b.number > a.number {
		return b
	}
	return a
}

func (l *causes) findOwner(obj client.Object, ref *metav1.OwnerReference) client.Object {
	if owner := kubeobj.NamedOwner(l.run, obj, ref); owner != nil && owner.GetUID() == ref.UID {
		return owner
	}
	return nil
}

// anyOwner reports whether f holds for anything that an object belongs to, directly or indirectly.
func (l *causes) anyOwner(obj client.Object, f func(types.UID) bool) bool {
	return l.anyOwnerWithin(obj, f, maxOwnerDepth)
}

func (l *causes) anyOwnerWithin(obj client.Object, f func(types.UID) bool, depth int) bool {
	if obj == nil || depth == 0 {
		return false
	}
	if slices.ContainsFunc(l.madeFor[obj.GetUID()], f) {
		return true
	}
	refs := obj.GetOwnerReferences()
	for i := range refs {
		owner := l.findOwner(obj, &refs[i])
		if owner == nil {
			owner = l.deleted[refs[i].UID].object
		}
		if f(refs[i].UID) || l.anyOwnerWithin(owner, f, depth-1) {
			return true
		}
	}
	return false
}

func (l *causes) belongs(obj client.Object, owner types.UID) bool {
	return l.anyOwner(obj, func(uid types.UID) bool { return uid == owner })
}

func (l *causes) isManaged(obj client.Object) bool {
	return l.anyOwner(obj, func(types.UID) bool { return true })
}

// isTornDown reports whether an object belongs to a custom resource that someone other than the controller has deleted.
func (l *causes) isTornDown(obj client.Object) bool {
	return l.teardowns > 0 && l.anyOwner(obj, func(uid types.UID) bool { return l.deleted[uid].teardown })
}
