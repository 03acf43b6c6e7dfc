package promise

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	gateRetryWait         = time.Minute
	firstDrainRetryWait   = 30 * time.Minute
	longestDrainRetryWait = 8 * time.Hour
)

// postponementOf returns a node's postponement, if it has this
// reason and dates from the rollout's current spec and revision.
func postponementOf(world view, r *v1alpha1.NodeRollout, node *corev1.Node, reason string) *nodestate.Postponement {
	if s := recordOn(world, node, r.Name).Postponed; s != nil && s.Reason == reason && s.Generation == r.Generation {
		if rev := latestRevision(world, r); rev != nil && s.Revision == rev.Spec.Revision {
			return s
		}
	}
	return nil
}

// timedOutNodes lists the nodes whose last drain timed out.
func timedOutNodes(world view, r *v1alpha1.NodeRollout) []*corev1.Node {
	if durationOf(r.Spec.Drain.Timeout) == 0 {
		return nil
	}
	return slices.DeleteFunc(selectedNodes(world, r), func(node *corev1.Node) bool {
		return postponementOf(world, r, node, v1alpha1.ReasonDrainTimeout) == nil
	})
}

// awaitsDrainRetry reports whether a node whose drain timed out must still wait for its next try at the given time.
func awaitsDrainRetry(world view, r *v1alpha1.NodeRollout, node *corev1.Node, at time.Time) bool {
	s := postponementOf(world, r, node, v1alpha1.ReasonDrainTimeout)
	if s == nil {
		return false
	}
	if s.Pod != nil {
		if pod := getPod(world, s.Pod.Namespace, s.Pod.Name); pod == nil || pod.UID != s.Pod.UID || kube.HasEnded(pod) {
			return false
		}
	}
	wait := firstDrainRetryWait
	for range s.Tries - 1 {
		wait = min(2*wait, longestDrainRetryWait)
	}
	return at.Before(s.At.Add(wait))
}
