package promise

import (
	"cmp"
	"fmt"
	"math"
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
	// refusalWait is how long a node is left alone after a quorum check has failed.
	refusalWait = 15 * time.Second
)

// watchRetries checks RetriedWithBackoff: after a program has failed, its node keeps its slot and the
// failed pod, and the next try waits for the backoff. RolloutCompletes checks that the next try does come.
func watchRetries(run *observer) {
	w := &retries{run: run, history: trackSpecHistory(run), streaks: map[rolloutNode]*failureStreak{}}
	// Many steps rightly make core start a node afresh, and the others are not worth telling apart.
	onEvent(run, func(*kube.Step) { clear(w.streaks) })
	on(run, kube.PodKind, w.podChanged)
	on(run, kube.NodeKind, w.nodeChanged)
	startRule{
		cause: "started again too soon",
		objection: func(s nodeStart) string {
			record := recordOn(run, s.node, s.rollout.Name)
			left := record.NotBefore.Sub(run.Now())
			return cmp.Or(objectIf(left > 0 && left <= refusalWait, "the node had only just been released"),
				objectIf(awaitsDrainRetry(s.world, s.rollout, s.node, run.Now().Add(time.Second)), "its drain had timed out, and the delay before the next try had not passed"))
		},
	}.watch(run)
}

type retries struct {
	run     *observer
	history *specHistory
	streaks map[rolloutNode]*failureStreak
}

// failureStreak counts the consecutive failures of programs on one node.
type failureStreak struct {
	pod      *corev1.Pod
	failures int
	at       time.Time
}

func backoff(failures int) time.Duration {
	return time.Duration(min(float64(firstBackoff)*math.Pow(1.5, float64(failures-1)), float64(longestRetry)))
}

// stillWanted reports whether the rollout still wants to run this pod's revision and stage on its node.
func (w *retries) stillWanted(pod *corev1.Pod) bool {
	rn := rolloutNodeOf(pod)
	r, node := getRollout(w.run, rn.rollout), getNode(w.run, rn.node)
	if node == nil || whyMustNotProceed(w.run, rn, revisionOf(pod)) != "" || whyOutOfService(node) != "" {
		return false
	}
	rev := latestRevision(w.run, r)
	return rev != nil && rev.Spec.Revision == revisionOf(pod) && containerOf(&r.Spec, stageOf(pod)) != nil && windowOpen(w.run, r.Spec.Windows, w.run.Now())
}

func (w *retries) podChanged(c *kube.Change, before, after *corev1.Pod) {
	pod := cmp.Or(after, before)
	if stageOf(pod) == "" || stageOf(pod) == v1alpha1.PodStageRecheck {
		return
	}
	rn := rolloutNodeOf(pod)
	s := w.streaks[rn]
	switch {
	case before != nil && after != nil && !kube.HasEnded(before) && kube.HasEnded(after):
		w.ended(rn, after)
	case s == nil || !byController(c) || !w.stillWanted(s.pod):
	case before == nil:
		w.run.Tested()
		if waited := w.run.Now().Sub(s.at); waited < backoff(s.failures)-time.Second {
			w.fail(rn, "retried too soon", "ran another pod %s after failure %d in a row, where the backoff is %s", waited.Round(time.Second), s.failures, backoff(s.failures).Round(time.Second))
		}
	case removes(before, after) && pod.UID == s.pod.UID && w.run.Now().Sub(s.at) < backoff(s.failures)-time.Second && !w.history.podTimedOut(pod, w.run.Now()):
		w.fail(rn, "failed pod removed", "removed the failed pod %s, and its logs with it, before the next try", pod.Name)
	}
}

func (w *retries) ended(rn rolloutNode, pod *corev1.Pod) {
	code, ran := exitCode(pod)
	order := workOn(w.run, getNode(w.run, rn.node)).Order
	failed := ran && code != 0 && stageOf(pod) != v1alpha1.PodStageGate && pod.Status.Reason == "" && (stageOf(pod) != v1alpha1.PodStageSkipIf || code > 125)
	if !failed || pod.DeletionTimestamp != nil || order == nil || order.Pod != pod.Name || order.Cancelled || !w.stillWanted(pod) {
		delete(w.streaks, rn)
		return
	}
	s := cmp.Or(w.streaks[rn], &failureStreak{})
	s.pod, s.at, w.streaks[rn] = pod, w.run.Now(), s
	s.failures++
}

func (w *retries) nodeChanged(c *kube.Change, before, after *corev1.Node) {
	rn := rolloutNode{holder(before), c.Key.Name}
	s := w.streaks[rn]
	if s == nil {
		return
	}
	if !w.stillWanted(s.pod) || annotation(before, nodestate.AnnotationReset) != "" {
		delete(w.streaks, rn)
		return
	}
	switch work := workOn(w.run, after); {
	case !byController(c):
	case holder(after) == "":
		delete(w.streaks, rn)
		if stageOf(s.pod) != v1alpha1.PodStageSkipIf {
			w.fail(rn, "failed node released", "released the node after pod %s had failed", s.pod.Name)
		}
	case work.Order != nil && work.Order.Pod == s.pod.Name:
	case work.Failure.Reason == "" && work.Order == nil && w.run.Now().Sub(s.at) < backoff(s.failures)-time.Second:
		w.fail(rn, "failure not recorded", "recorded no failure after pod %s had failed", s.pod.Name)
	case work.NotBefore.Sub(w.run.Now()) > max(backoff(work.Retries), clockMargin)+time.Second:
		w.fail(rn, "backoff too long", "delayed the next try by %s after %d tries", work.NotBefore.Sub(w.run.Now()).Round(time.Second), work.Retries)
	}
}

func (w *retries) fail(rn rolloutNode, cause, format string, args ...any) {
	w.run.Fail(plugin.Finding{
		Message: fmt.Sprintf("For rollout %s on node %s, the controller %s.", rn.rollout, rn.node, fmt.Sprintf(format, args...)),
		Cause:   cause, Objects: rn.keys(),
	})
}
