package core

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/kube"
)

// CacheOptions limit a manager's cache to what the operator needs: ConfigMaps
// in its namespace (empty for the default), and a few fields of pods, nodes and volume attachments.
// The shipped RBAC allows no wider a watch of ConfigMaps.
func CacheOptions(namespace string) cache.Options {
	return cache.Options{ByObject: map[client.Object]cache.ByObject{
		&corev1.ConfigMap{}:           {Namespaces: map[string]cache.Config{cmp.Or(namespace, v1alpha1.DefaultNamespace): {}}},
		&corev1.Pod{}:                 {Transform: trim},
		&storagev1.VolumeAttachment{}: {Transform: trim},
		&corev1.Node{}:                {Transform: trim},
	}}
}

// trim never edits its argument, and `quorate plan` relies on that.
func trim(object any) (any, error) {
	switch o := object.(type) {
	case *corev1.Pod:
		return trimPod(o), nil
	case *corev1.Node:
		return trimNode(o), nil
	case *storagev1.VolumeAttachment:
		spec := storagev1.VolumeAttachmentSpec{NodeName: o.Spec.NodeName}
		spec.Source.PersistentVolumeName = o.Spec.Source.PersistentVolumeName
		return &storagev1.VolumeAttachment{ObjectMeta: trimMeta(&o.ObjectMeta), Spec: spec}, nil
	default:
		return object, nil
	}
}

func trimMeta(m *metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: m.Namespace, Name: m.Name, UID: m.UID, ResourceVersion: m.ResourceVersion,
		Labels: m.Labels, CreationTimestamp: m.CreationTimestamp, DeletionTimestamp: m.DeletionTimestamp, DeletionGracePeriodSeconds: m.DeletionGracePeriodSeconds,
	}
}

func trimPod(pod *corev1.Pod) *corev1.Pod {
	out := &corev1.Pod{ObjectMeta: trimMeta(&pod.ObjectMeta)}
	out.Spec.NodeName, out.Status.Phase = pod.Spec.NodeName, pod.Status.Phase
	if decision.OwnPod(pod) {
		out.Status.InitContainerStatuses, out.Status.ContainerStatuses = pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		out.OwnerReferences = []metav1.OwnerReference{*owner}
	}
	if kube.Mirror(pod) {
		out.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: pod.Annotations[corev1.MirrorPodAnnotationKey]}
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			if kube.Serving(pod) {
				// This time includes the containers' start times, so their statuses need not be kept.
				c.LastTransitionTime = metav1.NewTime(kube.ReadinessChanged(pod))
			}
			out.Status.Conditions = []corev1.PodCondition{{Type: c.Type, Status: c.Status, LastTransitionTime: c.LastTransitionTime}}
		}
	}
	return out
}

func trimNode(node *corev1.Node) *corev1.Node {
	out := &corev1.Node{ObjectMeta: trimMeta(&node.ObjectMeta)}
	out.Annotations, out.Spec.Unschedulable, out.Status.NodeInfo.BootID = node.Annotations, node.Spec.Unschedulable, node.Status.NodeInfo.BootID
	out.Spec.Taints = node.Spec.Taints
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady {
			out.Status.Conditions = []corev1.NodeCondition{{Type: c.Type, Status: c.Status, LastTransitionTime: c.LastTransitionTime}}
		}
	}
	return out
}
