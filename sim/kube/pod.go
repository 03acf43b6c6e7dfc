package kube

import corev1 "k8s.io/api/core/v1"

// HasEnded reports whether a pod has succeeded or failed, after which it never runs again.
func HasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
