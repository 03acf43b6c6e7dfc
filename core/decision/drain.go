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
	// unscheduledTimeout is how long an evicted member may stay without a node while the drain is unfinished.
	unscheduledTimeout = 10 * time.Minute
)

func (t *transition) startDrain() {
	if t.Work.DrainStart.IsZero() {
		t.Work.DrainStart = t.Now
	}
}

func (t *transition) endDrain() {
	t.Work.DrainStart, t.Work.UnscheduledSince = time.Time{}, time.Time{}
	t.clearDrainTimeout()
}

// clearDrainTimeout drops the failure that release a9184bf stored on a node whose drain had timed out.
func (t *transition) clearDrainTimeout() {
	if t.Work.Failure.Reason == v1alpha1.ReasonDrainTimeout {
		t.Work.Failure = nodestate.Cause{}
	}
}

// drainTimedOut reports whether drain.timeout has passed. It is false for a node that may be
// broken, which keeps its slot anyway and is better left cordoned.
func (t *transition) drainTimedOut() bool {
	return drain.TimedOut(t.Work.DrainStart, duration(t.Spec.Drain.Timeout, 0), t.Now) && t.neededInterrupt().Drains() && !MayBeBroken(t.Work.Failure)
}

// fractionOfTimeout returns wait, or drain.timeout divided by parts if that is shorter.
func (t *transition) fractionOfTimeout(wait time.Duration, parts time.Duration) time.Duration {
	return requeue.Sooner(wait, duration(t.Spec.Drain.Timeout, 0)/parts)
}

// draining evicts the next pods, or waits for those that are leaving.
func (t *transition) draining() Step {
	s := t.drainState()
	t.Work.Stage = nodestate.StageDraining
	t.clearDrainTimeout()
	t.startDrain()
	if t.memberUnscheduledFor(s, t.fractionOfTimeout(unscheduledTimeout, 2)) {
		return t.uncordonForMember()
	}
	if cause := t.unscheduledMemberObjection(); cause.Reason != "" && s.staying > 0 {
		return t.refused(cause)
	}
	peers := t.evictedPeers(s)
	if i := slices.IndexFunc(peers, t.quorumHasNoSlack); i >= 0 {
		return t.awaitMember(peers[i], t.drainRetry(poll))
	}
	// The check is skipped when all that is left of this reconcile is to wait.
	if len(s.toEvict) > 0 || (len(t.Evictions) == 0 && s.staying > 0) {
		if objection := t.objection(t.neededInterrupt()); objection.Reason != "" {
			// The check may discount members that still show as ready. Uncordoning would only bring the evicted member back, to be evicted again.
			if len(peers) > 0 && objection.Reason == v1alpha1.ReasonPreconditionNotMet {
				return t.awaitMember(peers[0], t.drainRetry(poll))
			}
			return t.refused(objection)
		}
	}
	batch := t.nextEvictions(s)
	if len(batch) == 0 {
		return t.awaitDrain(s)
	}
	t.noteEvictions(batch)
	if s.newest.After(t.Work.NewestPodCreated) {
		t.Work.NewestPodCreated, t.Work.EvictionRounds = s.newest, t.Work.EvictionRounds+1
	}
	// The reason for waiting stays until the evictions have been answered.
	t.Work.Waiting = t.storedWork.Waiting
	step := t.wait(0)
	step.Evict, step.Again = batch, true
	return step
}

// nextEvictions returns all ordinary pods first. Quorum members follow, so that a stuck drain
// costs no quorum anything. They go one at a time, each after its own check. DaemonSet pods go
// last, since other pods may need them in order to stop.
func (t *transition) nextEvictions(s drainState) []Eviction {
	var ordinary, members, daemons []Eviction
	for _, e := range s.toEvict {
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
	// If an earlier drain left a member without a node, members leave only after all ordinary pods have gone.
	if t.Record.UnschedulableRevision == t.Work.Revision && s.left > len(members)+len(daemons) {
		return nil
	}
	// A refused eviction holds the members back only for a while, since the budget may be waiting for a member to
	// leave. A storage system's budget waits in this way for the users of its volumes.
	if s.refused != "" && t.Now.Sub(t.Work.DrainStart) < t.fractionOfTimeout(blockedAfter, 4) {
		return nil
	}
	t.trackMembers(t.membersOf(members[0].Pod)...)
	return members[:1]
}

// noteEvictions records the pods whose return the node waits for before it frees its
// slot. It also keeps evicted DaemonSet pods off the node.
func (t *transition) noteEvictions(batch []Eviction) {
	for _, e := range batch {
		daemon := kube.DaemonSet(e.Pod) != ""
		t.Record.Drained = t.Record.Drained || (!daemon && t.Record.NeverUsed())
		switch t.Work.DaemonSetsBlocked = t.Work.DaemonSetsBlocked || daemon; {
		case !kube.Serving(e.Pod) || len(t.membersOf(e.Pod)) > 0:
		case daemon:
			t.trackMembers(stayingMember(e.Pod))
		default:
			t.awaitReplacement(e.Pod)
		}
	}
}

// finishDrain ends a drain that has succeeded, or that was never needed.
func (t *transition) finishDrain() {
	t.endDrain()
	if t.Record.Postponed = nil; t.neededInterrupt().Drains() {
		t.Work.DaemonSetsBlocked = len(t.Spec.Drain.DaemonSets) > 0
		t.leaveBalancers()
	}
}

// evictedPeers returns the evicted members that are not back yet, and that share a quorum with a pod that is still to be evicted.
func (t *transition) evictedPeers(s drainState) []nodestate.Member {
	return slices.DeleteFunc(slices.Clone(t.Work.Members), func(m nodestate.Member) bool {
		if !t.evictedAndNotBack(m) {
			return true
		}
		q, _ := t.quorumOf(m)
		return !slices.ContainsFunc(s.toEvict, func(e Eviction) bool { return slices.ContainsFunc(t.membersOf(e.Pod), q.Has) })
	})
}

// quorumHasNoSlack reports whether a member's quorum is too small, or has too few ready pods, to lose another member.
func (t *transition) quorumHasNoSlack(m nodestate.Member) bool {
	q, _ := t.quorumOf(m)
	return q.Serving() <= q.Required() || q.TooFewPods()
}

// memberUnscheduledFor reports whether an evicted member has had no node for this long, while other pods hold up the drain.
func (t *transition) memberUnscheduledFor(s drainState, limit time.Duration) bool {
	if s.staying == 0 || !slices.ContainsFunc(t.Work.Members, t.unscheduled) {
		t.Work.UnscheduledSince = time.Time{}
		return false
	}
	if t.Work.UnscheduledSince.IsZero() {
		t.Work.UnscheduledSince = t.Now
	}
	if !slices.ContainsFunc(t.Work.Members, t.unschedulable) {
		// A member that has yet to be made or scheduled is most likely on its way, however short the timeout is.
		limit = unscheduledTimeout
	}
	return t.Now.Sub(t.Work.UnscheduledSince) >= limit
}

// uncordonForMember lifts the cordon so that the unscheduled member can return. drain.timeout keeps counting.
func (t *transition) uncordonForMember() Step {
	began := t.Work.DrainStart
	t.uncordon()
	t.Record.UnschedulableRevision, t.Work.Stage, t.Work.DrainStart = t.Work.Revision, nodestate.StageHolding, began
	// The scheduler needs a moment in which the node is not cordoned.
	t.Work.NotBefore = t.Now.Add(poll)
	return t.wait(poll)
}

// drainRetry shortens a wait so that it ends no later than drain.timeout.
func (t *transition) drainRetry(retry time.Duration) time.Duration {
	if timeout := duration(t.Spec.Drain.Timeout, 0); timeout > 0 {
		return requeue.Sooner(retry, t.Work.DrainStart.Add(timeout).Sub(t.Now))
	}
	return retry
}

func (t *transition) awaitDrain(s drainState) Step {
	retry := poll
	if len(t.Evictions) > 0 {
		retry = slowEvictionRetry
		if s.refused != "" && t.Now.Sub(t.Work.DrainStart) < time.Minute {
			retry = evictionRetry
		}
	}
	if message := cmp.Or(s.blocked, s.refused, s.overdue); message != "" {
		return t.blocked(v1alpha1.ReasonDrainBlocked, message, t.drainRetry(retry))
	}
	return t.wait(t.drainRetry(retry))
}
