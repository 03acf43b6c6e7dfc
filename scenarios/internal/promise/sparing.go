package promise

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchSparing is a part of LeftAlone: no node is cordoned, and no installer or interrupt ordered or permitted,
// against core's rules for quorums and budgets. These ask more than QuorumSafety, which waits until a majority is at stake.
func watchSparing(run *observer) {
	w := &sparing{run: run, unready: map[kube.Key]time.Time{}}
	late := slices.ContainsFunc(run.Scenario().Steps, func(s scenario.Step) bool { return s.FailPods != nil && s.FailPods.Mode == kube.FailLateStatus })
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		switch {
		case before == nil || after == nil || kube.PodServing(after):
			delete(w.unready, c.Key)
		case kube.PodServing(before) && c.Actor == kube.ActorKubelet && !late:
			w.unready[c.Key] = run.Now()
		}
	})
	onEvent(run, func(f *kube.Fault) {
		// A clock that is set changes how old its earlier stamps look.
		if f.Action == scenario.ActionClockSkew {
			clear(w.unready)
		}
	})
	onMove(run, func(m move) {
		if !m.disrupts || m.verb == evicts {
			return
		}
		isNew := workOn(run, getNode(run, m.node)).NewNode
		m.blame(run, "worked on a node that could not be spared", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
			// No member can be hiding on a node that has only ever been empty.
			if isNew && unused(world, r, node) {
				return ""
			}
			for _, q := range quorumsIn(world, "") {
				// Members that share a node may yet leave it one at a time.
				if m.verb == cordons && len(countAround(world, q, node).here) > 1 {
					continue
				}
				if why := cmp.Or(w.objection(world, q, node), when(m.interrupts() && keptOut(world, q, node), "needed a member that only the cordon kept from running")); why != "" {
					return fmt.Sprintf("quorum %s/%s %s", q.Namespace, q.Name, why)
				}
			}
			if m.interrupts() && empties(world, m.pod) {
				return spentBudget(world, &r.Spec, node.Name)
			}
			return ""
		})
	})
}

type sparing struct {
	run *observer
	// unready holds when pods stopped being ready, where that is known for sure.
	unready map[kube.Key]time.Time
}

// headcount is a quorum as one node sees it.
type headcount struct {
	all, here []*corev1.Pod
	// Of the members on other nodes, elsewhere can be counted on, and going are on nodes that are about to be taken down.
	elsewhere, going int
}

func countAround(world view, q *v1alpha1.Quorum, node *corev1.Node) headcount {
	h := headcount{all: membersOf(world, q)}
	for _, pod := range h.all {
		switch host := getNode(world, pod.Spec.NodeName); {
		case pod.Spec.NodeName == node.Name:
			h.here = append(h.here, pod)
		case host == nil:
		case announced(world, host) && !heldByLater(host):
			h.going++
		case kube.PodServing(pod) && kube.NodeReady(host):
			h.elsewhere++
		}
	}
	return h
}

func (w *sparing) objection(world view, q *v1alpha1.Quorum, node *corev1.Node) string {
	h := countAround(world, q, node)
	pods, here, elsewhere, going := h.all, h.here, h.elsewhere, h.going
	needed, short, serves := required(q, pods), len(pods) < int(q.Spec.Members), slices.ContainsFunc(here, kube.PodServing)
	stumbled := func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp == nil && w.run.Now().Sub(w.unready[kube.KeyOf(pod)]) < blip-watchDelay
	}
	switch {
	case short && serves:
		return "matched fewer pods than it declares"
	case elsewhere >= needed, len(here) == 0 && !short:
	case serves:
		return fmt.Sprintf("needs %d members, and had %d that it could count on elsewhere", needed, elsewhere)
	case len(here) == 0 && !lostOne(world, q, node):
		return "had none to spare, and a member that its selector misses could be on that node"
	case slices.ContainsFunc(here, stumbled):
		return "had none to spare, and its member there had been unready for less than a minute"
	case going > 0 && going+max(len(here), 1) > sizeOf(q, pods)-needed:
		return "had none to spare, and another member's node was about to be taken down"
	}
	return ""
}

// lostOne reports whether a member that is on record for a node no longer serves there.
func lostOne(world view, q *v1alpha1.Quorum, node *corev1.Node) bool {
	var names []string
	for _, m := range q.Status.StaticMembers {
		if m.Node == node.Name {
			names = append(names, m.Pod)
		}
	}
	work := workOn(world, node)
	recorded := work.Members
	if work.Order != nil {
		recorded = slices.Concat(recorded, work.Order.Members)
	}
	for _, m := range recorded {
		if m.Namespace == q.Namespace && m.Quorum == q.Name {
			names = append(names, m.Pod)
		}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		return !slices.ContainsFunc(world.PodsOn(node.Name), func(p *corev1.Pod) bool { return p.Namespace == q.Namespace && p.Name == name && kube.PodServing(p) })
	})
}

// keptOut reports whether a quorum lacks its majority while a serving member that the node's drain evicted has no other node.
func keptOut(world view, q *v1alpha1.Quorum, node *corev1.Node) bool {
	pods, work := membersOf(world, q), workOn(world, node)
	return work.Cordoned && countFunc(pods, kube.PodServing) < required(q, pods) && slices.ContainsFunc(work.Members, func(m nodestate.Member) bool {
		return m.Namespace == q.Namespace && m.Quorum == q.Name && unscheduled(m, pods)
	})
}

// spentBudget names a disruption budget that allows nothing, over a ready pod that would go down with the node.
func spentBudget(world view, spec *v1alpha1.NodeRolloutSpec, node string) string {
	for _, pod := range world.PodsOn(node) {
		if !kube.PodServing(pod) || stageOf(pod) != "" {
			continue
		}
		for _, b := range budgetsLeftOver(world, pod, spec) {
			if b.Status.DisruptionsAllowed <= 0 {
				return fmt.Sprintf("%s allowed no disruption of %s", kube.KeyOf(b), kube.KeyOf(pod))
			}
		}
	}
	return ""
}
