package fault

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// stall remembers a budget's own limits while steps override them. Editing the
// spec, and not the status, works under a real disruption controller too.
type stall struct {
	holders                      int
	minAvailable, maxUnavailable *intstr.IntOrString
}

func (a *action) pdbStall(p *scenario.PDBStall) error {
	req, err := a.requestByName(kube.Patch, kube.BudgetKind.String(), p.Namespace, p.Name)
	if err != nil {
		return err
	}
	key := req.Key()
	f := a.begin(kube.Fault{Kind: key.Kind, Object: key}, "the budget %s/%s allows no disruption %s", key.Namespace, key.Name, lasting(p.For))
	budget, ok := a.cluster.Get(key).(*policyv1.PodDisruptionBudget)
	if !ok {
		return a.abandon(f)
	}
	if a.stalls[key] == nil {
		a.stalls[key] = &stall{minAvailable: budget.Spec.MinAvailable, maxUnavailable: budget.Spec.MaxUnavailable}
	}
	held := a.stalls[key]
	held.holders++
	stop := a.listen(func(e kube.Event) {
		if call, ok := e.(*kube.Call); ok && a.refusedBy(budget, call) {
			f.takeEffect()
		}
	})
	f.undoAfter(p.For, func() {
		stop()
		if held.holders--; held.holders == 0 {
			delete(a.stalls, key)
			a.check(a.setLimits(*req, held.minAvailable, held.maxUnavailable))
		}
	})
	return a.setLimits(*req, nil, new(intstr.FromInt32(0)))
}

func (s *Executor) setLimits(req kube.Request, minAvailable, maxUnavailable *intstr.IntOrString) error {
	spec := map[string]*intstr.IntOrString{"minAvailable": minAvailable, "maxUnavailable": maxUnavailable}
	return client.IgnoreNotFound(s.mergePatch(&req, map[string]any{"spec": spec}))
}

func (s *Executor) refusedBy(budget *policyv1.PodDisruptionBudget, call *kube.Call) bool {
	if call.Request.Subresource != "eviction" || call.Injected || !apierrors.IsTooManyRequests(call.Err) {
		return false
	}
	pod, ok := s.cluster.Get(call.Request.Key()).(*corev1.Pod)
	return ok && pod.Namespace == budget.Namespace && kube.Selector(budget.Spec.Selector).Matches(labels.Set(pod.Labels))
}
