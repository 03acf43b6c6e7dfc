package promise

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// nodeCounts counts the nodes that a rollout selects. It is updated
// at each change, so that no commit needs a scan of the fleet.
type nodeCounts struct {
	selector labels.Selector
	nodes    int
	// atRevision counts the nodes by the revision that they have finished.
	atRevision map[int64]int
}

func (c *nodeCounts) add(rollout string, node *corev1.Node, by int) {
	if selects(c.selector, node) {
		c.nodes += by
		c.atRevision[finishedRevision(node, rollout)] += by
	}
}

// trackNodeCounts returns counts by rollout, and keeps them up to date.
func trackNodeCounts(run *observer) map[string]*nodeCounts {
	all := map[string]*nodeCounts{}
	on(run, rolloutKind, func(c *kube.Change, before, after *v1alpha1.NodeRollout) {
		if after == nil {
			delete(all, c.Key.Name)
		} else if before == nil || before.Generation != after.Generation {
			fresh := &nodeCounts{selector: selectorOf(run, &after.Spec.NodeSelector), atRevision: map[int64]int{}}
			for _, node := range allNodes(run) {
				fresh.add(after.Name, node, 1)
			}
			all[after.Name] = fresh
		}
	})
	on(run, kube.NodeKind, func(change *kube.Change, before, after *corev1.Node) {
		if diffOf(run, change).sameLabels {
			return
		}
		for name, c := range all {
			c.add(name, before, -1)
			c.add(name, after, 1)
		}
	})
	return all
}

// nodesAtRevision lists the nodes that are labelled as having finished a revision.
func nodesAtRevision(world view, rev *v1alpha1.NodeRolloutRevision) []*corev1.Node {
	return list[*corev1.Node](world, kube.NodeKind, "", hasLabel(nodestate.LabelRevisionPrefix+rev.Spec.Rollout, strconv.FormatInt(rev.Spec.Revision, 10)))
}
