package decision

import (
	"fmt"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

const (
	// detachPatience bounds the wait for volumes, since a storage driver may never let go of one.
	detachPatience = 5 * time.Minute
	detachPoll     = 10 * time.Second
)

func (t *turn) probing() Step { return t.orderCheck(v1alpha1.PodStageSkipIf, nodestate.StageProbing) }

// announcing cordons the node between two checks. The second comes with the next
// step, so two parties that announce together cannot both find the way clear.
func (t *turn) announcing() Step {
	plan := t.plan()
	if t.record.Stranded == t.work.Revision {
		if i := slices.IndexFunc(t.work.Members, t.away); i >= 0 {
			return t.awaitMember(t.work.Members[i], poll)
		}
	}
	if !t.Screened {
		if objection := t.finalObjection(plan); objection.Reason != "" {
			return t.refused(objection)
		}
	}
	t.cordon, t.work.Announced, t.work.Stage = SetCordon, true, nodestate.StageInstalling
	if plan.Drains() {
		t.work.Stage = nodestate.StageDraining
		t.startDrain()
	}
	step := t.wait(0)
	step.Again = true
	return step
}

func (t *turn) installing() Step {
	t.emptied()
	if Container(t.Spec, v1alpha1.PodStageInstall) == nil {
		// The agent tells one run's restarts from the next by this name.
		t.record.Staged = &nodestate.Staged{Revision: t.work.Revision, Content: t.Target.Content, Installation: t.podName(v1alpha1.PodStageInstall)}
		return t.next()
	}
	t.work.Stage = nodestate.StageInstalling
	if !t.configSynced() {
		return t.wait(poll)
	}
	o := nodestate.Order{Stage: v1alpha1.PodStageInstall, Content: t.Target.Content, Interrupt: t.plan()}
	o.Members, o.Guarded = t.hitBy(&o), t.guarded(o.Interrupt)
	if objection := t.objectionTo(&o); objection.Reason != "" {
		return t.refused(objection)
	}
	return t.order(o)
}

// ordering orders the interrupt of a node that is installed and, if need be, drained.
func (t *turn) ordering() Step {
	t.emptied()
	t.work.Stage = nodestate.StageInterrupting
	o := nodestate.Order{Stage: v1alpha1.PodStageInterrupt, Interrupt: t.plan()}
	if o.Interrupt.Reboot {
		o.Interrupt, o.BootID = nodestate.Interrupt{Reboot: true}, t.Node.Status.NodeInfo.BootID
		if o.BootID == "" {
			return t.blocked(v1alpha1.ReasonNodeNotReady, "the node reports no boot ID, so a reboot could not be proved", poll)
		}
	}
	if o.Interrupt.Drains() {
		if step, ok := t.detached(); !ok {
			return step
		}
		if step, ok := t.balancersCaughtUp(t.work.Unbalanced); !ok {
			return step
		}
	}
	o.Members = t.hitBy(&o)
	if objection := t.objectionTo(&o); objection.Reason != "" {
		return t.refused(objection)
	}
	t.remember(t.residents(&o)...)
	return t.order(o)
}

// detached reports whether the volumes of evicted pods have left the node, and otherwise what to do.
// One that is attached to a machine that is down keeps its pod from starting anywhere else.
func (t *turn) detached() (Step, bool) {
	volumes := read(t, t.Volumes, NeedVolumes)
	if len(volumes) == 0 {
		return Step{}, true
	}
	if t.work.DetachStart.IsZero() {
		t.work.DetachStart = t.Now
	}
	switch waited := t.Now.Sub(t.work.DetachStart); {
	case waited >= detachPatience:
		return Step{}, true
	case waited >= poll:
		return t.blocked(v1alpha1.ReasonVolumesAttached, "volume "+volumes[0]+" is still attached to the node", detachPoll), false
	}
	return t.wait(detachPoll), false
}

// orderCheck runs skipIf, the gate or verify, none of which disrupts anything.
func (t *turn) orderCheck(podStage string, stage nodestate.Stage) Step {
	t.work.Stage = stage
	if !t.configSynced() {
		return t.wait(poll)
	}
	return t.order(nodestate.Order{Stage: podStage})
}

// order stores an order and asks for its pod. The name is fixed here, so that
// creating it again after a crash or a lost reply cannot make a second one.
func (t *turn) order(o nodestate.Order) Step {
	o.At, o.Expires, o.Unpermitted = t.Now, t.Now.Add(orderLife), needsPermit(o.Stage)
	o.Pod = t.podName(o.Stage)
	t.work.Order = &o
	return t.create()
}

func (t *turn) podName(podStage string) string {
	return PodName(t.work.Rollout, podStage, fmt.Sprint(t.Node.UID, t.work.Revision, t.work.Retries, t.Now.UnixNano()))
}

func (t *turn) create() Step {
	step := t.wait(poll)
	if step.Create = true; t.work.Order.Unpermitted {
		step.After = startPoll
	}
	return step
}
