package decision

import (
	"time"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// failureWindow is how long after it finished a node's death is put down to the change.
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

// FailureAfterUpdate is the failure of a node that has been down since that time, if it had only just finished.
func FailureAfterUpdate(record nodestate.Record, down time.Time) nodestate.Cause {
	if down.IsZero() || down.Sub(record.Finished) > failureWindow {
		return nodestate.Cause{}
	}
	return nodestate.Cause{Reason: v1alpha1.ReasonNodeLost, Message: "the node went down soon after it was updated"}
}

// DeletedNodeFailure is the failure of a held node that has been deleted, given how it was last seen. It is empty
// if there is no sign that the change was to blame. Whatever replaces dead machines deletes their Nodes.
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

// OverLimit says why a node that has a slot may not be taken down after all, or is empty if it may.
// The budget is its rollout's, and counts as held only the nodes that are Ahead of this one.
func OverLimit(s *v1alpha1.NodeRolloutSpec, b Budget, lost int) nodestate.Cause {
	switch {
	case lost >= MaxFailures(s, b.Limit):
		return TooManyFailures()
	case len(b.OutOfService) > 0 && b.Held+len(b.OutOfService) >= b.Limit:
		return nodestate.Cause{Reason: v1alpha1.ReasonNodesUnavailable, Message: b.exhaustedMessage()}
	}
	return nodestate.Cause{}
}

// Rebooting reports whether work explains why its node has been down since that time:
// it has permitted a reboot that has yet to be proved, or from which the node is still coming up.
func Rebooting(work *nodestate.Work, down time.Time) bool {
	return work != nil && ((work.Order != nil && work.Order.BootID != "" && !work.Order.AwaitingPermit) || down.Before(work.Interrupted.Add(poll)))
}

// HasPriority reports whether other work goes before a node's own when there is not room for both:
// it cannot be read or called off, or it began first.
func HasPriority(other, own *nodestate.Work) bool {
	if other == nil || MayBeBroken(other.Failure) || !other.Interrupted.IsZero() {
		return true
	}
	return (other.Order != nil && !other.Order.AwaitingPermit && takesNodeDown(other.Order)) || other.Started.Before(own.Started)
}
