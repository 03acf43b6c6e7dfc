package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/clock"
	"github.com/quorate-dev/quorate/core/internal/fleet"
	"github.com/quorate-dev/quorate/core/internal/spec"
	"github.com/quorate-dev/quorate/core/nodestate"
)

const (
	// editBatch limits how many nodes one pass edits for one purpose, so that permits are renewed in time.
	editBatch = 50
	// taintAfterLastNode is how long the pending taints stay after a node finishes. It
	// saves removing and adding them all between two nodes.
	taintAfterLastNode = 5 * time.Minute
	// stalledAfter is how long a node may be held before the rollout counts as stalled, and the pending taints are removed.
	stalledAfter = 30 * time.Minute
)

func sorted[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// editNodes edits up to editBatch of the nodes, and asks for another pass if there are more.
func (p *pass) editNodes(ctx context.Context, names []string, edit func(*corev1.Node, *nodePatch) error) error {
	for _, name := range names[:min(len(names), editBatch)] {
		if err := p.editNode(ctx, name, edit); err != nil {
			return err
		}
	}
	if len(names) > editBatch {
		p.wakeIn(time.Millisecond)
	}
	return nil
}

// syncPendingTaints keeps the pending taint on the nodes that await a drain, while the rollout is draining others.
func (p *pass) syncPendingTaints(ctx context.Context) error {
	view, held, taint := p.state.view, p.index.HeldBy(p.rollout.Name), nodestate.PendingTaint(p.rollout.Name)
	until := view.LastFinished.Add(taintAfterLastNode)
	for _, n := range held {
		if n.Work != nil && n.Work.Started.Add(stalledAfter).After(until) {
			until = n.Work.Started.Add(stalledAfter)
		}
	}
	left := clock.Until(until)
	// After a failure, the nodes that have the change may be the worse place to be.
	steers := p.active() && p.rollout.Spec.Drain.PreferUpdatedNodes && left > 0 && left <= 2*stalledAfter && len(p.failures(view, p.latest.Status.FailedNodes)) == 0
	unwanted := view.Tainted
	if steers {
		unwanted = view.WronglyTainted
	}
	err := p.editNodes(ctx, sorted(unwanted), func(node *corev1.Node, patch *nodePatch) error {
		patch.setTaint(node, taint, false)
		return nil
	})
	if steers && len(view.Tainted) > 0 {
		p.wakeIn(left)
	}
	if err != nil || !steers || !slices.ContainsFunc(held, func(n *fleet.Node) bool { return n.Work != nil && n.Work.Cordoned }) {
		return err
	}
	return p.editNodes(ctx, sorted(view.MissingTaint), func(node *corev1.Node, patch *nodePatch) error {
		patch.setTaint(node, taint, view.MissingTaint[node.Name])
		return nil
	})
}

// liftStartupTaints removes the start-up taints from the nodes that have finished.
func (p *pass) liftStartupTaints(ctx context.Context) error {
	view := p.state.view
	if len(view.StartupTainted) == 0 {
		return nil
	}
	var list v1alpha1.NodeRolloutList
	if err := p.Live.List(ctx, &list); err != nil {
		return fmt.Errorf("listing rollouts: %w", err)
	}
	lifted := func(node *corev1.Node) []string {
		return slices.DeleteFunc(slices.Clone(p.rollout.Spec.StartupTaints), func(key string) bool {
			return !nodestate.Tainted(node, key) || slices.ContainsFunc(list.Items, func(r v1alpha1.NodeRollout) bool { return needsStartupTaint(&r, node, key) })
		})
	}
	names := slices.DeleteFunc(sorted(view.StartupTainted), func(name string) bool { return len(lifted(p.index.Get(name).Meta)) == 0 })
	return p.editNodes(ctx, names, func(node *corev1.Node, patch *nodePatch) error {
		if keys := lifted(node); len(keys) > 0 && view.StartupTainted[node.Name] {
			patch.Spec.Taints = new(nodestate.TaintsWithout(node, keys...))
		}
		return nil
	})
}

// needsStartupTaint reports whether a rollout names a start-up taint, and has yet to finish the node.
func needsStartupTaint(r *v1alpha1.NodeRollout, node *corev1.Node, key string) bool {
	if r.DeletionTimestamp != nil || !slices.Contains(r.Spec.StartupTaints, key) {
		return false
	}
	selector, invalid := spec.Selector(&r.Spec.NodeSelector)
	record, _ := nodestate.ReadRecord(node, r.Name)
	return (invalid != nil || fleet.Selects(selector, node.Labels)) && !record.Has(record.Revision, nodestate.ContentOf(r.Spec.Installer.Program, r.Spec.Config))
}
