package promise

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// start is a claim, in one of the states that the controller could have seen.
type start struct {
	claim
	world   kube.Reader
	rollout *v1alpha1.NodeRollout
	node    *corev1.Node
}

// gate is a promise about when a node may be started.
type gate struct {
	cause string
	// applies picks the specs that make the promise.
	applies func(*v1alpha1.NodeRolloutSpec) bool
	// paces is true if the promise does not cover spares.
	paces bool
	// objects says why the node may not start, or is empty.
	objects func(start) string
}

func (g gate) watch(run plugin.Run) {
	onClaim(run, func(c claim) {
		if r := getRollout(run, c.rollout); r == nil || !g.applies(&r.Spec) {
			return
		}
		run.Tested()
		var why string
		if run.Blames(func(world kube.Reader) bool {
			s := start{c, world, getRollout(world, c.rollout), getNode(world, c.node)}
			if why = ""; s.rollout != nil && s.node != nil && g.applies(&s.rollout.Spec) && (!g.paces || !spare(world, s.rollout, s.node)) {
				why = g.objects(s)
			}
			return why != ""
		}) {
			run.Fail(plugin.Finding{
				Message: fmt.Sprintf("The controller started node %s for rollout %s, though %s.", c.node, c.rollout, why),
				Cause:   g.cause, Objects: c.keys(),
			})
		}
	})
}

// resumes reports whether the node was begun earlier and given back. Finishing it starts nothing new.
func (s start) resumes() bool {
	record, err := nodestate.ReadRecord(s.node, s.rollout.Name)
	return err != nil || record.Unfinished
}

// peers are the other nodes that the rollout is working on.
func (s start) peers() []*corev1.Node {
	var peers []*corev1.Node
	selector := selectorOf(&s.rollout.Spec.NodeSelector)
	for _, name := range slices.Sorted(slices.Values(heldAmong(s.world, s.slots, selector))) {
		node := getNode(s.world, name)
		if slot, _ := nodestate.ParseSlot(s.slots[string(node.UID)]); slot.Rollout == s.rollout.Name && name != s.node.Name {
			peers = append(peers, node)
		}
	}
	return peers
}

// watchCanaries is CanaryFirst: until the canaries have finished a revision, no other node starts it.
func watchCanaries(run plugin.Run) {
	passed := map[types.UID]bool{}
	gate{
		cause: "started before the canaries finished", paces: true,
		applies: func(s *v1alpha1.NodeRolloutSpec) bool { return s.Canary > 0 },
		objects: func(s start) string {
			rev := latest(s.world, s.rollout)
			if rev == nil || (passed[rev.UID] || succeeded(rev)) && s.rollout.Spec.RepeatInterval == nil || s.resumes() {
				return ""
			}
			name, canaries, done, left, busy := s.rollout.Name, int(s.rollout.Spec.Canary), 0, 0, 0
			for _, node := range having(s.world, rev) {
				if vouches(s.rollout, node, run.Now().Add(-shortRest)) {
					// A canary that has left the rollout, or whose time is up, may be replaced, as one that was deleted is.
					if done++; !selects(selectorOf(&s.rollout.Spec.NodeSelector), node) || !vouches(s.rollout, node, run.Now().Add(shortRest)) {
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

// watchZones is OneZoneAtATime: nodes that differ in topologyKey are never worked on together.
func watchZones(run plugin.Run) {
	gate{
		cause: "two zones at once", paces: true,
		applies: func(s *v1alpha1.NodeRolloutSpec) bool { return s.TopologyKey != "" },
		objects: func(s start) string {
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
