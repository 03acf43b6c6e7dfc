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

// watchVerification is VerifiedAndSoaked: verify succeeds after the interrupt and
// before the uncordon, and a node is not finished before it has soaked. A field
// binds only if every spec that the rollout has had sets it.
func watchVerification(run *observer) {
	w := &verification{run: run, archive: newArchive(run), jobs: map[job]*trial{}}
	on(run, kube.PodKind, w.podChanged)
	on(run, kube.NodeKind, w.nodeChanged)
	on(run, rolloutKind, func(c *kube.Change, _, _ *v1alpha1.NodeRollout) { w.edited(c) })
	on(run, revisionKind, func(c *kube.Change, _, _ *v1alpha1.NodeRolloutRevision) { w.edited(c) })
	onEvent(run, func(e *kube.Effect) {
		// A reboot may kill its pod before that can succeed.
		if pod, ok := e.Pod.(*corev1.Pod); ok && e.Type == kube.EffectReboot {
			if t := w.jobs[jobOf(pod)]; t != nil && t.revision == revisionOf(pod) {
				t.last, t.interrupted, t.verified = run.Now(), true, false
			}
		}
	})
	onForget(run, func(j job, _ bool) { delete(w.jobs, j) })
	onFinish(run, w.finished)
}

type verification struct {
	run     *observer
	archive *archive
	jobs    map[job]*trial
}

// trial is what has succeeded on a node since its last installer did.
type trial struct {
	revision              int64
	last                  time.Time
	interrupted, verified bool
	// released is set once a user has done something that may rightly end the work early.
	released bool
}

func (w *verification) edited(c *kube.Change) {
	if c.Actor == kube.ActorScenario {
		for _, t := range w.jobs {
			t.released = true
		}
	}
}

func (w *verification) podChanged(_ *kube.Change, before, after *corev1.Pod) {
	if !succeeds(before, after) {
		return
	}
	j, stage := jobOf(after), stageOf(after)
	if stage == v1alpha1.PodStageInstall {
		w.jobs[j] = &trial{revision: revisionOf(after)}
	}
	if t := w.jobs[j]; t != nil && t.revision == revisionOf(after) {
		t.last, t.verified = w.run.Now(), t.verified || stage == v1alpha1.PodStageVerify
		t.interrupted = t.interrupted || stage == v1alpha1.PodStageInterrupt
	}
}

func (w *verification) mustVerify(rollout string) bool {
	return !slices.ContainsFunc(w.archive.specs[rollout], func(s *v1alpha1.NodeRolloutSpec) bool { return s.Verify == nil })
}

func (w *verification) nodeChanged(c *kube.Change, before, after *corev1.Node) {
	w.edited(c)
	j := job{holder(before), c.Key.Name}
	t := w.jobs[j]
	if t == nil || !own(c) || !cordoned(before) || cordoned(after) || !t.interrupted || t.verified || t.released || !w.mustVerify(j.rollout) {
		return
	}
	// The edit that withdraws a node may have come before its installer finished.
	if r := getRollout(w.run, j.rollout); offLimits(w.run, j, t.revision) == "" && annotation(before, nodestate.AnnotationReset) == "" {
		if rev := latest(w.run, r); rev != nil && rev.Spec.Revision == t.revision {
			w.run.Fail(plugin.Finding{
				Message: fmt.Sprintf("The controller uncordoned node %s after its interrupt, before verify of rollout %s had succeeded there.", j.node, j.rollout),
				Cause:   "uncordoned before verify", Objects: j.keys(),
			})
		}
	}
}

func (w *verification) finished(j job, n int64, _ *corev1.Node) {
	t := w.jobs[j]
	delete(w.jobs, j)
	if t == nil || t.revision != n {
		return
	}
	soak := length(slices.MinFunc(w.archive.specs[j.rollout], func(a, b *v1alpha1.NodeRolloutSpec) int {
		return cmp.Compare(length(a.Soak), length(b.Soak))
	}).Soak)
	if soak > 0 || w.mustVerify(j.rollout) {
		w.run.Tested()
	}
	switch soaked := w.run.Now().Sub(t.last); {
	case w.mustVerify(j.rollout) && !t.verified:
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller recorded node %s as finished for rollout %s, though verify had not succeeded after its last change.", j.node, j.rollout),
			Cause:   "finished without verify", Objects: j.keys(),
		})
	case soaked < soak-time.Second:
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller recorded node %s as finished for rollout %s after %s of its %s soak.", j.node, j.rollout, soaked.Round(time.Second), soak),
			Cause:   "soak cut short", Objects: j.keys(),
		})
	}
}
