package envtest

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/backend/live"
	"github.com/quorate-dev/quorate/sim/kube"
)

// headStart gives the real volume controller time to bind a claim to an existing volume.
const headStart = time.Second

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
		// The volume controller annotates a claim when its class's driver should act. A claim with
		// no class gets a volume too, unless it is about to get the default class.
		classless := !kube.NamesClass(obj) && kube.DefaultClass(p.List(kube.StorageClassKind, "", nil)) == nil
		wanted := classless || obj.Annotations[volume.AnnStorageProvisioner] != ""
		if wanted && obj.Spec.Selector == nil && obj.Spec.VolumeName == "" && obj.DeletionTimestamp == nil {
			pv := kube.NewVolume(p, obj)
			req.Verb, req.Name, req.Object = kube.Create, pv.Name, pv
			_, err := p.Do(req)
			return client.IgnoreAlreadyExists(err)
		}
	case *corev1.PersistentVolume:
		if obj.Annotations[volume.AnnDynamicallyProvisioned] == kube.VolumeDriver && obj.Status.Phase == corev1.VolumeReleased &&
			obj.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete {
			req.Verb, req.Name = kube.Delete, obj.Name
			_, err := p.Do(req)
			return client.IgnoreNotFound(err)
		}
	}
	return nil
}
