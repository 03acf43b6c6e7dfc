package control

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// provision creates a volume for a claim.
func (v *volumes) provision(claim *corev1.PersistentVolumeClaim) (*corev1.PersistentVolume, error) {
	created, err := v.Create(model.Volume, kube.NewVolume(v, claim))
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
