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
	// refusalMemory is longer than core remembers that a node could not start. After that, core checks the node again.
	refusalMemory = 30 * time.Second
	// maxNodesAhead limits how many nodes are checked for one claim.
	maxNodesAhead = 20
)

// watchStartOrder checks WorstFirst: unfinished nodes start first, then nodes with the oldest revision,
// and ties go by zone and name. It objects only if a node that was passed over could clearly have started.
func watchStartOrder(run *observer) {
	w := &startOrder{visibility: run.visibility(), queues: map[string]*nodeQueue{}, nodeChangedAt: map[string]time.Time{}}
	on(run, rolloutKind, w.rolloutChanged)
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !byController(c) || holder(before) != "" {
			w.nodeChangedAt[c.Key.Name] = run.Now()
		}
		for _, q := range w.queues {
			q.update(run, c.Key.Name, after)
		}
	})
	on(run, kube.PodKind, func(_ *kube.Change, before, after *corev1.Pod) {
		pod := cmp.Or(after, before)
		w.nodeChangedAt[pod.Spec.NodeName] = run.Now()
		// A node whose member was down a moment ago may still go first.
		if (before == nil || after == nil || kube.PodServing(before) != kube.PodServing(after)) && isMember(run, pod) {
			w.obstacleChangedAt = run.Now()
		}
	})
	for _, kind := range []schema.GroupKind{quorumKind, kube.BudgetKind, kube.StatefulSetKind} {
		run.OnChange(kind, func(*kube.Change) { w.obstacleChangedAt = run.Now() })
	}
	onEvent(run, func(c *kube.Call) {
		if apierrors.IsForbidden(c.Err) {
			w.obstacleChangedAt = run.Now().Add(longestRetry)
		}
	})
	onClaim(run, w.claimed)
}

type startOrder struct {
	*visibility
	queues map[string]*nodeQueue
	// nodeChangedAt is when each node, or a pod on it, last changed.
	// obstacleChangedAt is when anything else that can block a node last changed.
	nodeChangedAt     map[string]time.Time
	obstacleChangedAt time.Time
}

// sortKey orders the nodes of a rollout. A node that is unfinished, or has a start-up taint, has the revision -1.
type sortKey struct {
	// postponedAt and upToDate are in Unix time, and are zero for most nodes.
	postponedAt, revision, upToDate int64
	zone, node                      string
}

func (p sortKey) compare(o sortKey) int {
	return cmp.Or(cmp.Compare(p.postponedAt, o.postponedAt), cmp.Compare(p.revision, o.revision), cmp.Compare(p.upToDate, o.upToDate), cmp.Compare(p.zone, o.zone), cmp.Compare(p.node, o.node))
}

// nodeQueue keeps a rollout's nodes sorted, leaving out those that are held.
type nodeQueue struct {
	rollout  *v1alpha1.NodeRollout
	selector labels.Selector
	keys     map[string]sortKey
	sorted   []sortKey
}

func (q *nodeQueue) update(world view, name string, node *corev1.Node) {
	var now sortKey
	if selects(q.selector, node) && holder(node) == "" {
		now = sortKey{zone: node.Labels[q.rollout.Spec.TopologyKey], node: name}
		record := recordOn(world, node, q.rollout.Name)
		if now.revision = record.Revision; now.revision == 0 && !record.Checked.IsZero() {
			now.upToDate = record.Checked.Unix() + 1
		}
		if record.Postponed != nil {
			now.postponedAt = record.Postponed.At.UnixNano()
		} else if record.Unfinished || tainted(node, q.rollout.Spec.StartupTaints...) {
			now.revision = -1
		}
	}
	was := q.keys[name]
	if was == now {
		return
	}
	if i, found := slices.BinarySearchFunc(q.sorted, was, sortKey.compare); found {
		q.sorted = slices.Delete(q.sorted, i, i+1)
	}
	if q.keys[name] = now; now.node != "" {
		i, _ := slices.BinarySearchFunc(q.sorted, now, sortKey.compare)
		q.sorted = slices.Insert(q.sorted, i, now)
	}
}

func (w *startOrder) rolloutChanged(c *kube.Change, before, after *v1alpha1.NodeRollout) {
	if after == nil {
		delete(w.queues, c.Key.Name)
	} else if before == nil || before.Generation != after.Generation {
		q := &nodeQueue{rollout: after, selector: selectorOf(w.run, &after.Spec.NodeSelector), keys: map[string]sortKey{}}
		for _, node := range selectedNodes(w.run, after) {
			q.update(w.run, node.Name, node)
		}
		w.queues[after.Name] = q
		if before != nil {
			w.obstacleChangedAt = w.run.Now()
		}
	}
}

func (w *startOrder) claimed(c claim) {
	q := w.queues[c.rollout]
	// Another rollout's maxUnavailable may block any node.
	if q == nil || len(w.queues) > 1 || !w.mustHaveSeen(c.reconcile, w.obstacleChangedAt.Add(refusalMemory)) || anyQuorumDegraded(w.run) {
		return
	}
	w.run.Tested()
	mine := q.keys[c.node]
	// A postponement ends with its revision, and a closed window lets only new nodes start.
	if mine.postponedAt != 0 || !windowOpen(w.run, q.rollout.Spec.Windows, w.reconcileStart(c.reconcile).Add(-refusalMemory)) || !windowOpen(w.run, q.rollout.Spec.Windows, w.run.Now().Add(refusalMemory)) {
		return
	}
	ahead, _ := slices.BinarySearchFunc(q.sorted, mine, sortKey.compare)
	anyZone := len(c.slots) == 1 && len(heldBy(w.run, c.rollout)) == 0
	for _, p := range q.sorted[:min(ahead, maxNodesAhead)] {
		if node := getNode(w.run, p.node); (p.zone == mine.zone || anyZone) && mine.revision >= 0 && w.clearlyStartable(c, q.rollout, node) {
			w.run.Fail(plugin.Finding{
				Message: fmt.Sprintf("The controller started node %s for rollout %s, though node %s was ahead of it and could have started.", c.node, c.rollout, p.node),
				Cause:   "started out of turn", Objects: append(c.keys(), nodeKey(p.node)),
			})
			return
		}
	}
}

func (w *startOrder) clearlyStartable(c claim, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	n := needsOf(w.run, r, node)
	// Only nodes that need a drain wait for the first node to survive the change.
	if n.drain && !needsOf(w.run, r, getNode(w.run, c.node)).drain {
		return false
	}
	return n.known && !n.upToDate && !isMemberNode(w.run, node) && !hasStartupTaint(w.run, node) && !hasUndrainableDaemon(w.run, r, node) && (!dueAgain(w.run, r, node) || dueAgain(w.run, r, getNode(w.run, c.node))) && whyOutOfService(node) == "" && !nodestate.Held(node) && !evictsRolloutPods(node, &r.Spec) && c.slots[string(node.UID)] == "" &&
		w.mustHaveSeen(c.reconcile, w.nodeChangedAt[node.Name].Add(refusalMemory)) &&
		!slices.ContainsFunc(w.run.PodsOn(node.Name), func(pod *corev1.Pod) bool {
			return isMember(w.run, pod) || isProtected(w.run, pod, &r.Spec) || len(budgetsOverStayingPod(w.run, pod, &r.Spec)) > 0
		})
}
