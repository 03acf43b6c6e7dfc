package builtin

import (
	"fmt"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
)

const firstNodePort, nodePortCount = 30000, 2768

// allocation gives a Service the address and the node ports that it lacks.
type allocation struct {
	service, old *corev1.Service
	random       *rand.Rand
	// ips and ports are those of the other Services.
	ips   map[string]bool
	ports map[int32]bool
}

func allocate(s, old *corev1.Service, cluster rules.Cluster) error {
	a := allocation{s, old, cluster.Rand("apiserver/service/" + s.Namespace + "/" + s.Name), map[string]bool{}, map[int32]bool{}}
	for _, obj := range cluster.List(kube.ServiceKind, "", nil) {
		if other := obj.(*corev1.Service); other.Name != s.Name || other.Namespace != s.Namespace {
			a.ips[other.Spec.ClusterIP] = other.Spec.ClusterIP != corev1.ClusterIPNone && other.Spec.ClusterIP != ""
			a.ports[other.Spec.HealthCheckNodePort] = true
			for _, port := range other.Spec.Ports {
				a.ports[port.NodePort] = true
			}
		}
	}
	delete(a.ports, 0)
	spec := &s.Spec
	if a.ips[spec.ClusterIP] {
		return a.refuse(specPath().Child("clusterIPs"), []string{spec.ClusterIP}, "provided IP is already allocated")
	}
	for spec.ClusterIP == "" || a.ips[spec.ClusterIP] {
		spec.ClusterIP = fmt.Sprintf("10.96.%d.%d", 1+a.random.IntN(255), 1+a.random.IntN(254))
	}
	spec.ClusterIPs = []string{spec.ClusterIP}
	if !hasNodePorts(spec) {
		return nil
	}
	if len(a.ports)+len(spec.Ports) >= nodePortCount {
		return kube.NotModelled("running out of node ports for Service %s/%s", s.Namespace, s.Name)
	}
	allocates := ptr.Deref(spec.AllocateLoadBalancerNodePorts, true)
	for i := range spec.Ports {
		// In a new Service, a port's protocols share a node port.
		if j := slices.IndexFunc(spec.Ports, func(p corev1.ServicePort) bool { return p.Port == spec.Ports[i].Port && p.NodePort != 0 }); j >= 0 && old == nil && allocates {
			setIfZero(&spec.Ports[i].NodePort, spec.Ports[j].NodePort)
		}
		if port := &spec.Ports[i].NodePort; *port != 0 || allocates {
			if err := a.nodePort(specPath().Child("ports").Index(i).Child("nodePort"), port); err != nil {
				return err
			}
		}
	}
	if needsHealthCheck(spec) {
		return a.nodePort(specPath().Child("healthCheckNodePort"), &spec.HealthCheckNodePort)
	}
	return nil
}

func (a *allocation) nodePort(path *field.Path, port *int32) error {
	holds := func(s *corev1.Service, n int32) bool {
		return s != nil && (usesNodePort(&s.Spec, n) || s.Spec.HealthCheckNodePort == n)
	}
	switch {
	case a.ports[*port]:
		return a.refuse(path, *port, "provided port is already allocated")
	// A Service from a dump keeps the ports that a cluster with another range gave it.
	case *port != 0 && (*port < firstNodePort || *port >= firstNodePort+nodePortCount) && !holds(a.old, *port):
		return a.refuse(path, *port, "provided port is not in the valid range. The range of valid ports is 30000-32767")
	}
	for *port == 0 {
		if n := firstNodePort + a.random.Int32N(nodePortCount); !a.ports[n] && !holds(a.service, n) {
			*port = n
		}
	}
	return nil
}

func (a *allocation) refuse(path *field.Path, value any, why string) error {
	return apierrors.NewInvalid(kube.ServiceKind, a.service.Name, field.ErrorList{field.Invalid(path, value, why)})
}
