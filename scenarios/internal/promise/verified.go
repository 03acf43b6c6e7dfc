package promise

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchVerification checks VerifiedAndSoaked: verify succeeds after the interrupt
// and before the uncordon, and a node is not finished before it has soaked. verify
// and soak are enforced only if every spec that the rollout has had sets them.
func watchVerification(run *observer) {
	w := &verification{run: run, history: trackSpecHistory(run), nodes: map[rolloutNode]*verifyProgress{}}
	on(run, kube.PodKind, w.podChanged)
	on(run, kube.NodeKind, w.nodeChanged)
	on(run, rolloutKind, func(c *kube.Change, _, _ *v1alpha1.NodeRollout) { w.edited(c) })
	on(run, revisionKind, func(c *kube.Change, _, _ *v1alpha1.NodeRolloutRevision) { w.edited(c) })
	onEvent(run, func(e *kube.Effect) {
		// A reboot may kill the interrupt's pod before the pod can succeed.
		if pod, ok := e.Pod.(*corev1.Pod); ok && e.Type == kube.EffectReboot {
			if t := w.nodes[rolloutNodeOf(pod)]; t != nil && t.revision == revisionOf(pod) {
				t.last, t.interrupted, t.verified = run.Now(), true, false
			}
		}
	})
	onStateLost(run, func(rn rolloutNode, _ bool) { delete(w.nodes, rn) })
	onFinish(run, w.finished)
}

type verification struct {
	run     *observer
	history *specHistory
	nodes   map[rolloutNode]*verifyProgress
}

// verifyProgress records which pods have succeeded on a node since its last installer succeeded.
type verifyProgress struct {
	revision              int64
	last                  time.Time
	interrupted, verified bool
	// userIntervened is true once a user has made an edit that may rightly end the work early.
	userIntervened bool
}

func (w *verification) edited(c *kube.Change) {
	if c.Actor == kube.ActorScenario {
		for _, t := range w.nodes {
			t.userIntervened = true
		}
	}
}

func (w *verification) podChanged(_ *kube.Change, before, after *corev1.Pod) {
	if !succeeds(before, after) {
		return
	}
	rn, stage := rolloutNodeOf(after), stageOf(after)
	if stage == v1alpha1.PodStageInstall {
		w.nodes[rn] = &verifyProgress{revision: revisionOf(after)}
	}
	if t := w.nodes[rn]; t != nil && t.revision == revisionOf(after) {
		t.last, t.verified = w.run.Now(), t.verified || stage == v1alpha1.PodStageVerify
		t.interrupted = t.interrupted || stage == v1alpha1.PodStageInterrupt
	}
}

func (w *verification) mustVerify(rollout string) bool {
	return !slices.ContainsFunc(w.history.specs[rollout], func(s *v1alpha1.NodeRolloutSpec) bool { return s.Verify == nil })
}

func (w *verification) nodeChanged(c *kube.Change, before, after *corev1.Node) {
	w.edited(c)
	rn := rolloutNode{holder(before), c.Key.Name}
	t := w.nodes[rn]
	if t == nil || !byController(c) || !cordoned(before) || cordoned(after) || !t.interrupted || t.verified || t.userIntervened || !w.mustVerify(rn.rollout) {
		return
	}
	// The edit that takes the node out of the rollout may have come before its installer finished.
	if r := getRollout(w.run, rn.rollout); whyMustNotProceed(w.run, rn, t.revision) == "" && annotation(before, nodestate.AnnotationReset) == "" {
		if rev := latestRevision(w.run, r); rev != nil && rev.Spec.Revision == t.revision {
			w.run.Fail(plugin.Finding{
				Message: fmt.Sprintf("The controller uncordoned node %s after its interrupt, before verify of rollout %s had succeeded there.", rn.node, rn.rollout),
				Cause:   "uncordoned before verify", Objects: rn.keys(),
			})
		}
	}
}

func (w *verification) finished(rn rolloutNode, n int64, _ *corev1.Node) {
	t := w.nodes[rn]
	delete(w.nodes, rn)
	if t == nil || t.revision != n {
		return
	}
	soak := durationOf(slices.MinFunc(w.history.specs[rn.rollout], func(a, b *v1alpha1.NodeRolloutSpec) int {
		return cmp.Compare(durationOf(a.Soak), durationOf(b.Soak))
	}).Soak)
	if soak > 0 || w.mustVerify(rn.rollout) {
		w.run.Tested()
	}
	switch soaked := w.run.Now().Sub(t.last); {
	case w.mustVerify(rn.rollout) && !t.verified:
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller recorded node %s as finished for rollout %s, though verify had not succeeded after its last change.", rn.node, rn.rollout),
			Cause:   "finished without verify", Objects: rn.keys(),
		})
	case soaked < soak-time.Second:
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller recorded node %s as finished for rollout %s after %s of its %s soak.", rn.node, rn.rollout, soaked.Round(time.Second), soak),
			Cause:   "soak cut short", Objects: rn.keys(),
		})
	}
}
