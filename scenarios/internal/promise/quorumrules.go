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

// watchQuorumRules checks a part of LeftAlone: no cordon, installer or interrupt breaks core's rules for quorums and
// PodDisruptionBudgets. These rules are stricter than QuorumSafety, which objects only when a majority is at stake.
func watchQuorumRules(run *observer) {
	w := &quorumRules{run: run, unreadySince: map[kube.Key]time.Time{}}
	late := slices.ContainsFunc(run.Scenario().Steps, func(s scenario.Step) bool { return s.FailPods != nil && s.FailPods.Mode == kube.FailLateStatus })
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		switch {
		case before == nil || after == nil || kube.PodServing(after):
			delete(w.unreadySince, c.Key)
		case kube.PodServing(before) && c.Actor == kube.ActorKubelet && !late:
			w.unreadySince[c.Key] = run.Now()
		}
	})
	onEvent(run, func(f *kube.Fault) {
		// Changing a clock changes how old its earlier timestamps look.
		if f.Action == scenario.ActionClockSkew {
			clear(w.unreadySince)
		}
	})
	onAction(run, func(act action) {
		if !act.disrupts || act.verb == evicts {
			return
		}
		isNew := workOn(run, getNode(run, act.node)).NewNode
		act.blame(run, "worked on a node that could not be spared", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
			// A node that has always been empty cannot hold a member that the selector misses.
			if isNew && neverUsed(world, r, node) {
				return ""
			}
			for _, q := range quorumsIn(world, "") {
				// Members that share a node can still be evicted one at a time.
				if act.verb == cordons && len(countAround(world, q, node).here) > 1 {
					continue
				}
				if why := cmp.Or(w.whyCannotSpare(world, q, node), objectIf(act.isInterrupt() && cordonKeepsMemberOut(world, q, node), "needed an evicted member that only the cordon kept from running")); why != "" {
					return fmt.Sprintf("quorum %s/%s %s", q.Namespace, q.Name, why)
				}
			}
			if act.isInterrupt() && ordersDrainedInterrupt(world, act.pod) {
				return exhaustedBudget(world, &r.Spec, node.Name)
			}
			return ""
		})
	})
}

type quorumRules struct {
	run *observer
	// unreadySince is when each pod stopped being ready, where that is known for certain.
	unreadySince map[kube.Key]time.Time
}

func (w *quorumRules) whyCannotSpare(world view, q *v1alpha1.Quorum, node *corev1.Node) string {
	h := countAround(world, q, node)
	pods, here, elsewhere, going := h.all, h.here, h.elsewhere, h.goingDown
	needed, short, serves := requiredMembers(q, pods), len(pods) < int(q.Spec.Members), slices.ContainsFunc(here, kube.PodServing)
	recentlyUnready := func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp == nil && w.run.Now().Sub(w.unreadySince[kube.KeyOf(pod)]) < minUnreadyTime-watchDelay
	}
	switch {
	case short && serves:
		return "matched fewer pods than it declares"
	case elsewhere >= needed, len(here) == 0 && !short:
	case serves:
		return fmt.Sprintf("needs %d members, and had %d that it could count on elsewhere", needed, elsewhere)
	case len(here) == 0 && !knownMemberDown(world, q, node):
		return "had no member to spare, and a member that its selector misses could be on that node"
	case slices.ContainsFunc(here, recentlyUnready):
		return "had no member to spare, and its member there had been unready for less than a minute"
	case going > 0 && going+max(len(here), 1) > quorumSize(q, pods)-needed:
		return "had no member to spare, and another member's node was about to be taken down"
	}
	return ""
}

// knownMemberDown reports whether a member that is recorded for a node,
// in the Quorum's status or the node's work, is no longer serving there.
func knownMemberDown(world view, q *v1alpha1.Quorum, node *corev1.Node) bool {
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

// cordonKeepsMemberOut reports whether a quorum has too few members while
// a member that the node's drain evicted has no other node to run on.
func cordonKeepsMemberOut(world view, q *v1alpha1.Quorum, node *corev1.Node) bool {
	pods, work := membersOf(world, q), workOn(world, node)
	return work.Cordoned && countFunc(pods, kube.PodServing) < requiredMembers(q, pods) && slices.ContainsFunc(work.Members, func(m nodestate.Member) bool {
		return m.Namespace == q.Namespace && m.Quorum == q.Name && unscheduled(m, pods)
	})
}

// minUnreadyTime is how long a member must have been unready before its node may be worked on as a repair.
const minUnreadyTime = time.Minute
