package promise

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

const (
	// idleTaintTime is how long the pending taints may stay after a rollout has released its last
	// node. stalledTaintTime is how long they stay while the work on one node makes no progress.
	idleTaintTime    = 5 * time.Minute
	stalledTaintTime = 30 * time.Minute
)

// watchSteering checks PodsSteered: while a rollout has a node cordoned, the nodes
// that it has yet to drain have its PreferNoSchedule taint. No other node has the
// taint, and it is removed once the rollout has stopped or has stalled for long.
func watchSteering(run *observer) {
	w := &delays{obstacles: trackObstacles(run, trackNodeCounts(run))}
	w.failIfOverdue(briefQuiet, func() overdueStep {
		for _, r := range allRollouts(run) {
			if activeRevision(run, r) == nil || !r.Spec.Drain.PreferUpdatedNodes || !slices.ContainsFunc(heldBy(run, r.Name), func(n *corev1.Node) bool {
				return workOn(run, n).Cordoned && !heldByNewerRelease(n) && run.Now().Sub(workOn(run, n).Started) < stalledTaintTime-clockMargin
			}) {
				continue
			}
			if _, failed := w.countFailed(run, r, 0); failed > 0 {
				continue
			}
			for _, node := range pendingNodes(run, r) {
				if awaitsDrain(run, r, node) && !heldByNewerRelease(node) && !tainted(node, nodestate.TaintPendingPrefix+r.Name) {
					return overdueStep{rolloutNode{r.Name, node.Name}, "steer pods away from a node that awaits its drain"}
				}
			}
		}
		return overdueStep{}
	})
	stray := func(idle bool) func() overdueStep {
		return func() overdueStep {
			for _, node := range allNodes(run) {
				for _, taint := range node.Spec.Taints {
					name, ours := strings.CutPrefix(taint.Key, nodestate.TaintPendingPrefix)
					r := getRollout(run, name)
					if ours && r != nil && !heldByNewerRelease(node) && (activeRevision(run, r) == nil || !r.Spec.Drain.PreferUpdatedNodes ||
						needsOf(run, r, node).known && !awaitsDrain(run, r, node) || idle && !slices.ContainsFunc(heldBy(run, name), func(n *corev1.Node) bool { return run.Now().Sub(workOn(run, n).Started) < stalledTaintTime+clockMargin })) {
						return overdueStep{rolloutNode{name, node.Name}, "stop steering pods away from a node"}
					}
				}
			}
			return overdueStep{}
		}
	}
	w.failIfOverdue(shortQuiet, stray(false))
	w.failIfOverdue(idleTaintTime+shortQuiet, stray(true))
	w.failIfOverdue(stalledTaintTime+longQuiet, stray(true))
}

func awaitsDrain(world view, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	return selects(selectorOf(world, &r.Spec.NodeSelector), node) && holder(node) != r.Name && needsOf(world, r, node).drain
}
