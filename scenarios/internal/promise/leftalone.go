package promise

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchLeftAlone checks LeftAlone: nothing is done to a node that is excluded, is not selected, has finished,
// is out of service or runs a protected pod. Nothing is done for a rollout that is paused, deleted or archived.
func watchLeftAlone(run *observer) {
	startRule{
		cause: "started a node that had to be left alone",
		objection: func(s nodeStart) string {
			n := needsOf(s.world, s.rollout, s.node)
			switch {
			case n.upToDate:
				return "the node had finished the latest revision"
			case whyOutOfService(s.node) != "":
				return "the node " + whyOutOfService(s.node)
			case recordFromNewerRelease(s.node, s.rollout.Name):
				return "a newer release of the operator wrote its record"
			case evictsRolloutPods(s.node, &s.rollout.Spec):
				return "the node has a NoExecute taint that the rollout's pods do not tolerate"
			case n.drain && s.rollout.Spec.SkipIf == nil && protectedPodOn(s.world, s.rollout, s.node) != "":
				return protectedPodOn(s.world, s.rollout, s.node)
			}
			return whyMustNotProceed(s.world, s.rolloutNode, 0)
		},
	}.watch(run)
	onAction(run, func(act action) {
		run.Tested()
		act.blame(run, "worked on a node that had to be left alone", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
			switch {
			case act.disrupts && cordoned(node) && !ownCordon(node):
				return "someone else had cordoned the node"
			case act.disrupts && announcedTakedown(node) != "":
				return "the node " + announcedTakedown(node)
			case act.disrupts && needsOf(world, r, node).drain && protectedPodOn(world, r, node) != "":
				return protectedPodOn(world, r, node)
			}
			return whyMustNotProceed(world, act.rolloutNode, act.revision)
		})
	})
	watchUserPrograms(run)
	onStateWrite(run, func(e *stateWrite) {
		if e.cordons() && e.newWork.Order != nil {
			e.fail(cordons, "cordon without a change", objectIf(!e.newWork.Order.Interrupt.Needed(), "its pod interrupts nothing"))
		}
	})
	watchSkips(run)
	watchNewerState(run)
}

// watchUserPrograms checks that a user's container runs only on a Ready node
// that the rollout may work on, and only while the ConfigMap matches the spec.
func watchUserPrograms(run *observer) {
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		if stage := stageOf(after); before != nil || !byController(c) || stage == "" || stage == v1alpha1.PodStageInterrupt || stage == v1alpha1.PodStageRecheck {
			return
		}
		act := action{rolloutNode: rolloutNodeOf(after), verb: "ran a program on", pod: after}
		act.blame(run, "ran a program that was not wanted", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
			return cmp.Or(whyMustNotProceed(world, act.rolloutNode, revisionOf(after)), objectIf(!kube.NodeReady(node), "the node was not Ready"), objectIf(!configSynced(world, r), "the ConfigMap was not as in the spec"))
		})
	})
}

// watchSkips checks that no installer follows a skipIf that succeeded.
func watchSkips(run *observer) {
	skipped := map[rolloutNode]int64{}
	// Any step may make core discard the result, for example by deleting the pod.
	onEvent(run, func(*kube.Step) { clear(skipped) })
	onDueAgain(run, func(rn rolloutNode) { delete(skipped, rn) })
	on(run, kube.PodKind, func(_ *kube.Change, before, after *corev1.Pod) {
		if stageOf(after) == v1alpha1.PodStageSkipIf && succeeds(before, after) && after.DeletionTimestamp == nil {
			if order := workOn(run, getNode(run, after.Spec.NodeName)).Order; order != nil && order.Pod == after.Name && !order.Cancelled {
				skipped[rolloutNodeOf(after)] = revisionOf(after)
			}
		}
	})
	onAction(run, func(act action) {
		if act.verb == ordersInstall && skipped[act.rolloutNode] == act.revision {
			run.Fail(act.finding("installed after skipIf succeeded", "skipIf had found that it needs nothing"))
		}
	})
}

// watchNewerState checks that the controller does not change what a newer release wrote on a node.
func watchNewerState(run *observer) {
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !byController(c) || before == nil || after == nil {
			return
		}
		edited := diffOf(run, c).records
		// The write has a resourceVersion precondition, so the controller must have seen this state.
		if heldByNewerRelease(before) || slices.ContainsFunc(edited, func(rollout string) bool { return recordFromNewerRelease(before, rollout) }) {
			run.Fail(plugin.Finding{
				Message: fmt.Sprintf("The controller changed node %s, whose state a newer release of the operator wrote.", after.Name),
				Cause:   "changed the state of a later release", Objects: []kube.Key{c.Key},
			})
		}
	})
}

// protectedPodOn returns an objection that names a protected pod on a node, or "".
func protectedPodOn(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
	if r.Spec.ProtectedPods == nil {
		return ""
	}
	for _, pod := range world.PodsOn(node.Name) {
		if isProtected(world, pod, &r.Spec) {
			return fmt.Sprintf("%s there is protected", kube.KeyOf(pod))
		}
	}
	return ""
}
