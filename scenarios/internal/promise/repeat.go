package promise

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// mostRechecks is how many of a rollout's nodes are rechecked at once.
const mostRechecks = 20

// watchRepeats is RepeatsWhenDue: a finished node is looked at again after repeatInterval, and
// no sooner. It is then due unless skipIf succeeds there, and a recheck displaces no pod.
func watchRepeats(run *observer) {
	w := &repeats{excuses: newExcuses(run, takeCensus(run)), answers: map[job]corev1.PodPhase{}, overdue: map[job]bool{}}
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		if stageOf(after) != v1alpha1.PodStageRecheck {
			return
		}
		if w.answers[jobOf(after)] = after.Status.Phase; before == nil && after.Spec.PriorityClassName != "" {
			run.Fail(move{job: jobOf(after), verb: "ran a critical pod on", pod: after}.finding("recheck may displace a pod", "it had made no check"))
		}
	})
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if own(c) && before != nil && after != nil && !nodestate.Held(before) && !nodestate.Held(after) {
			for _, rollout := range diffOf(run, c).records {
				w.judge(job{rollout, after.Name}, before, after)
			}
		}
	})
	looking := false
	on(run, rolloutKind, func(_ *kube.Change, _, after *v1alpha1.NodeRollout) {
		if !looking && after != nil && after.Spec.RepeatInterval != nil {
			looking = true
			w.look()
		}
	})
	// What others do may rightly put a recheck off.
	onStepOrFault(run, func() {
		clear(w.overdue)
	})
}

type repeats struct {
	*excuses
	// answers holds the phase of each job's last recheck, and overdue the jobs that lacked one at the last look.
	answers map[job]corev1.PodPhase
	overdue map[job]bool
}

func (w *repeats) judge(j job, before, after *corev1.Node) {
	had := recordOn(w.run, before, j.rollout)
	has := recordOn(w.run, after, j.rollout)
	if callsOff(w.run, before, after, j.rollout) {
		move{job: j, verb: "called off the repeat on"}.blame(w.run, "wrong repeat", func(_ view, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
			return when(r.Spec.RepeatInterval != nil, "the spec still asks for it")
		})
	}
	if finishedRevision(before, j.rollout) == 0 || annotation(after, nodestate.AnnotationRecordPrefix+j.rollout) == "" || has.Revision > had.Revision && has.Checked.IsZero() {
		return
	}
	w.run.Tested()
	answer, due := w.answers[j], has.Revision == 0
	delete(w.answers, j)
	delete(w.overdue, j)
	m := move{job: j, verb: "recorded that nothing was needed on"}
	if due {
		m.verb = "had the change repeated on"
	}
	m.blame(w.run, "wrong repeat", func(_ view, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
		switch interval := length(r.Spec.RepeatInterval); {
		case interval == 0:
			return "the spec asks for no repeat"
		case w.run.Now().Sub(cmp.Or(had.Finished, had.Checked)) < interval-time.Second:
			return fmt.Sprintf("it had been up to date less than %s before", interval)
		case !due:
			return when(answer != corev1.PodSucceeded, "skipIf had not succeeded there")
		}
		refused := w.run.Now().Sub(w.refused) < watchDelay || w.blind()
		return when(r.Spec.SkipIf != nil && !refused && (answer == corev1.PodSucceeded || answer == ""), "skipIf had not said that it needs it")
	})
}

// look fails a node that is overdue twice running.
func (w *repeats) look() {
	w.run.After(lookEvery, w.look)
	was := w.overdue
	if w.overdue = map[job]bool{}; w.blind() || w.run.Now().Sub(w.troubled) < lookEvery+shortRest {
		return
	}
	for _, r := range allRollouts(w.run) {
		pods := ownPods(w.run, r.Name)
		if r.Spec.RepeatInterval == nil || active(w.run, r) == nil || !synced(w.run, r) || len(pods) >= mostRechecks {
			continue
		}
		for _, node := range selected(w.run, r) {
			record := recordOn(w.run, node, r.Name)
			j, late := job{r.Name, node.Name}, w.run.Now().Sub(cmp.Or(record.Finished, record.Checked))-r.Spec.RepeatInterval.Duration
			if late <= 0 || !needOf(w.run, r, node).nothing || nodestate.Held(node) || out(node) != "" ||
				slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node.Name }) {
				continue
			}
			if w.overdue[j] = true; was[j] && len(heldNodes(w.run)) == 0 {
				w.run.Fail(move{job: j, verb: "had yet to look again at"}.finding("not repeated", fmt.Sprintf("its repeatInterval had passed %s before", late.Round(time.Second))))
			}
		}
	}
}
