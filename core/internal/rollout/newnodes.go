package rollout

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/fleet"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/internal/quorum"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

// findNewNodes finds, in the cache, the new nodes that seem to run no workloads.
func (a *admission) findNewNodes(ctx context.Context) error {
	view, s := a.state.view, &a.rollout.Spec
	var tainting []*fleet.View
	for _, m := range a.rollouts {
		if m.view != nil && len(m.view.Spec.StartupTaints) > 0 {
			tainting = append(tainting, m.view)
		}
	}
	if len(s.Windows) == 0 && len(tainting) == 0 {
		return nil
	}
	var groups []decision.Quorum
	a.newNodes = map[string]bool{}
	for _, name := range sorted(view.NeverUsed) {
		node := a.index.Get(name).Meta
		// The rollout that names the taint may be waiting for this one.
		spare := slices.ContainsFunc(tainting, func(v *fleet.View) bool {
			return nodestate.Tainted(node, v.Spec.StartupTaints...) && fleet.Selects(v.Selector, node.Labels)
		})
		if !spare && (len(s.Windows) == 0 || !decision.JoinedDuringRollout(node, a.latest.CreationTimestamp.Time, view.Updated() > 0 || succeeded(a.latest))) {
			continue
		}
		var list corev1.PodList
		err := a.Client.List(ctx, &list, client.MatchingFields{nodeNameField: name})
		if err == nil && groups == nil {
			groups, err = quorum.ReadAll(ctx, a.Client, a.Live)
		}
		switch {
		case err != nil:
			return fmt.Errorf("finding out whether node %s is empty: %w", name, err)
		case decision.Occupied(name, kube.SortedPods(&list), groups):
			// No event says that a node which is not held has emptied.
			a.wakeIn(requeue.ConfigRetry)
		default:
			a.newNodes[name] = spare
		}
	}
	return nil
}

// spares names, in order, the new nodes that a start-up taint keeps empty.
func (a *admission) spares() []string {
	return slices.DeleteFunc(sorted(a.newNodes), func(name string) bool { return !a.newNodes[name] })
}

func (v *visit) occupied(ctx context.Context, o *decision.Observation) (bool, error) {
	here, err := v.pods(ctx, o)
	if err != nil {
		return true, err
	}
	groups, err := v.quorums.Groups(ctx)
	return decision.Occupied(v.name, here, groups), err
}
