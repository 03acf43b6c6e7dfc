package promise

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// ordinaryWait is how long a node waits for a pod or a member before status says so.
const ordinaryWait = 2 * time.Minute

// watchAccounts is the part of StatusTrue that `kubectl quorate status` reads off a held node:
// its stage is what is being done to it, and a reason to wait is true when it is given.
func watchAccounts(run *observer) {
	seen := run.sight()
	onRewrite(run, func(e *rewrite) {
		if e.released() {
			return
		}
		stage, reason := verb("gave the stage "+e.is.Stage+" to"), verb("gave "+e.is.Waiting.Reason+" as the wait of")
		e.fail(stage, "wrong stage", wrongStage(e))
		if e.cordons() && e.is.Order == nil {
			e.blame(stage, "wrong stage", func(world view, r *v1alpha1.NodeRollout) string {
				if n := needOf(world, r, e.after); n.known && n.drain != (e.is.Stage == nodestate.StageDraining) {
					return "a cordon is followed by a drain exactly when the change needs one"
				}
				return ""
			})
		}
		if e.is.Waiting.Reason != "" && e.sameOrder() && e.was.Order.AwaitingPermit && !e.is.Order.AwaitingPermit {
			e.fail(reason, "wrong reason", "it let the node's pod go ahead")
		}
		if e.is.Waiting.Reason != "" && e.is.Waiting != e.was.Waiting && seen.knew(e.reconcile, time.Time{}) {
			e.blame(reason, "wrong reason", func(world view, _ *v1alpha1.NodeRollout) string { return wrongWait(world, e) })
		}
		if e.was.Waiting.Reason != "" && e.is.Waiting.Reason == "" && e.was.Order == nil && e.is.NotBefore.Equal(e.was.NotBefore) && run.Now().Before(e.is.NotBefore) {
			e.blame("stopped explaining the wait of", "wait not explained", func(world view, r *v1alpha1.NodeRollout) string {
				return when(e.wanted(world, r) == e.was.Revision && e.is.Failure.Reason == "", "its next try was still put off")
			})
		}
	})
}

// when is an objection that holds only on a condition.
func when(condition bool, why string) string {
	if condition {
		return why
	}
	return ""
}

func stageFor(podStage string) nodestate.Stage {
	return map[string]nodestate.Stage{
		v1alpha1.PodStageSkipIf: nodestate.StageProbing, v1alpha1.PodStageInstall: nodestate.StageInstalling,
		v1alpha1.PodStageInterrupt: nodestate.StageInterrupting, v1alpha1.PodStageVerify: nodestate.StageVerifying, v1alpha1.PodStageGate: nodestate.StageGating,
	}[podStage]
}

func wrongStage(e *rewrite) string {
	is := e.is
	switch {
	case is.Version == 0:
		return "what it wrote cannot be read back"
	case is.Order != nil && is.Stage != stageFor(is.Order.Stage):
		return "its pod is that of the stage " + is.Order.Stage
	case is.Order != nil && is.Order.AwaitingPermit:
		return when(!is.DrainStart.IsZero() || e.has.Postponed != nil, "it had not ended the drain, or its setback")
	case e.uncordons():
		idle := slices.Contains([]nodestate.Stage{nodestate.StageHolding, nodestate.StageSettling, nodestate.StageSoaking}, is.Stage)
		return when(!idle || is.Cordoned || !is.NewestPodCreated.IsZero() || !is.DetachStart.IsZero(), "it lifted the cordon, and kept the account of a disruption")
	case is.Stage == nodestate.StageDraining && e.has.Revision != is.Revision:
		return when(!is.Cordoned || is.DrainStart.IsZero(), "it had not begun a drain")
	}
	return ""
}

func wrongWait(world view, e *rewrite) string {
	is, now := e.is, e.run.Now()
	switch is.Waiting.Reason {
	case v1alpha1.ReasonMembersNotReady:
		return when(now.Sub(is.Started) < ordinaryWait || now.Sub(is.Interrupted) < ordinaryWait, "its pods had had too little time to come back")
	case v1alpha1.ReasonNodeNotReady:
		return when(is.Order == nil && kube.NodeReady(e.before) && e.before.Status.NodeInfo.BootID != "", "the node was Ready")
	case v1alpha1.ReasonPodNotStarted:
		pod := orderedPod(world, is.Order)
		if pod == nil || !e.sameOrder() || pod.DeletionTimestamp != nil {
			return ""
		}
		runs := slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil })
		return when(runs || now.Sub(is.Order.At) < ordinaryWait, fmt.Sprintf("pod %s was running, or had only just been ordered", pod.Name))
	case v1alpha1.ReasonDrainBlocked:
		return when(!slices.ContainsFunc(undrained(world, e.job), func(pod *corev1.Pod) bool {
			leaving := pod.DeletionTimestamp != nil && now.Before(pod.DeletionTimestamp.Time)
			return strings.Contains(is.Waiting.Message, pod.Namespace+"/"+pod.Name) && (!leaving || !strings.Contains(is.Waiting.Message, "terminating"))
		}), "it named no pod that was in the way")
	}
	return ""
}
