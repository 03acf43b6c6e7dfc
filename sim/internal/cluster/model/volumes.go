package model

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/quorate-dev/quorate/sim/kube"
)

// ClassOf returns a claim's StorageClass, or nil.
func (e *Env) ClassOf(claim *corev1.PersistentVolumeClaim) *storagev1.StorageClass {
	return Get[*storagev1.StorageClass](e, StorageClass, "", volume.GetPersistentVolumeClaimClass(claim))
}

// WaitsForPod reports whether a class binds claims only when a pod is scheduled.
func WaitsForPod(class *storagev1.StorageClass) bool {
	return class != nil && class.VolumeBindingMode != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
}

// Provisions reports whether a class makes volumes on demand.
func Provisions(class *storagev1.StorageClass) bool {
	return class != nil && class.Provisioner != volume.NotSupportedProvisioner
}

// Reserve points a volume at a claim, which the volume controller then binds to it.
func (a Actor) Reserve(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) (*corev1.PersistentVolume, error) {
	if pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID == claim.UID {
		return pv, nil
	}
	return Edit(a, pv, func(pv *corev1.PersistentVolume) {
		if pv.Spec.ClaimRef == nil {
			metav1.SetMetaDataAnnotation(&pv.ObjectMeta, volume.AnnBoundByController, "yes")
		}
		pv.Spec.ClaimRef = kube.ClaimRef(claim)
	})
}
