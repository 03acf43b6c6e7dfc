package apiserver

import (
	"errors"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/apps/poddisruptionbudget"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/kube"
)

// maxDisruptedPods is the most evictions that a budget may list before its controller has seen them.
const maxDisruptedPods = 2000

func (c *call) evict() (res kube.Response, err error) {
	eviction, err := bodyAs[policyv1.Eviction](c)
	if err != nil {
		return res, err
	}
	if err := c.admitToNamespace(c.key.Name); err != nil {
		return res, err
	}
	if eviction.Name != c.key.Name {
		return res, apierrors.NewBadRequest("name in URL does not match name in Eviction object")
	}
	options := ptr.Deref(eviction.DeleteOptions, metav1.DeleteOptions{})
	c.dryRun = c.dryRun || len(options.DryRun) > 0
	eviction.TypeMeta, eviction.Namespace = metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"}, c.key.Namespace
	if err := c.callAllWebhooks(admissionv1.Create, eviction, nil); err != nil {
		return res, err
	}
	old, err := c.existing()
	if err != nil {
		return res, err
	}
	pod := *old.(*corev1.Pod)
	// The budget is spent first, even if a precondition then fails.
	if err := c.spendBudget(&pod); err != nil {
		return res, err
	}
	if err := c.checkPreconditions(options.Preconditions, &pod); err != nil {
		return res, err
	}
	options.Preconditions = nil
	c.setCondition(&pod, corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: "EvictionByEvictionAPI", Message: "Eviction API: evicting",
	})
	if _, err := c.commit(&pod); err != nil {
		return res, err
	}
	_, err = c.delete(options)
	return res, err
}

func (c *call) spendBudget(pod *corev1.Pod) error {
	if kube.HasEnded(pod) || pod.Status.Phase == corev1.PodPending || pod.DeletionTimestamp != nil {
		return nil
	}
	var budget *policyv1.PodDisruptionBudget
	for _, obj := range c.List(kube.BudgetKind, pod.Namespace, nil) {
		candidate := obj.(*policyv1.PodDisruptionBudget)
		if !selects(candidate.Spec.Selector, pod.Labels) {
			continue
		}
		if budget != nil {
			return failure(http.StatusInternalServerError, metav1.StatusReasonUnknown,
				"This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.")
		}
		budget = candidate
	}
	if budget == nil || !kube.PodReady(pod) && allowsUnhealthyEviction(budget) {
		return nil
	}
	if err := refusal(budget); err != nil {
		return err
	}
	spent := *budget
	spent.Status = *budget.Status.DeepCopy()
	now := shape.Stamp(c.Now())
	if spent.Status.DisruptionsAllowed--; spent.Status.DisruptionsAllowed == 0 {
		poddisruptionbudget.UpdateDisruptionAllowedCondition(&spent)
		// The library reads the wall clock.
		if !meta.IsStatusConditionFalse(budget.Status.Conditions, policyv1.DisruptionAllowedCondition) {
			meta.FindStatusCondition(spent.Status.Conditions, policyv1.DisruptionAllowedCondition).LastTransitionTime = now
		}
	}
	if spent.Status.DisruptedPods == nil {
		spent.Status.DisruptedPods = map[string]metav1.Time{}
	}
	spent.Status.DisruptedPods[pod.Name] = now
	// A real server makes this write as its own client.
	req := *c.req
	req.FieldManager = serverActor
	inner := call{Server: c.Server, req: &req, kind: c.now().storage[kube.BudgetKind], key: kube.KeyOf(budget), subresource: rules.Status, dryRun: c.dryRun}
	_, err := inner.replace(&spent, budget)
	return err
}

// selects matches a label selector. It compiles only matchExpressions, since compiling checks the syntax of each
// label, which is slow.
func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	if selector == nil || !labels.ValidatedSetSelector(selector.MatchLabels).Matches(set) {
		return false
	}
	rest, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: selector.MatchExpressions})
	return err == nil && rest.Matches(set)
}

func allowsUnhealthyEviction(budget *policyv1.PodDisruptionBudget) bool {
	return ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow ||
		budget.Status.CurrentHealthy >= budget.Status.DesiredHealthy && budget.Status.DesiredHealthy > 0
}

func refusal(budget *policyv1.PodDisruptionBudget) error {
	status := &budget.Status
	tooMany := func(retrySeconds int, cause string) error {
		err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", retrySeconds)
		err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: cause}}
		return err
	}
	switch {
	case status.ObservedGeneration < budget.Generation:
		return tooMany(10, fmt.Sprintf("The disruption budget %s is still being processed by the server.", budget.Name))
	case len(status.DisruptedPods) > maxDisruptedPods:
		return apierrors.NewForbidden(policyv1.Resource("poddisruptionbudget"), budget.Name,
			errors.New("DisruptedPods map too big - too many evictions not confirmed by PDB controller"))
	case status.DisruptionsAllowed == 0:
		return tooMany(0, fmt.Sprintf("The disruption budget %s needs %d healthy pods and has %d currently", budget.Name, status.DesiredHealthy, status.CurrentHealthy))
	}
	return nil
}
