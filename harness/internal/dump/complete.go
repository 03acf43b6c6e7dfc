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

// Complete creates the objects that the dump refers to but lacks. Without them, pods would be
// garbage-collected or their replacements would never start, unlike in the real cluster.
func (d *Dump) Complete() {
	d.completeOwners()
	d.completeAccounts()
	d.liftPolicies()
	for _, pod := range all[*corev1.Pod](d, "Pod") {
		if d.isAboutToGo(pod) {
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
		if hasUnsimulatedController(pod) {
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

// isAboutToGo reports whether a pod was deleted and has just stopped. Its kubelet
// was about to remove it, but a simulated kubelet never would.
func (d *Dump) isAboutToGo(pod *corev1.Pod) bool {
	return kube.HasEnded(pod) && len(pod.Finalizers) == 0 && pod.DeletionTimestamp != nil && d.Taken.Sub(pod.DeletionTimestamp.Time) < time.Minute
}

// fixBudget gives a budget a fixed minAvailable if its pods belong to a
// controller that is not simulated, whose scale cannot be read.
func (d *Dump) fixBudget(budget *policyv1.PodDisruptionBudget) {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil || budget.Status.ExpectedPods == 0 || budget.Spec.MinAvailable != nil && budget.Spec.MinAvailable.Type == intstr.Int {
		return
	}
	if slices.ContainsFunc(d.store.List(kube.PodKind, budget.Namespace, selector), hasUnsimulatedController) {
		budget.Spec.MaxUnavailable, budget.Spec.MinAvailable = nil, new(intstr.FromInt32(budget.Status.DesiredHealthy))
		d.assume("Budgets over such pods go on wanting as many healthy as they did", budget)
	}
}
