package decision

import (
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// maxPhases is far more than one turn can pass through.
const maxPhases = 32

// phase is one part of the work on a node. It returns a step, or changes the state and calls next.
type phase func(*turn) Step

// phase derives where the node stands. The first case that matches wins.
func (t *turn) phase() phase {
	switch order := t.work.Order; {
	// An order is followed to its end, whatever has become of the rollout.
	case order != nil && order.Unpermitted:
		return (*turn).permitting
	case order != nil && order.Stage == v1alpha1.PodStageInterrupt:
		return (*turn).interrupting
	case order != nil:
		return (*turn).running

	// The rollout may want no more of the node, or something new.
	case t.Standing == Withdrawn, t.Standing == Paused && t.Archived:
		return (*turn).abandoning
	case t.Standing == Undecided:
		return (*turn).undecided
	case t.Standing == Paused && !t.inEffect():
		return (*turn).pausing
	case t.work.Revision != t.Target.Revision, t.stagedOther():
		return (*turn).retargeting

	// The change may be in effect already.
	case t.record.Has(t.Target.Revision, t.Target.Content):
		return (*turn).done
	case t.inEffect():
		return (*turn).finishing
	case t.record.Staged != nil && !t.plan().Needed():
		return (*turn).takingEffect

	// Something may be in the way.
	case t.announced() && t.drainTimedOut() && !t.drained():
		return (*turn).timedOut
	case t.obstacle().Reason != "":
		return (*turn).yielding
	case t.Now.Before(t.work.NotBefore):
		return (*turn).backingOff
	case !kube.NodeReady(t.Node):
		return (*turn).notReady

	// Otherwise the node takes the first step that it has yet to take.
	case t.Spec.SkipIf != nil && t.record.Probed != t.Target.Revision && !t.record.Unfinished && !t.work.Announced:
		return (*turn).probing
	case t.Spec.Gate != nil && !t.work.GatePassed && !t.work.Announced && !Broken(t.work.Failure):
		return (*turn).gating
	case t.plan().Needed() && !t.announced():
		return (*turn).announcing
	case t.plan().Drains() && !t.drained():
		return (*turn).draining
	case t.record.Staged == nil:
		return (*turn).installing
	default:
		return (*turn).ordering
	}
}

// next goes on to the phase that the state now calls for.
func (t *turn) next() Step {
	if t.need != 0 {
		return Step{}
	}
	if t.phases++; t.phases > maxPhases {
		// A stack overflow cannot be recovered from, and would stop the work on every other node too.
		return Step{Record: t.Record, Work: &t.Work, After: poll}
	}
	if r := t.record; t.Standing == Paused && t.Target.Revision == 0 && r.Revision == t.work.Revision && r.Staged == nil {
		// An invalid spec has no revision. A node that is past its interrupt still needs its verify and its soak.
		t.Target = Target{Revision: r.Revision, Content: r.Content}
	}
	return t.phase()(t)
}

// plan is the interrupt that the node is owed.
func (t *turn) plan() nodestate.Interrupt {
	return InterruptFor(t.Spec, t.record.Content, t.Target.Content)
}

// inEffect reports whether the target is installed, and its interrupt is behind the node.
func (t *turn) inEffect() bool {
	r := t.record
	return r.Revision == t.Target.Revision && r.Staged == nil && r.Content.Equal(t.Target.Content)
}

func (t *turn) stagedOther() bool {
	s := t.record.Staged
	return s != nil && (s.Revision != t.Target.Revision || !s.Content.Equal(t.Target.Content))
}

func (t *turn) announced() bool { return t.work.Announced && t.Node.Spec.Unschedulable }

// obstacle is a reason to leave the node alone that takes no call to see.
func (t *turn) obstacle() nodestate.Cause {
	if why := nodestate.Claimed(t.Node); why != "" {
		return nodestate.Cause{Reason: v1alpha1.ReasonNodeCordoned, Message: "the node " + why}
	}
	if !t.Open && !t.work.New && t.plan().Needed() {
		return OutsideWindow()
	}
	if s := t.record.Setback; s != nil && s.Revision == t.Target.Revision && s.At.After(t.work.Started) && !s.At.After(t.Now) {
		return s.Cause
	}
	// A node that has had its installer, or failed at it, keeps a slot that the other rollout may be waiting for.
	if t.record.Staged == nil && !Broken(t.work.Failure) {
		return t.Dependency
	}
	return nodestate.Cause{}
}

// OutsideWindow is the cause of a wait for a window.
func OutsideWindow() nodestate.Cause {
	return nodestate.Cause{Reason: v1alpha1.ReasonOutsideWindow, Message: "waiting for one of spec.windows to open"}
}
