package builtin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/intstr"
	names "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
)

func serviceHooks() hooks[corev1.Service] {
	return hooks[corev1.Service]{
		defaults: defaultService, prepare: prepareService, validate: validateService,
		fields: func(s *corev1.Service) fields.Set {
			return fields.Set{"spec.clusterIP": s.Spec.ClusterIP, "spec.type": string(s.Spec.Type)}
		},
	}
}

func hasNodePorts(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeNodePort || spec.Type == corev1.ServiceTypeLoadBalancer
}

func isExternal(spec *corev1.ServiceSpec) bool {
	return hasNodePorts(spec) || spec.Type == corev1.ServiceTypeClusterIP && len(spec.ExternalIPs) > 0
}

func needsHealthCheck(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeLoadBalancer && spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
}

func defaultService(s *corev1.Service) {
	spec := &s.Spec
	setIfZero(&spec.Type, corev1.ServiceTypeClusterIP)
	setIfZero(&spec.SessionAffinity, corev1.ServiceAffinityNone)
	if config := spec.SessionAffinityConfig; spec.SessionAffinity == corev1.ServiceAffinityNone {
		spec.SessionAffinityConfig = nil
	} else if config == nil || config.ClientIP == nil || config.ClientIP.TimeoutSeconds == nil {
		spec.SessionAffinityConfig = &corev1.SessionAffinityConfig{
			ClientIP: &corev1.ClientIPConfig{TimeoutSeconds: new(corev1.DefaultClientIPServiceAffinitySeconds)},
		}
	}
	for i := range spec.Ports {
		port := &spec.Ports[i]
		setIfZero(&port.Protocol, corev1.ProtocolTCP)
		if port.TargetPort.IntVal == 0 && port.TargetPort.StrVal == "" {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
	}
	if isExternal(spec) {
		setIfZero(&spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	}
	if spec.Type != corev1.ServiceTypeExternalName {
		setIfNil(&spec.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		setIfNil(&spec.AllocateLoadBalancerNodePorts, true)
	}
}

// prepareService keeps what was allocated before, drops what the type no longer
// needs, and allocates the rest, as in a cluster with only IPv4.
func prepareService(s, old *corev1.Service, cluster rules.Cluster) error {
	spec := &s.Spec
	spec.Ports = slices.Clone(spec.Ports)
	if old != nil {
		carryAllocations(spec, &old.Spec)
	}
	if spec.Type == corev1.ServiceTypeExternalName {
		return nil
	}
	// A headless Service without a selector may ask for both IP families in any cluster.
	bare := spec.ClusterIP == corev1.ClusterIPNone && len(spec.Selector) == 0
	needsBoth := old == nil && !bare && ptr.Deref(spec.IPFamilyPolicy, "") == corev1.IPFamilyPolicyRequireDualStack
	if needsBoth || len(spec.IPFamilies) > 1 || slices.Contains(spec.IPFamilies, corev1.IPv6Protocol) {
		return kube.NotModelled("Service %s/%s with IPv6", s.Namespace, s.Name)
	}
	spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol}
	if bare {
		setIfNil(&spec.IPFamilyPolicy, corev1.IPFamilyPolicyRequireDualStack)
		if *spec.IPFamilyPolicy != corev1.IPFamilyPolicySingleStack {
			spec.IPFamilies = append(spec.IPFamilies, corev1.IPv6Protocol)
		}
	}
	setIfNil(&spec.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack)
	return allocate(s, old, cluster)
}

func carryAllocations(spec, old *corev1.ServiceSpec) {
	if spec.Type != corev1.ServiceTypeExternalName {
		setIfZero(&spec.ClusterIP, old.ClusterIP)
		setIfZero(&spec.IPFamilyPolicy, old.IPFamilyPolicy)
		if slices.Equal(spec.IPFamilies, old.IPFamilies) {
			spec.IPFamilies = nil
		}
	} else if old.Type != spec.Type && spec.ClusterIP == old.ClusterIP {
		spec.ClusterIP, spec.ClusterIPs, spec.IPFamilies, spec.IPFamilyPolicy = "", nil, nil, nil
	}
	if isExternal(old) && !isExternal(spec) && spec.ExternalTrafficPolicy == old.ExternalTrafficPolicy {
		spec.ExternalTrafficPolicy = ""
	}
	if needsHealthCheck(spec) {
		setIfZero(&spec.HealthCheckNodePort, old.HealthCheckNodePort)
	} else if spec.HealthCheckNodePort == old.HealthCheckNodePort {
		spec.HealthCheckNodePort = 0
	}
	if !hasNodePorts(old) {
		return
	}
	for i := range spec.Ports {
		port := &spec.Ports[i]
		for _, before := range old.Ports {
			if hasNodePorts(spec) && before.Name == port.Name && !usesNodePort(spec, before.NodePort) {
				setIfZero(&port.NodePort, before.NodePort)
			} else if !hasNodePorts(spec) && before.NodePort == port.NodePort {
				port.NodePort = 0
			}
		}
	}
	if spec.Type != corev1.ServiceTypeLoadBalancer {
		spec.AllocateLoadBalancerNodePorts = nil
	}
}

func usesNodePort(spec *corev1.ServiceSpec, port int32) bool {
	return slices.ContainsFunc(spec.Ports, func(p corev1.ServicePort) bool { return p.NodePort == port })
}

func validateService(s, old *corev1.Service) field.ErrorList {
	var c check
	spec, path := &s.Spec, specPath()
	headless, external := spec.ClusterIP == corev1.ClusterIPNone, spec.Type == corev1.ServiceTypeExternalName
	oneOf(&c, path.Child("type"), spec.Type,
		corev1.ServiceTypeClusterIP, corev1.ServiceTypeExternalName, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort)
	c.required(path.Child("ports"), len(spec.Ports) > 0 || headless || external)
	c.required(path.Child("externalName"), !external || spec.ExternalName != "")
	if external && spec.ClusterIP != "" {
		c.add(field.Forbidden(path.Child("clusterIPs"), "may not be set for ExternalName services"))
	}
	c.labels(path.Child("selector"), spec.Selector)
	if headless && hasNodePorts(spec) {
		c.invalid(path.Child("clusterIPs").Index(0), spec.ClusterIP, "may not be set to 'None' for "+string(spec.Type)+" services")
	}
	if old != nil && old.Spec.ClusterIP != "" && !external && spec.ClusterIP != old.Spec.ClusterIP {
		c.invalid(path.Child("clusterIPs").Index(0), spec.ClusterIPs, "may not change once set")
	}
	if spec.ExternalTrafficPolicy != "" && !isExternal(spec) {
		c.invalid(path.Child("externalTrafficPolicy"), spec.ExternalTrafficPolicy, "may only be set for externally-accessible services")
	}
	if port := spec.HealthCheckNodePort; port != 0 && !needsHealthCheck(spec) {
		c.invalid(path.Child("healthCheckNodePort"), port, "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'")
	}
	var seen []string
	for i, port := range spec.Ports {
		at := path.Child("ports").Index(i)
		if port.Name != "" || len(spec.Ports) > 1 {
			c.name(at.Child("name"), port.Name, &seen)
		}
		c.invalid(at.Child("port"), port.Port, names.IsValidPortNum(int(port.Port))...)
		if port.TargetPort.Type == intstr.Int {
			c.invalid(at.Child("targetPort"), port.TargetPort.IntVal, names.IsValidPortNum(port.TargetPort.IntValue())...)
		} else {
			c.invalid(at.Child("targetPort"), port.TargetPort.StrVal, names.IsValidPortName(port.TargetPort.StrVal)...)
		}
		if port.NodePort != 0 && spec.Type == corev1.ServiceTypeClusterIP {
			c.add(field.Forbidden(at.Child("nodePort"), "may not be used when `type` is 'ClusterIP'"))
		}
		if slices.ContainsFunc(spec.Ports[:i], func(p corev1.ServicePort) bool { return p.Port == port.Port && p.Protocol == port.Protocol }) {
			c.add(field.Duplicate(at, port))
		}
	}
	return c.errs
}
