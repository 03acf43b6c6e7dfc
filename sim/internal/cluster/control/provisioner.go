package control

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

const driver = model.VolumeDriver

// provision makes a volume. One made for a pod's node is tied to that node's
// zone or, where there are no zones, to the node. Class may be nil.
func (v *volumes) provision(stored *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) (*corev1.PersistentVolume, error) {
	claim := stored.DeepCopy()
	name := "pvc-" + string(claim.UID)
	pv := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{volume.AnnDynamicallyProvisioned: driver}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode,
			ClaimRef: model.ClaimRef(claim), PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: name}},
		},
	}
	if class != nil {
		pv.Spec.StorageClassName = class.Name
		pv.Spec.PersistentVolumeReclaimPolicy = ptr.Deref(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
	}
	if node := model.Get[*corev1.Node](v.Env, model.Node, "", claim.Annotations[volume.AnnSelectedNode]); node != nil {
		key := corev1.LabelTopologyZone
		if node.Labels[key] == "" {
			key = corev1.LabelHostname
		}
		pv.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Labels[key]}}},
		}}}}
	}
	created, err := v.Create(model.Volume, pv)
	if err != nil {
		return nil, err
	}
	return created.(*corev1.PersistentVolume), nil
}

// expand grows a bound claim's volume to what it now asks for, if its class allows.
func (v *volumes) expand(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) error {
	wanted, class := claim.Spec.Resources.Requests.Storage(), v.ClassOf(claim)
	if wanted.Cmp(*claim.Status.Capacity.Storage()) <= 0 || !model.Provisions(class) || !ptr.Deref(class.AllowVolumeExpansion, false) {
		return nil
	}
	pv, err := model.Edit(v.Actor, model.Get[*corev1.PersistentVolume](v.Env, model.Volume, "", pv.Name), func(pv *corev1.PersistentVolume) {
		pv.Spec.Capacity = corev1.ResourceList{corev1.ResourceStorage: *wanted}
	})
	if err != nil {
		return err
	}
	grown := *claim
	grown.Status.Capacity = pv.Spec.Capacity
	return v.UpdateStatus(&grown)
}

func (v *volumes) createEphemeralClaims(name model.Name) error {
	pod := model.Get[*corev1.Pod](v.Env, model.Pod, name.Namespace, name.Name)
	if pod == nil {
		return nil
	}
	for i := range pod.Spec.Volumes {
		source := &pod.Spec.Volumes[i]
		if source.Ephemeral == nil || source.Ephemeral.VolumeClaimTemplate == nil {
			continue
		}
		template := source.Ephemeral.VolumeClaimTemplate.DeepCopy()
		_, err := v.Create(model.Claim, &corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: pod.Namespace, Name: ephemeral.VolumeClaimName(pod, source),
				Labels: template.Labels, Annotations: template.Annotations,
				OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(pod, model.Pod)},
			},
			Spec: template.Spec,
		})
		if client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return nil
}
