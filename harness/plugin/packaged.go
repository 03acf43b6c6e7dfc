package plugin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// Packaged is an operator as it is shipped: manifests, and the binaries in their images.
// The command line makes one from the file that --operator names.
type Packaged struct {
	supervise.Binaries
	// Install holds the operator's manifests, except the CRDs.
	Install []*unstructured.Unstructured
	// CRDs replace the CRDs of the same names in Operator.
	CRDs []*unstructured.Unstructured
	// File is where it is described, for messages.
	File string
	// Quorums are judged in every scenario that has none of the same name.
	Quorums []scenario.Quorum
	// Excused are the requests that the operator expects RBAC to refuse. Each field is a pattern, and an empty one matches
	// anything.
	Excused []kube.Access
	// UpgradeTo, if set, is the image to which the fuzzer upgrades it.
	UpgradeTo string
}

// IsReplica reports whether an object is a pod of the operator's own workloads. A nil Packaged has none.
func (p *Packaged) IsReplica(obj client.Object) bool {
	pod, isPod := obj.(*corev1.Pod)
	return p != nil && isPod && slices.ContainsFunc(p.Parts, func(w supervise.Part) bool { return w.Owns(pod) })
}
