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
	// next is a new selector that matches no pod yet. Until it does, the members are those that there were.
	next           labels.Selector
	maxUnavailable *int
	// wanted is the size that was asked for. The true size, members, falls to it at once and rises as members join.
	wanted, members int
	// stopped is set while its custom resource is suspended.
	stopped bool
	// surplus counts the removals that a scale-down still calls for.
	surplus int
	// guess is set while it is smaller on the strength of a field's name, and misread once that has hidden an outage.
	guess, misread *guess
	// unread holds the custom resources that were edited or deleted while it had no members, as they were before.
	unread []client.Object

	// declared is set if the scenario lists it, and source if an object declares it.
	declared bool
	source   kube.Key
	// follows names the StatefulSet that gives it its size, if one does.
	follows string
	// inferred is set if it is only a guess. Its violations wait in suspicions until all its members are back.
	inferred   bool
	suspicions []func()
	// withdrawn is set once that object no longer does, and redefined is when it last changed it.
	withdrawn bool
	redefined time.Time
	// owners are the objects that its members have been seen to belong to.
	owners map[types.UID]bool

	// formed is set once it has had enough members; only then can it be lost. A teardown clears it, but not everFormed.
	formed, everFormed, lost bool
	mostServing              int
	// founding is set if it began with no pods. What is done to its first ones costs nothing until it has formed.
	founding bool
	// blamed is set from a violation, on the node blamedFor, until the quorum has recovered.
	blamed    bool
	blamedFor string
	// evicted are the members that the controller has removed, oldest first, until a new one is given a node.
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

// resolved gives a quorum that follows a StatefulSet its selector and its size. Without that, it has no members.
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
	q.founding = len(w.pods(w.run, q)) == 0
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

// binds reports whether a controller that could have looked from some time on had to keep the quorum as it is now defined.
func (q *quorum) binds(since time.Time) bool {
	return !q.withdrawn && (q.formed || !q.founding) && q.redefined.Before(since)
}

func (q *quorum) target() int {
	if q.stopped {
		return 0
	}
	return q.wanted
}

// resize applies a new target. A quorum that had no members is founded anew.
func (q *quorum) resize() {
	if q.members == 0 && q.target() > 0 {
		q.formed, q.founding = false, true
	}
	if q.target() < q.members || !q.formed {
		q.members = q.target()
	}
}

// followDeclarations keeps up with the quorums that an object declares through the plug-in.
func (w *quorums) followDeclarations(c *kube.Change) {
	declare := w.run.Operator().Quorums
	if declare == nil {
		return
	}
	for _, q := range slices.Clone(w.all) {
		if c.Key == (kube.Key{Kind: kube.StatefulSetKind, Namespace: q.namespace, Name: q.follows}) && !q.withdrawn && w.run.Get(q.source) != nil {
			w.followDeclarations(&kube.Change{Key: q.source, New: w.run.Get(q.source)})
		}
	}
	var specs []plugin.Quorum
	if c.New != nil && c.New.GetDeletionTimestamp() == nil {
		specs = declare(c.New)
	} else if c.Old != nil && w.causes.ended[c.Old.GetUID()].own && !w.causes.dismissed(c.Old) {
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
		// The losses of one that the scenario lists are still recorded.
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
	q.follows = spec.StatefulSet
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
		w.causes.anyAbove(pod, func(uid types.UID) bool {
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
