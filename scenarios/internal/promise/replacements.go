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

func replacementTime(spec *v1alpha1.NodeRolloutSpec) time.Duration {
	if spec.Drain.ReplacementTimeout == nil {
		return 10 * time.Minute
	}
	return spec.Drain.ReplacementTimeout.Duration
}

// awaitsReplacements reports whether a workload that the drain evicted from truly has a pod that is not ready, and time left.
func awaitsReplacements(world view, r *v1alpha1.NodeRollout, work *nodestate.Work, now time.Time) bool {
	return now.Sub(work.UncordonedAt) <= replacementTime(&r.Spec) && slices.ContainsFunc(work.Evicted, func(w nodestate.Workload) bool {
		return slices.ContainsFunc(podsIn(world, w.Namespace), func(pod *corev1.Pod) bool {
			return ownerOf(pod).UID == w.Owner && !kube.PodServing(pod) && !kube.HasEnded(pod)
		})
	})
}

// awaitsDaemons reports whether DaemonSets that were kept off a node may have yet to notice that they no longer are.
func awaitsDaemons(r *v1alpha1.NodeRollout, work *nodestate.Work, now time.Time) bool {
	return len(r.Spec.Drain.DaemonSets) > 0 && now.Sub(work.UncordonedAt) <= 2*usualLook
}

// watchReplacements is ReplacementsAwaited: a node that is finished has kept its slot until the ready pods
// which its drain evicted had ready replacements, or these had had their time. A DaemonSet's has no such limit.
func watchReplacements(run *observer) {
	type drained struct {
		evicted []*corev1.Pod
		// uncordoned is the first time since the evictions.
		uncordoned time.Time
	}
	holds, served, specs := map[job]*drained{}, map[types.UID]bool{}, newArchive(run).specs
	// neverServed holds the current pods that have never been ready, by their owner's UID and then their own.
	neverServed := map[types.UID]map[types.UID]*corev1.Pod{}
	onClaim(run, func(c claim) { holds[c.job] = &drained{} })
	onForget(run, func(j job, _ bool) { delete(holds, j) })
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
	onMove(run, func(m move) {
		// One that has only just become ready may not have been so when core looked.
		if d := holds[m.job]; d != nil && m.verb == evicts && kube.PodServing(m.pod) && run.Now().Sub(readinessChanged(m.pod)).Abs() > checkAge && !member(run, m.pod) &&
			slices.Contains([]string{"ReplicaSet", "StatefulSet", "DaemonSet"}, ownerOf(m.pod).Kind) {
			d.evicted = append(d.evicted, m.pod)
		}
	})
	onRewrite(run, func(e *rewrite) {
		d := holds[e.job]
		if d == nil || len(d.evicted) == 0 {
			return
		}
		if e.was.Cordoned && !e.is.Cordoned && d.uncordoned.IsZero() {
			d.uncordoned = e.began
		}
		if !e.released() || finishedRevision(e.after, e.rollout) != e.was.Revision {
			return
		}
		run.Tested()
		patient := !slices.ContainsFunc(specs[e.rollout], func(s *v1alpha1.NodeRolloutSpec) bool {
			return run.Now().Sub(d.uncordoned) >= replacementTime(s)-time.Second
		})
		unreplaced := func(world view, was *corev1.Pod, candidates []*corev1.Pod) bool {
			if daemon(was) {
				return daemonUnreplaced(world, was, served, run.Now().Sub(d.uncordoned))
			}
			return patient && slices.ContainsFunc(candidates, func(pod *corev1.Pod) bool {
				made := pod.CreationTimestamp.Time
				return sibling(pod, was) && !served[pod.UID] && !made.Before(e.was.Started.Truncate(time.Second)) && made.Before(d.uncordoned.Add(-2*time.Second)) &&
					(ownerOf(was).Kind != "StatefulSet" || pod.Name == was.Name)
			})
		}
		// Blame needs an objection in the current state too. The index rules that out without listing a whole namespace.
		if !slices.ContainsFunc(d.evicted, func(was *corev1.Pod) bool {
			return unreplaced(run, was, slices.Collect(maps.Values(neverServed[ownerOf(was).UID])))
		}) {
			return
		}
		e.blame("let go of", "slot freed before a replacement was ready", func(world view, r *v1alpha1.NodeRollout) string {
			for _, was := range d.evicted {
				if e.kept(world, r) && unreplaced(world, was, podsIn(world, was.Namespace)) {
					return fmt.Sprintf("nothing that was ready had taken the place of %s", kube.KeyOf(was))
				}
			}
			return ""
		})
	})
}

// sibling reports whether a pod has the same owner as an evicted pod, and is neither terminating nor ended.
func sibling(pod, evicted *corev1.Pod) bool {
	return pod.Namespace == evicted.Namespace && ownerOf(pod).UID == ownerOf(evicted).UID && !terminating(pod) && !kube.HasEnded(pod)
}

// daemonUnreplaced reports whether a DaemonSet's new pod on the node has never been ready, or the DaemonSet has had too little time to create it.
func daemonUnreplaced(world view, evicted *corev1.Pod, served map[types.UID]bool, sinceUncordon time.Duration) bool {
	if world.Get(kube.Key{Kind: kube.DaemonSetKind, Namespace: evicted.Namespace, Name: ownerOf(evicted).Name}) == nil {
		return false
	}
	for _, pod := range world.PodsOn(evicted.Spec.NodeName) {
		if sibling(pod, evicted) {
			return !served[pod.UID]
		}
	}
	return sinceUncordon < briefRest
}
