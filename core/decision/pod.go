package decision

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
)

const (
	installTimeout = time.Hour
	checkTimeout   = 10 * time.Minute
	// hashDigits is the length of the last part of a pod's name.
	hashDigits = 12
)

// PodName names a pod of the operator's. Unique tells it from others of the same rollout and stage.
func PodName(rollout, podStage, unique string) string {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(rollout + unique))
	return fmt.Sprintf("%s%0*x", podPrefix(rollout, podStage), hashDigits, hash.Sum64()&(1<<(4*hashDigits)-1))
}

func podPrefix(rollout, podStage string) string {
	return strings.TrimRight(rollout[:min(len(rollout), 40)], ".-") + "-" + podStage + "-"
}

// OwnPod reports whether the operator made a pod of its namespace. Someone's copy of one has its labels, but not its name.
func OwnPod(pod *corev1.Pod) bool {
	hash, ok := strings.CutPrefix(pod.Name, podPrefix(pod.Labels[v1alpha1.LabelRollout], pod.Labels[v1alpha1.LabelStage]))
	return ok && len(hash) == hashDigits
}

// Movable reports whether a pod could run on another node: it is unfinished, and is not a static, DaemonSet or operator pod.
func Movable(pod *corev1.Pod) bool {
	return !kube.Finished(pod) && !kube.Mirror(pod) && kube.DaemonSet(pod) == "" && !OwnPod(pod)
}

// Tolerations returns those of the pod that runs one of a spec's containers.
func Tolerations(spec *v1alpha1.NodeRolloutSpec, c *v1alpha1.Container) []corev1.Toleration {
	tolerations := append([]corev1.Toleration{
		{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists},
		{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists},
		{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists},
	}, c.Tolerations...)
	for _, key := range spec.StartupTaints {
		tolerations = append(tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
	}
	return tolerations
}

// UntoleratedTaint names a taint that keeps a pod with these tolerations off a node, or is empty.
// The operator's pods bypass the scheduler, so only NoExecute counts.
func UntoleratedTaint(node *corev1.Node, tolerations []corev1.Toleration) string {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Tolerations: tolerations}}
	for _, taint := range node.Spec.Taints {
		if taint.Effect == corev1.TaintEffectNoExecute && !kube.Tolerates(pod, taint) {
			return taint.ToString()
		}
	}
	return ""
}

// Container returns the part of a spec that runs at a stage, or nil if there is none.
func Container(spec *v1alpha1.NodeRolloutSpec, podStage string) *v1alpha1.Container {
	switch podStage {
	case v1alpha1.PodStageInstall:
		if spec.Installer.Image == "" {
			return nil
		}
		return &spec.Installer
	case v1alpha1.PodStageSkipIf, v1alpha1.PodStageRecheck:
		return spec.SkipIf
	case v1alpha1.PodStageGate:
		return spec.Gate
	case v1alpha1.PodStageVerify:
		return spec.Verify
	default:
		return nil
	}
}

// Timeout is how long the user's container may take at a stage.
func Timeout(spec *v1alpha1.NodeRolloutSpec, podStage string) time.Duration {
	fallback := checkTimeout
	if podStage == v1alpha1.PodStageInstall {
		fallback = installTimeout
	}
	if c := Container(spec, podStage); c != nil {
		return duration(c.Timeout, fallback)
	}
	return fallback
}

// orderedPod is the pod of the outstanding order, or nil.
func (t *transition) orderedPod() *corev1.Pod {
	if i := slices.IndexFunc(t.OwnPods, func(p *corev1.Pod) bool { return p.Name == t.Work.Order.Pod }); i >= 0 {
		return t.OwnPods[i]
	}
	return nil
}

// skipIfDeclined reports whether skipIf ran and exited with a code that means the node needs the change. Higher codes,
// and a pod that was stopped from outside, mean that the command could not run or was killed.
func skipIfDeclined(pod *corev1.Pod) bool {
	code := exitCode(pod.Status.ContainerStatuses)
	return code >= 1 && code <= 125 && pod.Status.Reason == "" && pod.DeletionTimestamp == nil
}

// initExitCode returns the first nonzero exit code of an init container. It ignores
// sidecars, which are killed when the other containers end.
func initExitCode(pod *corev1.Pod) int32 {
	return exitCode(slices.DeleteFunc(slices.Clone(pod.Status.InitContainerStatuses), func(s corev1.ContainerStatus) bool {
		return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == s.Name && c.RestartPolicy != nil })
	}))
}

// started reports whether a pod's main container has run.
func started(pod *corev1.Pod) bool {
	for _, c := range pod.Status.ContainerStatuses {
		if c.State.Running != nil || (c.State.Terminated != nil && !c.State.Terminated.StartedAt.IsZero()) {
			return true
		}
	}
	return pod.Status.Phase == corev1.PodRunning || pod.Status.Phase == corev1.PodSucceeded
}

// exitCode returns the first nonzero exit code of these containers.
func exitCode(containers []corev1.ContainerStatus) int32 {
	for _, c := range containers {
		if end := c.State.Terminated; end != nil && end.ExitCode != 0 {
			return end.ExitCode
		}
	}
	return 0
}

// describeFailure describes a failed pod.
func describeFailure(pod *corev1.Pod) string {
	text := "pod " + kube.PodName(pod) + " failed"
	if code := initExitCode(pod); code != 0 {
		return fmt.Sprintf("%s before its program started, with exit code %d", text, code)
	}
	if code := exitCode(pod.Status.ContainerStatuses); code != 0 {
		return fmt.Sprintf("%s with exit code %d", text, code)
	}
	if pod.Status.Reason != "" {
		return text + ": " + pod.Status.Reason
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.DisruptionTarget {
			return text + ": " + c.Reason
		}
	}
	return text
}
