package dump

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Complete makes up what the dump refers to and lacks. Without that, pods would
// be collected as garbage, or their replacements never start, for no fault of the cluster's.
func (d *Dump) Complete() {
	d.completeOwners()
	d.completeAccounts()
	d.liftPolicies()
	for _, pod := range all[*corev1.Pod](d, "Pod") {
		if d.isAllButGone(pod) {
			d.store.Put(kube.KeyOf(pod), nil)
			continue
		}
		d.completeSources(pod)
		d.completeClaims(pod)
		if name := pod.Spec.PriorityClassName; name != "" && d.get("PriorityClass.scheduling.k8s.io", "", name) == nil {
			d.invent("PriorityClass.scheduling.k8s.io", &schedulingv1.PriorityClass{
				ObjectMeta: metav1.ObjectMeta{Name: name}, Value: ptr.Deref(pod.Spec.Priority, 0), PreemptionPolicy: pod.Spec.PreemptionPolicy,
			})
		}
		if pod.Spec.NodeName != "" && d.get("Node", "", pod.Spec.NodeName) == nil {
			d.assume("Pods on nodes that the dump lacks are removed, as if those nodes were gone", pod)
		}
		if isForeign(pod) {
			d.assume("Pods of controllers that are not simulated come back as they were when deleted", pod)
		}
	}
	for _, budget := range all[*policyv1.PodDisruptionBudget](d, "PodDisruptionBudget.policy") {
		d.fixBudget(budget)
	}
	for _, kind := range d.store.Kinds() {
		for _, obj := range d.store.List(kind, "", nil) {
			d.simplify(obj)
			if ns := obj.GetNamespace(); ns != "" && d.get("Namespace", "", ns) == nil {
				d.invent("Namespace", &corev1.Namespace{
					ObjectMeta: metav1.ObjectMeta{Name: ns, Labels: map[string]string{corev1.LabelMetadataName: ns}},
					Spec:       corev1.NamespaceSpec{Finalizers: []corev1.FinalizerName{corev1.FinalizerKubernetes}},
					Status:     corev1.NamespaceStatus{Phase: corev1.NamespaceActive},
				})
			}
		}
	}
}

// isAllButGone picks a deleted pod that has just stopped. Its kubelet was about to remove it, and a simulated one never would.
func (d *Dump) isAllButGone(pod *corev1.Pod) bool {
	stopped := kube.HasEnded(pod)
	return stopped && len(pod.Finalizers) == 0 && pod.DeletionTimestamp != nil && d.Taken.Sub(pod.DeletionTimestamp.Time) < time.Minute
}

// fixBudget pins a budget whose size comes from a controller that cannot be asked for its scale.
func (d *Dump) fixBudget(budget *policyv1.PodDisruptionBudget) {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil || budget.Status.ExpectedPods == 0 || budget.Spec.MinAvailable != nil && budget.Spec.MinAvailable.Type == intstr.Int {
		return
	}
	if slices.ContainsFunc(d.store.List(kube.PodKind, budget.Namespace, selector), isForeign) {
		budget.Spec.MaxUnavailable, budget.Spec.MinAvailable = nil, new(intstr.FromInt32(budget.Status.DesiredHealthy))
		d.assume("Budgets over such pods go on wanting as many healthy as they did", budget)
	}
}
