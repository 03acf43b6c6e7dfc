package control

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/volume"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	claimProtection  = "kubernetes.io/pvc-protection"
	volumeProtection = "kubernetes.io/pv-protection"
)

// volumes binds claims, stands in for every provisioner, and protects what is in use.
type volumes struct {
	model.Actor
	claims  *model.Queue[model.Name]
	volumes *model.Queue[string]
	// pending holds the claims that wait for a volume, free the volumes that are
	// not bound, and users the scheduled pods that mount each claim.
	pending model.Set[model.Name, model.Name]
	free    model.Set[string, *corev1.PersistentVolume]
	users   map[model.Name]*model.Set[types.UID, struct{}]
}

func startVolumes(env *model.Env) {
	v := &volumes{Actor: env.As("volume-controller"), users: map[model.Name]*model.Set[types.UID, struct{}]{}}
	v.claims, v.volumes = model.NewQueue(v.Actor, v.syncClaim), model.NewQueue(v.Actor, v.syncVolume)
	ephemerals := model.NewQueue(v.Actor, v.createEphemeralClaims)
	model.Watch(env, model.Claim, func(before, claim *corev1.PersistentVolumeClaim) {
		if claim != nil {
			v.claims.Add(model.NameOf(claim))
		} else if v.pending.Remove(model.NameOf(before)); before.Spec.VolumeName != "" {
			v.volumes.Add(before.Spec.VolumeName)
		}
	})
	model.Watch(env, model.Volume, v.volumeChanged)
	model.Watch(env, model.StorageClass, func(_, _ *storagev1.StorageClass) { v.retryPending() })
	model.Watch(env, model.Pod, func(before, pod *corev1.Pod) {
		v.podChanged(before, pod)
		if before == nil && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil }) {
			ephemerals.Add(model.NameOf(pod))
		}
	})
}

func (v *volumes) retryPending() {
	for _, name := range v.pending.Values() {
		v.claims.Add(name)
	}
}

func (v *volumes) volumeChanged(before, pv *corev1.PersistentVolume) {
	if pv == nil {
		v.free.Remove(before.Name)
		pv = before
	} else if v.volumes.Add(pv.Name); pv.Status.Phase == corev1.VolumeBound {
		v.free.Remove(pv.Name)
	} else {
		v.free.Put(pv.Name, pv)
	}
	if ref := pv.Spec.ClaimRef; ref != nil {
		v.claims.Add(model.Name{Namespace: ref.Namespace, Name: ref.Name})
	} else {
		v.retryPending()
	}
}

func (v *volumes) podChanged(before, pod *corev1.Pod) {
	switch {
	case pod == nil:
		for _, claim := range model.ClaimsOf(before) {
			name := model.Name{Namespace: before.Namespace, Name: claim}
			model.RemoveFrom(v.users, name, before.UID)
			v.claims.Add(name)
		}
	case pod.Spec.NodeName != "" && (before == nil || before.Spec.NodeName == ""):
		for _, claim := range model.ClaimsOf(pod) {
			model.PutIn(v.users, model.Name{Namespace: pod.Namespace, Name: claim}, pod.UID, struct{}{})
		}
	}
}

func (v *volumes) syncClaim(name model.Name) error {
	claim := model.Get[*corev1.PersistentVolumeClaim](v.Env, model.Claim, name.Namespace, name.Name)
	v.pending.Remove(name)
	if claim == nil {
		return nil
	}
	if claim.DeletionTimestamp != nil {
		if v.users[name].Len() > 0 {
			return nil
		}
		return v.RemoveFinalizer(claim, claimProtection)
	}
	pv, err := v.volumeFor(claim)
	switch {
	case err != nil:
		return err
	case pv != nil:
		return v.bind(claim, pv)
	case claim.Status.Phase == corev1.ClaimBound:
		lost := *claim
		lost.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimLost}
		return v.UpdateStatus(&lost)
	}
	v.pending.Put(name, name)
	return nil
}

func (v *volumes) volumeFor(claim *corev1.PersistentVolumeClaim) (*corev1.PersistentVolume, error) {
	if claim.Spec.VolumeName != "" {
		pv := model.Get[*corev1.PersistentVolume](v.Env, model.Volume, "", claim.Spec.VolumeName)
		if pv == nil || pv.Spec.ClaimRef != nil && !volume.IsVolumeBoundToClaim(pv, claim) ||
			pv.Spec.ClaimRef == nil && claim.Status.Phase == corev1.ClaimPending && !satisfies(pv, claim) {
			return nil, nil
		}
		return pv, nil
	}
	class := v.ClassOf(claim)
	usable := slices.DeleteFunc(slices.Clone(v.free.Values()), func(pv *corev1.PersistentVolume) bool {
		return !volume.CheckAccessModes(claim, pv)
	})
	if pv, err := volume.FindMatchingVolume(claim, usable, nil, nil, model.WaitsForPod(class), true); pv != nil || err != nil {
		return pv, err
	}
	named := kube.NamesClass(claim)
	// A claim that never passed admission was made up for a dump, and must get a volume that any node can reach.
	if !named && slices.Contains(claim.Finalizers, claimProtection) {
		if late := kube.DefaultClass(v.List(kube.StorageClassKind, "", nil)); late != nil {
			// The edit causes another sync of the claim.
			_, err := model.Edit(v.Actor, claim, func(c *corev1.PersistentVolumeClaim) { c.Spec.StorageClassName = new(late.Name) })
			return nil, err
		}
	}
	// A claim that names no class gets a volume as if the cluster had a default
	// class. No provisioner serves a claim with a selector.
	if named && !model.Provisions(class) || claim.Spec.Selector != nil || model.WaitsForPod(class) && claim.Annotations[volume.AnnSelectedNode] == "" {
		return nil, nil
	}
	return v.provision(claim)
}

// satisfies reports whether a free volume meets the needs of a claim that names it.
func satisfies(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) bool {
	return pv.DeletionTimestamp == nil && pv.Spec.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) >= 0 &&
		volume.GetPersistentVolumeClass(pv) == volume.GetPersistentVolumeClaimClass(claim) &&
		!volume.CheckVolumeModeMismatches(&claim.Spec, &pv.Spec) && volume.CheckAccessModes(claim, pv)
}

func (v *volumes) bind(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) (err error) {
	if pv, err = v.Reserve(pv, claim); err != nil {
		return err
	}
	if err := v.setPhase(pv, corev1.VolumeBound); err != nil {
		return err
	}
	if claim.Spec.VolumeName == "" || claim.Annotations[volume.AnnBindCompleted] == "" && claim.Status.Phase != corev1.ClaimBound {
		if claim, err = model.Edit(v.Actor, claim, func(c *corev1.PersistentVolumeClaim) {
			if metav1.SetMetaDataAnnotation(&c.ObjectMeta, volume.AnnBindCompleted, "yes"); c.Spec.VolumeName == "" {
				metav1.SetMetaDataAnnotation(&c.ObjectMeta, volume.AnnBoundByController, "yes")
			}
			c.Spec.VolumeName = pv.Name
		}); err != nil {
			return err
		}
	}
	if claim.Status.Phase == corev1.ClaimBound {
		return v.expand(claim, pv)
	}
	bound := *claim
	bound.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, AccessModes: pv.Spec.AccessModes, Capacity: pv.Spec.Capacity}
	return v.UpdateStatus(&bound)
}

func (v *volumes) setPhase(pv *corev1.PersistentVolume, phase corev1.PersistentVolumePhase) error {
	if pv.Status.Phase == phase {
		return nil
	}
	changed := *pv
	changed.Status.Phase = phase
	return v.UpdateStatus(&changed)
}

func (v *volumes) syncVolume(name string) error {
	pv := model.Get[*corev1.PersistentVolume](v.Env, model.Volume, "", name)
	if pv == nil {
		return nil
	}
	ref, phase := pv.Spec.ClaimRef, corev1.VolumeAvailable
	if ref != nil && ref.UID != "" {
		if claim := model.Get[*corev1.PersistentVolumeClaim](v.Env, model.Claim, ref.Namespace, ref.Name); claim != nil && claim.UID == ref.UID {
			return nil
		}
		phase = corev1.VolumeReleased
	}
	switch {
	case pv.Status.Phase != phase:
		return v.setPhase(pv, phase)
	case pv.DeletionTimestamp != nil:
		return v.RemoveFinalizer(pv, volumeProtection)
	case phase == corev1.VolumeReleased && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete:
		return v.Delete(pv)
	}
	return nil
}
