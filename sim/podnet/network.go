// Package podnet resolves the names and addresses that a pod dials, on any backend. Use it only on the loop.
package podnet

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/stub"
)

// Network is a cluster's DNS and its Services.
type Network struct {
	Cluster kube.Reader
	Stubs   stub.Set
	// Rand chooses among a Service's endpoints.
	Rand *rand.Rand
	// Note gets a sentence for each refused call that a real network might have answered.
	Note func(string)
	// Off reports whether a node's machine is down, which the status of its pods does not show.
	Off func(node string) bool
	// Workloads is set if workloads use this network, and not the operator.
	Workloads bool

	// outside holds the names outside the cluster that stubs answer for. A name's index decides its address.
	outside []string
	noted   []string
}

// maxNotes keeps an operator that calls each of its pods from flooding the result with notes.
const maxNotes = 20

// NoStub ends the note of a call that nothing answered.
const NoStub = " was refused, since no stub answers it."

// Unanswered adds a note about a call that nothing answered, such as "connection to db:80".
func (n *Network) Unanswered(call string) {
	if len(n.noted) < maxNotes && !slices.Contains(n.noted, call) {
		n.noted = append(n.noted, call)
		n.Note(kube.GapNote + map[bool]string{false: "the operator's ", true: "a workload's "}[n.Workloads] + call + NoStub)
	}
}

// Route is where a connection ends up. The zero value leads nowhere.
type Route struct {
	// API is set for the API server.
	API bool
	// To is the address behind the one that was dialled, and Pod is the running pod that has it, if any.
	To  netip.AddrPort
	Pod *corev1.Pod
	// name describes the destination in notes.
	name string
}

// Exists is false for a route that leads nowhere, or to a pod's address that no running pod has.
func (r Route) Exists() bool {
	return r.To.IsValid() && (r.Pod != nil || !podAddresses.Contains(r.To.Addr()))
}

// Route follows a Service's address to one of its ready endpoints.
func (n *Network) Route(to netip.AddrPort) Route {
	for _, obj := range n.Cluster.List(kube.ServiceKind, "", nil) {
		if service := obj.(*corev1.Service); service.Spec.ClusterIP == to.Addr().String() {
			return n.through(service, int32(to.Port()))
		}
	}
	route := Route{To: to, name: to.String()}
	if i := int(to.Addr().As16()[15]); outsideAddress(i) == to.Addr() && i < len(n.outside) {
		route.name = fmt.Sprintf("%s:%d", n.outside[i], to.Port())
	} else if route.Pod = n.podAt(to.Addr()); route.Pod != nil {
		route.name = fmt.Sprintf("port %d of pod %s/%s", to.Port(), route.Pod.Namespace, route.Pod.Name)
	}
	return route
}

// podAddresses is the range from which kubelets give pods their addresses.
var podAddresses = netip.MustParsePrefix("10.128.0.0/9")

// Service is like Route, for a Service's name.
func (n *Network) Service(namespace, name string, port int32) Route {
	if service := n.service(namespace, name); service != nil {
		return n.through(service, port)
	}
	return Route{}
}

func (n *Network) service(namespace, name string) *corev1.Service {
	service, _ := n.Cluster.Get(kube.Key{Kind: kube.ServiceKind, Namespace: namespace, Name: name}).(*corev1.Service)
	return service
}

func (n *Network) through(service *corev1.Service, port int32) Route {
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port && p.Protocol == corev1.ProtocolTCP })
	if i < 0 {
		return Route{}
	}
	if service.Namespace == corev1.NamespaceDefault && service.Name == "kubernetes" {
		return Route{API: true}
	}
	var choices []netip.AddrPort
	n.endpoints(service, func(slice *discoveryv1.EndpointSlice, _ *discoveryv1.Endpoint, address netip.Addr) {
		for _, p := range slice.Ports {
			if p.Port != nil && ptr.Deref(p.Name, "") == service.Spec.Ports[i].Name {
				choices = append(choices, netip.AddrPortFrom(address, uint16(*p.Port)))
			}
		}
	})
	if len(choices) == 0 {
		return Route{}
	}
	to := choices[n.Rand.IntN(len(choices))]
	return Route{To: to, Pod: n.podAt(to.Addr()), name: fmt.Sprintf("%s.%s.svc:%d", service.Name, service.Namespace, port)}
}

// endpoints visits a Service's ready endpoints.
func (n *Network) endpoints(service *corev1.Service, visit func(*discoveryv1.EndpointSlice, *discoveryv1.Endpoint, netip.Addr)) {
	for _, obj := range n.Cluster.List(kube.EndpointSliceKind, service.Namespace, labels.SelectorFromSet(labels.Set{discoveryv1.LabelServiceName: service.Name})) {
		slice := obj.(*discoveryv1.EndpointSlice)
		for i := range slice.Endpoints {
			if e := &slice.Endpoints[i]; len(e.Addresses) > 0 && ptr.Deref(e.Conditions.Ready, true) {
				if address, err := netip.ParseAddr(e.Addresses[0]); err == nil && address.Is4() {
					visit(slice, e, address)
				}
			}
		}
	}
}

func (n *Network) podAt(address netip.Addr) *corev1.Pod {
	ip := address.String()
	for _, obj := range n.Cluster.List(kube.PodKind, "", nil) {
		if pod := obj.(*corev1.Pod); pod.Status.PodIP == ip && slices.ContainsFunc(pod.Status.ContainerStatuses, isRunning) && !n.Off(pod.Spec.NodeName) {
			return pod
		}
	}
	return nil
}

// NodeAt names the node that has an address, or is empty.
func (n *Network) NodeAt(address netip.Addr) string {
	for _, obj := range n.Cluster.List(kube.NodeKind, "", nil) {
		if slices.Contains(obj.(*corev1.Node).Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: address.String()}) {
			return obj.GetName()
		}
	}
	return ""
}

// Exec returns the pod in which a command is to run, or the API server's refusal.
func (n *Network) Exec(namespace, name string) (*corev1.Pod, error) {
	switch pod, _ := n.Cluster.Get(kube.Key{Kind: kube.PodKind, Namespace: namespace, Name: name}).(*corev1.Pod); {
	case pod == nil:
		return nil, apierrors.NewNotFound(corev1.Resource("pods"), name)
	case n.Off(pod.Spec.NodeName):
		return nil, apierrors.NewInternalError(fmt.Errorf("error dialing backend: no route to host %s", pod.Spec.NodeName))
	default:
		return pod, nil
	}
}

func isRunning(status corev1.ContainerStatus) bool { return status.State.Running != nil }

// Stubbed reports whether stubs answer a connection that no binary accepts. If they do not, it adds a note.
func (n *Network) Stubbed(dialled netip.AddrPort, route Route) bool {
	if !route.Exists() {
		return false
	}
	known := route.Pod != nil || route.name != dialled.String() || n.Stubs.Knows(dialled.Addr().String())
	if known && n.Stubs.Listens(dialled.Port()) {
		return true
	}
	n.Unanswered("connection to " + route.name)
	return false
}

// StubbedInOwnPod is like Stubbed, for a connection to a container of the caller's own pod whose image is not run.
func (n *Network) StubbedInOwnPod(port uint16) bool {
	if n.Stubs.Listens(port) {
		return true
	}
	n.Unanswered(fmt.Sprintf("connection to port %d of its own pod", port))
	return false
}
