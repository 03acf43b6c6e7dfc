package decision

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// JoinedDuringRollout reports whether a node joined after a revision was created. It is false until the revision is
// under way, since a change that is waiting for its first window may not be wanted any sooner.
func JoinedDuringRollout(node *corev1.Node, made time.Time, underWay bool) bool {
	return underWay && node.CreationTimestamp.After(made)
}

// NotEmpty is the objection to a new node that now runs workloads.
func NotEmpty() nodestate.Cause {
	return nodestate.Cause{Reason: v1alpha1.ReasonNodeNotEmpty, Message: "the node is new but no longer empty, so it waits its turn like any other"}
}

// Occupied reports whether a node has a quorum member, or a pod that could run elsewhere.
func Occupied(node string, pods []*corev1.Pod, quorums []Quorum) bool {
	here := func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node }
	return slices.ContainsFunc(pods, Movable) || slices.ContainsFunc(quorums, func(q Quorum) bool { return slices.ContainsFunc(q.Pods, here) })
}
