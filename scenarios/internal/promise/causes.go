package promise

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchCauses is the half of StatusTrue that is about nodes: no failure is recorded
// that has not happened, since each one counts towards stopping the rollout.
func watchCauses(run *observer) {
	watchRebootsCounted(run)
	specs := newArchive(run).specs
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !own(c) || hasFailure(before) || !hasFailure(after) {
			return
		}
		was, is := workOn(run, before), workOn(run, after)
		// Work that was damaged is put back from a copy, old failure and all.
		if was.Version == 0 {
			return
		}
		m := move{job: job{is.Rollout, after.Name}, verb: verb("recorded the failure " + is.Failure.Reason + " of")}
		m.blame(run, "failure without a cause", func(world view, _ *v1alpha1.NodeRollout, _ *corev1.Node) string {
			switch is.Failure.Reason {
			case v1alpha1.ReasonNodeLost:
				if kube.NodeReady(before) || run.Now().Sub(is.Started) < lossTime-margin && run.Now().Sub(downSince(before)) < lossTime-margin {
					return "the node had not been down for long"
				}
			case v1alpha1.ReasonDaemonSetNotReady, v1alpha1.ReasonStaticPodNotReady:
				static := is.Failure.Reason == v1alpha1.ReasonStaticPodNotReady
				if !slices.ContainsFunc(is.Members, func(m nodestate.Member) bool { return m.BelongsToNode() && m.Static == static }) {
					return "it had no such pod"
				}
				if run.Now().Sub(is.Interrupted) < daemonTime-margin {
					return "its pods had had too little time to recover"
				}
			case v1alpha1.ReasonInstallerFailed, v1alpha1.ReasonVerifyFailed, v1alpha1.ReasonSkipIfFailed:
				return blameless(world, was.Order, specs[m.rollout], run.Now())
			}
			return ""
		})
	})
}

// watchRebootsCounted sees that a node which is down for one rollout's reboot is not counted as another's loss.
func watchRebootsCounted(run *observer) {
	seen, rebooting := run.sight(), map[string]time.Time{}
	onRewrite(run, func(e *rewrite) {
		if order := e.is.Order; order == nil || order.BootID == "" || order.AwaitingPermit {
			delete(rebooting, e.node)
		} else if rebooting[e.node].IsZero() {
			rebooting[e.node] = run.Now()
		}
	})
	onForget(run, func(j job, _ bool) { delete(rebooting, j.node) })
	on(run, revisionKind, func(c *kube.Change, before, after *v1alpha1.NodeRolloutRevision) {
		if !own(c) || before == nil || after == nil {
			return
		}
		for _, f := range after.Status.FailedNodes {
			since, node := rebooting[f.Node], getNode(run, f.Node)
			if !since.IsZero() && seen.knew(c.Reconcile, since) && node != nil && holder(node) != after.Spec.Rollout && node.UID == f.UID &&
				!slices.ContainsFunc(before.Status.FailedNodes, func(known v1alpha1.FailedNode) bool { return known.UID == f.UID }) {
				run.Fail(move{job: job{after.Spec.Rollout, f.Node}, verb: "recorded the loss of"}.finding("failure without a cause", "rollout "+holder(node)+" was rebooting it"))
			}
		}
	})
}

// blameless says why the pod of an order has not failed, or is empty if it may have.
func blameless(world view, order *nodestate.Order, specs []*v1alpha1.NodeRolloutSpec, now time.Time) string {
	pod := orderedPod(world, order)
	switch {
	case pod == nil:
		return ""
	case slices.ContainsFunc(specs, func(s *v1alpha1.NodeRolloutSpec) bool { return now.Sub(order.At) >= timeoutOf(s, order.Stage) }):
		return ""
	case !kube.HasEnded(pod):
		return "pod " + pod.Name + " had time left"
	}
	if code, ended := exitCode(pod); ended && pod.Status.Reason == "" && pod.DeletionTimestamp == nil &&
		(pod.Status.Phase == corev1.PodSucceeded || order.Stage == v1alpha1.PodStageSkipIf && code > 0 && code <= 125) {
		return fmt.Sprintf("pod %s had exited with %d", pod.Name, code)
	}
	return ""
}
