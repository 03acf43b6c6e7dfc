package invariant

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/sim/kube"
)

// This file holds what the invariants about outcomes share.

// CountsAsHealthy is how a disruption budget counts a pod.
func CountsAsHealthy(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// ranAgain reports whether a pod's status shows a restart that an earlier one did not.
func ranAgain(before, after *corev1.Pod) bool {
	return !slices.EqualFunc(before.Status.ContainerStatuses, after.Status.ContainerStatuses,
		func(a, b corev1.ContainerStatus) bool { return a.RestartCount == b.RestartCount })
}

// daemonSetOf returns the UID of the DaemonSet that controls a pod, or "".
func daemonSetOf(pod *corev1.Pod) types.UID {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "DaemonSet" {
		return owner.UID
	}
	return ""
}

func podVersions(c *kube.Change) (before, after *corev1.Pod) {
	before, _ = c.Old.(*corev1.Pod)
	after, _ = c.New.(*corev1.Pod)
	return before, after
}

func nodeVersions(c *kube.Change) (before, after *corev1.Node) {
	before, _ = c.Old.(*corev1.Node)
	after, _ = c.New.(*corev1.Node)
	return before, after
}

// instructs reports whether a commit is a person's edit of something that may configure the operator.
func instructs(c *kube.Change) bool {
	return c.Actor == kube.ActorScenario && (isCustom(c.Key.Kind) || c.Key.Kind == kube.ConfigMapKind)
}

// controllerPods returns the pods that the controller made, as a set that it keeps current.
func controllerPods(run Run) map[types.UID]bool {
	made := map[types.UID]bool{}
	run.OnChange(kube.PodKind, func(c *kube.Change) {
		if c.Old == nil && c.Actor == kube.ActorController {
			made[c.New.GetUID()] = true
		} else if c.New == nil && made[c.Old.GetUID()] {
			// Others have yet to hear of this commit.
			run.After(0, func() { delete(made, c.Old.GetUID()) })
		}
	})
	return made
}

// onOwnReboot calls f at each reboot that is the controller's act.
func onOwnReboot(run Run, f func(*kube.Effect)) {
	acts := newActs(run, func(string) {})
	run.OnChange(schema.GroupKind{}, func(c *kube.Change) {
		if !kube.IsEventOrLease(c.Key.Kind) {
			acts.follow(c, func(*order) {})
		}
	})
	run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.TimeZero:
			acts.started = true
		case *kube.Effect:
			if e.Type == kube.EffectReboot && acts.owns(e) {
				f(e)
			}
		}
	})
}

// blindness returns a function that reports whether the controller was blinded at any time in the last d.
func blindness(run Run) func(d time.Duration) bool {
	var was bool
	var ended time.Time
	run.OnEvent(func(event kube.Event) {
		switch event.(type) {
		case *kube.Fault, *kube.ControllerState:
			if was {
				ended = run.Now()
			}
			was = run.Blinded()
		}
	})
	return func(d time.Duration) bool { return was || run.Now().Sub(ended) <= d }
}
