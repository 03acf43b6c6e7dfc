package builtin

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/fields"
	names "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
)

func nodeHooks() hooks[corev1.Node] {
	return hooks[corev1.Node]{
		defaults: defaultNode, admit: admitNode, validate: validateNode,
		fields: func(node *corev1.Node) fields.Set {
			return fields.Set{"spec.unschedulable": strconv.FormatBool(node.Spec.Unschedulable)}
		},
	}
}

func defaultNode(node *corev1.Node) {
	if node.Status.Allocatable == nil {
		node.Status.Allocatable = node.Status.Capacity
	}
	spec := &node.Spec
	if spec.PodCIDR != "" && (len(spec.PodCIDRs) == 0 || spec.PodCIDRs[0] != spec.PodCIDR) {
		spec.PodCIDRs = []string{spec.PodCIDR}
	} else if len(spec.PodCIDRs) > 0 {
		setIfZero(&spec.PodCIDR, spec.PodCIDRs[0])
	}
}

// admitNode models the plugin TaintNodesByCondition.
func admitNode(node, old *corev1.Node, _ rules.Cluster) error {
	taint := corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
	if old == nil && !hasTaint(node.Spec.Taints, &taint) {
		node.Spec.Taints = append(slices.Clip(node.Spec.Taints), taint)
	}
	return nil
}

func hasTaint(taints []corev1.Taint, taint *corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(taint) })
}

func validateNode(node, old *corev1.Node) field.ErrorList {
	var c check
	if old != nil {
		if len(old.Spec.PodCIDRs) > 0 && !slices.Equal(node.Spec.PodCIDRs, old.Spec.PodCIDRs) {
			c.add(field.Forbidden(specPath().Child("podCIDRs"), `node updates may not change podCIDR except from "" to valid`))
		}
		if old.Spec.ProviderID != "" && node.Spec.ProviderID != old.Spec.ProviderID {
			c.add(field.Forbidden(specPath().Child("providerID"), `node updates may not change providerID except from "" to valid`))
		}
		if shape.Equal(&node.Spec.Taints, &old.Spec.Taints) {
			return c.errs
		}
	}
	for i, taint := range node.Spec.Taints {
		// A real server reports taints under metadata.
		path := field.NewPath("metadata", "taints").Index(i)
		c.add(metavalidation.ValidateLabelName(taint.Key, path.Child("key"))...)
		c.invalid(path.Child("value"), taint.Value, names.IsValidLabelValue(taint.Value)...)
		if c.required(path.Child("effect"), taint.Effect != "") {
			c.taintEffect(path.Child("effect"), taint.Effect)
		}
		if hasTaint(node.Spec.Taints[:i], &taint) {
			duplicate := field.Duplicate(path, taint)
			duplicate.Detail = "taints must be unique by key and effect pair"
			c.add(duplicate)
		}
	}
	return c.errs
}
