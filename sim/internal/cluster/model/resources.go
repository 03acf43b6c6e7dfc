package model

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"
)

// Amounts are in thousandths for CPU, and in units otherwise.
type Amounts struct {
	Pods, CPU, Memory int64
	Other             map[corev1.ResourceName]int64
}

// AmountsOf converts a list of resources.
func AmountsOf(list corev1.ResourceList) (a Amounts) {
	for name, q := range list {
		switch name {
		case corev1.ResourcePods:
			a.Pods = q.Value()
		case corev1.ResourceCPU:
			a.CPU = q.MilliValue()
		case corev1.ResourceMemory:
			a.Memory = q.Value()
		default:
			if a.Other == nil {
				a.Other = map[corev1.ResourceName]int64{}
			}
			a.Other[name] = q.Value()
		}
	}
	return a
}

// RequestsOf returns the resources that a pod takes on its node.
func RequestsOf(pod *corev1.Pod) (a Amounts) {
	if spec := &pod.Spec; len(spec.Containers) == 1 && len(spec.InitContainers) == 0 && spec.Resources == nil && spec.Overhead == nil {
		a = AmountsOf(spec.Containers[0].Resources.Requests)
	} else {
		a = AmountsOf(resource.PodRequests(pod, resource.PodResourcesOptions{}))
	}
	a.Pods = 1
	return a
}

// Add adds b, or with a sign of -1 takes it away.
func (a *Amounts) Add(b Amounts, sign int64) {
	a.Pods, a.CPU, a.Memory = a.Pods+sign*b.Pods, a.CPU+sign*b.CPU, a.Memory+sign*b.Memory
	for name, n := range b.Other {
		if a.Other == nil {
			a.Other = map[corev1.ResourceName]int64{}
		}
		a.Other[name] += sign * n
	}
}

// Lacks names the first resource for which these requests find no room, or is empty.
func (a *Amounts) Lacks(used, allocatable Amounts) corev1.ResourceName {
	switch {
	case used.Pods >= allocatable.Pods:
		return corev1.ResourcePods
	case a.CPU > 0 && used.CPU+a.CPU > allocatable.CPU:
		return corev1.ResourceCPU
	case a.Memory > 0 && used.Memory+a.Memory > allocatable.Memory:
		return corev1.ResourceMemory
	case len(a.Other) == 0:
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(a.Other)) {
		if n := a.Other[name]; n > 0 && used.Other[name]+n > allocatable.Other[name] {
			return name
		}
	}
	return ""
}

// HostPort is a port of a node. An empty address stands for all that the node has.
type HostPort struct {
	address  string
	protocol corev1.Protocol
	number   int32
}

// Clashes reports whether the two cannot be open at once.
func (p HostPort) Clashes(q HostPort) bool {
	return p.number == q.number && p.protocol == q.protocol && (p.address == q.address || p.address == "" || q.address == "")
}

// HostPortsOf lists the ports that a pod's containers and sidecars take on its node.
func HostPortsOf(pod *corev1.Pod) (ports []HostPort) {
	add := func(c *corev1.Container) {
		for _, p := range c.Ports {
			if p.HostIP == "0.0.0.0" {
				p.HostIP = ""
			}
			if p.HostPort > 0 {
				ports = append(ports, HostPort{p.HostIP, p.Protocol, p.HostPort})
			}
		}
	}
	for i := range pod.Spec.InitContainers {
		if c := &pod.Spec.InitContainers[i]; c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			add(c)
		}
	}
	for i := range pod.Spec.Containers {
		add(&pod.Spec.Containers[i])
	}
	return ports
}
