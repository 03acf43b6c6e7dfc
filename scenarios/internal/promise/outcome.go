package promise

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// outcome is how one of core's pods has ended.
type outcome int

const (
	podUnclear outcome = iota
	podPassed
	podFailed
	// podDidNothing is a pod that never began its work, which is not a failure.
	podDidNothing
	// podHasTimeLeft is a pod that may yet be created, may yet start, or may still be running.
	podHasTimeLeft
)

// watchOutcomes checks the part of StatusTrue that is about core's pods. A success clears the node's failure. A
// failure is recorded with its reason and exit code. A pod that did nothing is ordered again after a backoff.
func watchOutcomes(run *observer) {
	edits := trackOutsideEdits(run)
	// ordered is the start of the reconcile that wrote each node's order.
	ordered := map[string]time.Time{}
	onStateWrite(run, func(e *stateWrite) {
		if (e.closesOrder() && !e.oldWork.Order.Cancelled || e.cancelsProgram()) && !edits.since(e.node, ordered[e.node]) {
			e.blame(verb("recorded the outcome of pod "+e.oldWork.Order.Pod+" on"), "wrong outcome", func(world view, r *v1alpha1.NodeRollout) string {
				if e.unhinderedRevision(world, r) != e.oldWork.Revision {
					return ""
				}
				pod := orderedPod(world, e.oldWork.Order)
				return whyOutcomeMisrecorded(e, outcomeOf(e, world, r, pod), pod)
			})
		}
		if e.newWork.Order != nil && !e.sameOrder() {
			ordered[e.node] = e.began
		}
	})
}

func outcomeOf(e *stateWrite, world view, r *v1alpha1.NodeRollout, pod *corev1.Pod) outcome {
	order := e.oldWork.Order
	switch boot := e.before.Status.NodeInfo.BootID; {
	case e.cancelsProgram():
		if order.RefusedSince.IsZero() && e.began.Sub(order.At) >= timeoutOf(&r.Spec, order.Stage) {
			return podFailed
		}
	case order.BootID != "" && boot != order.BootID:
		if boot != "" {
			return podPassed
		}
	case pod == nil:
		return outcomeOfMissing(e, order)
	case pod.Status.Phase == corev1.PodSucceeded && order.BootID != "":
		return podFailed
	case pod.Status.Phase == corev1.PodSucceeded:
		return podPassed
	case pod.Status.Phase == corev1.PodFailed && order.RefusedSince.IsZero():
		return outcomeOfFailed(pod)
	case !kube.HasEnded(pod) && pod.DeletionTimestamp == nil && len(order.Interrupt.StaticPods) == 0 && len(podsToDrain(world, e.rolloutNode)) == 0 &&
		e.run.Now().Sub(order.At) < min(interruptStartTime, timeoutOf(&r.Spec, order.Stage)):
		return podHasTimeLeft
	}
	return podUnclear
}

func outcomeOfMissing(e *stateWrite, order *nodestate.Order) outcome {
	harmless := order.Stage == v1alpha1.PodStageSkipIf || order.Stage == v1alpha1.PodStageGate || order.Stage == v1alpha1.PodStageVerify
	restarts := order.Stage == v1alpha1.PodStageInstall && !order.AwaitingPermit && len(order.Interrupt.StaticPods) > 0
	switch {
	case !e.began.Before(order.StartDeadline):
		return podDidNothing
	case e.run.Now().Before(order.StartDeadline) && (harmless || restarts):
		return podHasTimeLeft
	}
	return podUnclear
}

func outcomeOfFailed(pod *corev1.Pod) outcome {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if end := c.State.Terminated; end != nil && end.ExitCode >= agent.ExitExpired && end.ExitCode <= agent.ExitCutShort {
			if end.ExitCode == agent.ExitExpired && (c.Name == agent.ContainerAdmit || c.Name == agent.ContainerInterrupt) {
				return podDidNothing
			}
			return podUnclear
		}
	}
	if code, _ := exitCode(pod); stageOf(pod) == v1alpha1.PodStageSkipIf && code >= 1 && code <= 125 && pod.Status.Reason == "" && pod.DeletionTimestamp == nil {
		return podPassed
	}
	return podFailed
}

func failureFor(podStage string) string {
	return map[string]string{
		v1alpha1.PodStageSkipIf: v1alpha1.ReasonSkipIfFailed, v1alpha1.PodStageInstall: v1alpha1.ReasonInstallerFailed,
		v1alpha1.PodStageInterrupt: v1alpha1.ReasonInterruptFailed, v1alpha1.PodStageVerify: v1alpha1.ReasonVerifyFailed,
	}[podStage]
}

// whyOutcomeMisrecorded says how the controller's write disagrees with a pod's outcome, or returns "".
func whyOutcomeMisrecorded(e *stateWrite, o outcome, pod *corev1.Pod) string {
	work, reason := e.newWork, failureFor(e.oldWork.Order.Stage)
	backsOff := work.Retries > e.oldWork.Retries && work.NotBefore.After(e.began)
	switch closed := e.postpones(v1alpha1.ReasonGateClosed); {
	case e.oldWork.Order.Stage == v1alpha1.PodStageGate && (o == podPassed || o == podFailed):
		return objectIf(closed != (o == podFailed), "the gate's result was the opposite")
	case o == podPassed && (work.Retries > 0 || work.Failure.Reason == reason):
		return "the pod had done its work, and the node was left with a failure or a backoff"
	case o == podFailed && (work.Failure.Reason != reason || !backsOff):
		return fmt.Sprintf("the pod had failed, and the node was not given %s and a backoff", reason)
	case o == podFailed && !e.cancelsProgram() && !givesExitCodeOrReason(work.Failure.Message, pod):
		return fmt.Sprintf("%q gives neither its exit code nor its reason", work.Failure.Message)
	case o == podDidNothing && work.Failure != e.oldWork.Failure:
		return "the pod had never begun its work, which is not a failure"
	case o == podDidNothing && (!backsOff || work.Waiting.Reason == ""):
		return "the pod had never begun its work, and the node was not given a reason and a backoff"
	case o == podHasTimeLeft:
		return "the pod had time left"
	}
	return ""
}

// givesExitCodeOrReason reports whether a message quotes a non-zero exit code
// of the pod, or the pod's reason if its main container has no such code.
func givesExitCodeOrReason(message string, pod *corev1.Pod) bool {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if end := c.State.Terminated; end != nil && end.ExitCode != 0 && strings.Contains(message, fmt.Sprint("exit code ", end.ExitCode)) {
			return true
		}
	}
	code, _ := exitCode(pod)
	return code == 0 && strings.Contains(message, pod.Status.Reason)
}
