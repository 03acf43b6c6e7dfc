package decision

import (
	"cmp"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/drain"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

const (
	// A refused eviction is retried quickly at first, since budgets often only need a moment.
	evictionRetry     = 5 * time.Second
	slowEvictionRetry = 15 * time.Second
	// homelessPatience is how long an evicted member may have nowhere to run while the drain is unfinished.
	homelessPatience = 10 * time.Minute
)

func (t *turn) startDrain() {
	if t.work.DrainStart.IsZero() {
		t.work.DrainStart = t.Now
	}
}

func (t *turn) endDrain() {
	t.work.DrainStart, t.work.Homeless = time.Time{}, time.Time{}
	t.forgiveDrain()
}

// forgiveDrain drops the failure with which release a9184bf held a node whose drain had timed out.
func (t *turn) forgiveDrain() {
	if t.work.Failure.Reason == v1alpha1.ReasonDrainTimeout {
		t.work.Failure = nodestate.Cause{}
	}
}

// drainTimedOut is never true of a broken node, which keeps its slot anyway and is better left cordoned.
func (t *turn) drainTimedOut() bool {
	return drain.TimedOut(t.work.DrainStart, duration(t.Spec.Drain.Timeout, 0), t.Now) && t.plan().Drains() && !Broken(t.work.Failure)
}

// withinTimeout shortens a wait to a part of the drain's timeout.
func (t *turn) withinTimeout(wait time.Duration, parts time.Duration) time.Duration {
	return requeue.Sooner(wait, duration(t.Spec.Drain.Timeout, 0)/parts)
}

func (t *turn) draining() Step {
	s := t.survey()
	t.work.Stage = nodestate.StageDraining
	t.forgiveDrain()
	t.startDrain()
	if t.strands(s, t.withinTimeout(homelessPatience, 2)) {
		return t.unstrand()
	}
	if cause := t.starvation(); cause.Reason != "" && s.staying > 0 {
		return t.refused(cause)
	}
	if m, ok := t.nextInLine(s, false); ok {
		return t.awaitMember(m, t.drainRetry(poll))
	}
	// The check is skipped when all that is left of this reconcile is to wait.
	if len(s.untried) > 0 || (len(t.Evictions) == 0 && s.staying > 0) {
		if objection := t.objection(t.plan()); objection.Reason != "" {
			// The check discounts members that still read ready. To uncordon would bring the evicted one back, to be evicted again.
			if m, ok := t.nextInLine(s, true); ok && objection.Reason == v1alpha1.ReasonPreconditionNotMet {
				return t.awaitMember(m, t.drainRetry(poll))
			}
			return t.refused(objection)
		}
	}
	batch := t.nextEvictions(s)
	if len(batch) == 0 {
		return t.awaitDrain(s)
	}
	t.noteEvictions(batch)
	if s.newest.After(t.work.Newest) {
		t.work.Newest, t.work.Waves = s.newest, t.work.Waves+1
	}
	// Whether the wait is over shows only once the evictions are answered.
	t.work.Waiting = t.Work.Waiting
	step := t.wait(0)
	step.Evict, step.Again = batch, true
	return step
}

// nextEvictions takes ordinary pods together. Members follow, so that a drain that is stuck costs no quorum
// anything, and singly, each after its own check. DaemonSets go last, since other pods may need them to stop.
func (t *turn) nextEvictions(s survey) []Eviction {
	var ordinary, members, daemons []Eviction
	for _, e := range s.untried {
		switch {
		case len(t.membersOf(e.Pod)) > 0:
			members = append(members, e)
		case kube.DaemonSet(e.Pod) != "":
			daemons = append(daemons, e)
		default:
			ordinary = append(ordinary, e)
		}
	}
	if len(ordinary) > 0 || s.blocked != "" {
		return ordinary
	}
	if len(members) == 0 {
		if s.left > s.daemons {
			return nil
		}
		return daemons
	}
	// Members that had nowhere else to run leave only once nothing else holds the drain up.
	if t.record.Stranded == t.work.Revision && s.left > len(members)+len(daemons) {
		return nil
	}
	// A budget may be waiting for the member itself, as that of a storage system does for the users of its volumes.
	if s.refused != "" && t.Now.Sub(t.work.DrainStart) < t.withinTimeout(patience, 4) {
		return nil
	}
	t.remember(t.membersOf(members[0].Pod)...)
	return members[:1]
}

// noteEvictions has the slot wait for the pods' return, and keeps those of DaemonSets away until then.
func (t *turn) noteEvictions(batch []Eviction) {
	for _, e := range batch {
		daemon := kube.DaemonSet(e.Pod) != ""
		t.record.Emptied = t.record.Emptied || (!daemon && t.record.Unused())
		switch t.work.Barred = t.work.Barred || daemon; {
		case !kube.Serving(e.Pod) || len(t.membersOf(e.Pod)) > 0:
		case daemon:
			t.remember(resident(e.Pod))
		default:
			t.awaitReplacement(e.Pod)
		}
	}
}

// emptied ends a drain that has succeeded, or that was never needed.
func (t *turn) emptied() {
	t.endDrain()
	if t.record.Setback = nil; t.plan().Drains() {
		t.work.Barred = len(t.Spec.Drain.DaemonSets) > 0
		t.leaveBalancers()
	}
}

// nextInLine returns an evicted member whose return another on this node has to wait for. After a check
// has failed, its quorum is taken to need it however many read ready.
func (t *turn) nextInLine(s survey, checkFailed bool) (nodestate.Member, bool) {
	for _, m := range t.work.Members {
		if !t.away(m) {
			continue
		}
		q, _ := t.quorumOf(m)
		shares := func(e Eviction) bool { return slices.ContainsFunc(t.membersOf(e.Pod), q.Has) }
		if (checkFailed || q.Serving() <= q.Required() || q.Short()) && slices.ContainsFunc(s.untried, shares) {
			return m, true
		}
	}
	return nodestate.Member{}, false
}

// strands reports whether the drain, stuck on other pods, has kept an evicted member from running for this long.
func (t *turn) strands(s survey, limit time.Duration) bool {
	if s.staying == 0 || !slices.ContainsFunc(t.work.Members, t.homeless) {
		t.work.Homeless = time.Time{}
		return false
	}
	if t.work.Homeless.IsZero() {
		t.work.Homeless = t.Now
	}
	if !slices.ContainsFunc(t.work.Members, t.unplaceable) {
		// A member that has yet to be made or scheduled is most likely on its way, however short the timeout is.
		limit = homelessPatience
	}
	return t.Now.Sub(t.work.Homeless) >= limit
}

// unstrand lifts the cordon until the member is back. The drain's clock runs on.
func (t *turn) unstrand() Step {
	began := t.work.DrainStart
	t.uncordon()
	t.record.Stranded, t.work.Stage, t.work.DrainStart = t.work.Revision, nodestate.StageHolding, began
	// The scheduler needs a moment in which the node is not cordoned.
	t.work.NotBefore = t.Now.Add(poll)
	return t.wait(poll)
}

// drainRetry cuts a wait short at the drain's timeout.
func (t *turn) drainRetry(retry time.Duration) time.Duration {
	if timeout := duration(t.Spec.Drain.Timeout, 0); timeout > 0 {
		return requeue.Sooner(retry, t.work.DrainStart.Add(timeout).Sub(t.Now))
	}
	return retry
}

func (t *turn) awaitDrain(s survey) Step {
	retry := poll
	if len(t.Evictions) > 0 {
		retry = slowEvictionRetry
		if s.refused != "" && t.Now.Sub(t.work.DrainStart) < time.Minute {
			retry = evictionRetry
		}
	}
	if message := cmp.Or(s.blocked, s.refused, s.overdue); message != "" {
		return t.blocked(v1alpha1.ReasonDrainBlocked, message, t.drainRetry(retry))
	}
	return t.wait(t.drainRetry(retry))
}
