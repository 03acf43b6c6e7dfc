package builtin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/sim/internal/quota"
)

// mergeLabelKeys writes a new pod's matchLabelKeys and mismatchLabelKeys into the selectors beside them.
func mergeLabelKeys(pod *corev1.Pod) {
	spec := &pod.Spec
	if slices.ContainsFunc(quota.AffinityTerms(spec.Affinity), func(t *corev1.PodAffinityTerm) bool { return len(t.MatchLabelKeys)+len(t.MismatchLabelKeys) > 0 }) {
		spec.Affinity = spec.Affinity.DeepCopy()
		for _, term := range quota.AffinityTerms(spec.Affinity) {
			term.LabelSelector = withLabelKeys(term.LabelSelector, pod.Labels, term.MatchLabelKeys, metav1.LabelSelectorOpIn)
			term.LabelSelector = withLabelKeys(term.LabelSelector, pod.Labels, term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn)
		}
	}
	spec.TopologySpreadConstraints = slices.Clone(spec.TopologySpreadConstraints)
	for i := range spec.TopologySpreadConstraints {
		c := &spec.TopologySpreadConstraints[i]
		c.LabelSelector = withLabelKeys(c.LabelSelector, pod.Labels, c.MatchLabelKeys, metav1.LabelSelectorOpIn)
	}
}

// withLabelKeys adds a requirement for each of the keys that the pod has as a label. A nil selector stays nil, and matches nothing.
func withLabelKeys(selector *metav1.LabelSelector, labels map[string]string, keys []string, op metav1.LabelSelectorOperator) *metav1.LabelSelector {
	for _, key := range keys {
		if value, ok := labels[key]; ok && selector != nil {
			selector = &metav1.LabelSelector{
				MatchLabels:      selector.MatchLabels,
				MatchExpressions: append(slices.Clip(selector.MatchExpressions), metav1.LabelSelectorRequirement{Key: key, Operator: op, Values: []string{value}}),
			}
		}
	}
	return selector
}
