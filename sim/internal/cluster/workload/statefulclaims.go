package workload

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

func (p *statefulPass) claimName(template *corev1.PersistentVolumeClaim, ordinal int) string {
	return fmt.Sprintf("%s-%s-%d", template.Name, p.set.Name, ordinal)
}

func (p *statefulPass) mountClaims(ordinal int, pod *corev1.Pod) {
	var mounted []corev1.Volume
	for i := range p.set.Spec.VolumeClaimTemplates {
		template := &p.set.Spec.VolumeClaimTemplates[i]
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == template.Name })
		mounted = append(mounted, corev1.Volume{Name: template.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: p.claimName(template, ordinal)},
		}})
	}
	pod.Spec.Volumes = append(mounted, pod.Spec.Volumes...)
}

// syncClaims creates an ordinal's missing claims, and sets their owners according to
// the retention policy. Pod is nil if the pod has not been created yet.
func (p *statefulPass) syncClaims(ordinal int, pod *corev1.Pod, condemned bool) error {
	if len(p.set.Spec.VolumeClaimTemplates) == 0 {
		return nil
	}
	var owner *metav1.OwnerReference
	switch policy := p.set.Spec.PersistentVolumeClaimRetentionPolicy; {
	case policy == nil:
	case condemned && policy.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType:
		owner = metav1.NewControllerRef(pod, model.Pod)
	case policy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType:
		owner = metav1.NewControllerRef(p.set, model.StatefulSet)
	}
	for i := range p.set.Spec.VolumeClaimTemplates {
		template := &p.set.Spec.VolumeClaimTemplates[i]
		name := p.claimName(template, ordinal)
		var err error
		switch claim := model.Get[*corev1.PersistentVolumeClaim](p.Env, model.Claim, p.set.Namespace, name); {
		case claim == nil && (pod == nil || !condemned && pod.Status.Phase == corev1.PodPending):
			err = p.createClaim(template, name, owner)
		case claim == nil:
		case pod == nil && (claim.DeletionTimestamp != nil || slices.ContainsFunc(claim.OwnerReferences, p.isMember)):
			err = fmt.Errorf("claim %s is being deleted", model.NameOf(claim))
		default:
			err = p.setOwner(claim, owner)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *statefulPass) isMember(ref metav1.OwnerReference) bool {
	return ref.Kind == model.Pod.Kind && ordinalOf(p.set.Name, ref.Name) >= 0
}

func (p *statefulPass) createClaim(stored *corev1.PersistentVolumeClaim, name string, owner *metav1.OwnerReference) error {
	template := stored.DeepCopy()
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	claim.Namespace, claim.Name = p.set.Namespace, name
	claim.Labels = labels.Merge(claim.Labels, p.set.Spec.Selector.MatchLabels)
	if owner != nil {
		claim.OwnerReferences = append(claim.OwnerReferences, *owner)
	}
	return p.createFor(p.set, model.Claim, claim)
}

// setOwner leaves alone a claim that something else controls.
func (p *statefulPass) setOwner(claim *corev1.PersistentVolumeClaim, owner *metav1.OwnerReference) error {
	old := metav1.GetControllerOfNoCopy(claim)
	if old == nil && owner == nil || old != nil && (owner != nil && old.UID == owner.UID || old.UID != p.set.UID && !p.isMember(*old)) {
		return nil
	}
	_, err := model.Edit(p.Actor, claim, func(c *corev1.PersistentVolumeClaim) {
		if old != nil {
			c.OwnerReferences = withoutOwner(c.OwnerReferences, old.UID)
		}
		if owner != nil {
			c.OwnerReferences = append(withoutOwner(c.OwnerReferences, owner.UID), *owner)
		}
	})
	return err
}
