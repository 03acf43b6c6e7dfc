package kube

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// StorageClassKind is the kind of StorageClasses.
var StorageClassKind = schema.GroupKind{Group: storagev1.GroupName, Kind: "StorageClass"}

// NamesClass reports whether a claim says which class it wants, which may be the empty one.
func NamesClass(claim *corev1.PersistentVolumeClaim) bool {
	_, annotated := claim.Annotations[corev1.BetaStorageClassAnnotation]
	return annotated || claim.Spec.StorageClassName != nil
}

// DefaultClass returns the newest of the classes that are marked as the default, or nil.
func DefaultClass(classes []client.Object) (newest *storagev1.StorageClass) {
	for _, obj := range classes {
		class := obj.(*storagev1.StorageClass)
		marked := class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" ||
			class.Annotations["storageclass.beta.kubernetes.io/is-default-class"] == "true"
		if marked && (newest == nil || newest.CreationTimestamp.Before(&class.CreationTimestamp)) {
			newest = class
		}
	}
	return newest
}
