package quorum

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/quorate-dev/quorate/core/internal/kube"
)

// Budget is a PodDisruptionBudget that covers pods which a drain leaves in place. No eviction enforces it, so the operator does.
type Budget struct {
	Budget *policyv1.PodDisruptionBudget
	// Pods are all the pods that it selects. Affected are the ready ones that would go down with the node.
	Pods, Affected []*corev1.Pod
}

// WithinBudgets says whether each of the budgets can do without its pods on a node. It is pure.
func WithinBudgets(snapshot *Snapshot, budgets []Budget, node string) Answer {
	j := &judge{Snapshot: snapshot, node: node}
	for _, b := range budgets {
		if why, ok := j.budget(b); !ok {
			return j.answer(fmt.Sprintf("disruption budget %s/%s cannot spare pod %s, which would go down with the node%s",
				b.Budget.Namespace, b.Budget.Name, kube.PodName(b.Affected[0]), why))
		}
	}
	return j.answer("")
}

// budget counts the pods as well, since a budget's status takes those on a rebooting node for healthy.
// Someone else's cordon is no reason to discount a pod: their drain asks the budget itself.
func (j *judge) budget(b Budget) (why string, ok bool) {
	status := &b.Budget.Status
	if most := int(status.ExpectedPods - status.DesiredHealthy); len(b.Affected) > max(most, 1, int(status.DisruptionsAllowed)) {
		return fmt.Sprintf("; %d of its pods are on this node, and the drain does not move them, so delete one to have it start elsewhere", len(b.Affected)), false
	}
	if status.ObservedGeneration < b.Budget.Generation || int(status.DisruptionsAllowed) < len(b.Affected) {
		return "", false
	}
	required := int(status.DesiredHealthy)
	available, down := j.countElsewhere(b.Pods, required, j.whyNotServing)
	return down, available >= required
}
