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

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// maxOwnerDepth ends a walk round a cycle of owners.
const maxOwnerDepth = 6

// causes traces what Kubernetes' own controllers do back to the write that set
// them going. It goes by objects alone, since a real cluster does not say which of them acted.
type causes struct {
	run   witness
	deeds int
	// ended holds the objects, pods aside, that are being deleted or are gone.
	ended map[types.UID]ending
	// adopted holds the last write to each object's owners, and reshaped the last that made Kubernetes delete its pods.
	adopted, reshaped map[types.UID]deed
	// teardowns counts the endings that are.
	teardowns int

	// madeFor ties what the controller created to the custom resource that it was reconciling, owner or not.
	// A binary does not say which that is, so it may be any of several among subjects.
	madeFor  map[types.UID][]types.UID
	subjects []client.Object
	custom   map[types.NamespacedName]types.UID
	requests map[int64]types.NamespacedName
}

// witness is as much of a Run as causes need.
type witness interface {
	kube.Reader
	Now() time.Time
	Note(string)
	Operator() *plugin.Operator
}

// deed is a write of the controller's, or of the scenario's.
type deed struct {
	// number orders deeds from 1.
	number int
	at     time.Time
	own    bool
	verb   string
	key    kube.Key
}

type ending struct {
	deed
	object client.Object
	// teardown is set for a custom resource that someone else deleted, with all that belongs to it.
	teardown bool
}

func newCauses(run witness) *causes {
	return &causes{
		run: run, ended: map[types.UID]ending{}, adopted: map[types.UID]deed{}, reshaped: map[types.UID]deed{},
		madeFor: map[types.UID][]types.UID{}, custom: map[types.NamespacedName]types.UID{},
		requests: map[int64]types.NamespacedName{},
	}
}

func isCustom(kind schema.GroupKind) bool {
	return strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io")
}

func isDeed(c *kube.Change) bool {
	return c.Actor == kube.ActorController || c.Actor == kube.ActorScenario
}

func (l *causes) deed(c *kube.Change, verb string) deed {
	l.deeds++
	return deed{number: l.deeds, at: l.run.Now(), own: c.Actor == kube.ActorController, verb: verb, key: c.Key}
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
	if beginsRemoval(c) && c.Key.Kind != kube.PodKind {
		l.end(c)
	}
	if c.New == nil || !isDeed(c) {
		return
	}
	var owners []metav1.OwnerReference
	if c.Old != nil {
		owners = c.Old.GetOwnerReferences()
	}
	if !slices.EqualFunc(owners, c.New.GetOwnerReferences(), func(a, b metav1.OwnerReference) bool { return a.UID == b.UID }) {
		l.adopted[c.New.GetUID()] = l.deed(c, "left no living owner on")
	}
	if verb := reshapes(c.Old, c.New); verb != "" {
		l.reshaped[c.New.GetUID()] = l.deed(c, verb)
	}
	if target := outOfBounds(l.run, c.New); target != nil {
		l.reshaped[target.GetUID()] = l.deed(c, "set too low a maximum in")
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

func (l *causes) end(c *kube.Change) {
	e := ending{object: c.Old, deed: l.deed(c, "deleted")}
	if !isDeed(c) {
		e.deed = l.ofCollection(c.Old)
	}
	if e.teardown = isCustom(c.Key.Kind) && !e.own && !orphans(c); e.teardown {
		l.teardowns++
	}
	l.ended[c.Old.GetUID()] = e
}

// orphans reports whether a deletion leaves the object's dependents.
func orphans(c *kube.Change) bool {
	return c.New != nil && slices.Contains(c.New.GetFinalizers(), metav1.FinalizerOrphanDependents)
}

// ofRemoval finds the write because of which a pod is deleted. It is zero if there is none.
func (l *causes) ofRemoval(c *kube.Change) deed {
	pod := c.Old.(*corev1.Pod)
	if c.Actor == kube.ActorScenario {
		return deed{}
	}
	// Kubernetes marks the pods that it preempts, or removes from a failed or tainted node.
	for i := range pod.Status.Conditions {
		if mark := &pod.Status.Conditions[i]; mark.Type == corev1.DisruptionTarget && mark.Status == corev1.ConditionTrue {
			if node := getNode(l.run, pod.Spec.NodeName); mark.Reason == "DeletionByTaintManager" && nodeReady(node) {
				return l.reshaped[node.UID]
			}
			return deed{}
		}
	}
	if d := l.ofCollection(pod); d.number > 0 {
		return d
	}
	var last deed
	l.anyAbove(pod, func(uid types.UID) bool {
		if d := l.reshaped[uid]; d.key.Kind != kube.NodeKind {
			last = later(last, d)
		}
		return false
	})
	// A pod that was made after the write is as the write wanted it.
	if pod.CreationTimestamp.After(last.at) {
		return deed{}
	}
	return last
}

// ofCollection finds the write that left an object without its namespace, or without any owner.
func (l *causes) ofCollection(obj client.Object) deed {
	if space := l.run.Get(kube.Key{Kind: kube.NamespaceKind, Name: obj.GetNamespace()}); space != nil && space.GetDeletionTimestamp() != nil {
		return l.ended[space.GetUID()].deed
	}
	var last deed
	refs := obj.GetOwnerReferences()
	for i := range refs {
		if owner := l.living(obj, &refs[i]); owner != nil && owner.GetDeletionTimestamp() == nil {
			return deed{}
		}
		last = later(last, later(l.adopted[obj.GetUID()], l.ended[refs[i].UID].deed))
	}
	return last
}

func later(a, b deed) deed {
	if b.number > a.number {
		return b
	}
	return a
}

func (l *causes) living(obj client.Object, ref *metav1.OwnerReference) client.Object {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
	for _, namespace := range [...]string{obj.GetNamespace(), ""} {
		if owner := l.run.Get(kube.Key{Kind: kind, Namespace: namespace, Name: ref.Name}); owner != nil && owner.GetUID() == ref.UID {
			return owner
		}
	}
	return nil
}

// anyAbove reports whether f holds for something that an object belongs to, at any remove.
func (l *causes) anyAbove(obj client.Object, f func(types.UID) bool) bool {
	return l.climb(obj, f, maxOwnerDepth)
}

func (l *causes) climb(obj client.Object, f func(types.UID) bool, depth int) bool {
	if obj == nil || depth == 0 {
		return false
	}
	if slices.ContainsFunc(l.madeFor[obj.GetUID()], f) {
		return true
	}
	refs := obj.GetOwnerReferences()
	for i := range refs {
		owner := l.living(obj, &refs[i])
		if owner == nil {
			owner = l.ended[refs[i].UID].object
		}
		if f(refs[i].UID) || l.climb(owner, f, depth-1) {
			return true
		}
	}
	return false
}

func (l *causes) belongs(obj client.Object, owner types.UID) bool {
	return l.anyAbove(obj, func(uid types.UID) bool { return uid == owner })
}

func (l *causes) managed(obj client.Object) bool {
	return l.anyAbove(obj, func(types.UID) bool { return true })
}

// dismissed reports whether an object belongs to a custom resource that someone else has deleted.
func (l *causes) dismissed(obj client.Object) bool {
	return l.teardowns > 0 && l.anyAbove(obj, func(uid types.UID) bool { return l.ended[uid].teardown })
}
