package kubelet

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// forceDetach is how long Kubernetes waits for a dead node to unmount a volume that no pod there needs.
const forceDetach = 6 * time.Minute

func (w *worker) claimKeys() (keys []kube.Key) {
	for _, name := range model.ClaimsOf(w.pod) {
		keys = append(keys, kube.Key{Kind: model.Claim.GroupKind(), Namespace: w.pod.Namespace, Name: name})
	}
	return keys
}

// attach mounts the pod's claims, and reports whether it could. If not, the worker is woken when that may change.
func (w *worker) attach() bool {
	if w.claims != nil {
		return true
	}
	keys := w.claimKeys()
	for _, key := range keys {
		if !w.mayUse(key) {
			model.PutIn(w.waiting, key, w, w)
			return false
		}
	}
	w.take(keys)
	return true
}

func (w *worker) take(claims []kube.Key) {
	w.claims = claims
	for _, key := range claims {
		model.PutIn(w.users, key, w, w)
	}
}

// adoptClaims takes the claims of a pod that arrived running.
func (w *worker) adoptClaims() {
	w.take(w.claimKeys())
	for _, key := range w.claims {
		if w.usedElsewhere(key) {
			w.shared[key] = true
		}
	}
}

func (w *worker) usedElsewhere(claim kube.Key) bool {
	return slices.ContainsFunc(w.users[claim].Values(), func(other *worker) bool { return other.machine != w.machine })
}

func (w *worker) mayUse(key kube.Key) bool {
	claim, _ := w.Get(key).(*corev1.PersistentVolumeClaim)
	switch {
	case claim == nil || claim.Status.Phase != corev1.ClaimBound:
		return false
	case slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod):
		return w.users[key].Len() == 0
	case w.shared[key] || !w.usedElsewhere(key):
		return true
	}
	return !w.attachesToOne(model.Get[*corev1.PersistentVolume](w.Env, model.Volume, "", claim.Spec.VolumeName))
}

// attachesToOne reports whether a volume is kept to one node at a time. Kubernetes
// enforces ReadWriteOnce as it attaches, so it does not for volumes that are only mounted.
func (k *kubelets) attachesToOne(pv *corev1.PersistentVolume) bool {
	if pv == nil || slices.Contains(pv.Spec.AccessModes, corev1.ReadWriteMany) || slices.Contains(pv.Spec.AccessModes, corev1.ReadOnlyMany) {
		return false
	}
	if csi := pv.Spec.CSI; csi != nil {
		name := csi.Driver
		// A volume that the simulator made stands for one of its class's driver.
		class := model.Get[*storagev1.StorageClass](k.Env, model.StorageClass, "", pv.Spec.StorageClassName)
		if name == kube.VolumeDriver && class != nil {
			name = class.Provisioner
		}
		driver := model.Get[*storagev1.CSIDriver](k.Env, storagev1.SchemeGroupVersion.WithKind("CSIDriver"), "", name)
		return driver == nil || ptr.Deref(driver.Spec.AttachRequired, true)
	}
	return pv.Spec.HostPath == nil && pv.Spec.Local == nil && pv.Spec.NFS == nil && pv.Spec.AzureFile == nil
}

// detach releases the pod's claims. A machine that is down keeps them until it is back, or until forceDetach has passed.
func (w *worker) detach() {
	if w.claims == nil {
		return
	}
	node := model.Get[*corev1.Node](w.Env, model.Node, "", w.name)
	if w.up() || node != nil && slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService }) {
		w.dropClaims()
		return
	}
	w.mounted = append(w.mounted, w)
	w.After(forceDetach, w.dropClaims)
}

func (w *worker) dropClaims() {
	for _, key := range w.claims {
		model.RemoveFrom(w.users, key, w)
		w.wakeWaiting(key)
	}
	w.claims = nil
}
