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

// maxRechecks is how many of a rollout's nodes are rechecked at once.
const maxRechecks = 20

// watchRepeats checks RepeatsWhenDue: a finished node is rechecked after repeatInterval, and no sooner. The change
// is then repeated unless skipIf succeeds there. A recheck's pod has no priority class, so it preempts nothing.
func watchRepeats(run *observer) {
	w := &repeats{obstacles: trackObstacles(run, trackNodeCounts(run)), answers: map[rolloutNode]corev1.PodPhase{}, overdue: map[rolloutNode]bool{}}
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		if stageOf(after) != v1alpha1.PodStageRecheck {
			return
		}
		if w.answers[rolloutNodeOf(after)] = after.Status.Phase; before == nil && after.Spec.PriorityClassName != "" {
			run.Fail(action{rolloutNode: rolloutNodeOf(after), verb: "ran a critical pod on", pod: after}.finding("recheck may displace a pod", "a recheck comes before any quorum check, and so must not preempt pods"))
		}
	})
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if byController(c) && before != nil && after != nil && !nodestate.Held(before) && !nodestate.Held(after) {
			for _, rollout := range diffOf(run, c).records {
				w.judge(rolloutNode{rollout, after.Name}, before, after)
			}
		}
	})
	checking := false
	on(run, rolloutKind, func(_ *kube.Change, _, after *v1alpha1.NodeRollout) {
		if !checking && after != nil && after.Spec.RepeatInterval != nil {
			checking = true
			w.checkOverdue()
		}
	})
	// A step or a fault may rightly delay a recheck.
	onStepOrFault(run, func() {
		clear(w.overdue)
	})
}

type repeats struct {
	*obstacles
	// answers holds the phase of each node's last recheck pod.
	// overdue holds the nodes that the last check found overdue.
	answers map[rolloutNode]corev1.PodPhase
	overdue map[rolloutNode]bool
}

func (w *repeats) judge(rn rolloutNode, before, after *corev1.Node) {
	had := recordOn(w.run, before, rn.rollout)
	has := recordOn(w.run, after, rn.rollout)
	if cancelsRepeat(w.run, before, after, rn.rollout) {
		action{rolloutNode: rn, verb: "cancelled the repeat on"}.blame(w.run, "wrong repeat", func(_ view, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
			return objectIf(r.Spec.RepeatInterval != nil, "the spec still asks for it")
		})
	}
	if finishedRevision(before, rn.rollout) == 0 || annotation(after, nodestate.AnnotationRecordPrefix+rn.rollout) == "" || has.Revision > had.Revision && has.Checked.IsZero() {
		return
	}
	w.run.Tested()
	answer, due := w.answers[rn], has.Revision == 0
	delete(w.answers, rn)
	delete(w.overdue, rn)
	act := action{rolloutNode: rn, verb: "recorded that nothing was needed on"}
	if due {
		act.verb = "had the change repeated on"
	}
	act.blame(w.run, "wrong repeat", func(_ view, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
		switch interval := durationOf(r.Spec.RepeatInterval); {
		case interval == 0:
			return "the spec asks for no repeat"
		case w.run.Now().Sub(cmp.Or(had.Finished, had.Checked)) < interval-time.Second:
			return fmt.Sprintf("the node was last found up to date less than %s earlier", interval)
		case !due:
			return objectIf(answer != corev1.PodSucceeded, "skipIf had not succeeded there")
		}
		refused := w.run.Now().Sub(w.podForbiddenAt) < watchDelay || w.hindered()
		return objectIf(r.Spec.SkipIf != nil && !refused && (answer == corev1.PodSucceeded || answer == ""), "skipIf had not said that the node needs the change")
	})
}

// checkOverdue reports a node that is overdue for its recheck twice in a row.
func (w *repeats) checkOverdue() {
	w.run.After(checkEvery, w.checkOverdue)
	was := w.overdue
	if w.overdue = map[rolloutNode]bool{}; w.hindered() || w.run.Now().Sub(w.lastTrouble) < checkEvery+shortQuiet {
		return
	}
	for _, r := range allRollouts(w.run) {
		pods := ownPods(w.run, r.Name)
		if r.Spec.RepeatInterval == nil || activeRevision(w.run, r) == nil || !configSynced(w.run, r) || len(pods) >= maxRechecks {
			continue
		}
		for _, node := range selectedNodes(w.run, r) {
			record := recordOn(w.run, node, r.Name)
			rn, late := rolloutNode{r.Name, node.Name}, w.run.Now().Sub(cmp.Or(record.Finished, record.Checked))-r.Spec.RepeatInterval.Duration
			if late <= 0 || !needsOf(w.run, r, node).upToDate || nodestate.Held(node) || whyOutOfService(node) != "" ||
				slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node.Name }) {
				continue
			}
			if w.overdue[rn] = true; was[rn] && len(heldNodes(w.run)) == 0 {
				w.run.Fail(action{rolloutNode: rn, verb: "had yet to recheck"}.finding("not repeated", fmt.Sprintf("its repeatInterval had passed %s before", late.Round(time.Second))))
			}
		}
	}
}
