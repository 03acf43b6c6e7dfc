package decision

import (
	"fmt"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

const (
	// detachTimeout bounds the wait for volumes, since a storage driver may never let go of one.
	detachTimeout = 5 * time.Minute
	detachPoll    = 10 * time.Second
)

func (t *transition) runningSkipIf() Step {
	return t.orderCheck(v1alpha1.PodStageSkipIf, nodestate.StageProbing)
}

// cordoning cordons the node between two checks. The second check comes with the next step, so if two
// parties cordon at the same time, at least one sees the other's cordon.
func (t *transition) cordoning() Step {
	plan := t.neededInterrupt()
	if t.Record.UnschedulableRevision == t.Work.Revision {
		if i := slices.IndexFunc(t.Work.Members, t.evictedAndNotBack); i >= 0 {
			return t.awaitMember(t.Work.Members[i], poll)
		}
	}
	if !t.JustChecked {
		if objection := t.finalObjection(plan); objection.Reason != "" {
			return t.refused(objection)
		}
	}
	t.cordon, t.Work.Cordoned, t.Work.Stage = SetCordon, true, nodestate.StageInstalling
	if plan.Drains() {
		t.Work.Stage = nodestate.StageDraining
		t.startDrain()
	}
	step := t.wait(0)
	step.Again = true
	return step
}

func (t *transition) installing() Step {
	t.finishDrain()
	if Container(t.Spec, v1alpha1.PodStageInstall) == nil {
		// The agent tells one run's restarts from the next by this name.
		t.Record.Staged = &nodestate.Staged{Revision: t.Work.Revision, Content: t.Target.Content, Installation: t.podName(v1alpha1.PodStageInstall)}
		return t.next()
	}
	t.Work.Stage = nodestate.StageInstalling
	if !t.configSynced() {
		return t.wait(poll)
	}
	o := nodestate.Order{Stage: v1alpha1.PodStageInstall, Content: t.Target.Content, Interrupt: t.neededInterrupt()}
	o.Members, o.Guarded = t.restartedBy(&o), t.guardedStaticPods(o.Interrupt)
	if objection := t.objectionTo(&o); objection.Reason != "" {
		return t.refused(objection)
	}
	return t.order(o)
}

// ordering orders the interrupt of a node that is installed and, if need be, drained.
func (t *transition) ordering() Step {
	t.finishDrain()
	t.Work.Stage = nodestate.StageInterrupting
	o := nodestate.Order{Stage: v1alpha1.PodStageInterrupt, Interrupt: t.neededInterrupt()}
	if o.Interrupt.Reboot {
		o.Interrupt, o.BootID = nodestate.Interrupt{Reboot: true}, t.Node.Status.NodeInfo.BootID
		if o.BootID == "" {
			return t.blocked(v1alpha1.ReasonNodeNotReady, "the node reports no boot ID, so a reboot could not be confirmed", poll)
		}
	}
	if o.Interrupt.Drains() {
		if step, ok := t.volumesDetached(); !ok {
			return step
		}
		if step, ok := t.balancersCaughtUp(t.Work.LeftBalancers); !ok {
			return step
		}
	}
	o.Members = t.restartedBy(&o)
	if objection := t.objectionTo(&o); objection.Reason != "" {
		return t.refused(objection)
	}
	t.trackMembers(t.stayingPods(&o)...)
	return t.order(o)
}

// volumesDetached reports whether the volumes of evicted pods have been detached. If not, it returns the step that waits. A
// volume that is attached to a machine that is down keeps its pod from starting anywhere else.
func (t *transition) volumesDetached() (Step, bool) {
	volumes := read(t, t.Volumes, NeedVolumes)
	if len(volumes) == 0 {
		return Step{}, true
	}
	if t.Work.DetachStart.IsZero() {
		t.Work.DetachStart = t.Now
	}
	switch waited := t.Now.Sub(t.Work.DetachStart); {
	case waited >= detachTimeout:
		return Step{}, true
	case waited >= poll:
		return t.blocked(v1alpha1.ReasonVolumesAttached, "volume "+volumes[0]+" is still attached to the node", detachPoll), false
	}
	return t.wait(detachPoll), false
}

// orderCheck runs skipIf, the gate or verify, none of which disrupts anything.
func (t *transition) orderCheck(podStage string, stage nodestate.Stage) Step {
	t.Work.Stage = stage
	if !t.configSynced() {
		return t.wait(poll)
	}
	return t.order(nodestate.Order{Stage: podStage})
}

// order stores an order and asks for its pod. The name is fixed here, so that
// creating it again after a crash or a lost reply cannot make a second one.
func (t *transition) order(o nodestate.Order) Step {
	o.At, o.StartDeadline, o.AwaitingPermit = t.Now, t.Now.Add(startWindow), needsPermit(o.Stage)
	o.Pod = t.podName(o.Stage)
	t.Work.Order = &o
	return t.create()
}

func (t *transition) podName(podStage string) string {
	return PodName(t.Work.Rollout, podStage, fmt.Sprint(t.Node.UID, t.Work.Revision, t.Work.Retries, t.Now.UnixNano()))
}

func (t *transition) create() Step {
	step := t.wait(poll)
	if step.Create = true; t.Work.Order.AwaitingPermit {
		step.After = startPoll
	}
	return step
}
