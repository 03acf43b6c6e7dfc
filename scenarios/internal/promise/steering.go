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
	// lullTime is how long the pending taints may outlast the last node that a rollout held, and stallTime how long they last for one node.
	lullTime  = 5 * time.Minute
	stallTime = 30 * time.Minute
)

// watchSteering is PodsSteered: while a rollout has a node cordoned, those that await their drain
// repel pods. No other node does, nor any once the rollout has stopped or long stood still.
func watchSteering(run *observer) {
	w := &idling{excuses: newExcuses(run, takeCensus(run))}
	w.whileAtRest(briefRest, func() delay {
		for _, r := range allRollouts(run) {
			if active(run, r) == nil || !r.Spec.Drain.PreferUpdatedNodes || !slices.ContainsFunc(heldBy(run, r.Name), func(n *corev1.Node) bool {
				return workOn(run, n).Cordoned && !heldByLater(n) && run.Now().Sub(workOn(run, n).Started) < stallTime-margin
			}) {
				continue
			}
			if _, failed := w.count(run, r, 0); failed > 0 {
				continue
			}
			for _, node := range pending(run, r) {
				if awaitsDrain(run, r, node) && !heldByLater(node) && !tainted(node, nodestate.TaintPendingPrefix+r.Name) {
					return delay{job{r.Name, node.Name}, "steer pods away from a node that awaits its drain"}
				}
			}
		}
		return delay{}
	})
	stray := func(idle bool) func() delay {
		return func() delay {
			for _, node := range allNodes(run) {
				for _, taint := range node.Spec.Taints {
					name, ours := strings.CutPrefix(taint.Key, nodestate.TaintPendingPrefix)
					r := getRollout(run, name)
					if ours && r != nil && !heldByLater(node) && (active(run, r) == nil || !r.Spec.Drain.PreferUpdatedNodes ||
						needOf(run, r, node).known && !awaitsDrain(run, r, node) || idle && !slices.ContainsFunc(heldBy(run, name), func(n *corev1.Node) bool { return run.Now().Sub(workOn(run, n).Started) < stallTime+margin })) {
						return delay{job{name, node.Name}, "stop steering pods away from a node"}
					}
				}
			}
			return delay{}
		}
	}
	w.whileAtRest(shortRest, stray(false))
	w.whileAtRest(lullTime+shortRest, stray(true))
	w.whileAtRest(stallTime+longRest, stray(true))
}

func awaitsDrain(world view, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	return selects(selectorOf(world, &r.Spec.NodeSelector), node) && holder(node) != r.Name && needOf(world, r, node).drain
}
