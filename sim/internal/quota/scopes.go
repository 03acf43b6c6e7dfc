package quota

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Covers reports whether an object is in all of a quota's scopes.
func Covers(q *corev1.ResourceQuota, obj client.Object) bool {
	for _, name := range q.Spec.Scopes {
		if !inScope(obj, corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists}) {
			return false
		}
	}
	return q.Spec.ScopeSelector == nil || !slices.ContainsFunc(q.Spec.ScopeSelector.MatchExpressions, func(scope corev1.ScopedResourceSelectorRequirement) bool {
		return !inScope(obj, scope)
	})
}

func inScope(obj client.Object, scope corev1.ScopedResourceSelectorRequirement) bool {
	if claim, ok := obj.(*corev1.PersistentVolumeClaim); ok {
		return scope.ScopeName == corev1.ResourceQuotaScopeVolumeAttributesClass && selects(scope, ptr.Deref(claim.Spec.VolumeAttributesClassName, ""))
	}
	pod, ok := obj.(*corev1.Pod)
	if !ok {
		return false
	}
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return pod.Spec.ActiveDeadlineSeconds != nil
	case corev1.ResourceQuotaScopeNotTerminating:
		return pod.Spec.ActiveDeadlineSeconds == nil
	case corev1.ResourceQuotaScopeBestEffort:
		return pod.Status.QOSClass == corev1.PodQOSBestEffort
	case corev1.ResourceQuotaScopeNotBestEffort:
		return pod.Status.QOSClass != corev1.PodQOSBestEffort
	case corev1.ResourceQuotaScopePriorityClass:
		return selects(scope, pod.Spec.PriorityClassName)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return slices.ContainsFunc(AffinityTerms(pod.Spec.Affinity), func(term *corev1.PodAffinityTerm) bool {
			return len(term.Namespaces) > 0 || term.NamespaceSelector != nil
		})
	default:
		return false
	}
}

func selects(scope corev1.ScopedResourceSelectorRequirement, class string) bool {
	switch scope.Operator {
	case corev1.ScopeSelectorOpIn:
		return slices.Contains(scope.Values, class)
	case corev1.ScopeSelectorOpNotIn:
		return !slices.Contains(scope.Values, class)
	default:
		return (class != "") == (scope.Operator == corev1.ScopeSelectorOpExists)
	}
}

// AffinityTerms points at every term of pod affinity and anti-affinity, required or preferred.
func AffinityTerms(affinity *corev1.Affinity) (terms []*corev1.PodAffinityTerm) {
	if affinity == nil {
		return nil
	}
	for _, part := range []*corev1.PodAffinity{affinity.PodAffinity, (*corev1.PodAffinity)(affinity.PodAntiAffinity)} {
		if part == nil {
			continue
		}
		for i := range part.RequiredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, &part.RequiredDuringSchedulingIgnoredDuringExecution[i])
		}
		for i := range part.PreferredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, &part.PreferredDuringSchedulingIgnoredDuringExecution[i].PodAffinityTerm)
		}
	}
	return terms
}
