package promise

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchBystanders is LeftAlone: nothing is done to a node that is excluded or not
// selected, that has finished, that is someone else's for now, that runs a protected
// pod, or whose rollout is paused, deleted or archived.
func watchBystanders(run *observer) {
	gate{
		cause: "started a node that had to be left alone",
		objects: func(s start) string {
			n := needOf(s.world, s.rollout, s.node)
			switch {
			case n.nothing:
				return "the node had finished the latest revision"
			case out(s.node) != "":
				return "the node " + out(s.node)
			case recordFromLater(s.node, s.rollout.Name):
				return "a later release wrote its record"
			case repels(s.node, &s.rollout.Spec):
				return "the node has a NoExecute taint that the rollout's pods do not tolerate"
			case n.drain && s.rollout.Spec.SkipIf == nil && protects(s.world, s.rollout, s.node) != "":
				return protects(s.world, s.rollout, s.node)
			}
			return offLimits(s.world, s.job, 0)
		},
	}.watch(run)
	onMove(run, func(m move) {
		run.Tested()
		m.blame(run, "worked on a node that had to be left alone", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
			switch {
			case m.disrupts && cordoned(node) && !ownCordon(node):
				return "someone else had cordoned the node"
			case m.disrupts && spokenFor(node) != "":
				return "the node " + spokenFor(node)
			case m.disrupts && needOf(world, r, node).drain && protects(world, r, node) != "":
				return protects(world, r, node)
			}
			return offLimits(world, m.job, m.revision)
		})
	})
	watchOwnPods(run)
	onRewrite(run, func(e *rewrite) {
		if e.cordons() && e.is.Order != nil {
			e.fail(cordons, "cordon without a change", when(!e.is.Order.Interrupt.Needed(), "its pod interrupts nothing"))
		}
	})
	watchSkips(run)
	watchLaterState(run)
}

// watchOwnPods sees that a user's program is run only where it is wanted, and only with the config of the spec.
func watchOwnPods(run *observer) {
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		if stage := stageOf(after); before != nil || !own(c) || stage == "" || stage == v1alpha1.PodStageInterrupt || stage == v1alpha1.PodStageRecheck {
			return
		}
		m := move{job: jobOf(after), verb: "ran a program on", pod: after}
		m.blame(run, "ran a program that was not wanted", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
			return cmp.Or(offLimits(world, m.job, revisionOf(after)), when(!kube.NodeReady(node), "the node was not Ready"), when(!synced(world, r), "the ConfigMap was not as in the spec"))
		})
	})
}

// watchSkips sees that no installer follows a skipIf that succeeded.
func watchSkips(run *observer) {
	cleared := map[job]int64{}
	// Any step may make core discard an answer: by deleting its pod, say.
	onEvent(run, func(*kube.Step) { clear(cleared) })
	onDue(run, func(j job) { delete(cleared, j) })
	on(run, kube.PodKind, func(_ *kube.Change, before, after *corev1.Pod) {
		if stageOf(after) == v1alpha1.PodStageSkipIf && succeeds(before, after) && after.DeletionTimestamp == nil {
			if order := workOn(run, getNode(run, after.Spec.NodeName)).Order; order != nil && order.Pod == after.Name && !order.Cancelled {
				cleared[jobOf(after)] = revisionOf(after)
			}
		}
	})
	onMove(run, func(m move) {
		if m.verb == ordersInstall && cleared[m.job] == m.revision {
			run.Fail(m.finding("installed after skipIf succeeded", "skipIf had found that it needs nothing"))
		}
	})
}

// watchLaterState sees that what a later release wrote on a node stays as it is.
func watchLaterState(run *observer) {
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !own(c) || before == nil || after == nil {
			return
		}
		edited := diffOf(run, c).records
		// A write with a resourceVersion precondition cannot land on state that its author has not seen.
		if heldByLater(before) || slices.ContainsFunc(edited, func(rollout string) bool { return recordFromLater(before, rollout) }) {
			run.Fail(plugin.Finding{
				Message: fmt.Sprintf("The controller changed node %s, whose state a later release wrote.", after.Name),
				Cause:   "changed the state of a later release", Objects: []kube.Key{c.Key},
			})
		}
	})
}

// protects names a protected pod on a node, or is empty.
func protects(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
	if r.Spec.ProtectedPods == nil {
		return ""
	}
	for _, pod := range world.PodsOn(node.Name) {
		if protected(world, pod, &r.Spec) {
			return fmt.Sprintf("%s there is protected", kube.KeyOf(pod))
		}
	}
	return ""
}

// offLimits says why a rollout may not go on with a node, or is empty.
func offLimits(world view, j job, revision int64) string {
	if why := withdrawn(world, j, revision); why != "" {
		return why
	}
	if r := getRollout(world, j.rollout); r != nil && r.Spec.Paused {
		return "the rollout was paused"
	}
	return ""
}

// withdrawn says why a rollout must give a node up, or is empty.
func withdrawn(world view, j job, revision int64) string {
	r, node := getRollout(world, j.rollout), getNode(world, j.node)
	if node == nil {
		return ""
	}
	switch _, reset := node.Annotations[nodestate.AnnotationReset]; {
	case retired(r):
		return "the rollout was deleted"
	case archived(getRevision(world, j.rollout, revision)):
		return "its revision was archived"
	case v1alpha1.Excluded(node.Labels):
		return "the node was excluded"
	case !selects(selectorOf(world, &r.Spec.NodeSelector), node):
		return "the node was not selected"
	case reset:
		return "the node was reset"
	default:
		return ""
	}
}
