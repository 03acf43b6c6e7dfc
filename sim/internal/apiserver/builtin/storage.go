package builtin

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/kube"
)

func claimHooks() hooks[corev1.PersistentVolumeClaim] {
	return hooks[corev1.PersistentVolumeClaim]{
		defaults: defaultClaim, admit: admitClaim, admitValidating: admitClaimValidating, validate: validateClaim,
		prepare: func(claim, old *corev1.PersistentVolumeClaim, cluster rules.Cluster) error {
			if old == nil {
				defaultClaim(claim)
				cluster.DefaultedOnRead()
			}
			return nil
		},
	}
}

func admitClaimValidating(claim, old *corev1.PersistentVolumeClaim, cluster rules.Cluster) error {
	if err := checkClaimLimits(claim, cluster); err != nil {
		return err
	}
	return admitResize(claim, old, cluster)
}

func defaultClaim(claim *corev1.PersistentVolumeClaim) {
	setIfZero(&claim.Status.Phase, corev1.ClaimPending)
	defaultClaimSpec(&claim.Spec)
}

func defaultClaimSpec(spec *corev1.PersistentVolumeClaimSpec) {
	setIfNil(&spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	roundResources(spec.Resources.Requests)
}

// admitClaim models the plugins StorageObjectInUseProtection and DefaultStorageClass.
func admitClaim(claim, old *corev1.PersistentVolumeClaim, cluster rules.Cluster) error {
	if old != nil {
		return nil
	}
	addFinalizer(&claim.ObjectMeta, "kubernetes.io/pvc-protection")
	if kube.NamesClass(claim) {
		return nil
	}
	if class := kube.DefaultClass(cluster.List(kube.StorageClassKind, "", nil)); class != nil {
		claim.Spec.StorageClassName = new(class.Name)
	}
	return nil
}

// admitResize models the plugin PersistentVolumeClaimResize.
func admitResize(claim, old *corev1.PersistentVolumeClaim, cluster rules.Cluster) error {
	if old == nil || claim.Spec.Resources.Requests.Storage().Cmp(*old.Spec.Resources.Requests.Storage()) <= 0 || old.Status.Phase != corev1.ClaimBound {
		return nil
	}
	key := kube.Key{Kind: kube.StorageClassKind, Name: volume.GetPersistentVolumeClaimClass(old)}
	if class, ok := cluster.Get(key).(*storagev1.StorageClass); ok && ptr.Deref(class.AllowVolumeExpansion, false) {
		return nil
	}
	return apierrors.NewForbidden(corev1.Resource("persistentvolumeclaims"), claim.Name,
		errors.New("only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize"))
}

func addFinalizer(m *metav1.ObjectMeta, finalizer string) {
	if !slices.Contains(m.Finalizers, finalizer) {
		m.Finalizers = append(slices.Clip(m.Finalizers), finalizer)
	}
}

func validateClaim(claim, old *corev1.PersistentVolumeClaim) field.ErrorList {
	var c check
	path := specPath()
	c.required(path.Child("accessModes"), len(claim.Spec.AccessModes) > 0)
	size, sized := claim.Spec.Resources.Requests[corev1.ResourceStorage]
	if at := path.Child("resources").Key("storage"); c.required(at, sized) && size.Sign() <= 0 {
		c.invalid(at, size.String(), "must be greater than zero")
	}
	if old == nil {
		return c.errs
	}
	rest := claim.Spec
	if old.Spec.VolumeName == "" {
		rest.VolumeName = ""
	}
	if old.Spec.StorageClassName == nil {
		rest.StorageClassName = nil
	}
	if old.Status.Phase == corev1.ClaimBound {
		rest.Resources.Requests, rest.VolumeAttributesClassName = old.Spec.Resources.Requests, old.Spec.VolumeAttributesClassName
	}
	if !shape.Equal(&rest, &old.Spec) {
		c.add(field.Forbidden(path, "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims"))
	}
	if size.Cmp(*old.Spec.Resources.Requests.Storage()) < 0 && size.Cmp(*old.Status.Capacity.Storage()) <= 0 {
		c.add(field.Forbidden(path.Child("resources", "requests", "storage"), "field can not be less than status.capacity"))
	}
	return c.errs
}

func volumeHooks() hooks[corev1.PersistentVolume] {
	return hooks[corev1.PersistentVolume]{
		defaults: func(pv *corev1.PersistentVolume) {
			setIfZero(&pv.Status.Phase, corev1.VolumePending)
			setIfZero(&pv.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
			setIfNil(&pv.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
			if pv.Spec.HostPath != nil {
				setIfNil(&pv.Spec.HostPath.Type, corev1.HostPathUnset)
			}
		},
		admit: func(pv, old *corev1.PersistentVolume, _ rules.Cluster) error {
			if old == nil {
				addFinalizer(&pv.ObjectMeta, "kubernetes.io/pv-protection")
			}
			return nil
		},
		prepare: func(pv, old *corev1.PersistentVolume, cluster rules.Cluster) error {
			if old == nil {
				pv.Status.Phase, pv.Status.LastPhaseTransitionTime = corev1.VolumePending, new(shape.Stamp(cluster.Now()))
			}
			return nil
		},
	}
}

func defaultStorageClass(class *storagev1.StorageClass) {
	setIfNil(&class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
	setIfNil(&class.VolumeBindingMode, storagev1.VolumeBindingImmediate)
}

func validateStorageClass(class, old *storagev1.StorageClass) field.ErrorList {
	var c check
	c.required(field.NewPath("provisioner"), class.Provisioner != "")
	if old != nil {
		immutable(&c, field.NewPath("provisioner"), &class.Provisioner, &old.Provisioner)
		immutable(&c, field.NewPath("parameters"), &class.Parameters, &old.Parameters)
		immutable(&c, field.NewPath("reclaimPolicy"), &class.ReclaimPolicy, &old.ReclaimPolicy)
		immutable(&c, field.NewPath("volumeBindingMode"), &class.VolumeBindingMode, &old.VolumeBindingMode)
	}
	return c.errs
}

func defaultDriver(driver *storagev1.CSIDriver) {
	spec := &driver.Spec
	setIfNil(&spec.AttachRequired, true)
	setIfNil(&spec.PodInfoOnMount, false)
	setIfNil(&spec.StorageCapacity, false)
	setIfNil(&spec.RequiresRepublish, false)
	setIfNil(&spec.SELinuxMount, false)
	setIfNil(&spec.FSGroupPolicy, storagev1.ReadWriteOnceWithFSTypeFSGroupPolicy)
	if len(spec.VolumeLifecycleModes) == 0 {
		spec.VolumeLifecycleModes = []storagev1.VolumeLifecycleMode{storagev1.VolumeLifecyclePersistent}
	}
}
