package dump

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/sim/kube"
)

// IsWorkPod reports whether an object is a dumped pod in which Quorate's operator ran a step on a node. If it were loaded, it
// would never finish, since its command is withheld. If it is left out, the operator creates it again.
func IsWorkPod(obj *unstructured.Unstructured) bool {
	_, staged, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "labels", "quorate.dev/stage")
	return staged && obj.GroupVersionKind().GroupKind() == kube.PodKind && Holds(obj)
}
