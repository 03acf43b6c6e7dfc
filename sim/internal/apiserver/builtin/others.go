package builtin

import (
	"cmp"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func validateBudget(budget, _ *policyv1.PodDisruptionBudget) field.ErrorList {
	var c check
	spec, path := &budget.Spec, specPath()
	if spec.MinAvailable != nil && spec.MaxUnavailable != nil {
		c.invalid(path, spec, "minAvailable and maxUnavailable cannot be both set")
	}
	c.intOrPercent(path.Child("minAvailable"), spec.MinAvailable)
	c.intOrPercent(path.Child("maxUnavailable"), spec.MaxUnavailable)
	c.labelSelector(path.Child("selector"), spec.Selector)
	if policy := spec.UnhealthyPodEvictionPolicy; policy != nil {
		oneOf(&c, path.Child("unhealthyPodEvictionPolicy"), *policy, policyv1.AlwaysAllow, policyv1.IfHealthyBudget)
	}
	return c.errs
}

func validateBudgetStatus(budget, _ *policyv1.PodDisruptionBudget) field.ErrorList {
	status := &budget.Status
	if min(status.DisruptionsAllowed, status.CurrentHealthy, status.DesiredHealthy, status.ExpectedPods) >= 0 {
		return nil
	}
	var c check
	path := field.NewPath("status")
	notNegative(&c, path.Child("disruptionsAllowed"), &status.DisruptionsAllowed)
	notNegative(&c, path.Child("currentHealthy"), &status.CurrentHealthy)
	notNegative(&c, path.Child("desiredHealthy"), &status.DesiredHealthy)
	notNegative(&c, path.Child("expectedPods"), &status.ExpectedPods)
	return c.errs
}

func validateLease(lease, _ *coordinationv1.Lease) field.ErrorList {
	var c check
	if d := lease.Spec.LeaseDurationSeconds; d != nil && *d <= 0 {
		c.invalid(specPath().Child("leaseDurationSeconds"), *d, "must be greater than 0")
	}
	return c.errs
}

func roleBindingHooks() hooks[rbacv1.RoleBinding] {
	return hooks[rbacv1.RoleBinding]{
		defaults: func(b *rbacv1.RoleBinding) { defaultBinding(&b.RoleRef, b.Subjects) },
		validate: func(b, old *rbacv1.RoleBinding) field.ErrorList {
			return validateRoleRef(b.RoleRef, cmp.Or(old, b).RoleRef, "Role", "ClusterRole")
		},
	}
}

func clusterRoleBindingHooks() hooks[rbacv1.ClusterRoleBinding] {
	return hooks[rbacv1.ClusterRoleBinding]{
		defaults: func(b *rbacv1.ClusterRoleBinding) { defaultBinding(&b.RoleRef, b.Subjects) },
		validate: func(b, old *rbacv1.ClusterRoleBinding) field.ErrorList {
			return validateRoleRef(b.RoleRef, cmp.Or(old, b).RoleRef, "ClusterRole")
		},
	}
}

func defaultBinding(role *rbacv1.RoleRef, subjects []rbacv1.Subject) {
	setIfZero(&role.APIGroup, rbacv1.GroupName)
	for i := range subjects {
		if kind := subjects[i].Kind; kind == rbacv1.UserKind || kind == rbacv1.GroupKind {
			setIfZero(&subjects[i].APIGroup, rbacv1.GroupName)
		}
	}
}

func validateRoleRef(role, old rbacv1.RoleRef, kinds ...string) field.ErrorList {
	var c check
	path := field.NewPath("roleRef")
	oneOf(&c, path.Child("kind"), role.Kind, kinds...)
	c.required(path.Child("name"), role.Name != "")
	if role != old {
		c.invalid(path, role, "cannot change roleRef")
	}
	return c.errs
}

func defaultEndpoints(e *corev1.Endpoints) { //nolint:staticcheck // Still served.
	for _, subset := range e.Subsets {
		for i := range subset.Ports {
			setIfZero(&subset.Ports[i].Protocol, corev1.ProtocolTCP)
		}
	}
}

func defaultEndpointSlice(slice *discoveryv1.EndpointSlice) {
	for i := range slice.Ports {
		setIfNil(&slice.Ports[i].Name, "")
		setIfNil(&slice.Ports[i].Protocol, corev1.ProtocolTCP)
	}
}

func defaultNetworkPolicy(policy *networkingv1.NetworkPolicy) {
	spec := &policy.Spec
	if len(spec.PolicyTypes) == 0 {
		spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
		if len(spec.Egress) > 0 {
			spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		}
	}
	defaultPorts := func(ports []networkingv1.NetworkPolicyPort) {
		for i := range ports {
			setIfNil(&ports[i].Protocol, corev1.ProtocolTCP)
		}
	}
	for _, rule := range spec.Ingress {
		defaultPorts(rule.Ports)
	}
	for _, rule := range spec.Egress {
		defaultPorts(rule.Ports)
	}
}
