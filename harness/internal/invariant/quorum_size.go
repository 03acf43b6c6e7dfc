package invariant

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

type quorum struct {
	name, namespace string
	selector        labels.Selector
	// next is a new selector that matches no pod yet. Until it matches one, the old selector still picks the members.
	next           labels.Selector
	maxUnavailable *int
	// wanted is the size that was asked for, and members the size that is judged.
	// Members falls to wanted at once, but rises only as pods join.
	wanted, members int
	// stopped is set while its custom resource is suspended.
	stopped bool
	// surplus counts the removals that a scale-down still calls for.
	surplus int
	// guess is set while the quorum is taken to be smaller because of a field's name.
	// Misread is set once such a guess has hidden an outage.
	guess, misread *guess
	// unread holds the old versions of the custom resources that were edited or deleted while the quorum had no members.
	unread []client.Object

	// declared is set if the scenario lists the quorum. Source is the object that declares it, if any.
	declared bool
	source   kube.Key
	// statefulSet names the StatefulSet that gives the quorum its size, if any.
	statefulSet string
	// inferred is set if the quorum is only a guess. Its violations then wait in
	// suspicions, and count once all its members are back.
	inferred   bool
	suspicions []func()
	// withdrawn is set once the source no longer declares the quorum. Redefined is when the source last changed it.
	withdrawn bool
	redefined time.Time
	// owners are the objects that its members have been seen to belong to.
	owners map[types.UID]bool

	// formed is set once the quorum has had enough members, since only then can it
	// be lost. A teardown clears formed, but not everFormed.
	formed, everFormed, lost bool
	mostServing              int
	// beganEmpty is set if the quorum began with no pods. Disruptions of its first pods are not judged until it has formed.
	beganEmpty bool
	// blamed is set from a violation until the quorum has recovered. BlamedFor is the node of that violation.
	blamed    bool
	blamedFor string
	// evicted holds the members that the controller has removed, oldest first. One is dropped whenever a new member gets a node.
	evicted []*corev1.Pod
}

func specOf(declared *scenario.Quorum) *plugin.Quorum {
	spec := &plugin.Quorum{
		Namespace: declared.Namespace, Name: declared.Name, Members: declared.Members, MaxUnavailable: declared.MaxUnavailable,
		Selector: labels.SelectorFromValidatedSet(labels.Set{"app": declared.Name}),
	}
	if declared.Selector != nil {
		var err error
		if spec.Selector, err = metav1.LabelSelectorAsSelector(declared.Selector); err != nil {
			panic(fmt.Errorf("reading the selector of quorum %s: %w", nameOf(spec), err)) // Validation has refused it.
		}
	}
	return spec
}

// QuorumsIn lists the quorums that a scenario, an operator's description and the objects in a cluster declare.
func QuorumsIn(world *kube.Store, op *plugin.Operator, s *scenario.Scenario) (all []plugin.Quorum) {
	declared := s.Cluster.Quorums
	if op.Packaged != nil {
		declared = slices.Concat(declared, op.Packaged.Quorums)
	}
	for i := range declared {
		all = append(all, *specOf(&declared[i]))
	}
	if op.Quorums == nil {
		return all
	}
	for _, kind := range world.Kinds() {
		for _, obj := range world.List(kind, "", nil) {
			for _, spec := range op.Quorums(obj) {
				all = append(all, resolved(world, spec))
			}
		}
	}
	return slices.DeleteFunc(all, func(q plugin.Quorum) bool { return q.Selector == nil })
}

// resolved fills in the selector and size of a quorum that follows a StatefulSet.
// If the StatefulSet is missing, the quorum has no members.
func resolved(world kube.Reader, spec plugin.Quorum) plugin.Quorum {
	if spec.StatefulSet == "" {
		return spec
	}
	spec.Selector, spec.Members = nil, 0
	if set, ok := world.Get(kube.Key{Kind: kube.StatefulSetKind, Namespace: spec.Namespace, Name: spec.StatefulSet}).(*appsv1.StatefulSet); ok {
		spec.Selector, spec.Members = kube.PodsOfSet(set), int(ptr.Deref(set.Spec.Replicas, 1))
	}
	return spec
}

func nameOf(spec *plugin.Quorum) string { return spec.Namespace + "/" + spec.Name }

func (w *quorums) add(spec *plugin.Quorum) *quorum {
	q := &quorum{
		name: nameOf(spec), namespace: spec.Namespace, selector: spec.Selector, maxUnavailable: spec.MaxUnavailable,
		wanted: spec.Members, members: spec.Members, owners: map[types.UID]bool{},
	}
	q.beganEmpty = len(w.pods(w.run, q)) == 0
	w.all = append(w.all, q)
	return q
}

func (q *quorum) has(pod *corev1.Pod, selector labels.Selector) bool {
	return pod != nil && pod.Namespace == q.namespace && selector.Matches(labels.Set(pod.Labels))
}

func (q *quorum) required() int {
	if q.maxUnavailable != nil {
		return max(q.members-*q.maxUnavailable, 0)
	}
	if q.inferred && q.members <= 2 {
		return max(q.members-1, 0)
	}
	return min(q.members/2+1, q.members)
}

// atOnce is how many members the controller may disrupt together. One is always allowed, or none could be repaired.
func (q *quorum) atOnce() int { return max(1, q.members-q.required()) }

// appliesSince reports whether the quorum's present definition was already in force at the given time.
func (q *quorum) appliesSince(since time.Time) bool {
	return !q.withdrawn && (q.formed || !q.beganEmpty) && q.redefined.Before(since)
}

func (q *quorum) target() int {
	if q.stopped {
		return 0
	}
	return q.wanted
}

// resize applies a new target. A quorum that had no members has to form again.
func (q *quorum) resize() {
	if q.members == 0 && q.target() > 0 {
		q.formed, q.beganEmpty = false, true
	}
	if q.target() < q.members || !q.formed {
		q.members = q.target()
	}
}

// followDeclarations updates the quorums that an object declares, as the plug-in reads them.
func (w *quorums) followDeclarations(c *kube.Change) {
	declare := w.run.Operator().Quorums
	if declare == nil {
		return
	}
	for _, q := range slices.Clone(w.all) {
		if c.Key == (kube.Key{Kind: kube.StatefulSetKind, Namespace: q.namespace, Name: q.statefulSet}) && !q.withdrawn && w.run.Get(q.source) != nil {
			w.followDeclarations(&kube.Change{Key: q.source, New: w.run.Get(q.source)})
		}
	}
	var specs []plugin.Quorum
	if c.New != nil && c.New.GetDeletionTimestamp() == nil {
		specs = declare(c.New)
	} else if c.Old != nil && w.causes.deleted[c.Old.GetUID()].own && !w.causes.isTornDown(c.Old) {
		// The controller cannot free itself of a quorum by deleting what declares it.
		return
	}
	for i := range specs {
		w.define(c, resolved(w.run, specs[i]))
	}
	w.all = slices.DeleteFunc(w.all, func(q *quorum) bool {
		if q.source != c.Key || slices.ContainsFunc(specs, func(s plugin.Quorum) bool { return nameOf(&s) == q.name }) {
			return false
		}
		// A quorum that the scenario lists stays, so that its losses are still recorded.
		q.withdrawn = true
		return !q.declared
	})
}

func (w *quorums) define(c *kube.Change, spec plugin.Quorum) {
	if spec.Selector == nil {
		spec.Selector = labels.Nothing()
	}
	var q *quorum
	if i := slices.IndexFunc(w.all, func(q *quorum) bool { return q.name == nameOf(&spec) }); i >= 0 {
		q = w.all[i]
	} else {
		q = w.add(&spec)
	}
	q.statefulSet = spec.StatefulSet
	reselects := !sameSelector(q.selector, spec.Selector)
	if q.source == c.Key && !q.withdrawn && q.wanted == spec.Members && ptr.Equal(q.maxUnavailable, spec.MaxUnavailable) &&
		(q.next == nil && !reselects || q.next != nil && sameSelector(q.next, spec.Selector)) {
		return
	}
	q.source, q.withdrawn, q.stopped, q.maxUnavailable, q.next = c.Key, false, false, spec.MaxUnavailable, nil
	q.guess, q.unread = nil, nil
	if w.started {
		q.redefined = w.run.Now()
	}
	if reselects && q.formed && len(w.run.List(kube.PodKind, q.namespace, spec.Selector)) == 0 {
		q.next = spec.Selector
	} else if reselects {
		q.selector, q.formed, q.everFormed = spec.Selector, false, false
	}
	shrinks := spec.Members < q.wanted
	q.wanted = spec.Members
	q.resize()
	if (shrinks || q.surplus > 0) && w.belongsTo(q, c.New.GetUID()) {
		w.expectRemovals(q)
	}
	w.recount(q)
}

func sameSelector(a, b labels.Selector) bool {
	return a.Empty() == b.Empty() && a.String() == b.String()
}

// belongsTo reports whether a quorum's members belong to an object, or once did.
func (w *quorums) belongsTo(q *quorum, owner types.UID) bool {
	for _, pod := range w.pods(w.run, q) {
		w.causes.anyOwner(pod, func(uid types.UID) bool {
			q.owners[uid] = true
			return false
		})
	}
	return q.owners[owner]
}

// staying counts the members that are not being deleted.
func (w *quorums) staying(q *quorum) int {
	return len(slices.DeleteFunc(w.pods(w.run, q), func(p *corev1.Pod) bool { return p.DeletionTimestamp != nil }))
}

func (w *quorums) expectRemovals(q *quorum) { q.surplus = max(w.staying(q)-q.target(), 0) }
