package endstate

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// installation knows which of a packaged operator's own objects and fields change whenever it restarts.
type installation struct {
	plugin.Packaged
	// mounted holds the Secrets that its pods mount.
	mounted map[kube.Key]bool
}

func installationOf(op *plugin.Operator) installation {
	if op.Packaged == nil {
		return installation{}
	}
	return installation{Packaged: *op.Packaged, mounted: map[kube.Key]bool{}}
}

// workloadOf returns the operator's workload to which a pod or a ReplicaSet belongs, or nil.
func (in *installation) workloadOf(obj client.Object) *supervise.Part {
	for i := range in.Parts {
		w := &in.Parts[i]
		switch obj := obj.(type) {
		case *corev1.Pod:
			if w.Owns(obj) {
				return w
			}
		case *appsv1.ReplicaSet:
			if owner := metav1.GetControllerOfNoCopy(obj); owner != nil && owner.Kind == w.Key.Kind.Kind && owner.Name == w.Key.Name && obj.Namespace == w.Key.Namespace {
				return w
			}
		}
	}
	return nil
}

func (in *installation) noteMounts(obj client.Object) {
	if pod, ok := obj.(*corev1.Pod); ok {
		for i := range pod.Spec.Volumes {
			if source := pod.Spec.Volumes[i].Secret; source != nil {
				in.mounted[kube.Key{Kind: kube.SecretKind, Namespace: pod.Namespace, Name: source.SecretName}] = true
			}
		}
	}
}

// ignores lists the fields of the operator's workloads that a restart changes. The number of
// ready pods is still compared, since an operator should recover fully.
func (in *installation) ignores() (ignores []scenario.Ignore) {
	for _, w := range in.Parts {
		ignores = append(ignores, scenario.Ignore{Kind: w.Key.Kind.String(), Namespace: w.Key.Namespace, Name: w.Key.Name, Fields: []string{
			"spec.template.metadata.annotations.kubectl.kubernetes.io/restartedAt",
			"status.replicas", "status.update*", "status.current*", "status.unavailableReplicas", "status.terminatingReplicas",
		}})
	}
	return ignores
}

// isOwnSecret reports whether a Secret is part of the operator's installation, such as its webhook's certificate.
func (in *installation) isOwnSecret(key kube.Key) bool {
	return key.Kind == kube.SecretKind && (in.mounted[key] || slices.ContainsFunc(in.Install, func(u *unstructured.Unstructured) bool {
		issued, _, _ := unstructured.NestedString(u.Object, "spec", "secretName")
		return kube.KeyOf(u) == key || u.GetKind() == "Certificate" && u.GetNamespace() == key.Namespace && issued == key.Name
	}))
}

// maskCertificates keeps the fact that there is a certificate or a key, and drops its bytes.
func (in *installation) maskCertificates(obj client.Object, out fields) {
	if len(in.Parts) == 0 {
		return
	}
	own := in.isOwnSecret(kube.KeyOf(obj))
	for at, value := range out {
		config, isBundle := strings.CutSuffix(at, "caBundle")
		servedByIt := isBundle && slices.ContainsFunc(in.Parts, func(w supervise.Part) bool {
			return out[config+"service.namespace"] == strconv.Quote(w.Key.Namespace)
		})
		if (own || servedByIt) && strings.HasPrefix(value, `"`+base64.StdEncoding.EncodeToString([]byte("-----BEGI"))) {
			out[at] = "<generated>"
		}
	}
}
