// Package network models the controllers that list the pods behind each Service.
package network

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// services stands for three controllers: those of Endpoints, of EndpointSlices, and of their mirroring.
type services struct {
	model.Actor
	queue     *model.Queue[model.Name]
	selectors model.Selectors
	sizes     map[model.Name]int
}

// Start runs them.
func Start(env *model.Env) {
	s := &services{Actor: env.As("endpoint-controller"), sizes: map[model.Name]int{}}
	s.queue = model.NewQueue(s.Actor, s.sync)
	model.Watch(env, model.Service, func(before, service *corev1.Service) {
		name := model.NameOf(cmp.Or(service, before))
		if service != nil && selects(service) {
			s.selectors.Put(name.Namespace, name.Name, labels.SelectorFromSet(service.Spec.Selector))
		} else {
			s.selectors.Remove(name.Namespace, name.Name)
			delete(s.sizes, name)
		}
		s.queue.Add(name)
	})
	model.Watch(env, model.Pod, s.podChanged)
	env.WatchKind(model.Endpoints, func(c *kube.Change) {
		// As in Kubernetes, an edit of the Endpoints of a Service with a selector stands until the Service's next sync.
		if c.New == nil || s.selectors.Get(c.Key.Namespace, c.Key.Name) == nil {
			s.othersChanged(c, c.Key.Name)
		}
	})
	env.WatchKind(model.EndpointSlice, func(c *kube.Change) {
		if c.Old != nil {
			s.othersChanged(c, c.Old.GetLabels()[discoveryv1.LabelServiceName])
		}
	})
}

func selects(service *corev1.Service) bool {
	return len(service.Spec.Selector) > 0 && service.Spec.Type != corev1.ServiceTypeExternalName
}

func (s *services) othersChanged(c *kube.Change, service string) {
	if c.Actor != s.Name && model.Get[*corev1.Service](s.Env, model.Service, c.Key.Namespace, service) != nil {
		s.queue.Add(model.Name{Namespace: c.Key.Namespace, Name: service})
	}
}

func (s *services) podChanged(before, after *corev1.Pod) {
	if s.selectors.Empty() || before != nil && after != nil && before.Status.PodIP == after.Status.PodIP &&
		kube.PodReady(before) == kube.PodReady(after) && kube.HasEnded(before) == kube.HasEnded(after) &&
		(before.DeletionTimestamp == nil) == (after.DeletionTimestamp == nil) && maps.Equal(before.Labels, after.Labels) {
		return
	}
	for _, pod := range [...]*corev1.Pod{before, after} {
		if pod == nil || !isBackend(pod) {
			continue
		}
		for _, service := range s.selectors.Matching(pod.Namespace, pod.Labels) {
			name := model.Name{Namespace: pod.Namespace, Name: service}
			s.queue.AddSized(name, s.sizes[name])
		}
	}
}

func isBackend(pod *corev1.Pod) bool { return pod.Status.PodIP != "" && !kube.HasEnded(pod) }

func (s *services) sync(name model.Name) error {
	service := model.Get[*corev1.Service](s.Env, model.Service, name.Namespace, name.Name)
	stored := model.Get[*endpoints](s.Env, model.Endpoints, name.Namespace, name.Name)
	switch {
	case service == nil && stored == nil:
		return nil
	case service == nil:
		return s.Delete(stored)
	case !selects(service):
		return s.mirror(stored, true)
	}
	var pods []*corev1.Pod
	for _, obj := range s.List(kube.PodKind, name.Namespace, s.selectors.Get(name.Namespace, name.Name)) {
		if pod := obj.(*corev1.Pod); isBackend(pod) {
			pods = append(pods, pod)
		}
	}
	s.sizes[name] = len(pods)
	return errors.Join(s.mirror(stored, false), s.syncSlices(service, pods), s.syncEndpoints(service, stored, pods))
}

// labelsOf is what a Service passes on to the objects that list its pods.
func labelsOf(service *corev1.Service, more labels.Set) labels.Set {
	set := labels.Merge(service.Labels, more)
	if delete(set, corev1.IsHeadlessService); service.Spec.ClusterIP == corev1.ClusterIPNone {
		set[corev1.IsHeadlessService] = ""
	}
	return set
}

// portsOf resolves a Service's ports on a pod, leaving out the named ones that it lacks.
func portsOf(service *corev1.Service, pod *corev1.Pod) (ports []corev1.EndpointPort) {
	for _, port := range service.Spec.Ports {
		number := port.TargetPort.IntVal
		if port.TargetPort.Type == intstr.String {
			number = namedPort(pod, port.TargetPort.StrVal, port.Protocol)
		}
		if number != 0 {
			ports = append(ports, corev1.EndpointPort{Name: port.Name, Port: number, Protocol: port.Protocol, AppProtocol: port.AppProtocol})
		}
	}
	return ports
}

func namedPort(pod *corev1.Pod, name string, protocol corev1.Protocol) int32 {
	sidecars := slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), func(c corev1.Container) bool {
		return ptr.Deref(c.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways
	})
	for _, c := range slices.Concat(pod.Spec.Containers, sidecars) {
		for _, port := range c.Ports {
			if port.Name == name && port.Protocol == protocol {
				return port.ContainerPort
			}
		}
	}
	return 0
}

func addressOf(service *corev1.Service, pod *corev1.Pod) corev1.EndpointAddress {
	address := corev1.EndpointAddress{
		IP: pod.Status.PodIP, NodeName: new(pod.Spec.NodeName),
		TargetRef: &corev1.ObjectReference{Kind: model.Pod.Kind, Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
	}
	if pod.Spec.Subdomain == service.Name {
		address.Hostname = pod.Spec.Hostname
	}
	return address
}
