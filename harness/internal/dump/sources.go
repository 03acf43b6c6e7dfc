package dump

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// completeSources makes empty stand-ins for the ConfigMaps and Secrets that a pod reads.
func (d *Dump) completeSources(pod *corev1.Pod) {
	need := func(kind, name string, items ...corev1.KeyToPath) {
		if d.get(kind, pod.Namespace, name) == nil {
			meta := metav1.ObjectMeta{Namespace: pod.Namespace, Name: name}
			if kind == "Secret" {
				d.invent(kind, &corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{}})
			} else {
				d.invent(kind, &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{}})
			}
		}
		// What came from the dump stays as it is.
		source := d.get(kind, pod.Namespace, name)
		if source.GetUID() != "" || source.GetResourceVersion() != "" {
			return
		}
		for _, item := range items {
			if secret, ok := source.(*corev1.Secret); ok {
				secret.Data[item.Key] = nil
			} else if config, ok := source.(*corev1.ConfigMap); ok {
				config.Data[item.Key] = ""
			}
		}
	}
	for i := range pod.Spec.Volumes {
		switch v := &pod.Spec.Volumes[i]; {
		case v.ConfigMap != nil:
			need("ConfigMap", v.ConfigMap.Name, v.ConfigMap.Items...)
		case v.Secret != nil:
			need("Secret", v.Secret.SecretName, v.Secret.Items...)
		case v.Projected != nil:
			for _, s := range v.Projected.Sources {
				if s.ConfigMap != nil {
					need("ConfigMap", s.ConfigMap.Name, s.ConfigMap.Items...)
				} else if s.Secret != nil {
					need("Secret", s.Secret.Name, s.Secret.Items...)
				}
			}
		}
	}
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, from := range c.EnvFrom {
			if from.ConfigMapRef != nil {
				need("ConfigMap", from.ConfigMapRef.Name)
			} else if from.SecretRef != nil {
				need("Secret", from.SecretRef.Name)
			}
		}
		for _, v := range c.Env {
			if from := v.ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
				need("ConfigMap", from.ConfigMapKeyRef.Name, corev1.KeyToPath{Key: from.ConfigMapKeyRef.Key})
			} else if from != nil && from.SecretKeyRef != nil {
				need("Secret", from.SecretKeyRef.Name, corev1.KeyToPath{Key: from.SecretKeyRef.Key})
			}
		}
	}
}

func anyClaim() corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}
}

// completeClaims gives a placed pod the claims and volumes that it must have had.
func (d *Dump) completeClaims(pod *corev1.Pod) {
	const anywhere = "Volumes that the dump lacks can be reached from any node, which may hide a pod that cannot move"
	for _, v := range pod.Spec.Volumes {
		if pod.Spec.NodeName == "" {
			return
		}
		if v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil {
			d.completeClass(v.Ephemeral.VolumeClaimTemplate.Spec.StorageClassName)
		}
		if v.PersistentVolumeClaim == nil {
			continue
		}
		name := v.PersistentVolumeClaim.ClaimName
		claim, found := d.get("PersistentVolumeClaim", pod.Namespace, name).(*corev1.PersistentVolumeClaim)
		if !found {
			// The simulator binds a claim that names no class.
			claim = &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: name}, Spec: anyClaim()}
			d.invent("PersistentVolumeClaim", claim)
			d.assume(anywhere, claim)
		}
		if volume := claim.Spec.VolumeName; volume != "" && d.get("PersistentVolume", "", volume) == nil {
			d.invent("PersistentVolume", &corev1.PersistentVolume{
				ObjectMeta: metav1.ObjectMeta{Name: volume},
				Spec: corev1.PersistentVolumeSpec{
					Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes,
					ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: name, UID: claim.UID},
					PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/" + volume}},
				},
				Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound},
			})
			d.assume(anywhere, claim)
		}
	}
}

func (d *Dump) completeClass(name *string) {
	const kind = "StorageClass.storage.k8s.io"
	if name != nil && *name != "" && d.get(kind, "", *name) == nil {
		d.invent(kind, &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: *name}, Provisioner: "volumes.quorate.dev"})
	}
}
