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
	run  *observer
	jobs map[job]*draining
}

type draining struct {
	revision int64
	// began is the first cordon of this hold, and cordoned the last.
	began, cordoned time.Time
	// returns counts, by owner, the pods that were evicted though they were made after the cordon.
	returns    map[types.UID]int
	members    []kube.Key
	memberLeft time.Time
	// strandedIn is the revision in which the node was last uncordoned undrained, with an evicted member waiting for it.
	strandedIn int64
	// installed is when the last installer succeeded.
	installed time.Time
}

func logDrains(run *observer) *drainLog {
	l := &drainLog{run: run, jobs: map[job]*draining{}}
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		j := job{holder(before), c.Key.Name}
		d := l.jobs[j]
		if d == nil {
			return
		}
		if cordoned(before) && !cordoned(after) && (l.homeless(j) || l.missing(j)) && len(undrained(run, j)) > 0 {
			// A drain can pass to a new revision without a move.
			d.strandedIn = cmp.Or(workOn(run, after).Revision, workOn(run, before).Revision)
			d.revision = d.strandedIn
		}
		if holder(after) == "" {
			d.began, d.members = time.Time{}, nil
			clear(d.returns)
		}
	})
	onMove(run, l.moved)
	on(run, kube.PodKind, func(_ *kube.Change, before, after *corev1.Pod) {
		if succeeds(before, after) && stageOf(after) == v1alpha1.PodStageInstall {
			l.of(jobOf(after)).installed = run.Now()
		}
	})
	return l
}

func (l *drainLog) of(j job) *draining {
	if l.jobs[j] == nil {
		l.jobs[j] = &draining{returns: map[types.UID]int{}}
	}
	return l.jobs[j]
}

func (l *drainLog) moved(m move) {
	d, now := l.of(m.job), l.run.Now()
	d.revision = m.revision
	switch {
	case m.verb == cordons:
		d.began, d.cordoned = cmp.Or(d.began, now), now
	case m.verb != evicts:
	case member(l.run, m.pod):
		d.members, d.memberLeft = append(d.members, kube.KeyOf(m.pod)), now
		fallthrough
	default:
		if owner := ownerOf(m.pod); owner.Kind != "" && !m.pod.CreationTimestamp.Time.Before(d.began.Truncate(time.Second)) {
			d.returns[owner.UID]++
		}
	}
}

// comesBack reports whether a pod's owner has put one back on the node after an eviction, and had it evicted too.
func (d *draining) comesBack(pod *corev1.Pod) bool {
	return len(d.returns) > 0 && pod.CreationTimestamp.After(d.began)
}

// stranded reports whether the revision that a node is working on, or last worked on, has stranded a member.
func (l *drainLog) stranded(j job) bool {
	d := l.jobs[j]
	if d == nil || d.strandedIn == 0 {
		return false
	}
	if node := getNode(l.run, j.node); holder(node) == j.rollout {
		return d.strandedIn == workOn(l.run, node).Revision
	}
	return d.strandedIn == d.revision
}

// homeless reports whether a member has been evicted from a node, and some member has no node to run on.
func (l *drainLog) homeless(j job) bool {
	return l.jobs[j] != nil && len(l.jobs[j].members) > 0 && runsMember(l.run, "")
}

// missing reports whether a quorum is still short of a pod, long after a member was evicted from a node.
func (l *drainLog) missing(j job) bool {
	d := l.jobs[j]
	return len(d.members) > 0 && l.run.Now().Sub(d.memberLeft) >= homelessTime && slices.ContainsFunc(ballots(l.run), func(b ballot) bool { return b.short })
}
