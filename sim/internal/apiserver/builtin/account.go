package builtin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	defaultAccount = "default"
	tokenPath      = "/var/run/secrets/kubernetes.io/serviceaccount"
	tokenPrefix    = "kube-api-access-"
	// tokenVolume ends in five random letters on a real server. Here they are fixed, so that two runs end alike.
	tokenVolume = tokenPrefix + "qrt5x"
)

// tokenSource is shared by all pods, as stored objects never change.
var tokenSource = &corev1.ProjectedVolumeSource{
	DefaultMode: new(corev1.ProjectedVolumeSourceDefaultMode),
	Sources: []corev1.VolumeProjection{
		{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token", ExpirationSeconds: new(int64(3607))}},
		{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"}, Items: []corev1.KeyToPath{{Key: "ca.crt", Path: "ca.crt"}},
		}},
		{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{
			{Path: "namespace", FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.namespace"}},
		}}},
	},
}

// accountOf finds the ServiceAccount of a new pod. It returns nil if the admission plugin ServiceAccount would skip the pod.
func accountOf(pod *corev1.Pod, cluster rules.Cluster) (*corev1.ServiceAccount, error) {
	if _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; mirror || !cluster.AdmitsAccounts() {
		return nil, nil
	}
	name := cmp.Or(pod.Spec.ServiceAccountName, defaultAccount)
	if account, ok := cluster.Get(kube.Key{Kind: schema.GroupKind{Kind: "ServiceAccount"}, Namespace: pod.Namespace, Name: name}).(*corev1.ServiceAccount); ok {
		return account, nil
	}
	if name == defaultAccount {
		// A real server waits for the default account, which a controller is about to create.
		return &corev1.ServiceAccount{}, nil
	}
	return nil, fmt.Errorf("error looking up service account %s/%s: serviceaccount %q not found", pod.Namespace, name, name)
}

// admitAccount gives a new pod its account, and that account's token and pull secrets.
func admitAccount(pod *corev1.Pod, cluster rules.Cluster) error {
	account, err := accountOf(pod, cluster)
	if account == nil {
		return err
	}
	spec := &pod.Spec
	spec.ServiceAccountName = cmp.Or(spec.ServiceAccountName, defaultAccount)
	spec.DeprecatedServiceAccount = spec.ServiceAccountName
	if len(spec.ImagePullSecrets) == 0 {
		spec.ImagePullSecrets = account.ImagePullSecrets
	}
	if ptr.Deref(cmp.Or(spec.AutomountServiceAccountToken, account.AutomountServiceAccountToken), true) {
		mountToken(spec)
	}
	return nil
}

func mountToken(spec *corev1.PodSpec) {
	name, needed := tokenVolume, false
	at := slices.IndexFunc(spec.Volumes, func(v corev1.Volume) bool { return strings.HasPrefix(v.Name, tokenPrefix) })
	if at >= 0 {
		name = spec.Volumes[at].Name
	}
	editContainers(spec, func(c *corev1.Container, _ bool) {
		if !slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == tokenPath }) {
			c.VolumeMounts, needed = append(slices.Clip(c.VolumeMounts), corev1.VolumeMount{Name: name, ReadOnly: true, MountPath: tokenPath}), true
		}
	})
	if needed && at < 0 {
		spec.Volumes = append(slices.Clip(spec.Volumes), corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{Projected: tokenSource}})
	}
}

// editContainers passes shallow copies to edit, since the containers may be shared with the object's write history.
func editContainers(spec *corev1.PodSpec, edit func(c *corev1.Container, init bool)) {
	spec.Containers, spec.InitContainers = slices.Clone(spec.Containers), slices.Clone(spec.InitContainers)
	for i := range spec.Containers {
		edit(&spec.Containers[i], false)
	}
	for i := range spec.InitContainers {
		edit(&spec.InitContainers[i], true)
	}
}
