package decision

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

const (
	// startPoll finds a pod's start soon enough for a permit to be of use, even if the event is lost.
	startPoll = 5 * time.Second
	// startPatience is how long an interrupt's pod may take to start.
	startPatience = 5 * time.Minute
	// renewal leaves time for two more tries before a permit lapses.
	renewal = agent.PermitValidity / 3
	// heldPoll and heldPatience are for a pod that has begun, and is refused its next permit.
	heldPoll     = 10 * time.Second
	heldPatience = 10 * time.Minute
)

func needsPermit(podStage string) bool {
	return podStage == v1alpha1.PodStageInstall || podStage == v1alpha1.PodStageInterrupt
}

// permitting looks after an installer or an interrupt that has had no permit.
// It can have done nothing, so its order may be closed at any time.
func (t *turn) permitting() Step {
	order, pod := t.work.Order, t.orderedPod()
	switch {
	case order.Interrupt.Reboot && order.Stage == v1alpha1.PodStageInterrupt && t.proved(order, pod):
		// Someone else's reboot has done the job.
		return t.interrupted(order)
	case t.Standing == Undecided:
		return t.wait(startPoll)
	case !t.stands(order):
		return t.closeOrder()
	case pod == nil:
		return t.createAgain(order)
	case kube.Finished(pod):
		return t.gaveUp(order, pod)
	case !agent.Asking(pod) || pod.DeletionTimestamp != nil || !kube.NodeReady(t.Node):
		return t.awaitStart(order, pod)
	}
	return t.firstPermit(order, pod)
}

// stands reports whether what held when an order was given still does, but for what takes a check to know.
func (t *turn) stands(order *nodestate.Order) bool {
	if !t.wanted() || t.obstacle().Reason != "" || (order.Interrupt.Needed() && !t.announced()) {
		return false
	}
	// An edit to the spec's interrupts makes no revision.
	if plan := t.plan(); !plan.Equal(order.Interrupt) && (order.BootID == "" || !plan.Reboot) {
		return false
	}
	// If the record has lost the installation, it has to be made again, and the interrupt would be wasted.
	if order.Stage == v1alpha1.PodStageInterrupt {
		return t.record.Staged != nil
	}
	// An installer with the wrong config could never be admitted, and it keeps the ConfigMap from being put right.
	return t.configSynced()
}

// createAgain handles an order whose pod was never created, or has been deleted.
func (t *turn) createAgain(order *nodestate.Order) Step {
	if !t.Now.Before(order.Expires) {
		t.askAgain("pod " + order.Pod + " could not be created, or was deleted")
		return t.closeOrder()
	}
	if !kube.NodeReady(t.Node) || (order.Interrupt.Drains() && !t.drained()) || t.objectionTo(order).Reason != "" {
		return t.closeOrder()
	}
	return t.create()
}

func (t *turn) gaveUp(order *nodestate.Order, pod *corev1.Pod) Step {
	switch code := cmp.Or(initExitCode(pod), exitCode(pod.Status.ContainerStatuses)); {
	case code == agent.ExitExpired && !order.Refused.IsZero():
		// The next check decides whether the node is given back.
	case code == agent.ExitExpired:
		t.askAgain("pod " + order.Pod + " had no permit in time")
	case code == agent.ExitAlreadyRebooted:
		t.askAgain("the node has rebooted, and has yet to report its new boot ID")
	default:
		t.unsuccessful(order, failure(pod))
	}
	return t.closeOrder()
}

func (t *turn) awaitStart(order *nodestate.Order, pod *corev1.Pod) Step {
	waited, message := t.Now.Sub(order.At), "pod "+kube.PodName(pod)+" has not started"
	switch timeout := Timeout(t.Spec, order.Stage); {
	case order.Stage == v1alpha1.PodStageInterrupt && waited >= startPatience:
		t.askAgain(message)
		return t.closeOrder()
	case waited >= timeout:
		t.unsuccessful(order, fmt.Sprintf("pod %s did not start within %s", pod.Name, timeout))
		return t.closeOrder()
	case !kube.NodeReady(t.Node):
		return t.notReady()
	case waited >= patience:
		return t.blocked(v1alpha1.ReasonPodNotStarted, message, poll)
	}
	return t.wait(startPoll)
}

// firstPermit is the point of no return: from here on the pod may act.
func (t *turn) firstPermit(order *nodestate.Order, pod *corev1.Pod) Step {
	installer := order.Stage == v1alpha1.PodStageInstall
	if (order.Interrupt.Drains() && !t.drained()) || (installer && !slices.Equal(t.guarded(order.Interrupt), order.Guarded)) {
		return t.closeOrder()
	}
	members, residents := t.hitBy(order), t.residents(order)
	if objection := t.objectionTo(order); objection.Reason != "" {
		return t.withhold(order, objection, startPoll)
	}
	if !installer {
		order.Began = kube.LastStarted(pod)
		for _, budgeted := range t.Check.value.Budgeted {
			residents = append(residents, resident(budgeted))
		}
	}
	if installer && order.Interrupt.Needed() {
		t.remember(slices.DeleteFunc(t.membersHere(), func(m nodestate.Member) bool { return m.Down.IsZero() })...)
	}
	t.remember(residents...)
	order.Unpermitted, order.Members = false, members
	order.Seen, order.Expires = cmp.Or(t.Asking[pod.UID], t.Now), t.Now.Add(orderLife)
	return t.permit(order, pod)
}

// renewable reports whether a pod may disrupt at any time while it runs, and so needs one permit after another.
func renewable(order *nodestate.Order) bool {
	restarts := order.Stage == v1alpha1.PodStageInterrupt && !order.Interrupt.Reboot
	return !order.Seen.IsZero() && (restarts || len(order.Guarded) > 0)
}

// renew gives a pod that has begun its next permit, or holds it. An interrupt
// that has begun is finished although its window has closed.
func (t *turn) renew(order *nodestate.Order, pod *corev1.Pod) Step {
	if !t.Open && order.Stage == v1alpha1.PodStageInstall {
		return t.withhold(order, OutsideWindow(), heldPoll)
	}
	if objection := t.objection(nodestate.Interrupt{}); objection.Reason != "" {
		return t.withhold(order, objection, heldPoll)
	}
	return t.permit(order, pod)
}

func (t *turn) withhold(order *nodestate.Order, objection nodestate.Cause, retry time.Duration) Step {
	if order.Refused.IsZero() {
		order.Refused = t.Now
	}
	return t.blocked(objection.Reason, objection.Message, retry)
}

// permit lets the pod act until PermitValidity after the check began.
func (t *turn) permit(order *nodestate.Order, pod *corev1.Pod) Step {
	order.Refused = time.Time{}
	step := t.wait(poll)
	if renewable(order) {
		step.After = renewal
	}
	until := t.Check.value.Began.Sub(order.Seen) + agent.PermitValidity
	step.Permit = &agent.Permit{Pod: pod.UID, BootID: t.Node.Status.NodeInfo.BootID, Until: until}
	return step
}
