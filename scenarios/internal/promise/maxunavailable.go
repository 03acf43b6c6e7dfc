package promise

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchMaxUnavailable checks DisruptionBudget: after each claim, every unfinished rollout that selects the node is
// within its maxUnavailable, counting nodes that are already out of service. No node is worked on without a slot.
func watchMaxUnavailable(run *observer) {
	counts, seen, nodesOut := trackNodeCounts(run), run.visibility(), trackOutOfService(run)
	knownOut := func(selector labels.Selector, reconcile int64) []string {
		return nodesOut.among(run, selector, func(since time.Time) bool { return seen.mustHaveSeen(reconcile, since) })
	}
	onClaim(run, func(c claim) {
		if len(getNode(run, c.node).Spec.Taints) > 0 && !run.Blames(func(world view) bool {
			return !isSpare(world, getRollout(world, c.rollout), getNode(world, c.node))
		}) {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			count := counts[name]
			if !selects(count.selector, getNode(run, c.node)) {
				continue
			}
			others := knownOut(count.selector, c.reconcile)
			gone, limit := unavailable(run, c.slots, count.selector, others), maxUnavailableOf(getRollout(run, name), count.nodes)
			if len(gone) >= limit && count.nodes > limit {
				run.Tested()
			}
			if len(gone) > limit && run.Blames(func(world view) bool { return overMaxUnavailable(world, c, name, others) }) {
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("The controller claimed node %s for rollout %s, which leaves %d nodes of rollout %s unavailable (%s) where maxUnavailable allows %d.",
						c.node, c.rollout, len(gone), name, strings.Join(gone[:min(len(gone), 5)], ", "), limit),
					Cause:   "claim beyond maxUnavailable",
					Objects: append(c.keys(), slotsKey),
				})
			}
		}
	})
	onAction(run, func(act action) {
		// An installer that may restart a static pod counts as an interrupt.
		restarts := false
		if act.verb == ordersInstall || act.verb == permitsInstall {
			order := agentOrder(run, act.pod)
			restarts = len(order.StaticPods) > 0
		}
		if !act.isInterrupt() && !restarts || len(nodesOut) == 0 || workOn(run, getNode(run, act.node)).Spare {
			return
		}
		act.blame(run, "interrupt beyond maxUnavailable", func(world view, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
			others := knownOut(selectorOf(run, &r.Spec.NodeSelector), act.reconcile)
			if len(others) == 0 || len(others) < maxUnavailableOf(r, len(selectedNodes(world, r))) {
				return ""
			}
			return fmt.Sprintf("%d of its nodes, such as %s, were already out of service, and maxUnavailable allows no more", len(others), others[0])
		})
	})
	watchFinishedRolloutLimits(run, counts, seen)
	onStateWrite(run, func(e *stateWrite) {
		if e.newWork.Spare && e.oldWork.Version == 0 && e.newWork.Started.After(e.began.Add(-time.Second)) {
			judgeSpare(e)
		}
	})

	tampered := false
	on(run, kube.ConfigMapKind, func(c *kube.Change, _, _ *corev1.ConfigMap) {
		tampered = tampered || c.Key == slotsKey && !byController(c)
	})
	onStateLost(run, func(_ rolloutNode, byOthers bool) { tampered = tampered || byOthers })
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		stage := stageOf(after)
		if before != nil || tampered || stage != v1alpha1.PodStageInstall && stage != v1alpha1.PodStageInterrupt {
			return
		}
		if run.Blames(func(world view) bool {
			node := getNode(world, after.Spec.NodeName)
			return node != nil && slotsIn(world)[string(node.UID)] == ""
		}) {
			run.Fail(plugin.Finding{
				Message: fmt.Sprintf("The controller created %s on node %s, for which it held no slot.", c.Key, after.Spec.NodeName),
				Cause:   "work without a slot",
				Objects: append(rolloutNodeOf(after).keys(), c.Key),
			})
		}
	})
}

// judgeSpare checks that a node which core treats as a spare is one. Spares count against
// no maxUnavailable, but no more than maxUnavailable of them may be set up at once.
func judgeSpare(e *stateWrite) {
	e.blame("applied the rules for spares to", "wrongly outside maxUnavailable", func(world view, _ *v1alpha1.NodeRollout) string {
		return objectIf(!hasStartupTaint(world, e.before), "it had no start-up taint")
	})
	e.blame("applied the rules for spares to", "too many new nodes at once", func(world view, r *v1alpha1.NodeRollout) string {
		joining := slices.DeleteFunc(heldBy(world, r.Name), func(n *corev1.Node) bool { return !workOn(e.run, n).Spare || n.Name == e.node })
		return objectIf(len(joining) >= maxUnavailableOf(r, len(selectedNodes(world, r))), "it was setting up as many new nodes as maxUnavailable allows")
	})
}

// rolloutOver reports whether a rollout has nothing left to do,
// so that its maxUnavailable no longer limits other rollouts.
func rolloutOver(world view, r *v1alpha1.NodeRollout, count *nodeCounts) bool {
	rev := latestRevision(world, r)
	return rev != nil && valid(world, r) && !goneOrDeleting(r) && (archived(rev) || count.atRevision[rev.Spec.Revision] == count.nodes && complete(r))
}

// watchFinishedRolloutLimits checks that status never gives the
// maxUnavailable of a finished rollout as the reason why a node waits.
func watchFinishedRolloutLimits(run *observer, counts map[string]*nodeCounts, seen *visibility) {
	written := map[string]time.Time{}
	on(run, rolloutKind, func(c *kube.Change, before, after *v1alpha1.NodeRollout) {
		if written[c.Key.Name] = run.Now(); !byController(c) || before == nil || after == nil {
			return
		}
		for _, wait := range after.Status.Waiting {
			rest, capped := strings.CutPrefix(wait.Message, "rollout ")
			name, _, allows := strings.Cut(rest, " allows ")
			if other := getRollout(run, name); capped && allows && other != nil && !slices.Contains(before.Status.Waiting, wait) &&
				rolloutOver(run, other, counts[name]) && seen.mustHaveSeen(c.Reconcile, written[name]) && seen.lastTrouble.Before(run.Now().Add(-shortQuiet)) {
				run.Fail(action{rolloutNode: rolloutNode{after.Name, wait.Node}, verb: "reported a wait on"}.finding("limited by a finished rollout", "rollout "+name+", whose maxUnavailable it gave as the reason, had nothing left to do"))
			}
		}
	})
}

// unavailable returns the sorted names of the selected nodes that have a slot or are listed in others.
func unavailable(world view, slots map[string]string, selector labels.Selector, others []string) []string {
	names := heldAmong(world, slots, selector)
	for _, name := range others {
		if selects(selector, getNode(world, name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func overMaxUnavailable(world view, c claim, rollout string, others []string) bool {
	r := getRollout(world, rollout)
	if goneOrDeleting(r) {
		return false
	}
	if rev := latestRevision(world, r); rev != nil && (archived(rev) || len(pendingNodes(world, r)) == 0) {
		return false
	}
	selector := selectorOf(world, &r.Spec.NodeSelector)
	return selects(selector, getNode(world, c.node)) && len(unavailable(world, c.slots, selector, others)) > maxUnavailableOf(r, len(selectedNodes(world, r)))
}

func maxUnavailableOf(r *v1alpha1.NodeRollout, nodes int) int {
	limit := r.Spec.MaxUnavailable
	switch {
	case limit == nil:
		return 1
	case limit.Type == intstr.Int:
		return int(limit.IntVal)
	default:
		return max(nodes*int(parseNumber(strings.TrimSuffix(limit.StrVal, "%")))/100, 1)
	}
}
