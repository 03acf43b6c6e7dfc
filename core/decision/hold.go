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

// staleReadiness bounds how long an abandoned node is held for a member whose status ignores its restart.
const staleReadiness = 5 * time.Minute

// Broken reports whether a failure may have left a node unfit. A drain or a skipIf changes nothing on it.
func Broken(failure nodestate.Cause) bool {
	return failure.Reason != "" && failure.Reason != v1alpha1.ReasonDrainTimeout && failure.Reason != v1alpha1.ReasonSkipIfFailed
}

func (t *turn) undecided() Step { return t.keepWaiting(poll) }

// keepWaiting leaves the node its last reason to wait, unless this turn has found a newer one.
func (t *turn) keepWaiting(d time.Duration) Step {
	t.work.Waiting = cmp.Or(t.work.Waiting, t.Work.Waiting)
	return t.wait(d)
}

func (t *turn) pausing() Step {
	if Broken(t.work.Failure) {
		return t.wait(slowPoll)
	}
	return t.giveBack(poll)
}

// retargeting turns a held node to a new revision at once, whatever the old one had come to.
func (t *turn) retargeting() Step {
	if t.work.Revision != t.Target.Revision {
		if t.mustQueueAgain() {
			return t.release()
		}
		t.succeed()
		t.work.Revision, t.work.Stage, t.work.SoakStart, t.work.GatePassed = t.Target.Revision, nodestate.StageHolding, time.Time{}, false
	}
	if t.stagedOther() {
		t.record.Staged = nil
	}
	return t.next()
}

// mustQueueAgain reports whether a new revision finds the node in good health, soaking
// or untouched. Keeping it would take it past that revision's canary and the windows.
func (t *turn) mustQueueAgain() bool {
	gated := t.Spec.Canary > 0 || len(t.Spec.Windows) > 0
	untouched := !t.record.Unfinished && len(t.work.Members) == 0
	return gated && kube.NodeReady(t.Node) && t.work.Failure.Reason == "" && (untouched || t.work.Stage == nodestate.StageSoaking)
}

func (t *turn) done() Step {
	t.succeed()
	return t.giveBack(poll)
}

// yielding leaves a node that has failed as it is, and gives any other back.
func (t *turn) yielding() Step {
	cause := t.obstacle()
	if Broken(t.work.Failure) && cause.Reason == v1alpha1.ReasonOutsideWindow {
		return t.blocked(cause.Reason, cause.Message, poll)
	}
	if cause.Reason == v1alpha1.ReasonOutsideWindow && t.work.Stage == nodestate.StageDraining && t.Now.Sub(t.work.DrainStart) >= patience && !t.drained() {
		// It goes behind the others, or a drain that is stuck would take up every window.
		t.record.Setback = t.setback(cause.Reason, "the window closed with pod "+kube.PodName(t.culprit())+" still there")
	}
	return t.giveBack(poll)
}

func (t *turn) backingOff() Step { return t.keepWaiting(t.work.NotBefore.Sub(t.Now)) }

func (t *turn) notReady() Step {
	return t.blocked(v1alpha1.ReasonNodeNotReady, "the node is not Ready", poll)
}

// refused gives back a node that may not go on. Were it to wait cordoned, it
// would count as down for the very party that it is waiting for.
func (t *turn) refused(objection nodestate.Cause) Step {
	retry := t.Now.Add(requeue.PreconditionRetry)
	if objection.Reason == v1alpha1.ReasonNodeNotEmpty {
		// A node that has failed keeps its slot, and goes on like any other.
		t.work.New, t.work.Spare = false, false
	}
	if t.work.Announced {
		t.work.NotBefore = retry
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
func (t *turn) giveBack(retry time.Duration) Step {
	t.endDrain()
	t.uncordon()
	t.work.Stage = nodestate.StageHolding
	if Broken(t.work.Failure) {
		return t.wait(retry)
	}
	if step, ok := t.settled(retry); !ok {
		return step
	}
	return t.release()
}

// abandoning gives a node back without waiting for its members to recover. It does
// wait until their status tells the truth, since the next check relies on that.
func (t *turn) abandoning() Step {
	t.succeed()
	t.uncordon()
	t.work.Stage = nodestate.StageHolding
	t.record.NotBefore, t.record.Stranded, t.record.Setback = time.Time{}, 0, nil
	if t.Now.Before(t.work.ShakenUntil) {
		return t.waitUntil(t.work.ShakenUntil)
	}
	limit := t.work.Interrupted.Add(staleReadiness)
	for _, m := range t.work.Members {
		if m.Until.After(limit) {
			limit = m.Until
		}
	}
	if t.Now.Before(limit) && slices.ContainsFunc(t.work.Members, t.falselyReady) {
		return t.waitUntil(limit)
	}
	return t.release()
}
