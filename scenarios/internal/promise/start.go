package promise

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// nodeStart is a claim, in one of the states that the controller could have seen.
type nodeStart struct {
	claim
	world   view
	rollout *v1alpha1.NodeRollout
	node    *corev1.Node
}

// startRule is a condition that must hold when the controller claims a node.
type startRule struct {
	cause string
	// applies picks the specs that the rule applies to. Nil picks all.
	applies func(*v1alpha1.NodeRolloutSpec) bool
	// exemptsSpares is true if the rule does not apply to spares.
	exemptsSpares bool
	// objection says why the node may not start, or returns "".
	objection func(nodeStart) string
}

func (g startRule) watch(run *observer) {
	applies := func(r *v1alpha1.NodeRollout) bool { return g.applies == nil || g.applies(&r.Spec) }
	onClaim(run, func(c claim) {
		if r := getRollout(run, c.rollout); r == nil || !applies(r) {
			return
		}
		run.Tested()
		action{rolloutNode: c.rolloutNode, verb: "started"}.blame(run, g.cause, func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
			if !applies(r) || g.exemptsSpares && isSpare(world, r, node) {
				return ""
			}
			return g.objection(nodeStart{claim: c, world: world, rollout: r, node: node})
		})
	})
}

// resumes reports whether the node was started earlier and
// released unfinished. Finishing it puts no further node at risk.
func (s nodeStart) resumes() bool {
	record := recordOn(s.world, s.node, s.rollout.Name)
	return record.unreadable || record.Unfinished
}

// peers are the other nodes that the rollout is working on.
func (s nodeStart) peers() []*corev1.Node {
	var peers []*corev1.Node
	selector := selectorOf(s.world, &s.rollout.Spec.NodeSelector)
	for _, name := range slices.Sorted(slices.Values(heldAmong(s.world, s.slots, selector))) {
		node := getNode(s.world, name)
		if slot, _ := nodestate.ParseSlot(s.slots[string(node.UID)]); slot.Rollout == s.rollout.Name && name != s.node.Name {
			peers = append(peers, node)
		}
	}
	return peers
}

// watchCanaries checks CanaryFirst: until the canaries have finished a revision, no other node starts it.
func watchCanaries(run *observer) {
	passed := map[types.UID]bool{}
	startRule{
		cause: "started before the canaries finished", exemptsSpares: true,
		applies: func(s *v1alpha1.NodeRolloutSpec) bool { return s.Canary > 0 },
		objection: func(s nodeStart) string {
			rev := latestRevision(s.world, s.rollout)
			if rev == nil || (passed[rev.UID] || succeeded(rev)) && s.rollout.Spec.RepeatInterval == nil || s.resumes() {
				return ""
			}
			name, canaries, done, left, busy := s.rollout.Name, int(s.rollout.Spec.Canary), 0, 0, 0
			for _, node := range nodesAtRevision(s.world, rev) {
				if countsAsCanary(run, s.rollout, node, run.Now().Add(-shortQuiet)) {
					// Core may replace a canary that has left the rollout or is
					// about to be too old to count, as it replaces a deleted canary.
					if done++; !selects(selectorOf(run, &s.rollout.Spec.NodeSelector), node) || !countsAsCanary(run, s.rollout, node, run.Now().Add(shortQuiet)) {
						left++
					}
				}
			}
			for _, node := range s.peers() {
				if finishedRevision(node, name) != rev.Spec.Revision {
					busy++
				}
			}
			if passed[rev.UID] = done >= canaries; passed[rev.UID] || done-left+busy < canaries {
				return ""
			}
			return fmt.Sprintf("only %d of its %d canaries had finished, and %d were under way", done, canaries, busy)
		},
	}.watch(run)
}

// watchZones checks OneZoneAtATime: nodes that differ in topologyKey are never worked on together.
func watchZones(run *observer) {
	startRule{
		cause: "two zones at once", exemptsSpares: true,
		applies: func(s *v1alpha1.NodeRolloutSpec) bool { return s.TopologyKey != "" },
		objection: func(s nodeStart) string {
			key := s.rollout.Spec.TopologyKey
			for _, node := range s.peers() {
				if node.Labels[key] != s.node.Labels[key] {
					return fmt.Sprintf("it is in zone %q and node %s, still being worked on, is in %q", s.node.Labels[key], node.Name, node.Labels[key])
				}
			}
			return ""
		},
	}.watch(run)
}
