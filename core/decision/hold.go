package decision

import (
	"cmp"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

// staleReadinessTimeout is how long an abandoned node stays held while a member's status does not show its restart.
const staleReadinessTimeout = 5 * time.Minute

// MayBeBroken reports whether a failure may have damaged the node. A drain or a skipIf changes nothing on it.
func MayBeBroken(failure nodestate.Cause) bool {
	return failure.Reason != "" && failure.Reason != v1alpha1.ReasonDrainTimeout && failure.Reason != v1alpha1.ReasonSkipIfFailed
}

func (t *transition) undecided() Step { return t.keepWaiting(poll) }

// keepWaiting keeps the node's stored reason for waiting, unless this transition has found a newer one.
func (t *transition) keepWaiting(d time.Duration) Step {
	t.Work.Waiting = cmp.Or(t.Work.Waiting, t.storedWork.Waiting)
	return t.wait(d)
}

func (t *transition) pausing() Step {
	if MayBeBroken(t.Work.Failure) {
		return t.wait(slowPoll)
	}
	return t.giveBack(poll)
}

// retargeting switches a held node to a new revision at once, however far the old one had got.
func (t *transition) retargeting() Step {
	if t.Work.Revision != t.Target.Revision {
		if t.mustBeAdmittedAgain() {
			return t.release()
		}
		t.clearFailure()
		t.Work.Revision, t.Work.Stage, t.Work.SoakStart, t.Work.GatePassed = t.Target.Revision, nodestate.StageHolding, time.Time{}, false
		// The node joined before this revision was made, so only a start-up taint still frees it from the windows.
		t.Work.NewNode = t.Work.Spare
	}
	if t.stagedOtherRevision() {
		t.Record.Staged = nil
	}
	return t.next()
}

// mustBeAdmittedAgain reports whether a new revision finds the node healthy, and either soaking or unchanged.
// Keeping such a node would bypass the new revision's canary and the maintenance windows.
func (t *transition) mustBeAdmittedAgain() bool {
	gated := t.Spec.Canary > 0 || len(t.Spec.Windows) > 0
	untouched := !t.Record.Unfinished && len(t.Work.Members) == 0
	return gated && kube.NodeReady(t.Node) && t.Work.Failure.Reason == "" && (untouched || t.Work.Stage == nodestate.StageSoaking)
}

func (t *transition) done() Step {
	t.clearFailure()
	return t.giveBack(poll)
}

// obstructed handles an obstacle. It releases the node, unless the node may be broken.
func (t *transition) obstructed() Step {
	cause := t.obstacle()
	if MayBeBroken(t.Work.Failure) && cause.Reason == v1alpha1.ReasonOutsideWindow {
		return t.blocked(cause.Reason, cause.Message, poll)
	}
	if cause.Reason == v1alpha1.ReasonOutsideWindow && t.Work.Stage == nodestate.StageDraining && t.Now.Sub(t.Work.DrainStart) >= blockedAfter && !t.drained() {
		// The node goes to the back of the queue. Otherwise a stuck drain would take up every window.
		t.Record.Postponed = t.postponement(cause.Reason, "the window closed with pod "+kube.PodName(t.blockingPod())+" still there")
	}
	return t.giveBack(poll)
}

func (t *transition) backingOff() Step { return t.keepWaiting(t.Work.NotBefore.Sub(t.Now)) }

func (t *transition) notReady() Step {
	return t.blocked(v1alpha1.ReasonNodeNotReady, "the node is not Ready", poll)
}

// refused uncordons and releases a node that failed a check. If it stayed cordoned, it would count
// as down for whoever it is waiting for, and both would wait for ever.
func (t *transition) refused(objection nodestate.Cause) Step {
	retry := t.Now.Add(requeue.PreconditionRetry)
	if objection.Reason == v1alpha1.ReasonNodeNotEmpty {
		// A node that has failed keeps its slot, and goes on like any other.
		t.Work.NewNode, t.Work.Spare = false, false
	}
	if t.Work.Cordoned {
		t.Work.NotBefore = retry
	}
	step := t.giveBack(requeue.PreconditionRetry)
	if step.Work == nil {
		step.Record.NotBefore = retry
	} else {
		step.Work.Waiting = objection
	}
	return step
}

// giveBack uncordons a node that is not finished. It keeps the slot while the
// node is broken, or a pod that it disturbed is not back.
func (t *transition) giveBack(retry time.Duration) Step {
	t.endDrain()
	t.uncordon()
	t.Work.Stage = nodestate.StageHolding
	if MayBeBroken(t.Work.Failure) {
		return t.wait(retry)
	}
	if step, ok := t.podsRecovered(retry); !ok {
		return step
	}
	return t.release()
}

// abandoning releases a node without waiting for its members to recover. It does wait until their
// status shows any restart, since the next node's check relies on that status.
func (t *transition) abandoning() Step {
	t.clearFailure()
	t.uncordon()
	t.Work.Stage = nodestate.StageHolding
	t.Record.NotBefore, t.Record.UnschedulableRevision, t.Record.Postponed = time.Time{}, 0, nil
	if t.Now.Before(t.Work.ReadinessStaleUntil) {
		return t.waitUntil(t.Work.ReadinessStaleUntil)
	}
	limit := t.Work.Interrupted.Add(staleReadinessTimeout)
	for _, m := range t.Work.Members {
		if m.UncertainUntil.After(limit) {
			limit = m.UncertainUntil
		}
	}
	if t.Now.Before(limit) && slices.ContainsFunc(t.Work.Members, t.readyFromBeforeRestart) {
		return t.waitUntil(limit)
	}
	return t.release()
}
