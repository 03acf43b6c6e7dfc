package promise

import (
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/sim/kube"
)

// invalidContainer reports whether an API server would reject a pod with this container.
func invalidContainer(c *v1alpha1.Container) bool {
	if c == nil {
		return false
	}
	for name, limit := range c.Resources.Limits {
		if limit.Cmp(c.Resources.Requests[name]) < 0 {
			return true
		}
	}
	return strings.TrimSpace(c.Image) != c.Image ||
		slices.ContainsFunc(c.Env, func(e corev1.EnvVar) bool {
			return len(validation.IsRelaxedEnvVarName(e.Name)) > 0 || e.Value != "" && e.ValueFrom != nil
		}) ||
		slices.ContainsFunc(c.Tolerations, func(t corev1.Toleration) bool {
			exists, evicts := t.Operator == corev1.TolerationOpExists, t.Effect == corev1.TaintEffectNoExecute
			known := evicts || t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule || t.Effect == corev1.TaintEffectPreferNoSchedule
			return !known || exists && t.Value != "" || !exists && t.Key == "" || !evicts && t.TolerationSeconds != nil
		})
}

// containerOf returns the user's container for a stage, or nil.
func containerOf(spec *v1alpha1.NodeRolloutSpec, stage string) *v1alpha1.Container {
	switch stage {
	case v1alpha1.PodStageInstall:
		if spec.Installer.Image == "" {
			return nil
		}
		return &spec.Installer
	case v1alpha1.PodStageGate:
		return spec.Gate
	case v1alpha1.PodStageVerify:
		return spec.Verify
	case v1alpha1.PodStageSkipIf, v1alpha1.PodStageRecheck:
		return spec.SkipIf
	default:
		return nil
	}
}

// timeoutOf is how long the user's container may take at a stage.
func timeoutOf(spec *v1alpha1.NodeRolloutSpec, stage string) time.Duration {
	if c := containerOf(spec, stage); c != nil && durationOf(c.Timeout) > 0 {
		return c.Timeout.Duration
	}
	if stage == v1alpha1.PodStageInstall {
		return time.Hour
	}
	return 10 * time.Minute
}

// containersOf returns copies of a rollout's containers, with the tolerations that core adds for the start-up taints.
func containersOf(spec *v1alpha1.NodeRolloutSpec) (all []*v1alpha1.Container) {
	for _, c := range []*v1alpha1.Container{containerOf(spec, v1alpha1.PodStageInstall), spec.Verify, spec.SkipIf, spec.Gate} {
		if c == nil {
			continue
		}
		tolerant := *c
		for _, key := range spec.StartupTaints {
			tolerant.Tolerations = append(slices.Clip(tolerant.Tolerations), corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
		}
		all = append(all, &tolerant)
	}
	return all
}

// cannotRun reports whether a taint would evict a container's pod before it
// is done, or the container needs a Secret or ConfigMap key that is missing.
func cannotRun(world view, c *v1alpha1.Container, node *corev1.Node, takes time.Duration) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taintEvicts(taint, c.Tolerations, takes) }) ||
		slices.ContainsFunc(c.Env, func(e corev1.EnvVar) bool { return e.ValueFrom != nil && missingEnvSource(world, e.ValueFrom) })
}

// evictsRolloutPods reports whether a node has a NoExecute taint that one of a rollout's containers does not tolerate.
func evictsRolloutPods(node *corev1.Node, spec *v1alpha1.NodeRolloutSpec) bool {
	return len(node.Spec.Taints) > 0 && slices.ContainsFunc(containersOf(spec), func(c *v1alpha1.Container) bool {
		return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taintEvicts(taint, c.Tolerations, 0) })
	})
}

// taintEvicts reports whether a taint evicts a pod that needs this long. It ignores
// the taints of a node that is down or cordoned, which core's pods always tolerate.
func taintEvicts(taint corev1.Taint, tolerations []corev1.Toleration, takes time.Duration) bool {
	if taint.Effect != corev1.TaintEffectNoExecute || taint.Key == corev1.TaintNodeNotReady || taint.Key == corev1.TaintNodeUnreachable || taint.Key == corev1.TaintNodeUnschedulable {
		return false
	}
	return !slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool {
		return t.ToleratesTaint(logr.Discard(), &taint, false) && (t.TolerationSeconds == nil || float64(*t.TolerationSeconds) >= takes.Seconds())
	})
}

// missingEnvSource reports whether a variable needs a key of a Secret or a ConfigMap that is not there.
func missingEnvSource(world view, from *corev1.EnvVarSource) bool {
	needed := func(optional *bool) bool { return optional == nil || !*optional }
	if ref := from.SecretKeyRef; ref != nil && needed(ref.Optional) {
		secret, ok := world.Get(kube.Key{Kind: kube.SecretKind, Namespace: v1alpha1.DefaultNamespace, Name: ref.Name}).(*corev1.Secret)
		return !ok || secret.Data[ref.Key] == nil
	}
	if ref := from.ConfigMapKeyRef; ref != nil && needed(ref.Optional) {
		cm, ok := world.Get(kube.Key{Kind: kube.ConfigMapKind, Namespace: v1alpha1.DefaultNamespace, Name: ref.Name}).(*corev1.ConfigMap)
		if !ok {
			return true
		}
		_, ok = cm.Data[ref.Key]
		return !ok
	}
	return false
}
