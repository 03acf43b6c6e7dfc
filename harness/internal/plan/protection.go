package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/sim/kube"
)

// ProtectionHeading heads the manifests that a plan suggests.
const ProtectionHeading = "To protect them, apply"

// protections writes the manifests that would protect the unprotected StatefulSets.
func (w *watcher) protections() (string, error) {
	var documents []string
	for _, key := range slices.SortedFunc(maps.Keys(w.unprotected), kube.Key.Compare) {
		set, ok := w.world.Get(key).(*appsv1.StatefulSet)
		if !ok || w.Protection == nil {
			continue
		}
		if obj := w.Protection(set); obj != nil {
			text, err := yaml.Marshal(obj)
			if err != nil {
				return "", fmt.Errorf("writing what would protect %s: %w", key, err)
			}
			documents = append(documents, "---\n"+string(text))
		}
	}
	return strings.Join(documents, ""), nil
}
