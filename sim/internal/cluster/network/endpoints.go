package network

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

type (
	endpoints = corev1.Endpoints      //nolint:staticcheck // Still kept by Kubernetes.
	subset    = corev1.EndpointSubset //nolint:staticcheck // Likewise.
)

// endpointsCapacity is how many addresses an Endpoints object holds.
const endpointsCapacity = 1000

func (s *services) syncEndpoints(service *corev1.Service, stored *endpoints, pods []*corev1.Pod) error {
	want := endpoints{ObjectMeta: metav1.ObjectMeta{Namespace: service.Namespace, Name: service.Name}}
	if stored != nil {
		want = *stored
	}
	want.Labels = labelsOf(service, labels.Set{"endpoints.kubernetes.io/managed-by": s.Name})
	want.Annotations = maps.Clone(want.Annotations)
	delete(want.Annotations, corev1.EndpointsOverCapacity)

	var ready, unready []*corev1.Pod
	for _, pod := range pods {
		switch {
		case service.Spec.PublishNotReadyAddresses, kube.PodServing(pod):
			ready = append(ready, pod)
		case pod.DeletionTimestamp == nil:
			unready = append(unready, pod)
		}
	}
	if pods = slices.Concat(ready, unready); len(pods) > endpointsCapacity {
		pods = pods[:endpointsCapacity]
		metav1.SetMetaDataAnnotation(&want.ObjectMeta, corev1.EndpointsOverCapacity, "truncated")
	}
	want.Subsets = subsetsOf(service, pods, len(ready))

	var err error
	if stored == nil {
		_, err = s.Create(model.Endpoints, &want)
	} else if !equality.Semantic.DeepEqual(&want, stored) {
		_, err = s.Update(&want, "")
	}
	return model.IgnoreTerminating(err)
}

// subsetsOf groups the ports that the same pods serve. The pods before index ready are the ready ones.
func subsetsOf(service *corev1.Service, pods []*corev1.Pod, ready int) (subsets []subset) {
	var ports []corev1.EndpointPort
	serving := map[corev1.EndpointPort][]int{}
	for i, pod := range pods {
		own := portsOf(service, pod)
		if len(service.Spec.Ports) == 0 {
			own = []corev1.EndpointPort{{}}
		}
		for _, port := range own {
			if serving[port] == nil {
				ports = append(ports, port)
			}
			serving[port] = append(serving[port], i)
		}
	}
	places := map[string]int{}
	for _, port := range ports {
		members := fmt.Sprint(serving[port])
		if _, known := places[members]; !known {
			places[members], subsets = len(subsets), append(subsets, subsetOf(service, pods, serving[port], ready))
		}
		if port.Port != 0 {
			in := &subsets[places[members]]
			in.Ports = append(in.Ports, port)
		}
	}
	return subsets
}

func subsetOf(service *corev1.Service, pods []*corev1.Pod, members []int, ready int) (out subset) {
	for _, i := range members {
		if i < ready {
			out.Addresses = append(out.Addresses, addressOf(service, pods[i]))
		} else {
			out.NotReadyAddresses = append(out.NotReadyAddresses, addressOf(service, pods[i]))
		}
	}
	byIP := func(a, b corev1.EndpointAddress) int { return cmp.Compare(a.IP, b.IP) }
	slices.SortStableFunc(out.Addresses, byIP)
	slices.SortStableFunc(out.NotReadyAddresses, byIP)
	return out
}
