// Package storageclass picks the class of a claim that names none. The API
// server's admission and the volume controller must agree on that.
package storageclass

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// IsNamed reports whether a claim says which class it wants, which may be the empty one.
func IsNamed(claim *corev1.PersistentVolumeClaim) bool {
	_, annotated := claim.Annotations[corev1.BetaStorageClassAnnotation]
	return annotated || claim.Spec.StorageClassName != nil
}

// Default returns the newest of the classes that are marked as the default, or nil.
func Default(classes []client.Object) (newest *storagev1.StorageClass) {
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
