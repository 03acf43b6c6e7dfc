// Package kube reads facts off Kubernetes objects.
package kube

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// Finished reports whether a pod has succeeded or failed.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Mirror reports whether a pod stands for a static pod.
func Mirror(pod *corev1.Pod) bool {
	_, ok := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return ok
}

// Serving reports whether a pod is ready and not on its way out.
func Serving(pod *corev1.Pod) bool {
	c := readyCondition(pod)
	return c != nil && c.Status == corev1.ConditionTrue && pod.DeletionTimestamp == nil && !Finished(pod)
}

// Unschedulable reports whether the scheduler has looked at a pod, and given it no node.
func Unschedulable(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse
	})
}

// ReadinessChanged is when a pod's readiness last changed, by its node's clock.
// A container's start counts too: a quick restart can leave the condition as it was.
func ReadinessChanged(pod *corev1.Pod) time.Time {
	last := LastStarted(pod)
	if c := readyCondition(pod); c != nil && c.LastTransitionTime.After(last) {
		return c.LastTransitionTime.UTC()
	}
	return last
}

// LastStarted is when the youngest of a pod's running containers started, by its node's clock.
// For a pod that shows none, it is the time of its Ready condition.
func LastStarted(pod *corev1.Pod) time.Time {
	var last time.Time
	for i := range pod.Status.ContainerStatuses {
		if running := pod.Status.ContainerStatuses[i].State.Running; running != nil && running.StartedAt.After(last) {
			last = running.StartedAt.Time
		}
	}
	if c := readyCondition(pod); c != nil && last.IsZero() {
		last = c.LastTransitionTime.Time
	}
	return last.UTC()
}

// UnreadySince is when a pod that is not ready last was, or else when it was made.
func UnreadySince(pod *corev1.Pod) time.Time {
	if c := readyCondition(pod); c != nil && !c.LastTransitionTime.IsZero() {
		return c.LastTransitionTime.Time
	}
	return pod.CreationTimestamp.Time
}

// Restarts counts the restarts of all of a pod's containers.
func Restarts(pod *corev1.Pod) (n int32) {
	for i := range pod.Status.ContainerStatuses {
		n += pod.Status.ContainerStatuses[i].RestartCount
	}
	return n
}

// Tolerates reports whether a pod tolerates a taint.
func Tolerates(pod *corev1.Pod, taint corev1.Taint) bool {
	return slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &taint, true) })
}

// DaemonSet names the DaemonSet that controls a pod, if one does.
func DaemonSet(pod *corev1.Pod) string {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "DaemonSet" {
		return owner.Name
	}
	return ""
}

func readyCondition(pod *corev1.Pod) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if c := &pod.Status.Conditions[i]; c.Type == corev1.PodReady {
			return c
		}
	}
	return nil
}

// PodName is a pod's namespace and name, for messages.
func PodName(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }

// SortedPods points into a list, in an order that does not depend on who served it.
func SortedPods(list *corev1.PodList) []*corev1.Pod {
	pods := make([]*corev1.Pod, len(list.Items))
	for i := range list.Items {
		pods[i] = &list.Items[i]
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return pods
}

// NewerVersion reports whether resource version a is later than b. If they cannot be
// compared, any difference counts, so that no real change is ignored.
func NewerVersion(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	if err != nil {
		return a != b
	}
	return order > 0
}
