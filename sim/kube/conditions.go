package kube

import corev1 "k8s.io/api/core/v1"

// HasEnded reports whether a pod has succeeded or failed, after which it never runs again.
func HasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// PodCondition returns a pod's condition of that type, or nil.
func PodCondition(pod *corev1.Pod, t corev1.PodConditionType) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == t {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}

// PodReady reports whether a pod's Ready condition is true, even if the pod is terminating.
func PodReady(pod *corev1.Pod) bool {
	c := PodCondition(pod, corev1.PodReady)
	return c != nil && c.Status == corev1.ConditionTrue
}

// PodServing reports whether a pod is ready and is not terminating.
func PodServing(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && PodReady(pod) }

// NodeCondition returns a node's condition of that type, or nil. The node may be nil.
func NodeCondition(node *corev1.Node, t corev1.NodeConditionType) *corev1.NodeCondition {
	if node == nil {
		return nil
	}
	for i := range node.Status.Conditions {
		if node.Status.Conditions[i].Type == t {
			return &node.Status.Conditions[i]
		}
	}
	return nil
}

// NodeReady reports whether a node exists and its Ready condition is true.
func NodeReady(node *corev1.Node) bool {
	c := NodeCondition(node, corev1.NodeReady)
	return c != nil && c.Status == corev1.ConditionTrue
}
