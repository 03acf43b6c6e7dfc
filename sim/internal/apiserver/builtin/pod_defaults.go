package builtin

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

func defaultPod(pod *corev1.Pod) {
	spec := &pod.Spec
	defaultPodSpec(spec)
	setIfNil(&spec.EnableServiceLinks, true)
	spec.Containers = defaultPodContainers(spec.Containers, spec.HostNetwork)
	spec.InitContainers = defaultPodContainers(spec.InitContainers, spec.HostNetwork)
	defaultPodRequests(pod)
	if grace := spec.TerminationGracePeriodSeconds; *grace < 0 {
		spec.TerminationGracePeriodSeconds = new(int64(1))
	}
	status := &pod.Status
	if status.PodIP != "" && (len(status.PodIPs) == 0 || status.PodIPs[0].IP != status.PodIP) {
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	} else if len(status.PodIPs) > 0 {
		setIfZero(&status.PodIP, status.PodIPs[0].IP)
	}
}

// defaultPodRequests gives a pod with limits of its own the requests of its containers, or else those limits.
func defaultPodRequests(pod *corev1.Pod) {
	if pod.Spec.Resources == nil || len(pod.Spec.Resources.Limits) == 0 {
		return
	}
	own, summed := *pod.Spec.Resources, resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{})
	maps.DeleteFunc(summed, func(name corev1.ResourceName, _ resource.Quantity) bool {
		return name != corev1.ResourceCPU && name != corev1.ResourceMemory
	})
	if len(fill(&own.Requests, summed))+len(fill(&own.Requests, own.Limits)) > 0 {
		pod.Spec.Resources = &own
	}
}

// defaultPodContainers sets the defaults that pods have and templates lack. It copies
// what it changes, since the containers may still be a template's.
func defaultPodContainers(shared []corev1.Container, hostNetwork bool) []corev1.Container {
	containers := shared
	own := func(i int) *corev1.Container {
		if &containers[0] == &shared[0] {
			containers = slices.Clone(shared)
		}
		return &containers[i]
	}
	for i := range shared {
		for name := range shared[i].Resources.Limits {
			if _, ok := shared[i].Resources.Requests[name]; !ok {
				requests := maps.Clone(shared[i].Resources.Limits)
				maps.Copy(requests, shared[i].Resources.Requests)
				own(i).Resources.Requests = requests
				break
			}
		}
		if hostNetwork && slices.ContainsFunc(shared[i].Ports, func(p corev1.ContainerPort) bool { return p.HostPort == 0 }) {
			ports := slices.Clone(shared[i].Ports)
			for j := range ports {
				setIfZero(&ports[j].HostPort, ports[j].ContainerPort)
			}
			own(i).Ports = ports
		}
	}
	return containers
}

func defaultPodSpec(spec *corev1.PodSpec) {
	setIfZero(&spec.DNSPolicy, corev1.DNSClusterFirst)
	setIfZero(&spec.RestartPolicy, corev1.RestartPolicyAlways)
	setIfZero(&spec.SchedulerName, corev1.DefaultSchedulerName)
	setIfNil(&spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	if spec.SecurityContext == nil {
		spec.SecurityContext = &corev1.PodSecurityContext{}
	}
	setIfZero(&spec.ServiceAccountName, spec.DeprecatedServiceAccount)
	if spec.DeprecatedServiceAccount != spec.ServiceAccountName {
		spec.DeprecatedServiceAccount = spec.ServiceAccountName
	}
	for i := range spec.InitContainers {
		defaultContainer(&spec.InitContainers[i])
	}
	for i := range spec.Containers {
		defaultContainer(&spec.Containers[i])
	}
	for i := range spec.Volumes {
		defaultVolume(&spec.Volumes[i].VolumeSource)
	}
	roundResources(spec.Overhead)
}

func defaultContainer(c *corev1.Container) {
	if c.ImagePullPolicy == "" {
		c.ImagePullPolicy = pullPolicy(c.Image)
	}
	setIfZero(&c.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	setIfZero(&c.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	for i := range c.Ports {
		setIfZero(&c.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for i := range c.Env {
		if from := c.Env[i].ValueFrom; from != nil {
			defaultFieldRef(from.FieldRef)
		}
	}
	roundResources(c.Resources.Limits)
	roundResources(c.Resources.Requests)
	for _, probe := range []*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		defaultProbe(probe)
	}
	if c.Lifecycle != nil {
		for _, handler := range []*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
			if handler != nil {
				defaultHTTPGet(handler.HTTPGet)
			}
		}
	}
}

// pullPolicy is Always for the tag "latest", which is also the default for an image with neither tag nor digest. A
// reference that cannot be parsed gets IfNotPresent.
func pullPolicy(image string) corev1.PullPolicy {
	name, _, pinned := strings.Cut(image, "@")
	last := name[strings.LastIndexByte(name, '/')+1:]
	repository, tag, tagged := strings.Cut(last, ":")
	parses := repository != "" && repository == strings.ToLower(repository) && !strings.Contains(image, " ")
	if parses && (tag == "latest" || !tagged && !pinned) {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func defaultProbe(p *corev1.Probe) {
	if p == nil {
		return
	}
	setIfZero(&p.TimeoutSeconds, 1)
	setIfZero(&p.PeriodSeconds, 10)
	setIfZero(&p.SuccessThreshold, 1)
	setIfZero(&p.FailureThreshold, 3)
	defaultHTTPGet(p.HTTPGet)
	if p.GRPC != nil {
		setIfNil(&p.GRPC.Service, "")
	}
}

func defaultHTTPGet(get *corev1.HTTPGetAction) {
	if get != nil {
		setIfZero(&get.Path, "/")
		setIfZero(&get.Scheme, corev1.URISchemeHTTP)
	}
}

func defaultFieldRef(ref *corev1.ObjectFieldSelector) {
	if ref != nil {
		setIfZero(&ref.APIVersion, "v1")
	}
}

func defaultVolume(v *corev1.VolumeSource) {
	const mode = 0o644
	switch {
	case *v == corev1.VolumeSource{}:
		v.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case v.ConfigMap != nil:
		setIfNil(&v.ConfigMap.DefaultMode, mode)
	case v.Secret != nil:
		setIfNil(&v.Secret.DefaultMode, mode)
	case v.HostPath != nil:
		setIfNil(&v.HostPath.Type, corev1.HostPathUnset)
	case v.DownwardAPI != nil:
		setIfNil(&v.DownwardAPI.DefaultMode, mode)
		defaultDownwardFiles(v.DownwardAPI.Items)
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
		defaultClaimSpec(&v.Ephemeral.VolumeClaimTemplate.Spec)
	case v.Projected != nil:
		setIfNil(&v.Projected.DefaultMode, mode)
		for _, source := range v.Projected.Sources {
			if source.DownwardAPI != nil {
				defaultDownwardFiles(source.DownwardAPI.Items)
			}
			if source.ServiceAccountToken != nil {
				setIfNil(&source.ServiceAccountToken.ExpirationSeconds, 3600)
			}
		}
	}
}

func defaultDownwardFiles(files []corev1.DownwardAPIVolumeFile) {
	for i := range files {
		defaultFieldRef(files[i].FieldRef)
	}
}

func roundResources(list corev1.ResourceList) {
	for name, quantity := range list {
		if exact := quantity.RoundUp(resource.Milli); !exact {
			list[name] = quantity
		}
	}
}
