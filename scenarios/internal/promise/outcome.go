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
	// podUnused is a pod that never got to do its work, which is no failure.
	podUnused
	// podOwed is a pod that may yet be made, may yet start, or may still be running.
	podOwed
)

// watchOutcomes is the part of StatusTrue that is about pods: a success clears the node's failure, a failure is recorded
// with its reason and its exit code, and a pod that did nothing is asked for again after a backoff.
func watchOutcomes(run *observer) {
	edits := trackMeddling(run)
	// ordered is when the reconcile began that gave each node's order.
	ordered := map[string]time.Time{}
	onRewrite(run, func(e *rewrite) {
		if (e.closesOrder() && !e.was.Order.Cancelled || e.recalls()) && !edits.since(e.node, ordered[e.node]) {
			e.blame(verb("took in the end of pod "+e.was.Order.Pod+" on"), "wrong outcome", func(world view, r *v1alpha1.NodeRollout) string {
				if e.wanted(world, r) != e.was.Revision {
					return ""
				}
				pod := orderedPod(world, e.was.Order)
				return misjudged(e, outcomeOf(e, world, r, pod), pod)
			})
		}
		if e.is.Order != nil && !e.sameOrder() {
			ordered[e.node] = e.began
		}
	})
}

func outcomeOf(e *rewrite, world view, r *v1alpha1.NodeRollout, pod *corev1.Pod) outcome {
	order := e.was.Order
	switch boot := e.before.Status.NodeInfo.BootID; {
	case e.recalls():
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
	case !kube.HasEnded(pod) && pod.DeletionTimestamp == nil && len(order.Interrupt.StaticPods) == 0 && len(undrained(world, e.job)) == 0 &&
		e.run.Now().Sub(order.At) < min(startTime, timeoutOf(&r.Spec, order.Stage)):
		return podOwed
	}
	return podUnclear
}

func outcomeOfMissing(e *rewrite, order *nodestate.Order) outcome {
	harmless := order.Stage == v1alpha1.PodStageSkipIf || order.Stage == v1alpha1.PodStageGate || order.Stage == v1alpha1.PodStageVerify
	restarts := order.Stage == v1alpha1.PodStageInstall && !order.AwaitingPermit && len(order.Interrupt.StaticPods) > 0
	switch {
	case !e.began.Before(order.StartDeadline):
		return podUnused
	case e.run.Now().Before(order.StartDeadline) && (harmless || restarts):
		return podOwed
	}
	return podUnclear
}

func outcomeOfFailed(pod *corev1.Pod) outcome {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if end := c.State.Terminated; end != nil && end.ExitCode >= agent.ExitExpired && end.ExitCode <= agent.ExitCutShort {
			if end.ExitCode == agent.ExitExpired && (c.Name == agent.ContainerAdmit || c.Name == agent.ContainerInterrupt) {
				return podUnused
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

// misjudged says how what the controller has written disagrees with an outcome, or is empty.
func misjudged(e *rewrite, o outcome, pod *corev1.Pod) string {
	is, reason := e.is, failureFor(e.was.Order.Stage)
	backsOff := is.Retries > e.was.Retries && is.NotBefore.After(e.began)
	switch closed := e.setsBack(v1alpha1.ReasonGateClosed); {
	case e.was.Order.Stage == v1alpha1.PodStageGate && (o == podPassed || o == podFailed):
		return when(closed != (o == podFailed), "the gate had said otherwise")
	case o == podPassed && (is.Retries > 0 || is.Failure.Reason == reason):
		return "it had done its work, and the node was left with a failure or a backoff"
	case o == podFailed && (is.Failure.Reason != reason || !backsOff):
		return fmt.Sprintf("it had failed, and the node was not given %s and a backoff", reason)
	case o == podFailed && !e.recalls() && !tellsWhy(is.Failure.Message, pod):
		return fmt.Sprintf("%q gives neither its exit code nor its reason", is.Failure.Message)
	case o == podUnused && is.Failure != e.was.Failure:
		return "it had never got to work, which is no failure"
	case o == podUnused && (!backsOff || is.Waiting.Reason == ""):
		return "it had never got to work, and the node was not given a reason and a backoff"
	case o == podOwed:
		return "its order had time left"
	}
	return ""
}

// tellsWhy reports whether a message has an exit code of the pod's or else its reason, if there is either.
func tellsWhy(message string, pod *corev1.Pod) bool {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if end := c.State.Terminated; end != nil && end.ExitCode != 0 && strings.Contains(message, fmt.Sprint("exit code ", end.ExitCode)) {
			return true
		}
	}
	code, _ := exitCode(pod)
	return code == 0 && strings.Contains(message, pod.Status.Reason)
}
