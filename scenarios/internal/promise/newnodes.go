package promise

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// hasBegun reports whether some selected node has finished a rollout's latest revision, or the revision has succeeded.
func hasBegun(world view, r *v1alpha1.NodeRollout) bool {
	rev := latestRevision(world, r)
	return rev != nil && (succeeded(rev) || slices.ContainsFunc(nodesAtRevision(world, rev), func(n *corev1.Node) bool { return selects(selectorOf(world, &r.Spec.NodeSelector), n) }))
}

// neverUsed reports whether a node runs no workload, and the
// rollout has never finished it, drained it or let it into service.
func neverUsed(world view, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	record := recordOn(world, node, r.Name)
	if record.Revision != 0 && !record.Spare || !record.Checked.IsZero() || !record.Finished.IsZero() || record.Drained || isMemberNode(world, node) {
		return false
	}
	return !slices.ContainsFunc(world.PodsOn(node.Name), func(pod *corev1.Pod) bool {
		return !kube.HasEnded(pod) && stageOf(pod) == "" && (!isDaemonPod(pod) && !isMirrorPod(pod) || isMember(world, pod))
	})
}

// hasStartupTaint reports whether a node has a start-up taint of some rollout that selects it.
func hasStartupTaint(world view, node *corev1.Node) bool {
	return node != nil && len(node.Spec.Taints) > 0 && slices.ContainsFunc(allRollouts(world), func(r *v1alpha1.NodeRollout) bool {
		return tainted(node, r.Spec.StartupTaints...) && selects(selectorOf(world, &r.Spec.NodeSelector), node)
	})
}

// isNewNode reports whether a node is new and empty, and so needs no window.
func isNewNode(world view, r *v1alpha1.NodeRollout, node *corev1.Node, begun bool) bool {
	rev := latestRevision(world, r)
	return rev != nil && (hasStartupTaint(world, node) || begun && node.CreationTimestamp.After(rev.CreationTimestamp.Time)) && neverUsed(world, r, node)
}

// isSpare reports whether a node is new, and a start-up taint keeps it empty.
func isSpare(world view, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	return node != nil && r != nil && isNewNode(world, r, node, false)
}

// countsAsCanary reports whether a finished node counts as a canary at the given time.
func countsAsCanary(world view, r *v1alpha1.NodeRollout, node *corev1.Node, at time.Time) bool {
	record := recordOn(world, node, r.Name)
	return !record.Skipped && !record.Spare && (r.Spec.RepeatInterval == nil || at.Sub(record.Finished) <= r.Spec.RepeatInterval.Duration/2)
}

// watchStartupTaints checks StartupTaintsLifted: a start-up taint is removed once every rollout that names
// it has finished the node, and no sooner. The controller changes no other taint that is not its own.
func watchStartupTaints(run *observer) {
	seen := run.visibility()
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !byController(c) || before == nil || after == nil {
			return
		}
		for _, taint := range slices.Concat(before.Spec.Taints, after.Spec.Taints) {
			if ownTaint(taint.Key) || tainted(before, taint.Key) && tainted(after, taint.Key) {
				continue
			}
			run.Tested()
			if tainted(after, taint.Key) || run.Blames(func(world view) bool { return !mayRemoveStartupTaint(world, before, taint.Key, false) }) {
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("The controller changed the taint %s of node %s, which is not a start-up taint whose rollouts had all finished there.", taint.Key, after.Name),
					Cause:   "changed another's taint", Objects: []kube.Key{c.Key},
				})
			}
		}
	})
	seen.whenQuiet(shortQuiet, func() {
		for _, node := range allNodes(run) {
			for _, taint := range node.Spec.Taints {
				if mayRemoveStartupTaint(run, node, taint.Key, true) && !heldByNewerRelease(node) {
					run.Fail(plugin.Finding{
						Message: fmt.Sprintf("With the cluster at rest, node %s has finished, and still has the start-up taint %s.", node.Name, taint.Key),
						Cause:   "start-up taint left behind", Objects: []kube.Key{nodeKey(node.Name)},
					})
				}
			}
		}
	})
}

// mayRemoveStartupTaint reports whether some rollout names a taint, and all that name it have finished
// the node. Unless surely is set, a node that has a rollout's installer and config counts as finished.
func mayRemoveStartupTaint(world view, node *corev1.Node, key string, surely bool) bool {
	named := false
	for _, r := range allRollouts(world) {
		if goneOrDeleting(r) || !slices.Contains(r.Spec.StartupTaints, key) || valid(world, r) && !selects(selectorOf(world, &r.Spec.NodeSelector), node) {
			continue
		}
		record := recordOn(world, node, r.Name)
		has := record.Content.Equal(digestContent(&r.Spec.Installer.Program, r.Spec.Config)) && !record.Unfinished
		if surely && (!valid(world, r) || !needsOf(world, r, node).upToDate) || !has && !record.unreadable && selects(selectorOf(world, &r.Spec.NodeSelector), node) {
			return false
		}
		named = true
	}
	return named
}
