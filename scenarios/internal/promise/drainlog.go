package promise

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/sim/kube"
)

// drainLog remembers what has been evicted from each node for its present revision.
type drainLog struct {
	run    *observer
	drains map[rolloutNode]*drainHistory
}

type drainHistory struct {
	revision int64
	// These are the first and the latest time that the node was cordoned in this hold.
	firstCordon, lastCordon time.Time
	// returnedPods counts, by owner, the evicted pods that had been created after the cordon.
	returnedPods       map[types.UID]int
	evictedMembers     []kube.Key
	lastMemberEviction time.Time
	// abandonedIn is the last revision whose drain was abandoned
	// because an evicted member had no other node to run on.
	abandonedIn int64
	// installed is when the last installer succeeded.
	installed time.Time
}

func logDrains(run *observer) *drainLog {
	l := &drainLog{run: run, drains: map[rolloutNode]*drainHistory{}}
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		rn := rolloutNode{holder(before), c.Key.Name}
		d := l.drains[rn]
		if d == nil {
			return
		}
		if cordoned(before) && !cordoned(after) && (l.memberUnscheduled(rn) || l.memberMissing(rn)) && len(podsToDrain(run, rn)) > 0 {
			// A drain can pass to a new revision without any action.
			d.abandonedIn = cmp.Or(workOn(run, after).Revision, workOn(run, before).Revision)
			d.revision = d.abandonedIn
		}
		if holder(after) == "" {
			d.firstCordon, d.evictedMembers = time.Time{}, nil
			clear(d.returnedPods)
		}
	})
	onAction(run, l.record)
	on(run, kube.PodKind, func(_ *kube.Change, before, after *corev1.Pod) {
		if succeeds(before, after) && stageOf(after) == v1alpha1.PodStageInstall {
			l.of(rolloutNodeOf(after)).installed = run.Now()
		}
	})
	return l
}

func (l *drainLog) of(rn rolloutNode) *drainHistory {
	if l.drains[rn] == nil {
		l.drains[rn] = &drainHistory{returnedPods: map[types.UID]int{}}
	}
	return l.drains[rn]
}

func (l *drainLog) record(act action) {
	d, now := l.of(act.rolloutNode), l.run.Now()
	d.revision = act.revision
	switch {
	case act.verb == cordons:
		d.firstCordon, d.lastCordon = cmp.Or(d.firstCordon, now), now
	case act.verb != evicts:
	case isMember(l.run, act.pod):
		d.evictedMembers, d.lastMemberEviction = append(d.evictedMembers, kube.KeyOf(act.pod)), now
		fallthrough
	default:
		if owner := ownerOf(act.pod); owner.Kind != "" && !act.pod.CreationTimestamp.Time.Before(d.firstCordon.Truncate(time.Second)) {
			d.returnedPods[owner.UID]++
		}
	}
}

// keepsReturning reports whether a pod was created during the
// drain, after an earlier such pod had already been evicted.
func (d *drainHistory) keepsReturning(pod *corev1.Pod) bool {
	return len(d.returnedPods) > 0 && pod.CreationTimestamp.After(d.firstCordon)
}

// abandonedForMember reports whether a drain of the node's current or last
// revision was abandoned because an evicted member had no other node to run on.
func (l *drainLog) abandonedForMember(rn rolloutNode) bool {
	d := l.drains[rn]
	if d == nil || d.abandonedIn == 0 {
		return false
	}
	if node := getNode(l.run, rn.node); holder(node) == rn.rollout {
		return d.abandonedIn == workOn(l.run, node).Revision
	}
	return d.abandonedIn == d.revision
}

// memberUnscheduled reports whether a member has been evicted from a node, and some member has no node to run on.
func (l *drainLog) memberUnscheduled(rn rolloutNode) bool {
	return l.drains[rn] != nil && len(l.drains[rn].evictedMembers) > 0 && runsMember(l.run, "")
}

// memberMissing reports whether a quorum is still short of a pod, long after a member was evicted from a node.
func (l *drainLog) memberMissing(rn rolloutNode) bool {
	d := l.drains[rn]
	return len(d.evictedMembers) > 0 && l.run.Now().Sub(d.lastMemberEviction) >= unscheduledMemberWait && slices.ContainsFunc(tallyQuorums(l.run), func(t quorumTally) bool { return t.short })
}
