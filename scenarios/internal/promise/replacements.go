package promise

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

func replacementTime(spec *v1alpha1.NodeRolloutSpec) time.Duration {
	if spec.Drain.ReplacementTimeout == nil {
		return 10 * time.Minute
	}
	return spec.Drain.ReplacementTimeout.Duration
}

func ownerOf(pod *corev1.Pod) types.UID {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		return owner.UID
	}
	return ""
}

// awaitsReplacements reports whether a workload that the drain evicted from truly has a pod that is not ready, and time left.
func awaitsReplacements(world kube.Reader, r *v1alpha1.NodeRollout, work *nodestate.Work, now time.Time) bool {
	return now.Sub(work.UncordonedAt) <= replacementTime(&r.Spec) && slices.ContainsFunc(work.Evicted, func(w nodestate.Workload) bool {
		return slices.ContainsFunc(list[*corev1.Pod](world, kube.PodKind, w.Namespace, nil), func(pod *corev1.Pod) bool {
			return ownerOf(pod) == w.Owner && !serving(pod) && !finished(pod)
		})
	})
}

// awaitsDaemons reports whether DaemonSets that were kept off a node may have yet to notice that they no longer are.
func awaitsDaemons(r *v1alpha1.NodeRollout, work *nodestate.Work, now time.Time) bool {
	return len(r.Spec.Drain.DaemonSets) > 0 && now.Sub(work.UncordonedAt) <= 2*usualLook
}

// watchReplacements is ReplacementsAwaited: a node that is finished has kept its slot until the ready pods
// which its drain evicted had ready replacements, or these had had their time. A DaemonSet's has no such limit.
func watchReplacements(run plugin.Run) {
	type drained struct {
		evicted []*corev1.Pod
		// uncordoned is the first time since the evictions.
		uncordoned time.Time
	}
	holds, served, specs := map[job]*drained{}, map[types.UID]bool{}, newArchive(run).specs
	onClaim(run, func(c claim) { holds[c.job] = &drained{} })
	onForget(run, func(j job, _ bool) { delete(holds, j) })
	on(run, kube.PodKind, func(_ *kube.Change, before, after *corev1.Pod) {
		if after == nil {
			delete(served, before.UID)
		} else if serving(after) {
			served[after.UID] = true
		}
	})
	onMove(run, func(m move) {
		// One that has only just become ready may not have been so when core looked.
		if d := holds[m.job]; d != nil && m.verb == evicts && serving(m.pod) && run.Now().Sub(readinessChanged(m.pod)).Abs() > checkAge && !member(run, m.pod) &&
			slices.Contains([]string{"ReplicaSet", "StatefulSet", "DaemonSet"}, ownerKind(m.pod)) {
			d.evicted = append(d.evicted, m.pod)
		}
	})
	onRewrite(newSight(run), func(e *rewrite) {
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
		e.blame("let go of", "slot freed before a replacement was ready", func(world kube.Reader, r *v1alpha1.NodeRollout) string {
			for _, was := range d.evicted {
				if e.kept(world, r) && (patient || daemon(was)) && unreplaced(world, was, served, e.was.Started, d.uncordoned, run.Now()) {
					return fmt.Sprintf("nothing that was ready had taken the place of %s", kube.KeyOf(was))
				}
			}
			return ""
		})
	})
}

func unreplaced(world kube.Reader, was *corev1.Pod, served map[types.UID]bool, started, uncordoned, now time.Time) bool {
	kin := slices.DeleteFunc(list[*corev1.Pod](world, kube.PodKind, was.Namespace, nil), func(pod *corev1.Pod) bool {
		return ownerOf(pod) != ownerOf(was) || pod.DeletionTimestamp != nil || finished(pod)
	})
	if daemon(was) {
		set := world.Get(kube.Key{Kind: kube.DaemonSetKind, Namespace: was.Namespace, Name: metav1.GetControllerOfNoCopy(was).Name})
		kin = slices.DeleteFunc(kin, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != was.Spec.NodeName })
		return set != nil && (len(kin) == 0 && now.Sub(uncordoned) < briefRest || len(kin) > 0 && !served[kin[0].UID])
	}
	return slices.ContainsFunc(kin, func(pod *corev1.Pod) bool {
		made := pod.CreationTimestamp.Time
		return !served[pod.UID] && !made.Before(started.Truncate(time.Second)) && made.Before(uncordoned.Add(-2*time.Second)) && (ownerKind(was) != "StatefulSet" || pod.Name == was.Name)
	})
}
