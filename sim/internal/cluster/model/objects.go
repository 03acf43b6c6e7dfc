package model

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/ephemeral"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Name names an object of a known kind.
type Name = types.NamespacedName

// NameOf returns an object's Name.
func NameOf(obj metav1.Object) Name { return Name{Namespace: obj.GetNamespace(), Name: obj.GetName()} }

// HasCondition reports whether a pod's condition is true.
func HasCondition(pod *corev1.Pod, t corev1.PodConditionType) bool {
	c := kube.PodCondition(pod, t)
	return c != nil && c.Status == corev1.ConditionTrue
}

// CountsTheSame reports whether a change to a pod is irrelevant to controllers that
// count pods, as a binding or a container's restart is. Most changes are.
func CountsTheSame(before, after *corev1.Pod) bool {
	if before == nil || after == nil || (before.DeletionTimestamp == nil) != (after.DeletionTimestamp == nil) {
		return false
	}
	return (after.DeletionTimestamp != nil || kube.PodReady(before) == kube.PodReady(after) && kube.HasEnded(before) == kube.HasEnded(after)) &&
		slices.Equal(before.OwnerReferences, after.OwnerReferences) && maps.Equal(before.Labels, after.Labels)
}

// WithCondition returns a shallow copy of pod that has the condition.
func WithCondition(pod *corev1.Pod, c corev1.PodCondition, now metav1.Time) *corev1.Pod {
	changed := *pod
	changed.Status.Conditions = slices.Clone(pod.Status.Conditions)
	SetCondition(&changed, c, now)
	return &changed
}

// SetCondition sets a condition in place. Its transition time moves only if its status does.
func SetCondition(pod *corev1.Pod, c corev1.PodCondition, now metav1.Time) {
	c.LastTransitionTime = now
	old := kube.PodCondition(pod, c.Type)
	if old == nil {
		pod.Status.Conditions = append(pod.Status.Conditions, c)
		return
	}
	if old.Status == c.Status {
		c.LastTransitionTime = old.LastTransitionTime
	}
	*old = c
}

// Status converts a bool to a condition's status.
func Status(holds bool) corev1.ConditionStatus {
	if holds {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

// NodeStatus returns the status of a node's condition, or "" if it has none.
func NodeStatus(node *corev1.Node, t corev1.NodeConditionType) corev1.ConditionStatus {
	if c := kube.NodeCondition(node, t); c != nil {
		return c.Status
	}
	return ""
}

// ClaimsOf lists the names of the claims that a pod mounts.
func ClaimsOf(pod *corev1.Pod) []string {
	var names []string
	for i := range pod.Spec.Volumes {
		switch v := &pod.Spec.Volumes[i]; {
		case v.PersistentVolumeClaim != nil:
			names = append(names, v.PersistentVolumeClaim.ClaimName)
		case v.Ephemeral != nil:
			names = append(names, ephemeral.VolumeClaimName(pod, v))
		}
	}
	return names
}
