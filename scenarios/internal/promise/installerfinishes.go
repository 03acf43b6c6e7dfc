package promise

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchInstallers checks InstallerFinishes: a running installer is not deleted because of a pause or a new revision.
func watchInstallers(run *observer) {
	history := trackSpecHistory(run)
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		if stageOf(before) != v1alpha1.PodStageInstall || before.Status.Phase != corev1.PodRunning {
			return
		}
		run.Tested()
		if !byController(c) || !removes(before, after) || history.podTimedOut(before, run.Now()) {
			return
		}
		act := action{rolloutNode: rolloutNodeOf(before), verb: "deleted a running installer on", pod: before}
		act.blame(run, "installer stopped halfway", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
			order := workOn(run, node).Order
			// An installer that can restart a member may be stopped to protect the quorum.
			if order == nil || order.Pod != before.Name || len(order.Interrupt.StaticPods) > 0 || !kube.NodeReady(node) ||
				whyMustRelease(world, act.rolloutNode, revisionOf(before)) != "" || archived(latestRevision(world, r)) {
				return ""
			}
			return "it had time left, and the node was still wanted"
		})
	})
}
