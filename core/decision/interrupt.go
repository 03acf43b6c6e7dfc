package decision

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/internal/quorum"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// A node that is going down stays Ready for a while. An interrupt is therefore given up only if the node is
// still Ready, and in the same boot, this long after the order's start deadline.
const (
	// unusedPodGrace applies to a pod that seems to have done nothing. It is longer than the node monitor's grace period.
	unusedPodGrace = time.Minute
	// shutdownGrace applies to a pod that may have begun a slow shutdown.
	shutdownGrace = 10 * time.Minute
)

// interrupting follows an interrupt that has had its permit. Whatever the rollout now wants, the node keeps
// its slot and cordon until the interrupt is confirmed or can no longer happen.
func (t *transition) interrupting() Step {
	order, pod := t.Work.Order, t.orderedPod()
	if t.interruptConfirmed(order, pod) {
		return t.interrupted(order)
	}
	t.cordon = SetCordon
	if pod != nil && !kube.Finished(pod) {
		return t.awaitPod(order, pod)
	}
	if giveUp := t.giveUpTime(order, pod); t.Now.Before(giveUp) || !kube.NodeReady(t.Node) {
		return t.awaitConfirmation(order, giveUp)
	}
	t.cordon = KeepCordon
	var code int32
	if pod != nil {
		code = exitCode(pod.Status.ContainerStatuses)
	}
	if !order.Interrupt.Reboot && code != agent.ExitExpired {
		t.notePossibleRestarts(order)
		t.distrustAfterServiceRestart(order)
	}
	switch {
	case pod == nil || code == agent.ExitExpired || code == agent.ExitCutShort:
		t.retryPod("pod " + order.Pod + " was not allowed to act before its start deadline, or was deleted")
	case pod.Status.Phase == corev1.PodSucceeded:
		t.recordFailure(order, "the node accepted the reboot, but is still in the same boot")
	default:
		t.recordFailure(order, describeFailure(pod))
	}
	return t.closeOrder()
}

func (t *transition) awaitPod(order *nodestate.Order, pod *corev1.Pod) Step {
	// Only a live kubelet completes a graceful deletion, so the pod's disappearance shows that the node is up.
	if !t.Now.Before(order.StartDeadline.Add(shutdownGrace)) {
		order.Cancelled, t.cancelledPod = true, pod
	}
	if renewable(order) && !order.Cancelled && pod.DeletionTimestamp == nil && kube.NodeReady(t.Node) {
		return t.renew(order, pod)
	}
	return t.awaitConfirmation(order, order.StartDeadline)
}

// giveUpTime is when an interrupt whose pod has ended or gone can no longer take effect.
func (t *transition) giveUpTime(order *nodestate.Order, pod *corev1.Pod) time.Time {
	switch {
	case pod == nil && order.Interrupt.Reboot && !order.Cancelled:
		// Someone else removed the pod, and with it the sign of whether the reboot was accepted.
		return order.StartDeadline.Add(shutdownGrace)
	case pod == nil:
		return order.StartDeadline.Add(unusedPodGrace)
	}
	// A pod that had a permit has run, though a kubelet that lost its container says that it never started.
	switch code := exitCode(pod.Status.ContainerStatuses); {
	case code == agent.ExitExpired, !order.Interrupt.Reboot:
		return t.Now
	case code == agent.ExitFailed:
		return order.StartDeadline.Add(unusedPodGrace)
	}
	return order.StartDeadline.Add(shutdownGrace)
}

// interruptConfirmed reports whether the interrupt has happened. For a reboot it
// compares boot IDs, since a quick reboot never shows as NotReady.
func (t *transition) interruptConfirmed(order *nodestate.Order, pod *corev1.Pod) bool {
	if order.Interrupt.Reboot {
		boot := t.Node.Status.NodeInfo.BootID
		return boot != "" && boot != order.BootID
	}
	return pod != nil && pod.Status.Phase == corev1.PodSucceeded
}

func (t *transition) awaitConfirmation(order *nodestate.Order, due time.Time) Step {
	if t.Now.Sub(order.StartDeadline) >= shutdownGrace/2 {
		t.Work.Waiting = nodestate.Cause{Reason: v1alpha1.ReasonNodeNotReady, Message: "the node has not come back from its interrupt"}
	}
	t.failIfStillDown(order.StartDeadline)
	return t.waitUntil(due)
}

// failIfStillDown counts a node that stays down as failed, so that maxFailures stops a kernel that does not boot.
func (t *transition) failIfStillDown(since time.Time) {
	if kube.NodeReady(t.Node) || since.IsZero() || t.Now.Sub(since) < shutdownGrace || t.Work.Failure.Reason != "" {
		return
	}
	t.Work.Failure = nodestate.Cause{Reason: v1alpha1.ReasonInterruptFailed, Message: "the node is not Ready, long after its interrupt"}
	if order := t.Work.Order; order != nil && order.Stage == v1alpha1.PodStageInstall {
		t.Work.Failure = nodestate.Cause{Reason: v1alpha1.ReasonNodeLost, Message: "the node went down while its installer was running"}
	}
}

// interrupted records a confirmed interrupt. The pods that it restarted now have to show readiness from after the restart.
func (t *transition) interrupted(order *nodestate.Order) Step {
	for _, m := range order.Members {
		m.Restarted = true
		t.trackMembers(m)
	}
	for i := range t.Work.Members {
		if m := &t.Work.Members[i]; m.StaysOnNode && order.Interrupt.Reboot {
			m.Restarted = true
		}
	}
	t.distrustAfterServiceRestart(order)
	for _, m := range t.Work.Members {
		switch {
		// No probe says when a member that runs outside any pod has rejoined its peers.
		case quorum.OnHost(m):
			t.distrustReadiness(minProbeDelay)
		case !t.readyAfterRestart(m):
		// The wait is limited, since the container may be new and only look old because the node's clock was set back.
		case t.containerPredatesInterrupt(m, order):
			t.distrustReadiness(restartReportDelay)
		// A pod that already shows a restart may be back, or may only have crashed just before the interrupt.
		default:
			t.distrustReadiness(poll)
		}
	}
	return t.recordInEffect()
}

// containerPredatesInterrupt reports whether a pod's container seems to be from before the interrupt took effect.
// If so, the kubelet has only been late in reporting an earlier restart. A new mirror pod is an
// exception, because a restart by the installer counts as the wanted one.
func (t *transition) containerPredatesInterrupt(m nodestate.Member, order *nodestate.Order) bool {
	effect := order.ContainerStarted
	if back := kube.UpSince(t.Node); order.Interrupt.Reboot && !effect.IsZero() && back.After(effect) {
		// A container can start while the node shuts down. Nothing says when the node booted, so the middle of its absence stands in.
		effect = effect.Add(back.Sub(effect) / 2)
	}
	return slices.ContainsFunc(t.podsOf(m), func(pod *corev1.Pod) bool {
		return (order.Interrupt.Reboot || pod.UID == m.UID) && kube.LastStarted(pod).Before(effect)
	})
}
