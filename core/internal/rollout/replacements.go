package rollout

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// startingReplacements finds, for each workload that the drain evicted from, a replacement that is not ready yet.
func (v *visit) startingReplacements(ctx context.Context) (map[nodestate.Workload]*corev1.Pod, error) {
	starting := map[nodestate.Workload]*corev1.Pod{}
	for _, w := range v.work.Evicted {
		var which client.ListOption = client.MatchingFields{"metadata.name": w.Pod}
		if w.Pod == "" {
			selector, err := labels.Parse(w.Selector)
			if err != nil {
				// Only damage makes it invalid, and that must not strand the node.
				continue
			}
			which = client.MatchingLabelsSelector{Selector: selector}
		}
		var list corev1.PodList
		if err := v.Live.List(ctx, &list, client.InNamespace(w.Namespace), which); err != nil {
			return nil, fmt.Errorf("listing the replacements of the pods evicted from node %s: %w", v.name, err)
		}
		pods := kube.SortedPods(&list)
		if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return decision.Replaces(pod, w, v.work) }); i >= 0 {
			starting[w] = pods[i]
		}
	}
	return starting, nil
}
