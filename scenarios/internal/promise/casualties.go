package promise

import (
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// probation is how long after a node has finished its death is put down to the change.
	probation = 10 * time.Minute
	// margin keeps a verdict away from a limit that core measures by another clock reading.
	margin = 30 * time.Second
)

// casualties are the nodes that a revision has cost, and that are no longer held.
type casualties struct {
	*sight
	finished map[job]passage
	// failing holds since when each held node has had a failure.
	failing map[string]time.Time
	lost    map[job]loss
	// retired holds the nodes whose removal someone announced while they were Ready.
	retired map[string]bool
}

type passage struct {
	revision int64
	at       time.Time
	// changed is false if the node was skipped, or needed no interrupt.
	changed bool
}

type loss struct {
	revision int64
	at       time.Time
	// certain is false where core may rightly count it or not.
	certain bool
	// healthy is true if it was deleted with no sign of harm. Core counts that only if it did not see how it went.
	healthy bool
	// unseen is true if core could not see it go, or forgot before it freed the slot. It then puts the loss down to the latest revision.
	unseen bool
	// slot is the UID of a node that was deleted while it was held.
	slot string
}

func trackCasualties(run *observer) *casualties {
	w := &casualties{sight: run.sight(), finished: map[job]passage{}, failing: map[string]time.Time{}, lost: map[job]loss{}, retired: map[string]bool{}}
	interrupted := map[job]int64{}
	onMove(run, func(m move) {
		if m.verb == ordersRestart {
			interrupted[m.job] = m.revision
		}
	})
	onDue(run, func(j job) {
		delete(interrupted, j)
		delete(w.finished, j)
	})
	onFinish(run, func(j job, n int64, _ *corev1.Node) { w.finished[j] = passage{n, run.Now(), interrupted[j] == n} })
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		switch {
		case after == nil:
			w.deleted(before)
		case before == nil:
			w.each(after, w.doubt)
		default:
			w.changed(c, before, after)
		}
	})
	on(run, rolloutKind, func(c *kube.Change, _, after *v1alpha1.NodeRollout) {
		if after == nil {
			maps.DeleteFunc(w.lost, func(j job, _ loss) bool { return j.rollout == c.Key.Name })
		}
	})
	onEvent(run, func(*kube.ControllerState) { w.forget() })
	return w
}

func (w *casualties) forget() {
	for j, l := range w.lost {
		if slotsIn(w.run)[l.slot] != "" {
			l.unseen = true
			w.lost[j] = l
		}
	}
}

func (w *casualties) each(node *corev1.Node, f func(job)) {
	for _, r := range w.run.List(rolloutKind, "", nil) {
		f(job{r.GetName(), node.Name})
	}
}

func (w *casualties) doubt(j job) {
	if l, ok := w.lost[j]; ok {
		l.certain = false
		w.lost[j] = l
	}
}

func (w *casualties) changed(c *kube.Change, before, after *corev1.Node) {
	w.retired[after.Name] = spokenFor(after) != "" && (kube.NodeReady(after) && spokenFor(before) == "" || w.retired[after.Name])
	if !hasFailure(after) {
		delete(w.failing, after.Name)
	} else if !hasFailure(before) {
		w.failing[after.Name] = w.run.Now()
	}
	switch {
	case kube.NodeReady(before) && !kube.NodeReady(after):
		w.each(after, func(j job) { w.died(j, !nodestate.Held(after) && !announced(w.run, after)) })
	case !kube.NodeReady(before) && kube.NodeReady(after):
		w.each(after, func(j job) { delete(w.lost, j) })
	case len(w.lost) > 0 && announced(w.run, after):
		// A node that someone has taken out of service may be their doing.
		w.each(after, w.doubt)
	case len(w.lost) > 0 && c.Actor == kube.ActorScenario && (!diffOf(w.run, c).sameLabels || !diffOf(w.run, c).sameAnnotations):
		// Excluding or resetting a node forgives it.
		w.each(after, w.doubt)
	}
}

func (w *casualties) died(j job, unclaimed bool) {
	if p, ok := w.finished[j]; ok && w.run.Now().Sub(p.at) < probation+margin {
		w.lost[j] = loss{revision: p.revision, at: w.run.Now(), certain: unclaimed && p.changed && w.run.Now().Sub(p.at) < probation-margin}
	}
}

func (w *casualties) deleted(node *corev1.Node) {
	w.each(node, func(j job) {
		if l, ok := w.lost[j]; ok && !w.knew(0, l.at) {
			w.doubt(j)
		}
	})
	since, failed := w.failing[node.Name]
	delete(w.failing, node.Name)
	work := workOn(w.run, node)
	j := job{holder(node), node.Name}
	if slot, claimed := nodestate.ParseSlot(slotsIn(w.run)[string(node.UID)]); claimed && j.rollout == "" {
		// Only the slot tells of this hold, so core knows how it stood only if it was watching.
		if j.rollout = slot.Rollout; w.lost[j] == (loss{}) {
			w.lost[j] = loss{at: w.run.Now(), healthy: true, unseen: true}
		}
		return
	}
	record := recordOn(w.run, node, j.rollout)
	interrupting := permittedInterrupt(work.Order)
	if j.rollout != "" {
		r := getRollout(w.run, j.rollout)
		wanted := r != nil && selects(selectorOf(w.run, &r.Spec.NodeSelector), node) && annotation(node, nodestate.AnnotationReset) == ""
		harmless := !broken(work.Failure)
		certain := failed && !harmless && w.knew(0, since) || !kube.NodeReady(node) && record.Unfinished && w.knew(0, downSince(node)) ||
			interrupting && w.knew(0, work.Order.FirstAsked)
		w.lost[j] = loss{
			revision: work.Revision, at: w.run.Now(), slot: string(node.UID),
			certain: wanted && certain && !w.retired[node.Name],
			healthy: !failed && !interrupting && kube.NodeReady(node),
			unseen:  w.blind() || node.Name == w.run.Scenario().Cluster.ControllerOn,
		}
	}
}

func hasFailure(node *corev1.Node) bool {
	return strings.Contains(annotation(node, nodestate.AnnotationWork), `"failure":`)
}

// downSince prefers the node controller's date to a kubelet's, whose clock may be skewed.
func downSince(node *corev1.Node) time.Time {
	for _, taint := range node.Spec.Taints {
		if taint.Key == corev1.TaintNodeNotReady && taint.Effect == corev1.TaintEffectNoSchedule && taint.TimeAdded != nil {
			return taint.TimeAdded.Time
		}
	}
	if c := kube.NodeCondition(node, corev1.NodeReady); c != nil {
		return c.LastTransitionTime.Time
	}
	return time.Time{}
}

// count returns how many nodes a reconcile had to count as failed, and how many it may have.
func (w *casualties) count(world view, r *v1alpha1.NodeRollout, reconcile int64) (least, most int) {
	rev, selector := latest(world, r), selectorOf(world, &r.Spec.NodeSelector)
	if rev == nil {
		return 0, 0
	}
	for _, node := range heldBy(world, r.Name) {
		if hasFailure(node) {
			if most++; workOn(world, node).Revision == rev.Spec.Revision && withdrawn(world, job{r.Name, node.Name}, 0) == "" {
				least++
			}
		}
	}
	for j, l := range w.lost {
		if j.rollout != r.Name || l.revision != rev.Spec.Revision && !l.unseen || l.healthy && !w.blind() && w.troubled.Before(l.at.Add(-margin)) {
			continue
		}
		node := getNode(world, j.node)
		if most++; l.certain && l.revision == rev.Spec.Revision && w.knew(reconcile, l.at) && (node == nil || selects(selector, node) && !nodestate.Held(node)) {
			least++
		}
	}
	return least, most
}

// tolerated is maxFailures, with its default.
func tolerated(r *v1alpha1.NodeRollout, nodes int) int {
	if r.Spec.MaxFailures != nil {
		return int(*r.Spec.MaxFailures)
	}
	return budgetOf(r, nodes)
}
