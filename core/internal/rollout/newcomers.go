package rollout

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

func (m *memory) isNew(node *corev1.Node, record nodestate.Record, latest *v1alpha1.NodeRolloutRevision) bool {
	return decision.New(m.view.Spec, node, record, latest.CreationTimestamp.Time, m.view.Updated() > 0 || succeeded(latest))
}

// findNewcomers takes from the cache the new nodes that seem empty. It matters only while no window is open.
func (a *admission) findNewcomers(ctx context.Context) error {
	if open(a.memory.spec.Windows, now()) {
		return nil
	}
	for _, name := range sorted(a.memory.view.Unknown) {
		if !a.memory.isNew(a.index.Get(name).Meta, nodestate.Record{}, a.latest) {
			continue
		}
		var list corev1.PodList
		if err := a.Client.List(ctx, &list, client.MatchingFields{nodeNameField: name}); err != nil {
			return fmt.Errorf("listing the pods on node %s: %w", name, err)
		}
		if decision.Occupied(kube.SortedPods(&list)) {
			// No event says that a node which is not held has emptied.
			a.wakeIn(requeue.ConfigRetry)
		} else {
			a.newcomers = append(a.newcomers, name)
		}
	}
	return nil
}

// occupied reports whether work runs on the visit's node, a quorum's member that no drain would move included.
func (v *visit) occupied(ctx context.Context, o *decision.Observation) (bool, error) {
	here, err := v.pods(ctx, o)
	if err != nil || decision.Occupied(here) {
		return true, err
	}
	groups, err := v.quorums.Groups(ctx)
	return slices.ContainsFunc(groups, func(g decision.Quorum) bool {
		return slices.ContainsFunc(g.Pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == v.name })
	}), err
}
