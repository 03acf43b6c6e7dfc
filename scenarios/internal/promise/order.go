package promise

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// calm outlasts core's memory of a refusal, after which it asks about a node again.
	calm = 30 * time.Second
	// mostAhead bounds the nodes that are looked at for one claim.
	mostAhead = 20
)

// watchOrder is WorstFirst: nodes that were touched go first, then those that have the oldest
// revision, by zone and name. It objects only if a node that was passed over could plainly have started.
func watchOrder(run *observer) {
	w := &order{sight: run.sight(), queues: map[string]*queue{}, stirred: map[string]time.Time{}}
	on(run, rolloutKind, w.rolloutChanged)
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !own(c) || holder(before) != "" {
			w.stirred[c.Key.Name] = run.Now()
		}
		for _, q := range w.queues {
			q.update(run, c.Key.Name, after)
		}
	})
	on(run, kube.PodKind, func(_ *kube.Change, before, after *corev1.Pod) {
		pod := cmp.Or(after, before)
		w.stirred[pod.Spec.NodeName] = run.Now()
		// A node whose member was down a moment ago may still go first.
		if (before == nil || after == nil || kube.PodServing(before) != kube.PodServing(after)) && member(run, pod) {
			w.unsettled = run.Now()
		}
	})
	for _, kind := range []schema.GroupKind{quorumKind, kube.BudgetKind, kube.StatefulSetKind} {
		run.OnChange(kind, func(*kube.Change) { w.unsettled = run.Now() })
	}
	onEvent(run, func(c *kube.Call) {
		if apierrors.IsForbidden(c.Err) {
			w.unsettled = run.Now().Add(longestRetry)
		}
	})
	onClaim(run, w.claimed)
}

type order struct {
	*sight
	queues map[string]*queue
	// stirred is when each node or a pod on it last changed, and unsettled when anything else did that can hold a node up.
	stirred   map[string]time.Time
	unsettled time.Time
}

// place is what a node is ordered by. A node that is touched, or has a start-up taint, has the revision -1.
type place struct {
	// setBack and upToDate are in Unix time, and zero for most nodes.
	setBack, revision, upToDate int64
	zone, node                  string
}

func (p place) compare(o place) int {
	return cmp.Or(cmp.Compare(p.setBack, o.setBack), cmp.Compare(p.revision, o.revision), cmp.Compare(p.upToDate, o.upToDate), cmp.Compare(p.zone, o.zone), cmp.Compare(p.node, o.node))
}

// queue keeps in order those of a rollout's nodes that are not held.
type queue struct {
	rollout  *v1alpha1.NodeRollout
	selector labels.Selector
	places   map[string]place
	line     []place
}

func (q *queue) update(world view, name string, node *corev1.Node) {
	var now place
	if selects(q.selector, node) && holder(node) == "" {
		now = place{zone: node.Labels[q.rollout.Spec.TopologyKey], node: name}
		record := recordOn(world, node, q.rollout.Name)
		if now.revision = record.Revision; now.revision == 0 && !record.Checked.IsZero() {
			now.upToDate = record.Checked.Unix() + 1
		}
		if record.Postponed != nil {
			now.setBack = record.Postponed.At.UnixNano()
		} else if record.Unfinished || tainted(node, q.rollout.Spec.StartupTaints...) {
			now.revision = -1
		}
	}
	was := q.places[name]
	if was == now {
		return
	}
	if i, found := slices.BinarySearchFunc(q.line, was, place.compare); found {
		q.line = slices.Delete(q.line, i, i+1)
	}
	if q.places[name] = now; now.node != "" {
		i, _ := slices.BinarySearchFunc(q.line, now, place.compare)
		q.line = slices.Insert(q.line, i, now)
	}
}

func (w *order) rolloutChanged(c *kube.Change, before, after *v1alpha1.NodeRollout) {
	if after == nil {
		delete(w.queues, c.Key.Name)
	} else if before == nil || before.Generation != after.Generation {
		q := &queue{rollout: after, selector: selectorOf(w.run, &after.Spec.NodeSelector), places: map[string]place{}}
		for _, node := range selected(w.run, after) {
			q.update(w.run, node.Name, node)
		}
		w.queues[after.Name] = q
		if before != nil {
			w.unsettled = w.run.Now()
		}
	}
}

func (w *order) claimed(c claim) {
	q := w.queues[c.rollout]
	// Another rollout's budget may hold any node up.
	if q == nil || len(w.queues) > 1 || !w.knew(c.reconcile, w.unsettled.Add(calm)) || degraded(w.run) {
		return
	}
	w.run.Tested()
	mine := q.places[c.node]
	// A setback lapses with its revision, and a closed window lets only new nodes start.
	if mine.setBack != 0 || !windowOpen(w.run, q.rollout.Spec.Windows, w.start(c.reconcile).Add(-calm)) || !windowOpen(w.run, q.rollout.Spec.Windows, w.run.Now().Add(calm)) {
		return
	}
	ahead, _ := slices.BinarySearchFunc(q.line, mine, place.compare)
	anyZone := len(c.slots) == 1 && len(heldBy(w.run, c.rollout)) == 0
	for _, p := range q.line[:min(ahead, mostAhead)] {
		if node := getNode(w.run, p.node); (p.zone == mine.zone || anyZone) && mine.revision >= 0 && w.plainlyFree(c, q.rollout, node) {
			w.run.Fail(plugin.Finding{
				Message: fmt.Sprintf("The controller started node %s for rollout %s, though node %s was ahead of it and could have started.", c.node, c.rollout, p.node),
				Cause:   "started out of turn", Objects: append(c.keys(), nodeKey(p.node)),
			})
			return
		}
	}
}

func (w *order) plainlyFree(c claim, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	n := needOf(w.run, r, node)
	// Only nodes that drain wait for the first to have survived.
	if n.drain && !needOf(w.run, r, getNode(w.run, c.node)).drain {
		return false
	}
	return n.known && !n.nothing && !hostsMember(w.run, node) && !barred(w.run, node) && !pinsDaemon(w.run, r, node) && (!dueAgain(w.run, r, node) || dueAgain(w.run, r, getNode(w.run, c.node))) && out(node) == "" && !nodestate.Held(node) && !repels(node, &r.Spec) && c.slots[string(node.UID)] == "" &&
		w.knew(c.reconcile, w.stirred[node.Name].Add(calm)) &&
		!slices.ContainsFunc(w.run.PodsOn(node.Name), func(pod *corev1.Pod) bool {
			return member(w.run, pod) || protected(w.run, pod, &r.Spec) || len(budgetsLeftOver(w.run, pod, &r.Spec)) > 0
		})
}
