package builtin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	names "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
)

func validatePod(pod, old *corev1.Pod) field.ErrorList {
	var c check
	if mirror, ok := pod.Annotations[corev1.MirrorPodAnnotationKey]; ok && pod.Spec.NodeName == "" {
		c.invalid(mirrorPath(), mirror, "must set spec.nodeName if mirror pod annotation is set")
	}
	if old == nil {
		c.podSpec(specPath(), &pod.Spec)
		if pod.Spec.NodeName != "" && len(pod.Spec.SchedulingGates) > 0 {
			c.add(field.Forbidden(specPath().Child("nodeName"), "cannot be set until all schedulingGates have been cleared"))
		}
		return c.errs
	}
	c.mirrorUpdate(pod, old)
	if !shape.Equal(&pod.Spec, &old.Spec) {
		c.podSpec(specPath(), &pod.Spec)
		c.podUpdate(&pod.Spec, &old.Spec)
	}
	return c.errs
}

func validatePodStatus(pod, old *corev1.Pod) field.ErrorList {
	var c check
	c.mirrorUpdate(pod, old)
	if pod.Status.QOSClass != old.Status.QOSClass {
		c.invalid(field.NewPath("status", "qosClass"), pod.Status.QOSClass, validation.FieldImmutableErrorMsg)
	}
	return c.errs
}

func mirrorPath() *field.Path {
	return field.NewPath("metadata", "annotations").Key(corev1.MirrorPodAnnotationKey)
}

func (c *check) mirrorUpdate(pod, old *corev1.Pod) {
	now, has := pod.Annotations[corev1.MirrorPodAnnotationKey]
	before, had := old.Annotations[corev1.MirrorPodAnnotationKey]
	if has != had || now != before {
		c.add(field.Forbidden(mirrorPath(), "may not add, remove or update mirror pod annotation"))
	}
}

// podUpdate undoes the changes that are allowed, and refuses if any remain.
func (c *check) podUpdate(spec, old *corev1.PodSpec) {
	path, rest := specPath(), *spec
	if len(spec.Containers) != len(old.Containers) {
		c.add(field.Forbidden(path.Child("containers"), "pod updates may not add or remove containers"))
		return
	}
	if len(spec.InitContainers) != len(old.InitContainers) {
		c.add(field.Forbidden(path.Child("initContainers"), "pod updates may not add or remove containers"))
		return
	}
	if before, now := old.ActiveDeadlineSeconds, spec.ActiveDeadlineSeconds; before != nil && (now == nil || *now > *before) {
		c.invalid(path.Child("activeDeadlineSeconds"), now, "must be less than or equal to previous value")
	}
	for _, before := range old.Tolerations {
		if !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&before) }) {
			c.add(field.Forbidden(path.Child("tolerations"), "existing toleration can not be modified except its tolerationSeconds"))
			break
		}
	}
	for i, gate := range spec.SchedulingGates {
		if !slices.Contains(old.SchedulingGates, gate) {
			c.add(field.Forbidden(path.Child("schedulingGates").Index(i).Child("name"), "only deletion is allowed, but found new scheduling gate '"+gate.Name+"'"))
		}
	}
	rest.Containers, rest.InitContainers = withImages(spec.Containers, old.Containers), withImages(spec.InitContainers, old.InitContainers)
	rest.ActiveDeadlineSeconds, rest.Tolerations, rest.SchedulingGates = old.ActiveDeadlineSeconds, old.Tolerations, old.SchedulingGates
	if len(old.SchedulingGates) > 0 {
		rest.NodeSelector, rest.Affinity = old.NodeSelector, old.Affinity
	}
	if !shape.Equal(&rest, old) {
		c.add(field.Forbidden(path, "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)"))
	}
}

func withImages(containers, from []corev1.Container) []corev1.Container {
	containers = slices.Clone(containers)
	for i := range containers {
		containers[i].Image = from[i].Image
	}
	return containers
}

func (c *check) podTemplate(path *field.Path, t *corev1.PodTemplateSpec) {
	c.labels(path.Child("labels"), t.Labels)
	c.add(validation.ValidateAnnotations(t.Annotations, path.Child("annotations"))...)
	c.podSpec(path.Child("spec"), &t.Spec)
}

func (c *check) podSpec(path *field.Path, spec *corev1.PodSpec) {
	var volumes, containers []string
	for i := range spec.Volumes {
		c.name(path.Child("volumes").Index(i).Child("name"), spec.Volumes[i].Name, &volumes)
	}
	c.required(path.Child("containers"), len(spec.Containers) > 0)
	for i := range spec.Containers {
		c.container(path.Child("containers").Index(i), &spec.Containers[i], volumes, &containers)
		c.withinPod(path.Child("containers").Index(i), &spec.Containers[i], spec)
	}
	for i := range spec.InitContainers {
		c.container(path.Child("initContainers").Index(i), &spec.InitContainers[i], volumes, &containers)
		c.hookSleeps(path.Child("initContainers").Index(i), spec.InitContainers[i].Lifecycle, spec.TerminationGracePeriodSeconds)
	}
	c.placement(path, spec)
	oneOf(c, path.Child("restartPolicy"), spec.RestartPolicy, corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	oneOf(c, path.Child("dnsPolicy"), spec.DNSPolicy, corev1.DNSClusterFirstWithHostNet, corev1.DNSClusterFirst, corev1.DNSDefault, corev1.DNSNone)
	c.labels(path.Child("nodeSelector"), spec.NodeSelector)
	c.optionalName(path.Child("nodeName"), spec.NodeName, names.IsDNS1123Subdomain)
	c.optionalName(path.Child("serviceAccountName"), spec.ServiceAccountName, names.IsDNS1123Subdomain)
	c.optionalName(path.Child("hostname"), spec.Hostname, names.IsDNS1123Label)
	c.optionalName(path.Child("subdomain"), spec.Subdomain, names.IsDNS1123Label)
	if d := spec.ActiveDeadlineSeconds; d != nil && *d < 1 {
		c.invalid(path.Child("activeDeadlineSeconds"), *d, "must be between 1 and 2147483647, inclusive")
	}
	for i := range spec.Tolerations {
		c.toleration(path.Child("tolerations").Index(i), &spec.Tolerations[i])
	}
}

func (c *check) optionalName(path *field.Path, name string, problems func(string) []string) {
	if name != "" {
		c.invalid(path, name, problems(name)...)
	}
}

func (c *check) toleration(path *field.Path, t *corev1.Toleration) {
	switch t.Key {
	case corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable:
	case "":
		if t.Operator != corev1.TolerationOpExists {
			c.invalid(path.Child("operator"), t.Operator, "operator must be Exists when `key` is empty, which means \"match all values and all keys\"")
		}
	default:
		c.add(metavalidation.ValidateLabelName(t.Key, path.Child("key"))...)
	}
	if t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute {
		c.invalid(path.Child("effect"), t.Effect, "effect must be 'NoExecute' when `tolerationSeconds` is set")
	}
	if t.Operator == corev1.TolerationOpExists && t.Value != "" {
		c.invalid(path.Child("operator"), t.Value, "value must be empty when `operator` is 'Exists'")
	}
	if t.Effect != "" {
		c.taintEffect(path.Child("effect"), t.Effect)
	}
}

func (c *check) taintEffect(path *field.Path, effect corev1.TaintEffect) {
	oneOf(c, path, effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
}

func (c *check) container(path *field.Path, container *corev1.Container, volumes []string, seen *[]string) {
	c.name(path.Child("name"), container.Name, seen)
	c.required(path.Child("image"), container.Image != "")
	oneOf(c, path.Child("imagePullPolicy"), container.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	c.containerPorts(path.Child("ports"), container.Ports)
	for i, env := range container.Env {
		at := path.Child("env").Index(i)
		if c.required(at.Child("name"), env.Name != "") {
			c.invalid(at.Child("name"), env.Name, names.IsRelaxedEnvVarName(env.Name)...)
		}
		if env.Value != "" && env.ValueFrom != nil {
			c.invalid(at.Child("valueFrom"), "", "may not be specified when `value` is not empty")
		}
	}
	for i, mount := range container.VolumeMounts {
		at := path.Child("volumeMounts").Index(i)
		if !slices.Contains(volumes, mount.Name) {
			c.add(field.NotFound(at.Child("name"), mount.Name))
		}
		c.required(at.Child("mountPath"), mount.MountPath != "")
		if slices.ContainsFunc(container.VolumeMounts[:i], func(m corev1.VolumeMount) bool { return m.MountPath == mount.MountPath }) {
			c.invalid(at.Child("mountPath"), mount.MountPath, "must be unique")
		}
	}
	c.resources(path.Child("resources"), &container.Resources)
}

// withinPod checks the fields of a container that depend on its pod's spec.
func (c *check) withinPod(path *field.Path, container *corev1.Container, spec *corev1.PodSpec) {
	c.hookSleeps(path, container.Lifecycle, spec.TerminationGracePeriodSeconds)
	for i, port := range container.Ports {
		if spec.HostNetwork && port.HostPort != 0 && port.HostPort != port.ContainerPort {
			c.invalid(path.Child("ports").Index(i).Child("hostPort"), port.HostPort, "must match `containerPort` when `hostNetwork` is true")
		}
	}
}

func (c *check) hookSleeps(path *field.Path, hooks *corev1.Lifecycle, grace *int64) {
	if hooks == nil || grace == nil {
		return
	}
	within := func(name string, hook *corev1.LifecycleHandler) {
		if hook != nil && hook.Sleep != nil && (hook.Sleep.Seconds < 0 || hook.Sleep.Seconds > *grace) {
			c.invalid(path.Child("lifecycle", name, "sleep"), hook.Sleep.Seconds, fmt.Sprintf("must be non-negative and less than terminationGracePeriodSeconds (%d)", *grace))
		}
	}
	within("postStart", hooks.PostStart)
	within("preStop", hooks.PreStop)
}

func (c *check) containerPorts(path *field.Path, ports []corev1.ContainerPort) {
	for i, port := range ports {
		at := path.Index(i)
		c.optionalName(at.Child("name"), port.Name, names.IsValidPortName)
		if port.Name != "" && slices.ContainsFunc(ports[:i], func(p corev1.ContainerPort) bool { return p.Name == port.Name }) {
			c.add(field.Duplicate(at.Child("name"), port.Name))
		}
		if c.required(at.Child("containerPort"), port.ContainerPort != 0) {
			c.invalid(at.Child("containerPort"), port.ContainerPort, names.IsValidPortNum(int(port.ContainerPort))...)
		}
		oneOf(c, at.Child("protocol"), port.Protocol, corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP)
	}
}

func (c *check) resources(path *field.Path, r *corev1.ResourceRequirements) {
	if len(r.Requests) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(r.Requests)) {
		request := r.Requests[name]
		limit, limited := r.Limits[name]
		extended := strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
		switch {
		case request.Sign() < 0:
			c.invalid(path.Child("requests").Key(string(name)), request.String(), "must be greater than or equal to 0")
		case extended && !limited:
			c.add(field.Required(path.Child("limits"), "Limit must be set for non overcommitable resources"))
		case extended && request.Cmp(limit) != 0:
			c.invalid(path.Child("requests"), request.String(), fmt.Sprintf("must be equal to %s limit of %s", name, &limit))
		case limited && request.Cmp(limit) > 0:
			c.invalid(path.Child("requests"), request.String(), fmt.Sprintf("must be less than or equal to %s limit of %s", name, &limit))
		}
	}
}
