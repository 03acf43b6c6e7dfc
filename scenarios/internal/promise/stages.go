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

// unreportedWait is how long a node waits for a pod or a member before status reports the wait.
const unreportedWait = 2 * time.Minute

// watchReportedStages checks the part of StatusTrue that `kubectl quorate status` reads from a held node:
// the stage matches what is being done to the node, and a reason for waiting is true when it is written.
func watchReportedStages(run *observer) {
	seen := run.visibility()
	onStateWrite(run, func(e *stateWrite) {
		if e.released() {
			return
		}
		stage, reason := verb("gave the stage "+e.newWork.Stage+" to"), verb("gave "+e.newWork.Waiting.Reason+" as the reason for waiting on")
		e.fail(stage, "wrong stage", wrongStage(e))
		if e.cordons() && e.newWork.Order == nil {
			e.blame(stage, "wrong stage", func(world view, r *v1alpha1.NodeRollout) string {
				if n := needsOf(world, r, e.after); n.known && n.drain != (e.newWork.Stage == nodestate.StageDraining) {
					return "a cordon is followed by a drain exactly when the change needs one"
				}
				return ""
			})
		}
		if e.newWork.Waiting.Reason != "" && e.sameOrder() && e.oldWork.Order.AwaitingPermit && !e.newWork.Order.AwaitingPermit {
			e.fail(reason, "wrong reason", "the same write gave the node's pod its permit")
		}
		if e.newWork.Waiting.Reason != "" && e.newWork.Waiting != e.oldWork.Waiting && seen.mustHaveSeen(e.reconcile, time.Time{}) {
			e.blame(reason, "wrong reason", func(world view, _ *v1alpha1.NodeRollout) string { return wrongWait(world, e) })
		}
		if e.oldWork.Waiting.Reason != "" && e.newWork.Waiting.Reason == "" && e.oldWork.Order == nil && e.newWork.NotBefore.Equal(e.oldWork.NotBefore) && run.Now().Before(e.newWork.NotBefore) {
			e.blame("stopped giving a reason for waiting on", "wait not explained", func(world view, r *v1alpha1.NodeRollout) string {
				return objectIf(e.unhinderedRevision(world, r) == e.oldWork.Revision && e.newWork.Failure.Reason == "", "its next try was still delayed")
			})
		}
	})
}

func nodeStageFor(podStage string) nodestate.Stage {
	return map[string]nodestate.Stage{
		v1alpha1.PodStageSkipIf: nodestate.StageProbing, v1alpha1.PodStageInstall: nodestate.StageInstalling,
		v1alpha1.PodStageInterrupt: nodestate.StageInterrupting, v1alpha1.PodStageVerify: nodestate.StageVerifying, v1alpha1.PodStageGate: nodestate.StageGating,
	}[podStage]
}

func wrongStage(e *stateWrite) string {
	work := e.newWork
	switch {
	case work.Version == 0:
		return "the work annotation that it wrote cannot be parsed"
	case work.Order != nil && work.Stage != nodeStageFor(work.Order.Stage):
		return "its pod is that of the stage " + work.Order.Stage
	case work.Order != nil && work.Order.AwaitingPermit:
		return objectIf(!work.DrainStart.IsZero() || e.newRecord.Postponed != nil, "the work still showed a drain in progress, or the record a postponement")
	case e.uncordons():
		idle := slices.Contains([]nodestate.Stage{nodestate.StageHolding, nodestate.StageSettling, nodestate.StageSoaking}, work.Stage)
		return objectIf(!idle || work.Cordoned || !work.NewestPodCreated.IsZero() || !work.DetachStart.IsZero(), "it uncordoned the node while the work still showed a disruption in progress")
	case work.Stage == nodestate.StageDraining && e.newRecord.Revision != work.Revision:
		return objectIf(!work.Cordoned || work.DrainStart.IsZero(), "it had not begun a drain")
	}
	return ""
}

func wrongWait(world view, e *stateWrite) string {
	work, now := e.newWork, e.run.Now()
	switch work.Waiting.Reason {
	case v1alpha1.ReasonMembersNotReady:
		return objectIf(now.Sub(work.Started) < unreportedWait || now.Sub(work.Interrupted) < unreportedWait, "its pods had not had enough time to come back")
	case v1alpha1.ReasonNodeNotReady:
		return objectIf(work.Order == nil && kube.NodeReady(e.before) && e.before.Status.NodeInfo.BootID != "", "the node was Ready")
	case v1alpha1.ReasonPodNotStarted:
		pod := orderedPod(world, work.Order)
		if pod == nil || !e.sameOrder() || pod.DeletionTimestamp != nil {
			return ""
		}
		runs := slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil })
		return objectIf(runs || now.Sub(work.Order.At) < unreportedWait, fmt.Sprintf("pod %s was running, or had only just been ordered", pod.Name))
	case v1alpha1.ReasonDrainBlocked:
		return objectIf(!slices.ContainsFunc(podsToDrain(world, e.rolloutNode), func(pod *corev1.Pod) bool {
			leaving := pod.DeletionTimestamp != nil && now.Before(pod.DeletionTimestamp.Time)
			return strings.Contains(work.Waiting.Message, pod.Namespace+"/"+pod.Name) && (!leaving || !strings.Contains(work.Waiting.Message, "terminating"))
		}), "its message named no pod that was blocking the drain")
	}
	return ""
}
