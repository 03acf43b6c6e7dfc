package promise

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

func tainted(node *corev1.Node, keys ...string) bool {
	return node != nil && slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(keys, t.Key) })
}

func ownTaint(key string) bool { return strings.Contains(key, "quorate.dev/") }

// hasBegun reports whether some node has finished a rollout's latest revision, or all had.
func hasBegun(world view, r *v1alpha1.NodeRollout) bool {
	rev := latest(world, r)
	return rev != nil && (succeeded(rev) || slices.ContainsFunc(having(world, rev), func(n *corev1.Node) bool { return selects(selectorOf(world, &r.Spec.NodeSelector), n) }))
}

// unused reports whether a node is empty, and a rollout has never finished it or let it serve.
func unused(world view, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	record := recordOn(world, node, r.Name)
	if record.Revision != 0 && !record.Spare || !record.Checked.IsZero() || !record.Finished.IsZero() || record.Drained || hostsMember(world, node) {
		return false
	}
	return !slices.ContainsFunc(world.PodsOn(node.Name), func(pod *corev1.Pod) bool {
		return !kube.HasEnded(pod) && stageOf(pod) == "" && (!daemon(pod) && !mirror(pod) || member(world, pod))
	})
}

// barred reports whether a node has a start-up taint of some rollout that selects it.
func barred(world view, node *corev1.Node) bool {
	return node != nil && len(node.Spec.Taints) > 0 && slices.ContainsFunc(allRollouts(world), func(r *v1alpha1.NodeRollout) bool {
		return tainted(node, r.Spec.StartupTaints...) && selects(selectorOf(world, &r.Spec.NodeSelector), node)
	})
}

// newcomer reports whether a node is new and empty, and so needs no window.
func newcomer(world view, r *v1alpha1.NodeRollout, node *corev1.Node, begun bool) bool {
	rev := latest(world, r)
	return rev != nil && (barred(world, node) || begun && node.CreationTimestamp.After(rev.CreationTimestamp.Time)) && unused(world, r, node)
}

// spare reports whether a node is a newcomer that a start-up taint keeps empty.
func spare(world view, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	return node != nil && r != nil && newcomer(world, r, node, false)
}

// vouches reports whether a node that has finished counts as a canary at some time.
func vouches(world view, r *v1alpha1.NodeRollout, node *corev1.Node, at time.Time) bool {
	record := recordOn(world, node, r.Name)
	return !record.Skipped && !record.Spare && (r.Spec.RepeatInterval == nil || at.Sub(record.Finished) <= r.Spec.RepeatInterval.Duration/2)
}

// watchStartupTaints is StartupTaintsLifted: a start-up taint goes when every rollout that names it
// has finished the node, and no sooner. No other taint of anyone else's is touched.
func watchStartupTaints(run *observer) {
	seen := run.sight()
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !own(c) || before == nil || after == nil {
			return
		}
		for _, taint := range slices.Concat(before.Spec.Taints, after.Spec.Taints) {
			if ownTaint(taint.Key) || tainted(before, taint.Key) && tainted(after, taint.Key) {
				continue
			}
			run.Tested()
			if tainted(after, taint.Key) || run.Blames(func(world view) bool { return !liftable(world, before, taint.Key, false) }) {
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("The controller changed the taint %s of node %s, which is no start-up taint of rollouts that had all finished there.", taint.Key, after.Name),
					Cause:   "changed another's taint", Objects: []kube.Key{c.Key},
				})
			}
		}
	})
	seen.atRest(shortRest, func() {
		for _, node := range allNodes(run) {
			for _, taint := range node.Spec.Taints {
				if liftable(run, node, taint.Key, true) && !heldByLater(node) {
					run.Fail(plugin.Finding{
						Message: fmt.Sprintf("With the cluster at rest, node %s has finished, and still has the start-up taint %s.", node.Name, taint.Key),
						Cause:   "start-up taint left behind", Objects: []kube.Key{nodeKey(node.Name)},
					})
				}
			}
		}
	})
}

// liftable reports whether some rollouts name a taint, and all have finished the node. Unless surely is set, it is enough that the node has a rollout's content.
func liftable(world view, node *corev1.Node, key string, surely bool) bool {
	named := false
	for _, r := range allRollouts(world) {
		if retired(r) || !slices.Contains(r.Spec.StartupTaints, key) || valid(world, r) && !selects(selectorOf(world, &r.Spec.NodeSelector), node) {
			continue
		}
		record := recordOn(world, node, r.Name)
		has := record.Content.Equal(digestContent(&r.Spec.Installer.Program, r.Spec.Config)) && !record.Unfinished
		if surely && (!valid(world, r) || !needOf(world, r, node).nothing) || !has && !record.unreadable && selects(selectorOf(world, &r.Spec.NodeSelector), node) {
			return false
		}
		named = true
	}
	return named
}
