package kubelet

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/pki"
)

// mountsOf gives a binary's container its volumes, as they are now.
func (w *worker) mountsOf(spec *corev1.Container, env map[string]string) (mounts []kube.Mount) {
	for _, at := range spec.VolumeMounts {
		i := slices.IndexFunc(w.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == at.Name })
		m := kube.Mount{Path: at.MountPath, SubPath: at.SubPath + expand(at.SubPathExpr, env), ReadOnly: at.ReadOnly}
		switch v := &w.pod.Spec.Volumes[i]; {
		case v.DownwardAPI != nil:
			m.Files = w.downwardFiles(w.pod, v.DownwardAPI.Items)
		case v.ConfigMap != nil || v.Secret != nil:
			w.mount(v)
			m.Files = w.files[v.Name]
		case v.Projected != nil:
			w.mount(v)
			m.Files = w.withIdentity(w.files[v.Name], v.Projected)
		case v.PersistentVolumeClaim != nil:
			if claim := w.Get(kube.Key{Kind: model.Claim.GroupKind(), Namespace: w.pod.Namespace, Name: v.PersistentVolumeClaim.ClaimName}); claim != nil {
				// A volume that is retained outlives its claim.
				m.Storage = "volume/" + cmp.Or(claim.(*corev1.PersistentVolumeClaim).Spec.VolumeName, string(claim.GetUID()))
				break
			}
			m.Storage = string(w.pod.UID) + "/" + v.Name
		case v.HostPath != nil:
			m.Storage, m.SubPath = fmt.Sprint("machine/", w.id), path.Join("/", v.HostPath.Path, path.Join("/", m.SubPath))
			if ptr.Deref(v.HostPath.Type, "") != corev1.HostPathDirectoryOrCreate {
				w.Unmodelled(w.pod, "a hostPath is a folder that holds only what pods have written there")
			}
		default:
			if m.Storage = string(w.pod.UID) + "/" + v.Name; v.EmptyDir == nil && v.Ephemeral == nil {
				w.Unmodelled(w.pod, "a CSI or other outside volume is an empty folder")
			}
		}
		mounts = append(mounts, m)
	}
	return mounts
}

// withIdentity adds the parts of a projected volume that come from no ConfigMap or Secret.
func (w *worker) withIdentity(stored map[string]string, volume *corev1.ProjectedVolumeSource) map[string]string {
	files := map[string]string{}
	maps.Copy(files, stored)
	for _, s := range volume.Sources {
		switch {
		case s.DownwardAPI != nil:
			maps.Copy(files, w.downwardFiles(w.pod, s.DownwardAPI.Items))
		case s.ServiceAccountToken != nil:
			files[s.ServiceAccountToken.Path] = pki.Token(map[string]string{
				"iss": pki.Issuer, "aud": cmp.Or(s.ServiceAccountToken.Audience, pki.Issuer), "sub": kube.UserOf(w.pod.Namespace, w.pod.Spec.ServiceAccountName),
			})
		case s.ConfigMap != nil && s.ConfigMap.Name == "kube-root-ca.crt":
			// On a real control plane too, a binary reaches the server through the harness.
			files[corev1.ServiceAccountRootCAKey] = pki.Root()
		}
	}
	return files
}

// remountAfter updates the volumes of the binaries that a change may concern.
func (k *kubelets) remountAfter(c *kube.Change) {
	for _, b := range k.binaries.Values() {
		if pod := b.w.pod; c.Key.Namespace == pod.Namespace && (mounts(pod, c.Key) || c.Key.Kind == kube.PodKind && c.Key.Name == pod.Name) {
			b.remount()
		}
	}
}

func mounts(pod *corev1.Pod, key kube.Key) bool {
	isMap, isSecret := key.Kind == kube.ConfigMapKind, key.Kind == kube.SecretKind
	return (isMap || isSecret) && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return isMap && v.ConfigMap != nil && v.ConfigMap.Name == key.Name || isSecret && v.Secret != nil && v.Secret.SecretName == key.Name ||
			v.Projected != nil && slices.ContainsFunc(v.Projected.Sources, func(s corev1.VolumeProjection) bool {
				return isMap && s.ConfigMap != nil && s.ConfigMap.Name == key.Name || isSecret && s.Secret != nil && s.Secret.Name == key.Name
			})
	})
}
