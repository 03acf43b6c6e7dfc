package decision

import (
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// maxPhases is far more than one transition can pass through.
const maxPhases = 32

// phase is one part of the work on a node. It returns a step, or changes the state and calls next.
type phase func(*transition) Step

// phase derives the node's phase from its state. The first case that matches wins.
func (t *transition) phase() phase {
	switch order := t.Work.Order; {
	// An order is followed to its end, whatever has become of the rollout.
	case order != nil && order.AwaitingPermit:
		return (*transition).permitting
	case order != nil && order.Stage == v1alpha1.PodStageInterrupt:
		return (*transition).interrupting
	case order != nil:
		return (*transition).running

	// The rollout may want no more of the node, or something new.
	case t.Intent == Withdrawn, t.Intent == Paused && t.Archived:
		return (*transition).abandoning
	case t.Intent == Undecided:
		return (*transition).undecided
	case t.Intent == Paused && !t.inEffect():
		return (*transition).pausing
	case t.Work.Revision != t.Target.Revision, t.stagedOtherRevision():
		return (*transition).retargeting

	// The change may be in effect already.
	case t.Record.Has(t.Target.Revision, t.Target.Content):
		return (*transition).done
	case t.inEffect():
		return (*transition).finishing
	case t.Record.Staged != nil && !t.neededInterrupt().Needed():
		return (*transition).recordInEffect

	// Something may be in the way.
	case t.cordoned() && t.drainTimedOut() && !t.drained():
		return (*transition).timedOut
	case t.obstacle().Reason != "":
		return (*transition).obstructed
	case t.Now.Before(t.Work.NotBefore):
		return (*transition).backingOff
	case !kube.NodeReady(t.Node):
		return (*transition).notReady

	// Otherwise the node takes the first step that it has yet to take.
	case t.Spec.SkipIf != nil && t.Record.NeededRevision != t.Target.Revision && !t.Record.Unfinished && !t.Work.Cordoned:
		return (*transition).runningSkipIf
	case t.Spec.Gate != nil && !t.Work.GatePassed && !t.Work.Cordoned && !MayBeBroken(t.Work.Failure):
		return (*transition).gating
	case t.neededInterrupt().Needed() && !t.cordoned():
		return (*transition).cordoning
	case t.neededInterrupt().Drains() && !t.drained():
		return (*transition).draining
	case t.Record.Staged == nil:
		return (*transition).installing
	default:
		return (*transition).ordering
	}
}

// next goes on to the phase that the state now calls for.
func (t *transition) next() Step {
	if t.need != 0 {
		return Step{}
	}
	if t.phases++; t.phases > maxPhases {
		// A stack overflow cannot be recovered from, and would stop the work on every other node too.
		return Step{Record: t.storedRecord, Work: &t.storedWork, After: poll}
	}
	if r := t.Record; t.Intent == Paused && t.Target.Revision == 0 && r.Revision == t.Work.Revision && r.Staged == nil {
		// An invalid spec has no revision. A node that is past its interrupt still needs its verify and its soak.
		t.Target = Target{Revision: r.Revision, Content: r.Content}
	}
	return t.phase()(t)
}

// neededInterrupt is the interrupt that takes the node from its recorded content to the target.
func (t *transition) neededInterrupt() nodestate.Interrupt {
	return InterruptFor(t.Spec, t.Record.Content, t.Target.Content)
}

// inEffect reports whether the target is installed and its interrupt has happened.
func (t *transition) inEffect() bool {
	r := t.Record
	return r.Revision == t.Target.Revision && r.Staged == nil && r.Content.Equal(t.Target.Content)
}

func (t *transition) stagedOtherRevision() bool {
	s := t.Record.Staged
	return s != nil && (s.Revision != t.Target.Revision || !s.Content.Equal(t.Target.Content))
}

func (t *transition) cordoned() bool { return t.Work.Cordoned && t.Node.Spec.Unschedulable }

// obstacle returns a reason to leave the node alone that can be seen without an API call.
func (t *transition) obstacle() nodestate.Cause {
	if why := nodestate.TakenByOthers(t.Node); why != "" {
		return nodestate.Cause{Reason: v1alpha1.ReasonNodeCordoned, Message: "the node " + why}
	}
	if !t.WindowOpen && !t.Work.NewNode && t.neededInterrupt().Needed() {
		return OutsideWindow()
	}
	if s := t.Record.Postponed; s != nil && s.Revision == t.Target.Revision && s.At.After(t.Work.Started) && !s.At.After(t.Now) {
		return s.Cause
	}
	// Once its installer has run, the node no longer waits for a dependency. It keeps its slot, and the other rollout may need that slot.
	if t.Record.Staged == nil && !MayBeBroken(t.Work.Failure) {
		return t.Dependency
	}
	return nodestate.Cause{}
}

// OutsideWindow is the cause of a wait for a window.
func OutsideWindow() nodestate.Cause {
	return nodestate.Cause{Reason: v1alpha1.ReasonOutsideWindow, Message: "waiting for one of spec.windows to open"}
}
