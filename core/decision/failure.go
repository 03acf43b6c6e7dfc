package decision

import (
	"time"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// failureWindow is how long after a node has finished the change is blamed if the node goes down.
const failureWindow = 10 * time.Minute

// MaxFailures is how many failed nodes stop a rollout whose maxUnavailable comes to this limit.
func MaxFailures(s *v1alpha1.NodeRolloutSpec, limit int) int {
	if s.MaxFailures != nil {
		return int(*s.MaxFailures)
	}
	return limit
}

// TooManyFailures is why no node starts once maxFailures is reached.
func TooManyFailures() nodestate.Cause {
	return nodestate.Cause{Reason: v1alpha1.ReasonTooManyFailures, Message: "no node starts, since maxFailures is reached"}
}

// FailureAfterUpdate returns a failure if a node went down, at the given time, soon after it finished.
func FailureAfterUpdate(record nodestate.Record, down time.Time) nodestate.Cause {
	if down.IsZero() || down.Sub(record.Finished) > failureWindow {
		return nodestate.Cause{}
	}
	return nodestate.Cause{Reason: v1alpha1.ReasonNodeLost, Message: "the node went down soon after it was updated"}
}

// DeletedNodeFailure returns the failure of a held node that has been deleted, given its last known
// state. It is empty if nothing suggests that the change was to blame. Tools that replace dead
// machines delete their Nodes, so a deletion can hide a failure.
func DeletedNodeFailure(work *nodestate.Work, record nodestate.Record, ready bool) nodestate.Cause {
	if work == nil {
		return nodestate.Cause{}
	}
	acting := work.Order != nil && needsPermit(work.Order.Stage) && !work.Order.AwaitingPermit
	switch {
	case MayBeBroken(work.Failure):
		return work.Failure
	case acting && work.Order.Stage == v1alpha1.PodStageInterrupt:
		return nodestate.Cause{Reason: v1alpha1.ReasonNodeLost, Message: "the node never came back from its interrupt"}
	case !ready && (acting || record.Unfinished):
		return nodestate.Cause{Reason: v1alpha1.ReasonNodeLost, Message: "the node went down while it was being updated"}
	}
	return nodestate.Cause{}
}

// OverLimit says why maxFailures or maxUnavailable now forbids taking down a node that already has a slot, or is
// empty. The budget must count as held only the nodes that have priority over this one.
func OverLimit(s *v1alpha1.NodeRolloutSpec, b Budget, lost int) nodestate.Cause {
	switch {
	case lost >= MaxFailures(s, b.Limit):
		return TooManyFailures()
	case len(b.OutOfService) > 0 && b.Held+len(b.OutOfService) >= b.Limit:
		return nodestate.Cause{Reason: v1alpha1.ReasonNodesUnavailable, Message: b.exhaustedMessage()}
	}
	return nodestate.Cause{}
}

// Rebooting reports whether work explains why its node went down at the given time: a reboot has been
// permitted and is not yet confirmed, or the node is still coming up from it.
func Rebooting(work *nodestate.Work, down time.Time) bool {
	return work != nil && ((work.Order != nil && work.Order.BootID != "" && !work.Order.AwaitingPermit) || down.Before(work.Interrupted.Add(poll)))
}

// HasPriority reports whether another node's work goes first when there is no room for both. It does
// if it cannot be read, cannot be cancelled any more, or began earlier.
func HasPriority(other, own *nodestate.Work) bool {
	if other == nil || MayBeBroken(other.Failure) || !other.Interrupted.IsZero() {
		return true
	}
	return (other.Order != nil && !other.Order.AwaitingPermit && takesNodeDown(other.Order)) || other.Started.Before(own.Started)
}
