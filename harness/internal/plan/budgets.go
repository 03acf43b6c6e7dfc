package plan

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/sim/kube"
)

// budgets holds each namespace's budgets, with their selectors compiled.
type budgets map[string][]budget

type budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
}

func budgetsOf(world kube.Reader) budgets {
	all := budgets{}
	for _, obj := range world.List(kube.BudgetKind, "", nil) {
		b := obj.(*policyv1.PodDisruptionBudget)
		all[b.Namespace] = append(all[b.Namespace], budget{b, kube.Selector(b.Spec.Selector)})
	}
	return all
}

func (all budgets) over(pod *corev1.Pod) (found []budget) {
	for _, b := range all[pod.Namespace] {
		if b.selector.Matches(labels.Set(pod.Labels)) {
			found = append(found, b)
		}
	}
	return found
}

// refusal says why an API server would refuse to evict a pod that is under these budgets, or is empty if it would not.
func refusal(over []budget, pod *corev1.Pod) string {
	if len(over) == 0 || pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil {
		return ""
	}
	status, policy := &over[0].Status, over[0].Spec.UnhealthyPodEvictionPolicy
	switch {
	case len(over) > 1:
		return fmt.Sprintf("overlaps %s, and a pod under two budgets cannot be evicted", over[1].Name)
	case status.DisruptionsAllowed > 0:
		return ""
	case !kube.PodReady(pod) && (policy != nil && *policy == policyv1.AlwaysAllow || status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy):
		return ""
	case status.ExpectedPods == 0:
		return "allows no disruption, since its pods have no controller with a scale"
	}
	return fmt.Sprintf("allows no disruption: %d of its %d pods are healthy, and it wants %d", status.CurrentHealthy, status.ExpectedPods, status.DesiredHealthy)
}

// blameBudgets reports the budgets that still refuse an eviction once the rollouts
// are stuck. A budget that refused at first may allow it by now.
func (w *watcher) blameBudgets() {
	all := budgetsOf(&w.world)
	for _, obj := range w.world.List(kube.PodKind, "", nil) {
		pod := obj.(*corev1.Pod)
		if !w.refused[kube.KeyOf(pod)] {
			continue
		}
		over := all.over(pod)
		if why := refusal(over, pod); why != "" {
			w.hazards.add(BlockingBudget, fmt.Sprintf("%s/%s %s. It holds %s on %s", pod.Namespace, over[0].Name, why, pod.Name, pod.Spec.NodeName),
				kube.KeyOf(over[0].PodDisruptionBudget), kube.KeyOf(pod))
		}
	}
}
