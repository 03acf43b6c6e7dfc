package builtin

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
)

// admitRuntime gives a new pod the overhead and the placement of its RuntimeClass.
func admitRuntime(spec *corev1.PodSpec, cluster rules.Cluster) error {
	if spec.RuntimeClassName == nil {
		return nil
	}
	class, ok := cluster.Get(kube.Key{Kind: schema.GroupKind{Group: nodev1.GroupName, Kind: "RuntimeClass"}, Name: *spec.RuntimeClassName}).(*nodev1.RuntimeClass)
	if !ok {
		return fmt.Errorf("pod rejected: RuntimeClass %q not found", *spec.RuntimeClassName)
	}
	if class.Overhead != nil {
		if len(spec.Overhead) > 0 && !equality.Semantic.DeepEqual(spec.Overhead, class.Overhead.PodFixed) {
			return errors.New("pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead")
		}
		spec.Overhead = maps.Clone(class.Overhead.PodFixed)
	}
	if class.Scheduling == nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(class.Scheduling.NodeSelector)) {
		value := class.Scheduling.NodeSelector[key]
		if own, ok := spec.NodeSelector[key]; ok && own != value {
			return fmt.Errorf("conflict: runtimeClass.scheduling.nodeSelector[%s] = %s; pod.spec.nodeSelector[%[1]s] = %[3]s", key, value, own)
		}
		spec.NodeSelector = withEntry(spec.NodeSelector, key, value)
	}
	for _, wanted := range class.Scheduling.Tolerations {
		if !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&wanted) }) {
			spec.Tolerations = append(slices.Clip(spec.Tolerations), wanted)
		}
	}
	return nil
}
