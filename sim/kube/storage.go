package kube

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// StorageClassKind is the kind of StorageClasses.
var StorageClassKind = schema.GroupKind{Group: storagev1.GroupName, Kind: "StorageClass"}

// NamesClass reports whether a claim asks for a storage class. The empty class counts.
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

// VolumeDriver is the CSI driver of the volumes that the simulator and the envtest backend provision.
const VolumeDriver = "volumes.quorate.dev"

// ClaimRef returns the reference by which a volume names its claim.
func ClaimRef(claim *corev1.PersistentVolumeClaim) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
}

// NewVolume returns the volume that a provisioner would make for a claim. If the scheduler has selected a
// node, the volume is tied to that node's zone or, where there are no zones, to the node.
func NewVolume(cluster Reader, claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	name, wanted := "pvc-"+string(claim.UID), claim.Spec.DeepCopy()
	pv := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{volume.AnnDynamicallyProvisioned: VolumeDriver}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: wanted.Resources.Requests, AccessModes: wanted.AccessModes, VolumeMode: wanted.VolumeMode, ClaimRef: ClaimRef(claim),
			StorageClassName: volume.GetPersistentVolumeClaimClass(claim), PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: VolumeDriver, VolumeHandle: name}},
		},
	}
	if class, ok := cluster.Get(Key{Kind: StorageClassKind, Name: pv.Spec.StorageClassName}).(*storagev1.StorageClass); ok && class.ReclaimPolicy != nil {
		pv.Spec.PersistentVolumeReclaimPolicy = *class.ReclaimPolicy
	}
	node := cluster.Get(Key{Kind: NodeKind, Name: claim.Annotations[volume.AnnSelectedNode]})
	for _, label := range []string{corev1.LabelTopologyZone, corev1.LabelHostname} {
		if node != nil && node.GetLabels()[label] != "" {
			pv.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: label, Operator: corev1.NodeSelectorOpIn, Values: []string{node.GetLabels()[label]}}},
			}}}}
			break
		}
	}
	return pv
}
