package promise

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/sim/kube"
)

func budgetsOver(world view, pod *corev1.Pod) []*policyv1.PodDisruptionBudget {
	return slices.DeleteFunc(list[*policyv1.PodDisruptionBudget](world, kube.BudgetKind, pod.Namespace, nil),
		func(b *policyv1.PodDisruptionBudget) bool {
			return !selectorOf(world, b.Spec.Selector).Matches(labels.Set(pod.Labels))
		})
}

// budgetBlocksEviction reports whether the API server would refuse to evict a pod.
func budgetBlocksEviction(world view, pod *corev1.Pod) bool {
	budgets := budgetsOver(world, pod)
	return len(budgets) > 1 || len(budgets) == 1 && budgets[0].Status.DisruptionsAllowed <= 0
}

// budgetsOverStayingPod lists the PodDisruptionBudgets over a pod that
// the drain leaves in place, and that therefore goes down with its node.
func budgetsOverStayingPod(world view, pod *corev1.Pod, spec *v1alpha1.NodeRolloutSpec) []*policyv1.PodDisruptionBudget {
	if spec.Drain.DisableEviction || isDaemonPod(pod) || isMirrorPod(pod) || kube.HasEnded(pod) || !drainIgnores(pod, spec) {
		return nil
	}
	return budgetsOver(world, pod)
}

// exceedsBudget reports whether more pods would go down with a node than one of their PodDisruptionBudgets allows.
func exceedsBudget(world view, spec *v1alpha1.NodeRolloutSpec, node string) bool {
	hit := map[types.UID]int32{}
	for _, pod := range world.PodsOn(node) {
		if !kube.PodServing(pod) {
			continue
		}
		for _, b := range budgetsOverStayingPod(world, pod, spec) {
			if hit[b.UID]++; hit[b.UID]+healthyOnDownNodes(world, b, node) > b.Status.DisruptionsAllowed {
				return true
			}
		}
	}
	return false
}

// healthyOnDownNodes counts the pods that a PodDisruptionBudget takes
// for healthy, on other nodes that are down or about to go down.
func healthyOnDownNodes(world view, b *policyv1.PodDisruptionBudget, node string) (n int32) {
	for _, pod := range list[*corev1.Pod](world, kube.PodKind, b.Namespace, selectorOf(world, b.Spec.Selector)) {
		if host := getNode(world, pod.Spec.NodeName); pod.Spec.NodeName != node && kube.PodServing(pod) && (!kube.NodeReady(host) || announcedTakedown(host) != "" || holder(host) != "" && takedownExpected(world, host)) {
			n++
		}
	}
	return n
}

// exhaustedBudget returns an objection if a ready pod would go down
// with the node while its PodDisruptionBudget allows no disruption.
func exhaustedBudget(world view, spec *v1alpha1.NodeRolloutSpec, node string) string {
	for _, pod := range world.PodsOn(node) {
		if !kube.PodServing(pod) || stageOf(pod) != "" {
			continue
		}
		for _, b := range budgetsOverStayingPod(world, pod, spec) {
			if b.Status.DisruptionsAllowed <= 0 {
				return fmt.Sprintf("%s allowed no disruption of %s", kube.KeyOf(b), kube.KeyOf(pod))
			}
		}
	}
	return ""
}
