// Package kubeobj answers the questions about Kubernetes objects that several of the harness's packages ask.
package kubeobj

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// BeginsRemoval reports whether a commit is the one that deletes or evicts an object, and not a later step of its deletion.
func BeginsRemoval(c *kube.Change) bool {
	return c.Old != nil && c.Old.GetDeletionTimestamp() == nil && (c.New == nil || c.New.GetDeletionTimestamp() != nil)
}

// OwnerKey is the key that an owner has if it is in the given namespace.
func OwnerKey(namespace string, ref *metav1.OwnerReference) kube.Key {
	return kube.Key{Kind: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), Namespace: namespace, Name: ref.Name}
}

// NamedOwner returns the object that has the kind and name in one of obj's owner references, or nil. Its UID may differ.
func NamedOwner(world kube.Reader, obj client.Object, ref *metav1.OwnerReference) client.Object {
	key := OwnerKey(obj.GetNamespace(), ref)
	if owner := world.Get(key); owner != nil {
		return owner
	}
	key.Namespace = ""
	return world.Get(key)
}

// IsTiedToNode reports whether a pod is a mirror pod or belongs to a DaemonSet, so that no drain moves it.
func IsTiedToNode(pod *corev1.Pod) bool {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOfNoCopy(pod)
	return mirror || owner != nil && owner.Kind == "DaemonSet"
}

// PodTemplate returns the template of a built-in workload, or nil for any other object.
func PodTemplate(obj client.Object) *corev1.PodTemplateSpec {
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return &o.Spec.Template
	case *appsv1.ReplicaSet:
		return &o.Spec.Template
	case *appsv1.StatefulSet:
		return &o.Spec.Template
	case *appsv1.DaemonSet:
		return &o.Spec.Template
	case *batchv1.Job:
		return &o.Spec.Template
	case *corev1.ReplicationController:
		return o.Spec.Template
	}
	return nil
}
