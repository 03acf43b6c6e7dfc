package promise

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// quorumTally counts a quorum's members once, for questions about many nodes. It is pessimistic, to find
// every case in which core may wait. membersAround is optimistic, to find the cases in which core must wait.
type quorumTally struct {
	required, available int
	short               bool
	// announced counts the members that have no node, or whose node is expected to be taken down.
	announced int
	byNode    map[string][]*corev1.Pod
	// drainedNodes names the nodes that members have been evicted from, and that are still cordoned.
	drainedNodes []string
}

func tallyQuorums(world view) []quorumTally {
	var all []quorumTally
	for _, q := range quorumsIn(world, "") {
		pods := membersOf(world, q)
		t := quorumTally{required: requiredMembers(q, pods), short: len(pods) < int(q.Spec.Members), byNode: map[string][]*corev1.Pod{}}
		for _, pod := range pods {
			node := getNode(world, pod.Spec.NodeName)
			t.byNode[pod.Spec.NodeName] = append(t.byNode[pod.Spec.NodeName], pod)
			if node == nil || takedownExpected(world, node) {
				t.announced++
			} else if servesOn(pod, node) {
				t.available++
			}
		}
		for _, node := range heldNodes(world) {
			if work := workOn(world, node); work.Cordoned && slices.ContainsFunc(work.Members, func(m nodestate.Member) bool { return m.Quorum == q.Name }) {
				t.drainedNodes = append(t.drainedNodes, node.Name)
			}
		}
		all = append(all, t)
	}
	return all
}

// servesOn reports whether a member is up. A pod can still read as ready for a while after its node has died.
func servesOn(pod *corev1.Pod, host *corev1.Node) bool {
	return kube.PodServing(pod) && kube.NodeReady(host)
}

// needs reports whether the quorum may be unable to spare a node. The members that
// moves picks are evicted one at a time, so only one of them is away at once.
func (t quorumTally) needs(world view, node *corev1.Node, now time.Time, moves func(*corev1.Pod) bool) bool {
	here, elsewhere, others := t.byNode[node.Name], t.available, t.announced
	up, staying := 0, 0
	for _, pod := range here {
		if kube.PodServing(pod) {
			if up++; !moves(pod) {
				staying++
			}
		}
	}
	if takedownExpected(world, node) {
		others -= len(here)
	} else {
		elsewhere -= up
	}
	contended := others > 0 || slices.ContainsFunc(t.drainedNodes, func(name string) bool { return name != node.Name })
	switch {
	case len(here) == 0:
		return t.short && elsewhere < t.required
	case up > 0:
		return t.short || elsewhere+up-max(staying, 1) < t.required || elsewhere < t.required && contended
	}
	recentlyUnready := slices.ContainsFunc(here, func(p *corev1.Pod) bool { return now.Sub(readinessChanged(p)) < minUnreadyTime })
	ready := kube.NodeCondition(node, corev1.NodeReady)
	justBack := ready != nil && now.Sub(ready.LastTransitionTime.Time).Abs() < minUnreadyTime
	return elsewhere < t.required && (contended || recentlyUnready || justBack)
}

// membersAround splits a quorum's members into those on one node and those on other nodes.
type membersAround struct {
	all, here []*corev1.Pod
	// Of the members on other nodes, elsewhere counts those that are
	// serving, and goingDown those whose node is about to be taken down.
	elsewhere, goingDown int
}

func countAround(world view, q *v1alpha1.Quorum, node *corev1.Node) membersAround {
	h := membersAround{all: membersOf(world, q)}
	for _, pod := range h.all {
		switch host := getNode(world, pod.Spec.NodeName); {
		case pod.Spec.NodeName == node.Name:
			h.here = append(h.here, pod)
		case host == nil:
		case takedownExpected(world, host) && !heldByNewerRelease(host):
			h.goingDown++
		case servesOn(pod, host):
			h.elsewhere++
		}
	}
	return h
}
