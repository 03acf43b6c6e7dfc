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

// A node that is going down stays Ready for a while, so an interrupt is given up
// only if the node is Ready, in the same boot, this long after its order expired.
const (
	// lapseUnused is for a pod that by all signs did nothing. It outlasts the node monitor's grace period.
	lapseUnused = time.Minute
	// lapseUsed is for one that may have begun a slow shutdown.
	lapseUsed = 10 * time.Minute
)

// interrupting holds slot and cordon, whatever the rollout's standing, until
// an interrupt that has had its permit is proved or can no longer happen.
func (t *turn) interrupting() Step {
	order, pod := t.work.Order, t.orderedPod()
	if t.proved(order, pod) {
		return t.interrupted(order)
	}
	t.cordon = SetCordon
	if pod != nil && !kube.Finished(pod) {
		return t.awaitPod(order, pod)
	}
	if lapse := t.lapse(order, pod); t.Now.Before(lapse) || !kube.NodeReady(t.Node) {
		return t.awaitProof(order, lapse)
	}
	t.cordon = KeepCordon
	var code int32
	if pod != nil {
		code = exitCode(pod.Status.ContainerStatuses)
	}
	if !order.Interrupt.Reboot && code != agent.ExitExpired {
		t.suspect(order)
		t.shake(order)
	}
	switch {
	case pod == nil || code == agent.ExitExpired || code == agent.ExitCutShort:
		t.askAgain("pod " + order.Pod + " had no permit in time, or was deleted")
	case pod.Status.Phase == corev1.PodSucceeded:
		t.unsuccessful(order, "the node accepted the reboot, but is still in the same boot")
	default:
		t.unsuccessful(order, failure(pod))
	}
	return t.closeOrder()
}

func (t *turn) awaitPod(order *nodestate.Order, pod *corev1.Pod) Step {
	// Only a live kubelet completes a graceful deletion, so the pod's going is evidence too.
	if !t.Now.Before(order.Expires.Add(lapseUsed)) {
		order.Recalled, t.recall = true, pod
	}
	if renewable(order) && !order.Recalled && pod.DeletionTimestamp == nil && kube.NodeReady(t.Node) {
		return t.renew(order, pod)
	}
	return t.awaitProof(order, order.Expires)
}

// lapse is when an interrupt whose pod has ended or gone can no longer take effect.
func (t *turn) lapse(order *nodestate.Order, pod *corev1.Pod) time.Time {
	switch {
	case pod == nil && order.Interrupt.Reboot && !order.Recalled:
		// Someone else removed the pod, and with it the sign of whether the reboot was accepted.
		return order.Expires.Add(lapseUsed)
	case pod == nil:
		return order.Expires.Add(lapseUnused)
	}
	// A pod that had a permit has run, though a kubelet that lost its container says that it never started.
	switch code := exitCode(pod.Status.ContainerStatuses); {
	case code == agent.ExitExpired, !order.Interrupt.Reboot:
		return t.Now
	case code == agent.ExitFailed:
		return order.Expires.Add(lapseUnused)
	}
	return order.Expires.Add(lapseUsed)
}

// proved goes by the boot ID for a reboot: a quick one is never seen as NotReady.
func (t *turn) proved(order *nodestate.Order, pod *corev1.Pod) bool {
	if order.Interrupt.Reboot {
		boot := t.Node.Status.NodeInfo.BootID
		return boot != "" && boot != order.BootID
	}
	return pod != nil && pod.Status.Phase == corev1.PodSucceeded
}

func (t *turn) awaitProof(order *nodestate.Order, due time.Time) Step {
	if t.Now.Sub(order.Expires) >= lapseUsed/2 {
		t.work.Waiting = nodestate.Cause{Reason: v1alpha1.ReasonNodeNotReady, Message: "the node has not come back from its interrupt"}
	}
	t.noteLoss(order.Expires)
	return t.waitUntil(due)
}

// noteLoss counts a node that stays down as failed, so that maxFailures stops a kernel that does not boot.
func (t *turn) noteLoss(since time.Time) {
	if kube.NodeReady(t.Node) || since.IsZero() || t.Now.Sub(since) < lapseUsed || t.work.Failure.Reason != "" {
		return
	}
	t.work.Failure = nodestate.Cause{Reason: v1alpha1.ReasonInterruptFailed, Message: "the node is not Ready, long after its interrupt"}
	if order := t.work.Order; order != nil && order.Stage == v1alpha1.PodStageInstall {
		t.work.Failure = nodestate.Cause{Reason: v1alpha1.ReasonNodeLost, Message: "the node went down under its installer"}
	}
}

// interrupted notes that the pods which the interrupt hit must now show newer readiness.
func (t *turn) interrupted(order *nodestate.Order) Step {
	for _, m := range order.Members {
		m.Restarted = true
		t.remember(m)
	}
	for i := range t.work.Members {
		if m := &t.work.Members[i]; m.Resident && order.Interrupt.Reboot {
			m.Restarted = true
		}
	}
	t.shake(order)
	for _, m := range t.work.Members {
		switch {
		// No probe says when a member that runs outside any pod has rejoined its peers.
		case quorum.OnHost(m):
			t.distrust(minShake)
		case !t.readsRestarted(m):
		// The wait has an end, since the container may be new and the clock set back.
		case t.predates(m, order):
			t.distrust(doubt)
		// A pod that reads restarted at once may be back already, or may have crashed just before the interrupt.
		default:
			t.distrust(poll)
		}
	}
	return t.takingEffect()
}

// predates reports whether a pod's container is older than the interrupt's own, so that its kubelet has only
// reported an earlier restart late. A new mirror pod is the exception: the installer's restart is the one that was wanted.
func (t *turn) predates(m nodestate.Member, order *nodestate.Order) bool {
	return slices.ContainsFunc(t.podsOf(m), func(pod *corev1.Pod) bool {
		return (order.Interrupt.Reboot || pod.UID == m.UID) && kube.LastStarted(pod).Before(order.Began)
	})
}
