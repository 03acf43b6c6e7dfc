package network

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (s *services) syncSlices(service *corev1.Service, pods []*corev1.Pod) error {
	want := listing{owner: service, placeholder: true, labels: labelsOf(service, labels.Set{
		discoveryv1.LabelServiceName: service.Name, discoveryv1.LabelManagedBy: "endpointslice-controller.k8s.io",
	})}
	for _, pod := range pods {
		node := model.Get[*corev1.Node](s.Env, model.Node, "", pod.Spec.NodeName)
		if node == nil && !service.Spec.PublishNotReadyAddresses {
			continue
		}
		serving, terminating := kube.PodReady(pod), pod.DeletionTimestamp != nil
		endpoint := endpointAt(addressOf(service, pod), service.Spec.PublishNotReadyAddresses || serving && !terminating)
		endpoint.Conditions.Serving, endpoint.Conditions.Terminating = &serving, &terminating
		if node != nil && node.Labels[corev1.LabelTopologyZone] != "" {
			endpoint.Zone = new(node.Labels[corev1.LabelTopologyZone])
		}
		want.add(portsOf(service, pod), endpoint)
	}
	return s.publish(&want)
}

// mirror copies into slices the Endpoints that someone keeps for a Service with no selector, or removes such copies.
func (s *services) mirror(stored *endpoints, wanted bool) error {
	if stored == nil {
		return nil
	}
	want := listing{owner: stored, annotations: maps.Clone(stored.Annotations), labels: labels.Merge(stored.Labels, labels.Set{
		discoveryv1.LabelServiceName: stored.Name, discoveryv1.LabelManagedBy: "endpointslicemirroring-controller.k8s.io",
	})}
	delete(want.annotations, corev1.LastAppliedConfigAnnotation)
	_, isLock := stored.Annotations["control-plane.alpha.kubernetes.io/leader"]
	if wanted && !isLock && stored.Labels[discoveryv1.LabelSkipMirror] != "true" {
		for _, part := range stored.DeepCopy().Subsets {
			for _, address := range part.Addresses {
				want.add(part.Ports, endpointAt(address, true))
			}
			for _, address := range part.NotReadyAddresses {
				want.add(part.Ports, endpointAt(address, false))
			}
		}
	}
	return s.publish(&want)
}

func endpointAt(address corev1.EndpointAddress, ready bool) discoveryv1.Endpoint {
	endpoint := discoveryv1.Endpoint{
		Addresses: []string{address.IP}, NodeName: address.NodeName, TargetRef: address.TargetRef,
		Conditions: discoveryv1.EndpointConditions{Ready: &ready},
	}
	if address.Hostname != "" {
		endpoint.Hostname = &address.Hostname
	}
	return endpoint
}

func familyOf(address string) discoveryv1.AddressType {
	if strings.Contains(address, ":") {
		return discoveryv1.AddressTypeIPv6
	}
	return discoveryv1.AddressTypeIPv4
}
