package promise

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	firstBackoff = 10 * time.Second
	longestRetry = 10 * time.Minute
	// refusalRest is how long a node is left alone after its check has failed.
	refusalRest = 15 * time.Second
)

// watchRetries is RetriedWithBackoff: after a program has failed, its node keeps its slot and the
// failed pod, and the next try comes after the backoff. That it does come is RolloutCompletes.
func watchRetries(run *observer) {
	w := &retries{run: run, edited: newArchive(run), streaks: map[job]*streak{}}
	// Many steps rightly start a node afresh, and the others are not worth telling apart.
	onEvent(run, func(*kube.Step) { clear(w.streaks) })
	on(run, kube.PodKind, w.podChanged)
	on(run, kube.NodeKind, w.nodeChanged)
	gate{
		cause: "started again too soon",
		objects: func(s start) string {
			record := recordOn(run, s.node, s.rollout.Name)
			left := record.NotBefore.Sub(run.Now())
			return cmp.Or(when(left > 0 && left <= refusalRest, "it had only just been given back"),
				when(resting(s.world, s.rollout, s.node, run.Now().Add(time.Second)), "its drain had timed out, and had yet to have its rest"))
		},
	}.watch(run)
}

type retries struct {
	run     *observer
	edited  *archive
	streaks map[job]*streak
}

// streak is the failures in a row of one node's programs.
type streak struct {
	pod      *corev1.Pod
	failures int
	at       time.Time
}

func backoff(failures int) time.Duration {
	return time.Duration(min(float64(firstBackoff)*math.Pow(1.5, float64(failures-1)), float64(longestRetry)))
}

// wanted reports whether the rollout still wants of the node just what it failed at.
func (w *retries) wanted(pod *corev1.Pod) bool {
	j := jobOf(pod)
	r, node := getRollout(w.run, j.rollout), getNode(w.run, j.node)
	if node == nil || offLimits(w.run, j, revisionOf(pod)) != "" || out(node) != "" {
		return false
	}
	rev := latest(w.run, r)
	return rev != nil && rev.Spec.Revision == revisionOf(pod) && containerOf(&r.Spec, stageOf(pod)) != nil && windowOpen(w.run, r.Spec.Windows, w.run.Now())
}

func (w *retries) podChanged(c *kube.Change, before, after *corev1.Pod) {
	pod := cmp.Or(after, before)
	if stageOf(pod) == "" || stageOf(pod) == v1alpha1.PodStageRecheck {
		return
	}
	j := jobOf(pod)
	s := w.streaks[j]
	switch {
	case before != nil && after != nil && !kube.HasEnded(before) && kube.HasEnded(after):
		w.ended(j, after)
	case s == nil || !own(c) || !w.wanted(s.pod):
	case before == nil:
		w.run.Tested()
		if waited := w.run.Now().Sub(s.at); waited < backoff(s.failures)-time.Second {
			w.fail(j, "retried too soon", "ran another pod %s after failure %d in a row, where the backoff is %s", waited.Round(time.Second), s.failures, backoff(s.failures).Round(time.Second))
		}
	case removes(before, after) && pod.UID == s.pod.UID && w.run.Now().Sub(s.at) < backoff(s.failures)-time.Second && !w.edited.timedOut(pod, w.run.Now()):
		w.fail(j, "failed pod removed", "removed the failed pod %s, and its logs with it, before the next try", pod.Name)
	}
}

func (w *retries) ended(j job, pod *corev1.Pod) {
	code, ran := exitCode(pod)
	order := workOn(w.run, getNode(w.run, j.node)).Order
	failed := ran && code != 0 && stageOf(pod) != v1alpha1.PodStageGate && pod.Status.Reason == "" && (stageOf(pod) != v1alpha1.PodStageSkipIf || code > 125)
	if !failed || pod.DeletionTimestamp != nil || order == nil || order.Pod != pod.Name || order.Cancelled || !w.wanted(pod) {
		delete(w.streaks, j)
		return
	}
	s := cmp.Or(w.streaks[j], &streak{})
	s.pod, s.at, w.streaks[j] = pod, w.run.Now(), s
	s.failures++
}

func (w *retries) nodeChanged(c *kube.Change, before, after *corev1.Node) {
	j := job{holder(before), c.Key.Name}
	s := w.streaks[j]
	if s == nil {
		return
	}
	if !w.wanted(s.pod) || annotation(before, nodestate.AnnotationReset) != "" {
		delete(w.streaks, j)
		return
	}
	switch work := workOn(w.run, after); {
	case !own(c):
	case holder(after) == "":
		delete(w.streaks, j)
		if stageOf(s.pod) != v1alpha1.PodStageSkipIf {
			w.fail(j, "failed node let go", "let the node go after pod %s had failed", s.pod.Name)
		}
	case work.Order != nil && work.Order.Pod == s.pod.Name:
	case work.Failure.Reason == "" && work.Order == nil && w.run.Now().Sub(s.at) < backoff(s.failures)-time.Second:
		w.fail(j, "failure not recorded", "recorded no failure after pod %s had failed", s.pod.Name)
	case work.NotBefore.Sub(w.run.Now()) > max(backoff(work.Retries), margin)+time.Second:
		w.fail(j, "backoff too long", "put the next try off by %s after %d tries", work.NotBefore.Sub(w.run.Now()).Round(time.Second), work.Retries)
	}
}

func (w *retries) fail(j job, cause, format string, args ...any) {
	w.run.Fail(plugin.Finding{
		Message: fmt.Sprintf("For rollout %s on node %s, the controller %s.", j.rollout, j.node, fmt.Sprintf(format, args...)),
		Cause:   cause, Objects: j.keys(),
	})
}

// timedOut reports whether a pod has had its time under any spec. Core may then stop it, though it has ended that instant.
func (a *archive) timedOut(pod *corev1.Pod, now time.Time) bool {
	return slices.ContainsFunc(a.specs[jobOf(pod).rollout], func(spec *v1alpha1.NodeRolloutSpec) bool {
		return now.Sub(pod.CreationTimestamp.Time) >= timeoutOf(spec, stageOf(pod))-2*margin
	})
}

// watchInstallers is InstallerFinishes: an installer that is running is not deleted for a pause or a new revision.
func watchInstallers(run *observer) {
	edited := newArchive(run)
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		if stageOf(before) != v1alpha1.PodStageInstall || before.Status.Phase != corev1.PodRunning {
			return
		}
		run.Tested()
		if !own(c) || !removes(before, after) || edited.timedOut(before, run.Now()) {
			return
		}
		m := move{job: jobOf(before), verb: "deleted a running installer on", pod: before}
		m.blame(run, "installer stopped halfway", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
			order := workOn(run, node).Order
			// One that can restart a member is stopped for its quorum's sake.
			if order == nil || order.Pod != before.Name || len(order.Interrupt.StaticPods) > 0 || !kube.NodeReady(node) ||
				withdrawn(world, m.job, revisionOf(before)) != "" || archived(latest(world, r)) {
				return ""
			}
			return "it had time left, and the node was still wanted"
		})
	})
}
