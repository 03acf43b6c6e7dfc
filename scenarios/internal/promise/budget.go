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
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchBudgets is DisruptionBudget: each claim leaves every unfinished rollout that selects the node within its
// maxUnavailable, counting the nodes that are out already, and no node is worked on without a claim.
func watchBudgets(run *observer) {
	counts, seen, nodesOut := takeCensus(run), run.sight(), trackOutage(run)
	knownOut := func(selector labels.Selector, reconcile int64) []string {
		return nodesOut.among(run, selector, func(since time.Time) bool { return seen.knew(reconcile, since) })
	}
	onClaim(run, func(c claim) {
		if len(getNode(run, c.node).Spec.Taints) > 0 && !run.Blames(func(world view) bool {
			return !spare(world, getRollout(world, c.rollout), getNode(world, c.node))
		}) {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			count := counts[name]
			if !selects(count.selector, getNode(run, c.node)) {
				continue
			}
			others := knownOut(count.selector, c.reconcile)
			gone, limit := unavailable(run, c.slots, count.selector, others), budgetOf(getRollout(run, name), count.nodes)
			if len(gone) >= limit && count.nodes > limit {
				run.Tested()
			}
			if len(gone) > limit && run.Blames(func(world view) bool { return overBudget(world, c, name, others) }) {
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("The controller claimed node %s for rollout %s, which leaves %d nodes of rollout %s unavailable (%s) where maxUnavailable allows %d.",
						c.node, c.rollout, len(gone), name, strings.Join(gone[:min(len(gone), 5)], ", "), limit),
					Cause:   "claim beyond maxUnavailable",
					Objects: append(c.keys(), slotsKey),
				})
			}
		}
	})
	onMove(run, func(m move) {
		// An installer that may restart a static pod is an interrupt in all but name.
		restarts := false
		if m.verb == ordersInstall || m.verb == permitsInstall {
			order := agentOrder(run, m.pod)
			restarts = len(order.StaticPods) > 0
		}
		if !m.interrupts() && !restarts || len(nodesOut) == 0 || workOn(run, getNode(run, m.node)).Spare {
			return
		}
		m.blame(run, "interrupt beyond maxUnavailable", func(world view, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
			others := knownOut(selectorOf(run, &r.Spec.NodeSelector), m.reconcile)
			if len(others) == 0 || len(others) < budgetOf(r, len(selected(world, r))) {
				return ""
			}
			return fmt.Sprintf("%d of its nodes, such as %s, were out already, and maxUnavailable allows no more", len(others), others[0])
		})
	})
	watchFinishedBudgets(run, counts, seen)
	onRewrite(run, func(e *rewrite) {
		if e.is.Spare && e.was.Version == 0 && e.is.Started.After(e.began.Add(-time.Second)) {
			judgeSpare(e)
		}
	})

	tampered := false
	on(run, kube.ConfigMapKind, func(c *kube.Change, _, _ *corev1.ConfigMap) {
		tampered = tampered || c.Key == slotsKey && !own(c)
	})
	onForget(run, func(_ job, byOthers bool) { tampered = tampered || byOthers })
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
				Objects: append(jobOf(after).keys(), c.Key),
			})
		}
	})
}

// judgeSpare sees that spares, which are outside every budget, still go no more than maxUnavailable at a time.
func judgeSpare(e *rewrite) {
	e.blame("took for a spare", "wrongly outside maxUnavailable", func(world view, _ *v1alpha1.NodeRollout) string {
		return when(!barred(world, e.before), "it had no start-up taint")
	})
	e.blame("took for a spare", "too many new nodes at once", func(world view, r *v1alpha1.NodeRollout) string {
		joining := slices.DeleteFunc(heldBy(world, r.Name), func(n *corev1.Node) bool { return !workOn(e.run, n).Spare || n.Name == e.node })
		return when(len(joining) >= budgetOf(r, len(selected(world, r))), "it was setting up as many new nodes as maxUnavailable allows")
	})
}

// over reports whether a rollout has nothing left to do, and so caps no other.
func over(world view, r *v1alpha1.NodeRollout, count *census) bool {
	rev := latest(world, r)
	return rev != nil && valid(world, r) && !retired(r) && (archived(rev) || count.having[rev.Spec.Revision] == count.nodes && complete(r))
}

// watchFinishedBudgets sees that no node is told to wait for the maxUnavailable of a rollout that is over.
func watchFinishedBudgets(run *observer, counts map[string]*census, seen *sight) {
	written := map[string]time.Time{}
	on(run, rolloutKind, func(c *kube.Change, before, after *v1alpha1.NodeRollout) {
		if written[c.Key.Name] = run.Now(); !own(c) || before == nil || after == nil {
			return
		}
		for _, wait := range after.Status.Waiting {
			rest, capped := strings.CutPrefix(wait.Message, "rollout ")
			name, _, allows := strings.Cut(rest, " allows ")
			if other := getRollout(run, name); capped && allows && other != nil && !slices.Contains(before.Status.Waiting, wait) &&
				over(run, other, counts[name]) && seen.knew(c.Reconcile, written[name]) && seen.troubled.Before(run.Now().Add(-shortRest)) {
				run.Fail(move{job: job{after.Name, wait.Node}, verb: "held back"}.finding("capped by a finished rollout", "rollout "+name+", whose maxUnavailable it gave as the reason, had nothing left to do"))
			}
		}
	})
}

// claim is the start of a job, with all the slots that are held after it.
type claim struct {
	job
	slots     map[string]string
	reconcile int64
}

// onClaim calls f for each slot that the controller claims. Putting back the slot
// of a node that is under way, after someone has removed it, starts nothing.
func onClaim(run *observer, f func(claim)) {
	on(run, kube.ConfigMapKind, func(c *kube.Change, before, after *corev1.ConfigMap) {
		if c.Key != slotsKey || !own(c) || after == nil {
			return
		}
		var was map[string]string
		if before != nil {
			was = before.Data
		}
		for _, uid := range run.cache.slotChanges.get(c, maxPointers, func() []string { return changedUnder("", was, after.Data) }) {
			slot, ok := nodestate.ParseSlot(after.Data[uid])
			if node := getNode(run, slot.Node); ok && node != nil && string(node.UID) == uid && !nodestate.Held(node) {
				f(claim{job{slot.Rollout, slot.Node}, after.Data, c.Reconcile})
			}
		}
	})
}

func slotsIn(world kube.Reader) map[string]string {
	if cm, ok := world.Get(slotsKey).(*corev1.ConfigMap); ok {
		return cm.Data
	}
	return nil
}

// heldAmong names the selected nodes that have a slot, but for spares, in no order.
func heldAmong(world view, slots map[string]string, selector labels.Selector) []string {
	var held []string
	for uid, value := range slots {
		slot, _ := nodestate.ParseSlot(value)
		if node := getNode(world, slot.Node); selects(selector, node) && string(node.UID) == uid && !workOn(world, node).Spare {
			held = append(held, slot.Node)
		}
	}
	return held
}

// unavailable names, in order, the selected nodes that have a slot or are among the others.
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

func overBudget(world view, c claim, rollout string, others []string) bool {
	r := getRollout(world, rollout)
	if retired(r) {
		return false
	}
	if rev := latest(world, r); rev != nil && (archived(rev) || len(pending(world, r)) == 0) {
		return false
	}
	selector := selectorOf(world, &r.Spec.NodeSelector)
	return selects(selector, getNode(world, c.node)) && len(unavailable(world, c.slots, selector, others)) > budgetOf(r, len(selected(world, r)))
}

func budgetOf(r *v1alpha1.NodeRollout, nodes int) int {
	limit := r.Spec.MaxUnavailable
	switch {
	case limit == nil:
		return 1
	case limit.Type == intstr.Int:
		return int(limit.IntVal)
	default:
		return max(nodes*int(number(strings.TrimSuffix(limit.StrVal, "%")))/100, 1)
	}
}
