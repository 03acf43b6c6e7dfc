package envtest

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/backend/live"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	driver = "volumes.quorate.dev"
	// headStart lets the real volume controller bind a claim to a volume that exists.
	headStart = time.Second
)

// provisioner stands in for storage drivers, and makes the volumes that the
// simulator would. The real volume controller binds them.
type provisioner struct{ live.Host }

func (p provisioner) changed(c *kube.Change) {
	switch c.New.(type) {
	case *corev1.PersistentVolumeClaim, *corev1.PersistentVolume:
		p.After(headStart, func() {
			if err := p.sync(p.Get(c.Key)); err != nil {
				p.Fail(fmt.Errorf("standing in for the storage driver of %s: %w", c.Key, err))
			}
		})
	}
}

func (p provisioner) sync(obj client.Object) error {
	req := &kube.Request{Origin: kube.Origin{Actor: "provisioner"}, Kind: corev1.SchemeGroupVersion.WithKind("PersistentVolume")}
	switch obj := obj.(type) {
	case *corev1.PersistentVolumeClaim:
		// The volume controller says when a class's driver should act. A claim with no class gets a volume too, unless it is about to get the default class.
		classless := !kube.NamesClass(obj) && kube.DefaultClass(p.List(kube.StorageClassKind, "", nil)) == nil
		wanted := classless || obj.Annotations[volume.AnnStorageProvisioner] != ""
		if wanted && obj.Spec.Selector == nil && obj.Spec.VolumeName == "" && obj.DeletionTimestamp == nil {
			pv := p.volumeFor(obj.DeepCopy())
			req.Verb, req.Name, req.Object = kube.Create, pv.Name, pv
			_, err := p.Do(req)
			return client.IgnoreAlreadyExists(err)
		}
	case *corev1.PersistentVolume:
		if obj.Annotations[volume.AnnDynamicallyProvisioned] == driver && obj.Status.Phase == corev1.VolumeReleased &&
			obj.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete {
			req.Verb, req.Name = kube.Delete, obj.Name
			_, err := p.Do(req)
			return client.IgnoreNotFound(err)
		}
	}
	return nil
}

func (p provisioner) volumeFor(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{
		Name: "pvc-" + string(claim.UID), Annotations: map[string]string{volume.AnnDynamicallyProvisioned: driver},
	}}
	spec := &pv.Spec
	spec.Capacity, spec.AccessModes, spec.VolumeMode = claim.Spec.Resources.Requests, claim.Spec.AccessModes, claim.Spec.VolumeMode
	spec.ClaimRef = &corev1.ObjectReference{APIVersion: "v1", Kind: claim.Kind, Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
	spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: pv.Name}
	spec.StorageClassName, spec.PersistentVolumeReclaimPolicy = volume.GetPersistentVolumeClaimClass(claim), corev1.PersistentVolumeReclaimDelete

	if class, ok := p.Get(kube.Key{Kind: kube.StorageClassKind, Name: spec.StorageClassName}).(*storagev1.StorageClass); ok {
		spec.PersistentVolumeReclaimPolicy = ptr.Deref(class.ReclaimPolicy, spec.PersistentVolumeReclaimPolicy)
	}
	if node := p.Get(kube.Key{Kind: kube.NodeKind, Name: claim.Annotations[volume.AnnSelectedNode]}); node != nil {
		spec.NodeAffinity = near(node.GetLabels())
	}
	return pv
}

// near ties a volume to a node's zone or, if it has none, to the node.
func near(node map[string]string) *corev1.VolumeNodeAffinity {
	for _, label := range []string{corev1.LabelTopologyZone, corev1.LabelHostname} {
		if value := node[label]; value != "" {
			is := corev1.NodeSelectorRequirement{Key: label, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}
			term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{is}}
			return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}}
		}
	}
	return nil
}
