package builtin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
)

func namespaceHooks() hooks[corev1.Namespace] {
	return hooks[corev1.Namespace]{
		defaults: defaultNamespace, prepare: prepareNamespace, admitValidating: admitSecurityLabels, validateStatus: validateNamespaceStatus,
		fields: func(ns *corev1.Namespace) fields.Set { return fields.Set{"status.phase": string(ns.Status.Phase)} },
	}
}

func defaultNamespace(ns *corev1.Namespace) {
	if ns.Name != "" {
		ns.Labels = withEntry(ns.Labels, corev1.LabelMetadataName, ns.Name)
	}
	setIfZero(&ns.Status.Phase, corev1.NamespaceActive)
}

func prepareNamespace(ns, old *corev1.Namespace, _ rules.Cluster) error {
	if old != nil {
		ns.Spec = old.Spec
		return nil
	}
	defaultNamespace(ns)
	if !slices.Contains(ns.Spec.Finalizers, corev1.FinalizerKubernetes) {
		ns.Spec.Finalizers = append(slices.Clip(ns.Spec.Finalizers), corev1.FinalizerKubernetes)
	}
	return nil
}

func validateNamespaceStatus(ns, _ *corev1.Namespace) field.ErrorList {
	var c check
	path := field.NewPath("status", "Phase")
	if ns.DeletionTimestamp == nil && ns.Status.Phase != corev1.NamespaceActive {
		c.invalid(path, ns.Status.Phase, "may only be 'Active' if `deletionTimestamp` is empty")
	}
	if ns.DeletionTimestamp != nil && ns.Status.Phase != corev1.NamespaceTerminating {
		c.invalid(path, ns.Status.Phase, "may only be 'Terminating' if `deletionTimestamp` is not empty")
	}
	return c.errs
}
