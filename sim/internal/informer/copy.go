package informer

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Pods and nodes are large, and most of what operators read. Copying them straight
// to where they belong saves a second copy of each.

// CopyInto deep-copies obj into out, and sets the given kind. It reports false, and does nothing, unless both are
// pods, nodes or ConfigMaps.
func CopyInto(out, obj runtime.Object, kind schema.GroupVersionKind) bool {
	switch out := out.(type) {
	case *corev1.Pod:
		return copyInto(out, obj, kind)
	case *corev1.Node:
		return copyInto(out, obj, kind)
	case *corev1.ConfigMap:
		return copyInto(out, obj, kind)
	}
	return false
}

// CopyItems is CopyInto for the items of a list of pods or nodes.
func CopyItems(out client.ObjectList, objects []client.Object, kind schema.GroupVersionKind) bool {
	switch out := out.(type) {
	case *corev1.PodList:
		return copyItems(&out.Items, objects, kind)
	case *corev1.NodeList:
		return copyItems(&out.Items, objects, kind)
	}
	return false
}

type copier[T any] interface {
	*T
	runtime.Object
	DeepCopyInto(*T)
}

func copyInto[T any, P copier[T]](out P, obj runtime.Object, kind schema.GroupVersionKind) bool {
	from, ok := obj.(P)
	if ok {
		from.DeepCopyInto(out)
		out.GetObjectKind().SetGroupVersionKind(kind)
	}
	return ok
}

func copyItems[T any, P copier[T]](out *[]T, objects []client.Object, kind schema.GroupVersionKind) bool {
	items := make([]T, len(objects))
	for i, obj := range objects {
		if !copyInto(P(&items[i]), obj, kind) {
			return false
		}
	}
	*out = items
	return true
}
