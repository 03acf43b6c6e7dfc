package nodestate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
)

// DrainingTaint keeps DaemonSets from putting back the pods that a drain has evicted.
func DrainingTaint() corev1.Taint {
	return corev1.Taint{Key: v1alpha1.TaintDraining, Effect: corev1.TaintEffectNoSchedule}
}

// PendingTaint steers pods away from a node that a rollout has yet to drain.
func PendingTaint(rollout string) corev1.Taint {
	return corev1.Taint{Key: TaintPendingPrefix + rollout, Effect: corev1.TaintEffectPreferNoSchedule}
}

// Tainted reports whether a node has a taint with one of these keys.
func Tainted(node *corev1.Node, keys ...string) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(keys, t.Key) })
}

// TaintsWithout returns a node's taints, without those that have these keys.
func TaintsWithout(node *corev1.Node, keys ...string) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool { return slices.Contains(keys, t.Key) })
}

// InLoadBalancers reports whether a node is in load balancers, disregarding the operator's own exclusion label.
func InLoadBalancers(node *corev1.Node) bool {
	value, excluded := node.Labels[corev1.LabelNodeExcludeBalancers]
	_, ours := node.Annotations[AnnotationUnbalanced]
	return !excluded || (ours && value == "true")
}
