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

// staleReadinessTimeout bounds how long an abandoned node is held for a member whose status ignores its restart.
const staleReadinessTimeout = 5 * time.Minute

// MayBeBroken reports whether a failure may have left a node unfit. A drain or a skipIf changes nothing on it.
func MayBeBroken(failure nodestate.Cause) bool {
	return failure.Reason != "" && failure.Reason != v1alpha1.ReasonDrainTimeout && failure.Reason != v1alpha1.ReasonSkipIfFailed
}

func (t *transition) undecided() Step { return t.keepWaiting(poll) }

// keepWaiting leaves the node its last reason to wait, unless this turn has found a newer one.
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

// retargeting turns a held node to a new revision at once, whatever the old one had come to.
func (t *transition) retargeting() Step {
	if t.Work.Revision != t.Target.Revision {
		if t.mustBeAdmittedAgain() {
			return t.release()
		}
		t.clearFailure()
		t.Work.Revision, t.Work.Stage, t.Work.SoakStart, t.Work.GatePassed = t.Target.Revision, nodestate.StageHolding, time.Time{}, false
	}
	if t.stagedOtherRevision() {
		t.Record.Staged = nil
	}
	return t.next()
}

// mustBeAdmittedAgain reports whether a new revision finds the node in good health, soaking
// or untouched. Keeping it would take it past that revision's canary and the windows.
func (t *transition) mustBeAdmittedAgain() bool {
	gated := t.Spec.Canary > 0 || len(t.Spec.Windows) > 0
	untouched := !t.Record.Unfinished && len(t.Work.Members) == 0
	return gated && kube.NodeReady(t.Node) && t.Work.Failure.Reason == "" && (untouched || t.Work.Stage == nodestate.StageSoaking)
}

func (t *transition) done() Step {
	t.clearFailure()
	return t.giveBack(poll)
}

// obstructed leaves a node that has failed as it is, and gives any other back.
func (t *transition) obstructed() Step {
	cause := t.obstacle()
	if MayBeBroken(t.Work.Failure) && cause.Reason == v1alpha1.ReasonOutsideWindow {
		return t.blocked(cause.Reason, cause.Message, poll)
	}
	if cause.Reason == v1alpha1.ReasonOutsideWindow && t.Work.Stage == nodestate.StageDraining && t.Now.Sub(t.Work.DrainStart) >= blockedAfter && !t.drained() {
		// It goes behind the others, or a drain that is stuck would take up every window.
		t.Record.Postponed = t.postponement(cause.Reason, "the window closed with pod "+kube.PodName(t.blockingPod())+" still there")
	}
	return t.giveBack(poll)
}

func (t *transition) backingOff() Step { return t.keepWaiting(t.Work.NotBefore.Sub(t.Now)) }

func (t *transition) notReady() Step {
	return t.blocked(v1alpha1.ReasonNodeNotReady, "the node is not Ready", poll)
}

// refused gives back a node that may not go on. Were it to wait cordoned, it
// would count as down for the very party that it is waiting for.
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

// abandoning gives a node back without waiting for its members to recover. It does
// wait until their status tells the truth, since the next check relies on that.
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
