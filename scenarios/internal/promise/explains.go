package promise

import (
	"slices"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/sim/kube"
)

// fullWaitingList is the length at which a rollout's status.waiting is cut short.
const fullWaitingList = 10

// Explains reports whether the rollout that holds a node lists it as waiting, or has no room to.
func Explains(world kube.Reader, node string) bool {
	r := getRollout(world, holder(getNode(world, node)))
	return r != nil && (len(r.Status.Waiting) >= fullWaitingList ||
		slices.ContainsFunc(r.Status.Waiting, func(w v1alpha1.WaitingNode) bool { return w.Node == node }))
}
