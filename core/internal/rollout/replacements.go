package rollout

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// unreadyOfField indexes the cached pods that are not ready by the UID of the ReplicaSet that controls them.
const unreadyOfField = "unreadyOf"

func unreadyOf(obj client.Object) []string {
	if owner := metav1.GetControllerOfNoCopy(obj); owner != nil && owner.Kind == "ReplicaSet" && !kube.Serving(obj.(*corev1.Pod)) {
		return []string{string(owner.UID)}
	}
	return nil
}

// startingReplacements finds, for each workload that the drain evicted from, a replacement that is not ready yet.
func (v *visit) startingReplacements(ctx context.Context) (map[nodestate.Workload]*corev1.Pod, error) {
	starting := map[nodestate.Workload]*corev1.Pod{}
	for _, w := range v.work.Evicted {
		var list corev1.PodList
		if err := v.listWorkload(ctx, w, &list); err != nil {
			return nil, fmt.Errorf("listing the replacements of the pods evicted from node %s: %w", v.name, err)
		}
		for _, pod := range kube.SortedPods(&list) {
			if decision.IsUnreadyReplacement(pod, w, v.work) {
				starting[w] = pod
				break
			}
		}
	}
	return starting, nil
}

// listWorkload lists at least the unready pods of a workload. A Deployment can have thousands
// of pods, so they come from the cache if the watch has got as far as the end of the drain.
func (v *visit) listWorkload(ctx context.Context, w nodestate.Workload, list *corev1.PodList) error {
	if w.Pod != "" {
		return v.Live.List(ctx, list, client.InNamespace(w.Namespace), client.MatchingFields{"metadata.name": w.Pod})
	}
	if v.inbox.podsSeenThrough(v.work.UncordonedAt) {
		return v.Client.List(ctx, list, client.MatchingFields{unreadyOfField: string(w.Owner)})
	}
	selector, err := labels.Parse(w.Selector)
	if err != nil {
		// Only damage makes it invalid, and that must not strand the node.
		return nil
	}
	return v.Live.List(ctx, list, client.InNamespace(w.Namespace), client.MatchingLabelsSelector{Selector: selector})
}
