package network

import (
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

// sliceCapacity is how many endpoints a slice holds.
const sliceCapacity = 100

// listing is what the EndpointSlices of one owner should hold in total.
type listing struct {
	owner               client.Object
	labels, annotations map[string]string
	// placeholder asks for one empty slice when there are no endpoints.
	placeholder bool
	groups      []*group
}

// group is a set of endpoints that may share a slice, and that have not been placed in one yet.
type group struct {
	family   discoveryv1.AddressType
	ports    []discoveryv1.EndpointPort
	unplaced model.Set[identity, *discoveryv1.Endpoint]
}

// identity identifies an endpoint. The target tells apart pods that share their node's address.
type identity struct{ address, target string }

func identityOf(e *discoveryv1.Endpoint) (id identity) {
	if len(e.Addresses) > 0 {
		id.address = e.Addresses[0]
	}
	if e.TargetRef != nil {
		id.target = e.TargetRef.Name
	}
	return id
}

func (g *group) fits(family discoveryv1.AddressType, ports []discoveryv1.EndpointPort) bool {
	return g.family == family && slices.EqualFunc(g.ports, ports, func(a, b discoveryv1.EndpointPort) bool {
		return ptr.Equal(a.Name, b.Name) && ptr.Equal(a.Port, b.Port) && ptr.Equal(a.Protocol, b.Protocol) && ptr.Equal(a.AppProtocol, b.AppProtocol)
	})
}

func (l *listing) add(served []corev1.EndpointPort, endpoint discoveryv1.Endpoint) {
	var ports []discoveryv1.EndpointPort
	for _, port := range served {
		ports = append(ports, discoveryv1.EndpointPort{Name: &port.Name, Port: &port.Port, Protocol: &port.Protocol, AppProtocol: port.AppProtocol})
	}
	family := familyOf(endpoint.Addresses[0])
	i := slices.IndexFunc(l.groups, func(g *group) bool { return g.fits(family, ports) })
	if i < 0 {
		i, l.groups = len(l.groups), append(l.groups, &group{family: family, ports: ports})
	}
	l.groups[i].unplaced.Put(identityOf(&endpoint), &endpoint)
}

// arrange returns what each stored slice should become, and then the new ones.
// An endpoint stays in its slice, so that one pod's change is one write.
func (l *listing) arrange(stored []*discoveryv1.EndpointSlice) (out []*discoveryv1.EndpointSlice) {
	for _, old := range stored {
		slice := *old
		slice.Endpoints = nil
		if i := slices.IndexFunc(l.groups, func(g *group) bool { return g.fits(old.AddressType, old.Ports) }); i >= 0 {
			for j := range old.Endpoints {
				id := identityOf(&old.Endpoints[j])
				if endpoint := l.groups[i].unplaced.Get(id); endpoint != nil {
					slice.Endpoints = append(slice.Endpoints, *endpoint)
					l.groups[i].unplaced.Remove(id)
				}
			}
		}
		out = append(out, &slice)
	}
	for _, g := range l.groups {
		for _, endpoint := range g.unplaced.Values() {
			i := slices.IndexFunc(out, func(s *discoveryv1.EndpointSlice) bool {
				return len(s.Endpoints) > 0 && len(s.Endpoints) < sliceCapacity && g.fits(s.AddressType, s.Ports)
			})
			if i < 0 {
				i = slices.IndexFunc(out, func(s *discoveryv1.EndpointSlice) bool { return len(s.Endpoints) == 0 && s.AddressType == g.family })
			}
			if i < 0 {
				i, out = len(out), append(out, l.newSlice(g.family))
			}
			out[i].Ports, out[i].Endpoints = g.ports, append(out[i].Endpoints, *endpoint)
		}
	}
	if len(out) == 0 && l.placeholder {
		out = append(out, l.newSlice(discoveryv1.AddressTypeIPv4))
	}
	return out
}

func (l *listing) newSlice(family discoveryv1.AddressType) *discoveryv1.EndpointSlice {
	return &discoveryv1.EndpointSlice{AddressType: family, ObjectMeta: metav1.ObjectMeta{
		Namespace: l.owner.GetNamespace(), GenerateName: l.owner.GetName() + "-",
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(l.owner, l.owner.GetObjectKind().GroupVersionKind())},
	}}
}

// publish writes the slices that differ from a listing. Those of other managers are left alone.
func (s *services) publish(l *listing) (failures error) {
	stored := slices.DeleteFunc(model.Controlled[*discoveryv1.EndpointSlice](s.Env, l.owner), func(slice *discoveryv1.EndpointSlice) bool {
		return slice.DeletionTimestamp != nil || slice.Labels[discoveryv1.LabelManagedBy] != l.labels[discoveryv1.LabelManagedBy]
	})
	for i, slice := range l.arrange(stored) {
		if slice.Labels = maps.Clone(l.labels); l.annotations != nil {
			slice.Annotations = maps.Clone(l.annotations)
		}
		if len(slice.Endpoints) == 0 {
			slice.Ports = nil
		}
		var err error
		switch isPlaceholder := i == 0 && l.placeholder && len(l.groups) == 0; {
		case len(slice.Endpoints) == 0 && !isPlaceholder:
			err = s.Delete(stored[i])
		case i < len(stored) && !equality.Semantic.DeepEqual(slice, stored[i]):
			_, err = s.Update(slice, "")
		case i >= len(stored) && l.owner.GetDeletionTimestamp() == nil:
			_, err = s.Create(model.EndpointSlice, slice)
		}
		failures = errors.Join(failures, model.IgnoreTerminating(err))
	}
	return failures
}
