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

// running looks after skipIf, the gate, verify, or an installer that has had its permit.
func (t *turn) running() Step {
	switch order, pod := t.work.Order, t.orderedPod(); {
	case pod == nil:
		return t.missing(order)
	case kube.Finished(pod):
		t.conclude(order, pod)
		return t.closeOrder()
	default:
		return t.supervise(order, pod)
	}
}

// wanted reports whether the order is for the revision that the node should get now.
func (t *turn) wanted() bool {
	return t.Standing == Active && !t.Archived && t.work.Revision == t.Target.Revision
}

// missing handles an order whose pod was never created, or has been deleted.
func (t *turn) missing(order *nodestate.Order) Step {
	installer, live := order.Stage == v1alpha1.PodStageInstall, t.Now.Before(order.Expires)
	switch {
	case installer && live && !order.Recalled && len(order.Interrupt.StaticPods) > 0:
		// A pod that was deleted by force may still be running, and this installer is a disruption.
		return t.waitUntil(order.Expires)
	case installer:
		t.touch(order.Content)
		t.suspect(order)
	case !live || order.Recalled:
	case t.Standing == Undecided:
		return t.waitUntil(order.Expires)
	case t.wanted() && kube.NodeReady(t.Node) && Container(t.Spec, order.Stage) != nil && t.configSynced():
		return t.create()
	}
	if !live && !order.Recalled {
		t.askAgain("pod " + order.Pod + " could not be created, or was deleted")
	}
	return t.closeOrder()
}

// supervise waits for a pod, and removes it if it must not go on.
func (t *turn) supervise(order *nodestate.Order, pod *corev1.Pod) Step {
	installer, timeout := order.Stage == v1alpha1.PodStageInstall, Timeout(t.Spec, order.Stage)
	if installer && len(order.Interrupt.StaticPods) > 0 {
		t.cordon = SetCordon
	}
	switch held := !order.Refused.IsZero(); {
	case order.Recalled:
	case t.Standing == Withdrawn || t.Archived, held && t.Now.Sub(order.Refused) >= heldPatience:
		order.Recalled = true
	case !t.Now.Before(order.At.Add(timeout)):
		if order.Recalled = true; !held {
			t.unsuccessful(order, fmt.Sprintf("pod %s did not finish within %s", pod.Name, timeout))
		}
	case installer:
		// An installer that is stopped halfway leaves a node in a state that nobody has tested, so few things stop one.
		order.Recalled = (t.downFor(patience) && !t.configSynced()) || t.unguarded(order)
	case t.Standing != Undecided && t.work.Revision != t.Target.Revision:
		order.Recalled = true
	}
	if order.Recalled {
		if t.recall = pod; installer {
			t.touch(order.Content)
		}
	}
	if installer {
		t.noteLoss(kube.DownSince(t.Node))
	}
	switch {
	case !kube.NodeReady(t.Node):
		return t.notReady()
	case order.Recalled || pod.DeletionTimestamp != nil:
	case renewable(order):
		return t.renew(order, pod)
	case !started(pod) && t.Now.Sub(order.At) >= patience:
		t.work.Waiting = nodestate.Cause{Reason: v1alpha1.ReasonPodNotStarted, Message: "pod " + kube.PodName(pod) + " has not started"}
	}
	return t.waitUntil(order.At.Add(timeout))
}

func (t *turn) downFor(d time.Duration) bool {
	since := kube.DownSince(t.Node)
	return !since.IsZero() && t.Now.Sub(since) >= d
}

// unguarded reports whether an installer that cannot be held may restart a member that cannot be spared.
// That is so if its Quorum was declared after it began.
func (t *turn) unguarded(order *nodestate.Order) bool {
	return !renewable(order) && len(t.guarded(order.Interrupt)) > 0 && t.objection(nodestate.Interrupt{}).Reason != ""
}

// conclude takes in the result of a pod that has finished.
func (t *turn) conclude(order *nodestate.Order, pod *corev1.Pod) {
	if order.Stage == v1alpha1.PodStageInstall && started(pod) {
		t.touch(order.Content)
		t.suspect(order)
	}
	switch code := initExitCode(pod); {
	case order.Recalled:
		// A program that is told to stop may exit with zero all the same.
	case pod.Status.Phase == corev1.PodSucceeded:
		t.successful(order)
	case order.Stage == v1alpha1.PodStageSkipIf && saidNo(pod):
		t.succeed()
		t.record.Probed = t.work.Revision
	case code == agent.ExitExpired:
		t.askAgain("pod " + order.Pod + " had no permit in time")
	case code == agent.ExitWrongConfig:
		t.askAgain("the installer's pod was given another revision's config")
	case !order.Refused.IsZero() && pod.Status.Reason == "DeadlineExceeded":
		// It ran out of time while it was held, which is no fault of its own.
	default:
		t.unsuccessful(order, failure(pod))
	}
}

// askAgain retries a pod that did nothing, which is no failure of the node's.
func (t *turn) askAgain(why string) {
	t.backOff()
	t.work.Waiting = nodestate.Cause{Reason: v1alpha1.ReasonPodNotStarted, Message: why}
}

func (t *turn) successful(order *nodestate.Order) {
	t.succeed()
	switch order.Stage {
	case v1alpha1.PodStageInstall:
		t.record.Staged = &nodestate.Staged{Revision: t.work.Revision, Content: order.Content, Installation: order.Pod, Members: order.Members}
	case v1alpha1.PodStageGate:
		t.gateOpened()
	case v1alpha1.PodStageVerify:
		t.work.Stage = nodestate.StageSettling
	case v1alpha1.PodStageSkipIf:
		if t.work.Revision == t.Target.Revision {
			t.record = nodestate.Record{Revision: t.Target.Revision, Content: t.Target.Content, Skipped: true, Checked: t.Now.Truncate(time.Second)}
		}
	}
}

func (t *turn) unsuccessful(order *nodestate.Order, why string) {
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
