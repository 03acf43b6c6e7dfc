package rollout

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// replicaSetField indexes the cached pods by the UID of the ReplicaSet that controls them.
const replicaSetField = "replicaSet"

func byReplicaSet(pod client.Object) []string {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "ReplicaSet" {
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
		for i := range list.Items {
			if pod := &list.Items[i]; decision.IsUnreadyReplacement(pod, w, v.work) && (starting[w] == nil || pod.Name < starting[w].Name) {
				starting[w] = pod
			}
		}
	}
	return starting, nil
}

// listWorkload lists a workload's pods, which the caller must not change. A Deployment can have
// thousands, so they come from the cache if it has caught up with the drain.
func (v *visit) listWorkload(ctx context.Context, w nodestate.Workload, list *corev1.PodList) error {
	var which client.ListOption = client.MatchingFields{"metadata.name": w.Pod}
	if w.Pod == "" {
		err := v.Client.List(ctx, list, client.MatchingFields{replicaSetField: string(w.Owner)}, client.UnsafeDisableDeepCopy)
		if err != nil || v.showsDrain(list.Items) {
			return err
		}
		selector, err := labels.Parse(w.Selector)
		if err != nil {
			// Only damage makes it invalid, and that must not strand the node.
			list.Items = nil
			return nil
		}
		which = client.MatchingLabelsSelector{Selector: selector}
	}
	list.Items = nil
	return v.Live.List(ctx, list, client.InNamespace(w.Namespace), which)
}

// showsDrain reports whether a ReplicaSet's pods include one made since the node's work began, and none left on the node.
// A replacement is made as soon as an eviction begins, so such a list holds the replacements.
func (v *visit) showsDrain(pods []corev1.Pod) (replaced bool) {
	began := v.work.Started.Truncate(time.Second)
	for i := range pods {
		if pods[i].Spec.NodeName == v.name {
			return false
		}
		replaced = replaced || !pods[i].CreationTimestamp.Time.Before(began)
	}
	return replaced
}
