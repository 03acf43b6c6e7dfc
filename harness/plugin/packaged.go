package plugin

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// Packaged is an operator as it is shipped: manifests, and the binaries in their images.
// The command line makes one from the file that --operator names.
type Packaged struct {
	supervise.Binaries
	// Install holds its manifests, but for the CRDs.
	Install []*unstructured.Unstructured
	// Excused are the requests that it makes expecting a refusal. A field is a pattern, and an empty one matches anything.
	Excused []kube.Access
	// UpgradeTo, if set, is the image to which the fuzzer upgrades it.
	UpgradeTo string
}
