package decision

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// running follows the pod of skipIf, the gate or verify, or of an installer that has had its permit.
func (t *transition) running() Step {
	switch order, pod := t.Work.Order, t.orderedPod(); {
	case pod == nil:
		return t.podMissing(order)
	case kube.Finished(pod):
		t.recordResult(order, pod)
		return t.closeOrder()
	default:
		return t.supervise(order, pod)
	}
}

// orderWanted reports whether the order is for the revision that the node should get now.
func (t *transition) orderWanted() bool {
	return t.Intent == Active && !t.Archived && t.Work.Revision == t.Target.Revision
}

// podMissing handles an order whose pod was never created, or has been deleted.
func (t *transition) podMissing(order *nodestate.Order) Step {
	installer, live := order.Stage == v1alpha1.PodStageInstall, t.Now.Before(order.StartDeadline)
	switch {
	case installer && live && !order.Cancelled && len(order.Interrupt.StaticPods) > 0:
		// A pod that was deleted by force may still be running, and this installer is a disruption.
		return t.waitUntil(order.StartDeadline)
	case installer:
		t.markInstallerRan(order.Content)
		t.notePossibleRestarts(order)
	case !live || order.Cancelled:
	case t.Intent == Undecided:
		return t.waitUntil(order.StartDeadline)
	case t.orderWanted() && kube.NodeReady(t.Node) && Container(t.Spec, order.Stage) != nil && t.configSynced():
		return t.create()
	}
	if !live && !order.Cancelled {
		t.retryPod("pod " + order.Pod + " could not be created, or was deleted")
	}
	return t.closeOrder()
}

// supervise waits for a pod, and removes it if it must not go on.
func (t *transition) supervise(order *nodestate.Order, pod *corev1.Pod) Step {
	installer, timeout := order.Stage == v1alpha1.PodStageInstall, Timeout(t.Spec, order.Stage)
	if installer && len(order.Interrupt.StaticPods) > 0 {
		t.cordon = SetCordon
	}
	switch held := !order.RefusedSince.IsZero(); {
	case order.Cancelled:
	case t.Intent == Withdrawn || t.Archived, held && t.Now.Sub(order.RefusedSince) >= refusedTimeout:
		order.Cancelled = true
	case !t.Now.Before(order.At.Add(timeout)):
		if order.Cancelled = true; !held {
			t.recordFailure(order, fmt.Sprintf("pod %s did not finish within %s", pod.Name, timeout))
		}
	case installer:
		// An installer that is stopped halfway leaves the node in an untested state, so it is cancelled only in these two cases.
		order.Cancelled = (t.downFor(blockedAfter) && !t.configSynced()) || t.unguarded(order)
	case t.Intent != Undecided && t.Work.Revision != t.Target.Revision:
		order.Cancelled = true
	}
	if order.Cancelled {
		if t.cancelledPod = pod; installer {
			t.markInstallerRan(order.Content)
		}
	}
	if installer {
		t.failIfStillDown(kube.DownSince(t.Node))
	}
	switch {
	case !kube.NodeReady(t.Node):
		return t.notReady()
	case order.Cancelled || pod.DeletionTimestamp != nil:
	case renewable(order):
		return t.renew(order, pod)
	case !started(pod) && t.Now.Sub(order.At) >= blockedAfter:
		t.Work.Waiting = nodestate.Cause{Reason: v1alpha1.ReasonPodNotStarted, Message: "pod " + kube.PodName(pod) + " has not started"}
	}
	return t.waitUntil(order.At.Add(timeout))
}

func (t *transition) downFor(d time.Duration) bool {
	since := kube.DownSince(t.Node)
	return !since.IsZero() && t.Now.Sub(since) >= d
}

// unguarded reports whether an installer without a guard may restart a member that its quorum cannot
// spare. That happens if the Quorum was created after the installer began.
func (t *transition) unguarded(order *nodestate.Order) bool {
	return !renewable(order) && len(t.guardedStaticPods(order.Interrupt)) > 0 && t.objection(nodestate.Interrupt{}).Reason != ""
}

// recordResult records the result of a pod that has finished.
func (t *transition) recordResult(order *nodestate.Order, pod *corev1.Pod) {
	if order.Stage == v1alpha1.PodStageInstall && started(pod) {
		t.markInstallerRan(order.Content)
		t.notePossibleRestarts(order)
	}
	switch code := initExitCode(pod); {
	case order.Cancelled:
		// A program that is told to stop may exit with zero all the same.
	case pod.Status.Phase == corev1.PodSucceeded:
		t.recordSuccess(order)
	case order.Stage == v1alpha1.PodStageSkipIf && skipIfDeclined(pod):
		t.clearFailure()
		t.Record.NeededRevision = t.Work.Revision
	case code == agent.ExitExpired:
		t.retryPod("pod " + order.Pod + " was not allowed to act before its start deadline")
	case code == agent.ExitWrongConfig:
		t.retryPod("the installer's pod was given another revision's config")
	case !order.RefusedSince.IsZero() && pod.Status.Reason == "DeadlineExceeded":
		// It ran out of time while the guard had frozen it, which is not its fault.
	default:
		t.recordFailure(order, describeFailure(pod))
	}
}

// retryPod schedules another attempt after a pod that changed nothing. That does not count as a failure of the node.
func (t *transition) retryPod(why string) {
	t.backOff()
	t.Work.Waiting = nodestate.Cause{Reason: v1alpha1.ReasonPodNotStarted, Message: why}
}

func (t *transition) recordSuccess(order *nodestate.Order) {
	t.clearFailure()
	switch order.Stage {
	case v1alpha1.PodStageInstall:
		t.Record.Staged = &nodestate.Staged{Revision: t.Work.Revision, Content: order.Content, Installation: order.Pod, Members: order.Members}
	case v1alpha1.PodStageGate:
		t.gateOpened()
	case v1alpha1.PodStageVerify:
		t.Work.Stage = nodestate.StageSettling
	case v1alpha1.PodStageSkipIf:
		if t.Work.Revision == t.Target.Revision {
			t.Record = nodestate.Record{Revision: t.Target.Revision, Content: t.Target.Content, Skipped: true, Checked: t.Now.Truncate(time.Second)}
		}
	}
}

func (t *transition) recordFailure(order *nodestate.Order, why string) {
	switch order.Stage {
	case v1alpha1.PodStageInstall:
		t.fail(v1alpha1.ReasonInstallerFailed, why)
	case v1alpha1.PodStageInterrupt:
		t.fail(v1alpha1.ReasonInterruptFailed, why)
	case v1alpha1.PodStageGate:
		t.gateClosed(why)
	case v1alpha1.PodStageVerify:
		t.fail(v1alpha1.ReasonVerifyFailed, why)
	case v1alpha1.PodStageSkipIf:
		t.fail(v1alpha1.ReasonSkipIfFailed, why+", so it is not known whether the node needs the change")
	}
}
