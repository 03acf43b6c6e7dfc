package quorum

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// settleTime is how long a member must have been unready before it is taken for broken.
const settleTime = time.Minute

// CanSpare says whether every Quorum can do without the members on a node. It makes no calls.
func CanSpare(snapshot *Snapshot, node string) Answer {
	j := &judge{Snapshot: snapshot, node: node}
	for _, g := range j.groups() {
		if objection := j.quorum(g); objection != "" {
			return j.answer(fmt.Sprintf("quorum %s/%s %s", g.Quorum.Namespace, g.Quorum.Name, objection))
		}
	}
	return j.answer("")
}

func (j *judge) quorum(g Group) string {
	here := slices.DeleteFunc(slices.Clone(g.Pods), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != j.node })
	serves := slices.ContainsFunc(here, kube.Serving)
	switch {
	case len(here) == 0 && j.Empty:
		return ""
	case g.Invalid != nil:
		return g.Invalid.Error()
	case len(here) == 0 && !g.TooFewPods():
		return ""
	case serves && g.TooFewPods():
		return tooFew(g)
	}
	shortfall := j.shortfall(g, here)
	switch {
	case shortfall == "" || serves:
		return shortfall
	case len(here) == 0 && !j.lostMember(g):
		// A member that the selector misses could be on any node, this one included.
		return tooFew(g)
	}
	return j.objectionToRepair(g, here, shortfall)
}

func tooFew(g Group) string {
	return fmt.Sprintf("declares %d members, but its selector matches only %d", g.Quorum.Spec.Members, len(g.Pods))
}

// shortfall says how the members that would be left fall short of the required number, if they do.
func (j *judge) shortfall(g Group, here []*corev1.Pod) string {
	required := g.Required()
	available, down := j.countElsewhere(g.Pods, required, j.whyNotCounted)
	if available < required {
		available += j.stillServingHere(g, here)
	}
	if available >= required {
		return ""
	}
	return fmt.Sprintf("needs %d members and would be left with %d%s", required, available, down)
}

// stillServingHere counts the node's own members that are still serving at the worst moment of its drain. Evicted
// members leave one at a time, and the rest then go down together with the node. Only one node at a time may count
// its own members. Otherwise two nodes would evict members to each other for ever.
func (j *judge) stillServingHere(g Group, here []*corev1.Pod) int {
	serving, fixed := 0, 0
	for _, pod := range here {
		if !kube.Serving(pod) {
			continue
		}
		if serving++; j.WillEvict == nil || !j.WillEvict(pod) {
			fixed++
		}
	}
	left := serving - max(fixed, 1)
	if left <= 0 || j.whyNodeDown(j.peer(j.node)) != "" || len(j.beingDisrupted(g)) > 0 {
		return 0
	}
	return left
}

// objectionToRepair judges a node whose own members are down, in a quorum that has none to spare. Working on the node may be
// the only fix. But an unready member may still be voting, so such nodes are not all worked on together.
func (j *judge) objectionToRepair(g Group, here []*corev1.Pod, shortfall string) string {
	host := j.peer(j.node)
	for _, pod := range here {
		switch {
		case pod.DeletionTimestamp != nil:
		case j.justFailed(host, pod):
			return shortfall + ", and " + pod.Name + " has been unready for less than a minute"
		// A member that was down with its node is most likely starting.
		case j.justBack(host):
			return shortfall + ", and the node of " + pod.Name + " has been back for less than a minute"
		}
	}
	others := j.beingDisrupted(g)
	if len(others) > 0 && len(others)+max(len(here), 1) > g.size()-g.Required() {
		return shortfall + ", and " + others[0] + " is being disturbed already"
	}
	return ""
}

// justFailed reports whether an unready member has been so for less than a minute. It goes by the operator's clock if it can.
func (j *judge) justFailed(host Peer, pod *corev1.Pod) bool {
	if j.Transitions != nil && !strings.HasPrefix(pod.Name, hostPrefix) {
		return j.Transitions.justFailed(pod)
	}
	return j.Now.Add(-host.ClockLag).Sub(kube.UnreadySince(pod)) < settleTime
}

// justBack reports whether a node has been Ready for less than a minute, by its own clock or the operator's.
// A time far ahead is from before its clock was set back.
func (j *judge) justBack(host Peer) bool {
	if host.Node == nil {
		return false
	}
	return j.Transitions != nil && j.Transitions.recent(host.Node.UID) || j.Now.Add(-host.ClockLag).Sub(kube.UpSince(host.Node)).Abs() < settleTime
}

// beingDisrupted names, in order, the members of other nodes that someone has announced they will take down.
func (j *judge) beingDisrupted(g Group) []string {
	var names []string
	for _, pod := range g.Pods {
		if on := pod.Spec.NodeName; on != "" && on != j.node && (j.peer(on).takedownNotice() != "" || j.justInterrupted(j.peer(on).Work)) {
			names = append(names, pod.Name)
		}
	}
	// An evicted member is on no node, and shows only in the work of the one that it left.
	held := j.held()
	for i := range held {
		if p := NewPeer(&held[i], nil); held[i].Name != j.node && p.Work != nil && p.Work.Cordoned {
			names = append(names, membersIn(g, p.Work)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// justInterrupted reports whether a node's members may still be down from its interrupt, whatever their status shows.
func (j *judge) justInterrupted(work *nodestate.Work) bool {
	return work != nil && (j.Now.Sub(work.Interrupted) < settleTime || j.Now.Before(work.ReadinessStaleUntil))
}

func membersIn(g Group, work *nodestate.Work) (names []string) {
	if work == nil {
		return nil
	}
	members := work.Members
	if work.Order != nil {
		members = slices.Concat(members, work.Order.Members)
	}
	for _, m := range members {
		if g.Has(m) {
			names = append(names, m.Pod)
		}
	}
	return names
}

// lostMember reports whether a member that is missing is known to have been this node's.
func (j *judge) lostMember(g Group) bool {
	candidates := membersIn(g, j.peer(j.node).Work)
	for _, m := range g.Quorum.Status.StaticMembers {
		if m.Node == j.node {
			candidates = append(candidates, m.Pod)
		}
	}
	// A pod that has only lost its labels is still there, and still serving.
	unlabelled := func(name string) bool {
		pod := j.pod(types.NamespacedName{Namespace: g.Quorum.Namespace, Name: name})
		return pod != nil && pod.Spec.NodeName == j.node && kube.Serving(pod)
	}
	return len(candidates) > 0 && !slices.ContainsFunc(candidates, unlabelled)
}
