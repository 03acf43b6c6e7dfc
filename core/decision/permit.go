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
	// podStartTimeout is how long an interrupt's pod may take to start.
	podStartTimeout = 5 * time.Minute
	// renewalInterval leaves time for two more tries before a permit expires.
	renewalInterval = agent.PermitValidity / 3
	// refusedPoll and refusedTimeout apply to a pod that has begun to act and is refused its next permit.
	refusedPoll    = 10 * time.Second
	refusedTimeout = 10 * time.Minute
)

func needsPermit(podStage string) bool {
	return podStage == v1alpha1.PodStageInstall || podStage == v1alpha1.PodStageInterrupt
}

// permitting follows an installer or an interrupt that has had no permit yet. The pod cannot
// have changed anything, so its order may be closed at any time.
func (t *transition) permitting() Step {
	order, pod := t.Work.Order, t.orderedPod()
	switch {
	case order.Interrupt.Reboot && order.Stage == v1alpha1.PodStageInterrupt && t.interruptConfirmed(order, pod):
		// Someone else's reboot has done the job.
		return t.interrupted(order)
	case t.Intent == Undecided:
		return t.wait(startPoll)
	case !t.orderStillValid(order):
		return t.closeOrder()
	case pod == nil:
		return t.createAgain(order)
	case kube.Finished(pod):
		return t.endedWithoutPermit(order, pod)
	case !agent.Asking(pod) || pod.DeletionTimestamp != nil || !kube.NodeReady(t.Node):
		return t.awaitStart(order, pod)
	}
	return t.firstPermit(order, pod)
}

// orderStillValid reports whether the conditions for an order still hold, apart from those that need a check.
func (t *transition) orderStillValid(order *nodestate.Order) bool {
	if !t.orderWanted() || t.obstacle().Reason != "" || (order.Interrupt.Needed() && !t.cordoned()) {
		return false
	}
	// An edit to the spec's interrupts makes no revision.
	if plan := t.neededInterrupt(); !plan.Equal(order.Interrupt) && (order.BootID == "" || !plan.Reboot) {
		return false
	}
	// If the record has lost the installation, it has to be made again, and the interrupt would be wasted.
	if order.Stage == v1alpha1.PodStageInterrupt {
		return t.Record.Staged != nil
	}
	// An installer with the wrong config could never be admitted, and it keeps the ConfigMap from being put right.
	return t.configSynced()
}

// createAgain handles an order whose pod was never created, or has been deleted.
func (t *transition) createAgain(order *nodestate.Order) Step {
	if !t.Now.Before(order.StartDeadline) {
		t.retryPod("pod " + order.Pod + " could not be created, or was deleted")
		return t.closeOrder()
	}
	if !kube.NodeReady(t.Node) || (order.Interrupt.Drains() && !t.drained()) || t.objectionTo(order).Reason != "" {
		return t.closeOrder()
	}
	return t.create()
}

// endedWithoutPermit handles a pod that ended before it was given a permit.
func (t *transition) endedWithoutPermit(order *nodestate.Order, pod *corev1.Pod) Step {
	switch code := cmp.Or(initExitCode(pod), exitCode(pod.Status.ContainerStatuses)); {
	case code == agent.ExitExpired && !order.RefusedSince.IsZero():
		// The next check decides whether the node is given back.
	case code == agent.ExitExpired:
		t.retryPod("pod " + order.Pod + " was not allowed to act before its start deadline")
	case code == agent.ExitAlreadyRebooted:
		t.retryPod("the node has rebooted, and has yet to report its new boot ID")
	default:
		t.recordFailure(order, describeFailure(pod))
	}
	return t.closeOrder()
}

func (t *transition) awaitStart(order *nodestate.Order, pod *corev1.Pod) Step {
	waited, message := t.Now.Sub(order.At), "pod "+kube.PodName(pod)+" has not started"
	switch timeout := Timeout(t.Spec, order.Stage); {
	case order.Stage == v1alpha1.PodStageInterrupt && waited >= podStartTimeout:
		t.retryPod(message)
		return t.closeOrder()
	case waited >= timeout:
		t.recordFailure(order, fmt.Sprintf("pod %s did not start within %s", pod.Name, timeout))
		return t.closeOrder()
	case !kube.NodeReady(t.Node):
		return t.notReady()
	case waited >= blockedAfter:
		return t.blocked(v1alpha1.ReasonPodNotStarted, message, poll)
	}
	return t.wait(startPoll)
}

// firstPermit checks once more, and gives the pod its first permit. From then on the pod may change the node.
func (t *transition) firstPermit(order *nodestate.Order, pod *corev1.Pod) Step {
	installer := order.Stage == v1alpha1.PodStageInstall
	if (order.Interrupt.Drains() && !t.drained()) || (installer && !slices.Equal(t.guardedStaticPods(order.Interrupt), order.Guarded)) {
		return t.closeOrder()
	}
	members, staying := t.restartedBy(order), t.stayingPods(order)
	if objection := t.objectionTo(order); objection.Reason != "" {
		return t.withholdPermit(order, objection, startPoll)
	}
	if !installer {
		order.ContainerStarted = kube.LastStarted(pod)
		for _, budgeted := range t.Check.value.UnderBudget {
			staying = append(staying, stayingMember(budgeted))
		}
	}
	if installer && order.Interrupt.Needed() {
		t.trackMembers(slices.DeleteFunc(t.membersHere(), func(m nodestate.Member) bool { return m.DownSince.IsZero() })...)
	}
	t.trackMembers(staying...)
	order.AwaitingPermit, order.Members = false, members
	order.FirstAsked, order.StartDeadline = cmp.Or(t.FirstAsked[pod.UID], t.Now), t.Now.Add(startWindow)
	return t.permit(order, pod)
}

// renewable reports whether a pod may disrupt at any time while it runs, and so needs one permit after another.
func renewable(order *nodestate.Order) bool {
	restarts := order.Stage == v1alpha1.PodStageInterrupt && !order.Interrupt.Reboot
	return !order.FirstAsked.IsZero() && (restarts || len(order.Guarded) > 0)
}

// renew gives a running pod its next permit, or withholds it. An interrupt that has begun is completed even if its window has closed.
func (t *transition) renew(order *nodestate.Order, pod *corev1.Pod) Step {
	if !t.WindowOpen && order.Stage == v1alpha1.PodStageInstall {
		return t.withholdPermit(order, OutsideWindow(), refusedPoll)
	}
	if objection := t.objection(nodestate.Interrupt{}); objection.Reason != "" {
		return t.withholdPermit(order, objection, refusedPoll)
	}
	return t.permit(order, pod)
}

func (t *transition) withholdPermit(order *nodestate.Order, objection nodestate.Cause, retry time.Duration) Step {
	if order.RefusedSince.IsZero() {
		order.RefusedSince = t.Now
	}
	return t.blocked(objection.Reason, objection.Message, retry)
}

// permit lets the pod act until PermitValidity after the check began.
func (t *transition) permit(order *nodestate.Order, pod *corev1.Pod) Step {
	order.RefusedSince = time.Time{}
	step := t.wait(poll)
	if renewable(order) {
		step.After = renewalInterval
	}
	until := t.Check.value.Began.Sub(order.FirstAsked) + agent.PermitValidity
	step.Permit = &agent.Permit{Pod: pod.UID, BootID: t.Node.Status.NodeInfo.BootID, Until: until}
	return step
}
