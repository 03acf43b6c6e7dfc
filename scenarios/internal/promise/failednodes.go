package promise

import (
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// blamePeriod is how long after a node has finished its going down counts as a failure of the change.
	blamePeriod = 10 * time.Minute
	// clockMargin keeps a verdict away from a time limit, since core reads its clock at slightly different moments.
	clockMargin = 30 * time.Second
)

// failedNodes tracks the nodes that count towards maxFailures,
// including those that went down after they finished or were deleted.
type failedNodes struct {
	*visibility
	finished map[rolloutNode]nodeFinish
	// failingSince is since when each held node has had a failure.
	failingSince map[string]time.Time
	lost         map[rolloutNode]lostNode
	// removalAnnounced holds the nodes whose removal someone announced while they were Ready.
	removalAnnounced map[string]bool
}

type nodeFinish struct {
	revision int64
	at       time.Time
	// interrupted is false if the node was skipped, or needed no interrupt.
	interrupted bool
}

type lostNode struct {
	revision int64
	at       time.Time
	// certain is false if core is right whether or not it counts the node.
	certain bool
	// deletedHealthy is true if the node was deleted with no sign of
	// harm. Core counts such a node only if it missed the deletion.
	deletedHealthy bool
	// unseen is true if core could not see the deletion, or restarted before it
	// freed the slot. Core then counts the node against the latest revision.
	unseen bool
	// slotUID is the key of the node's slot, if the node was deleted while it was held.
	slotUID string
}

func trackFailedNodes(run *observer) *failedNodes {
	w := &failedNodes{visibility: run.visibility(), finished: map[rolloutNode]nodeFinish{}, failingSince: map[string]time.Time{}, lost: map[rolloutNode]lostNode{}, removalAnnounced: map[string]bool{}}
	interrupted := map[rolloutNode]int64{}
	onAction(run, func(act action) {
		if act.verb == ordersInterrupt {
			interrupted[act.rolloutNode] = act.revision
		}
	})
	onDueAgain(run, func(rn rolloutNode) {
		delete(interrupted, rn)
		delete(w.finished, rn)
	})
	onFinish(run, func(rn rolloutNode, n int64, _ *corev1.Node) {
		w.finished[rn] = nodeFinish{n, run.Now(), interrupted[rn] == n}
	})
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		switch {
		case after == nil:
			w.nodeDeleted(before)
		case before == nil:
			w.forEachRollout(after, w.markUncertain)
		default:
			w.nodeChanged(c, before, after)
		}
	})
	on(run, rolloutKind, func(c *kube.Change, _, after *v1alpha1.NodeRollout) {
		if after == nil {
			maps.DeleteFunc(w.lost, func(rn rolloutNode, _ lostNode) bool { return rn.rollout == c.Key.Name })
		}
	})
	onEvent(run, func(*kube.ControllerState) { w.controllerRestarted() })
	return w
}

func (w *failedNodes) controllerRestarted() {
	for rn, l := range w.lost {
		if slotsIn(w.run)[l.slotUID] != "" {
			l.unseen = true
			w.lost[rn] = l
		}
	}
}

func (w *failedNodes) forEachRollout(node *corev1.Node, f func(rolloutNode)) {
	for _, r := range w.run.List(rolloutKind, "", nil) {
		f(rolloutNode{r.GetName(), node.Name})
	}
}

func (w *failedNodes) markUncertain(rn rolloutNode) {
	if l, ok := w.lost[rn]; ok {
		l.certain = false
		w.lost[rn] = l
	}
}

func (w *failedNodes) nodeChanged(c *kube.Change, before, after *corev1.Node) {
	w.removalAnnounced[after.Name] = announcedTakedown(after) != "" && (kube.NodeReady(after) && announcedTakedown(before) == "" || w.removalAnnounced[after.Name])
	if !hasFailure(after) {
		delete(w.failingSince, after.Name)
	} else if !hasFailure(before) {
		w.failingSince[after.Name] = w.run.Now()
	}
	switch {
	case kube.NodeReady(before) && !kube.NodeReady(after):
		w.forEachRollout(after, func(rn rolloutNode) { w.wentDown(rn, !nodestate.Held(after) && !takedownExpected(w.run, after)) })
	case !kube.NodeReady(before) && kube.NodeReady(after):
		w.forEachRollout(after, func(rn rolloutNode) { delete(w.lost, rn) })
	case len(w.lost) > 0 && takedownExpected(w.run, after):
		// If someone has taken the node out of service, they may be why it is down.
		w.forEachRollout(after, w.markUncertain)
	case len(w.lost) > 0 && c.Actor == kube.ActorScenario && (!diffOf(w.run, c).sameLabels || !diffOf(w.run, c).sameAnnotations):
		// Excluding or resetting a node clears its failure.
		w.forEachRollout(after, w.markUncertain)
	}
}

func (w *failedNodes) wentDown(rn rolloutNode, unclaimed bool) {
	if p, ok := w.finished[rn]; ok && w.run.Now().Sub(p.at) < blamePeriod+clockMargin {
		w.lost[rn] = lostNode{revision: p.revision, at: w.run.Now(), certain: unclaimed && p.interrupted && w.run.Now().Sub(p.at) < blamePeriod-clockMargin}
	}
}

func (w *failedNodes) nodeDeleted(node *corev1.Node) {
	w.forEachRollout(node, func(rn rolloutNode) {
		if l, ok := w.lost[rn]; ok && !w.mustHaveSeen(0, l.at) {
			w.markUncertain(rn)
		}
	})
	since, failed := w.failingSince[node.Name]
	delete(w.failingSince, node.Name)
	work := workOn(w.run, node)
	rn := rolloutNode{holder(node), node.Name}
	if slot, claimed := nodestate.ParseSlot(slotsIn(w.run)[string(node.UID)]); claimed && rn.rollout == "" {
		// The node had a slot but no state yet, so core knows how healthy it was only if it was watching.
		if rn.rollout = slot.Rollout; w.lost[rn] == (lostNode{}) {
			w.lost[rn] = lostNode{at: w.run.Now(), deletedHealthy: true, unseen: true}
		}
		return
	}
	record := recordOn(w.run, node, rn.rollout)
	interrupting := permittedInterrupt(work.Order)
	if rn.rollout != "" {
		r := getRollout(w.run, rn.rollout)
		wanted := r != nil && selects(selectorOf(w.run, &r.Spec.NodeSelector), node) && annotation(node, nodestate.AnnotationReset) == ""
		harmless := !mayLeaveNodeBroken(work.Failure)
		certain := failed && !harmless && w.mustHaveSeen(0, since) || !kube.NodeReady(node) && record.Unfinished && w.mustHaveSeen(0, downSince(node)) ||
			interrupting && w.mustHaveSeen(0, work.Order.FirstAsked)
		w.lost[rn] = lostNode{
			revision: work.Revision, at: w.run.Now(), slotUID: string(node.UID),
			certain:        wanted && certain && !w.removalAnnounced[node.Name],
			deletedHealthy: !failed && !interrupting && kube.NodeReady(node),
			unseen:         w.hindered() || node.Name == w.run.Scenario().Cluster.ControllerOn,
		}
	}
}

func hasFailure(node *corev1.Node) bool {
	return strings.Contains(annotation(node, nodestate.AnnotationWork), `"failure":`)
}

// downSince is when a node stopped being Ready. It prefers the node
// controller's timestamp to the kubelet's, whose clock may be skewed.
func downSince(node *corev1.Node) time.Time {
	for _, taint := range node.Spec.Taints {
		if taint.Key == corev1.TaintNodeNotReady && taint.Effect == corev1.TaintEffectNoSchedule && taint.TimeAdded != nil {
			return taint.TimeAdded.Time
		}
	}
	if c := kube.NodeCondition(node, corev1.NodeReady); c != nil {
		return c.LastTransitionTime.Time
	}
	return time.Time{}
}

// countFailed returns the least and the most nodes that a reconcile could rightly count as failed.
func (w *failedNodes) countFailed(world view, r *v1alpha1.NodeRollout, reconcile int64) (least, most int) {
	rev, selector := latestRevision(world, r), selectorOf(world, &r.Spec.NodeSelector)
	if rev == nil {
		return 0, 0
	}
	for _, node := range heldBy(world, r.Name) {
		if hasFailure(node) {
			if most++; workOn(world, node).Revision == rev.Spec.Revision && whyMustRelease(world, rolloutNode{r.Name, node.Name}, 0) == "" {
				least++
			}
		}
	}
	for rn, l := range w.lost {
		if rn.rollout != r.Name || l.revision != rev.Spec.Revision && !l.unseen || l.deletedHealthy && !w.hindered() && w.lastTrouble.Before(l.at.Add(-clockMargin)) {
			continue
		}
		node := getNode(world, rn.node)
		if most++; l.certain && l.revision == rev.Spec.Revision && w.mustHaveSeen(reconcile, l.at) && (node == nil || selects(selector, node) && !nodestate.Held(node)) {
			least++
		}
	}
	return least, most
}

// maxFailuresOf returns spec.maxFailures, or its default.
func maxFailuresOf(r *v1alpha1.NodeRollout, nodes int) int {
	if r.Spec.MaxFailures != nil {
		return int(*r.Spec.MaxFailures)
	}
	return maxUnavailableOf(r, nodes)
}
