package promise

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

func replacementTimeoutOf(spec *v1alpha1.NodeRolloutSpec) time.Duration {
	if spec.Drain.ReplacementTimeout == nil {
		return 10 * time.Minute
	}
	return spec.Drain.ReplacementTimeout.Duration
}

// awaitsReplacements reports whether replacementTimeout has yet to pass,
// and a workload that the drain evicted from has a pod that is not ready.
func awaitsReplacements(world view, r *v1alpha1.NodeRollout, work *nodestate.Work, now time.Time) bool {
	return now.Sub(work.UncordonedAt) <= replacementTimeoutOf(&r.Spec) && slices.ContainsFunc(work.Evicted, func(w nodestate.Workload) bool {
		return slices.ContainsFunc(podsIn(world, w.Namespace), func(pod *corev1.Pod) bool {
			return ownerOf(pod).UID == w.Owner && !kube.PodServing(pod) && !kube.HasEnded(pod)
		})
	})
}

// awaitsDaemons reports whether the draining taint was removed so
// recently that DaemonSets may not have created their pods yet.
func awaitsDaemons(r *v1alpha1.NodeRollout, work *nodestate.Work, now time.Time) bool {
	return len(r.Spec.Drain.DaemonSets) > 0 && now.Sub(work.UncordonedAt) <= 2*usualRequeue
}

// watchReplacements checks ReplacementsAwaited: a finished node keeps its slot until each ready pod that its drain
// evicted has a ready replacement, or replacementTimeout has passed. The timeout does not apply to a DaemonSet's pod.
func watchReplacements(run *observer) {
	type drained struct {
		evicted []*corev1.Pod
		// uncordoned is when the node was first uncordoned after the evictions.
		uncordoned time.Time
	}
	holds, served, specs := map[rolloutNode]*drained{}, map[types.UID]bool{}, trackSpecHistory(run).specs
	// neverServed holds the current pods that have never been ready, by their owner's UID and then their own.
	neverServed := map[types.UID]map[types.UID]*corev1.Pod{}
	onClaim(run, func(c claim) { holds[c.rolloutNode] = &drained{} })
	onStateLost(run, func(rn rolloutNode, _ bool) { delete(holds, rn) })
	on(run, kube.PodKind, func(_ *kube.Change, before, after *corev1.Pod) {
		if before != nil {
			delete(neverServed[ownerOf(before).UID], before.UID)
		}
		switch {
		case after == nil:
			delete(served, before.UID)
		case kube.PodServing(after):
			served[after.UID] = true
		case !served[after.UID]:
			owner := ownerOf(after).UID
			if neverServed[owner] == nil {
				neverServed[owner] = map[types.UID]*corev1.Pod{}
			}
			neverServed[owner][after.UID] = after
		}
	})
	onAction(run, func(act action) {
		// A pod that has only just become ready may not have been ready when core read it.
		if d := holds[act.rolloutNode]; d != nil && act.verb == evicts && kube.PodServing(act.pod) && run.Now().Sub(readinessChanged(act.pod)).Abs() > maxCheckAge && !isMember(run, act.pod) &&
			slices.Contains([]string{"ReplicaSet", "StatefulSet", "DaemonSet"}, ownerOf(act.pod).Kind) {
			d.evicted = append(d.evicted, act.pod)
		}
	})
	onStateWrite(run, func(e *stateWrite) {
		d := holds[e.rolloutNode]
		if d == nil || len(d.evicted) == 0 {
			return
		}
		if e.oldWork.Cordoned && !e.newWork.Cordoned && d.uncordoned.IsZero() {
			d.uncordoned = e.began
		}
		if !e.released() || finishedRevision(e.after, e.rollout) != e.oldWork.Revision {
			return
		}
		run.Tested()
		// Otherwise every pod that was ever evicted would stay in memory.
		defer func() { d.evicted = nil }()
		withinTimeout := !slices.ContainsFunc(specs[e.rollout], func(s *v1alpha1.NodeRolloutSpec) bool {
			return run.Now().Sub(d.uncordoned) >= replacementTimeoutOf(s)-time.Second
		})
		unreplaced := func(world view, was *corev1.Pod, candidates []*corev1.Pod) bool {
			if isDaemonPod(was) {
				return daemonUnreplaced(world, was, served, run.Now().Sub(d.uncordoned))
			}
			return withinTimeout && slices.ContainsFunc(candidates, func(pod *corev1.Pod) bool {
				made := pod.CreationTimestamp.Time
				return liveSibling(pod, was) && !served[pod.UID] && !made.Before(e.oldWork.Started.Truncate(time.Second)) && made.Before(d.uncordoned.Add(-2*time.Second)) &&
					(ownerOf(was).Kind != "StatefulSet" || pod.Name == was.Name)
			})
		}
		// blame needs an objection in the current state too. The index
		// can rule that out without listing a whole namespace.
		if !slices.ContainsFunc(d.evicted, func(was *corev1.Pod) bool {
			return unreplaced(run, was, slices.Collect(maps.Values(neverServed[ownerOf(was).UID])))
		}) {
			return
		}
		e.blame("released", "slot freed before a replacement was ready", func(world view, r *v1alpha1.NodeRollout) string {
			for _, was := range d.evicted {
				if e.stillWanted(world, r) && unreplaced(world, was, podsIn(world, was.Namespace)) {
					return fmt.Sprintf("%s had no ready replacement", kube.KeyOf(was))
				}
			}
			return ""
		})
	})
}

// liveSibling reports whether a pod has the same owner as an evicted pod, and is neither terminating nor ended.
func liveSibling(pod, evicted *corev1.Pod) bool {
	return pod.Namespace == evicted.Namespace && ownerOf(pod).UID == ownerOf(evicted).UID && !terminating(pod) && !kube.HasEnded(pod)
}

// daemonUnreplaced reports whether a DaemonSet's new pod on the node has never been ready, or the DaemonSet has had too little time to create it.
func daemonUnreplaced(world view, evicted *corev1.Pod, served map[types.UID]bool, sinceUncordon time.Duration) bool {
	if world.Get(kube.Key{Kind: kube.DaemonSetKind, Namespace: evicted.Namespace, Name: ownerOf(evicted).Name}) == nil {
		return false
	}
	for _, pod := range world.PodsOn(evicted.Spec.NodeName) {
		if liveSibling(pod, evicted) {
			return !served[pod.UID]
		}
	}
	return sinceUncordon < briefQuiet
}
