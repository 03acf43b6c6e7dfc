package promise

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// rewrite is a write by which the controller changes what it says of a node that it holds.
// The write has a resourceVersion precondition, so before is exactly what its author saw.
type rewrite struct {
	job
	run       *observer
	reconcile int64
	// began is when its reconcile did. The controller has read its clock since.
	began         time.Time
	before, after *corev1.Node
	// was is zero at the start of a hold, and is at its end.
	was, is  *nodestate.Work
	had, has *nodeRecord
}

// onRewrite calls f for each rewrite, but for those of a hold whose state someone else has edited.
func onRewrite(run *observer, f func(*rewrite)) {
	seen, forged := run.sight(), map[string]bool{}
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		name := c.Key.Name
		switch {
		case after == nil:
			delete(forged, name)
		case !own(c) || before == nil:
			if stateDiffers(run, c, before, after) {
				forged[name] = true
			}
		case forged[name]:
			forged[name] = !releases(c, before, after)
		case diffOf(run, c).sameAnnotations && holder(before) == holder(after) && cordoned(before) == cordoned(after):
			// Another rollout has only steered pods.
		case holder(before) != "" || holder(after) != "":
			e := &rewrite{run: run, reconcile: c.Reconcile, began: seen.start(c.Reconcile), before: before, after: after, was: workOn(run, before), is: workOn(run, after)}
			if e.job = (job{holder(after), name}); e.released() {
				e.rollout = holder(before)
			}
			e.had = recordOn(run, before, e.rollout)
			e.has = recordOn(run, after, e.rollout)
			f(e)
		}
	})
}

func (e *rewrite) released() bool  { return holder(e.after) == "" }
func (e *rewrite) uncordons() bool { return cordoned(e.before) && !cordoned(e.after) }
func (e *rewrite) cordons() bool   { return !cordoned(e.before) && cordoned(e.after) }

func (e *rewrite) sameOrder() bool {
	return e.was.Order != nil && e.is.Order != nil && e.was.Order.Pod == e.is.Order.Pod
}

func (e *rewrite) closesOrder() bool { return e.was.Order != nil && !e.sameOrder() }

// recalls reports whether it decides to remove a user's program that has not finished.
func (e *rewrite) recalls() bool {
	return e.sameOrder() && e.is.Order.Cancelled && !e.was.Order.Cancelled && e.is.Order.Stage != v1alpha1.PodStageInterrupt
}

// setsBack reports whether it gives the node a new setback for this reason.
func (e *rewrite) setsBack(reason string) bool {
	s := e.has.Postponed
	return s != nil && s.Reason == reason && (e.had.Postponed == nil || !e.had.Postponed.At.Equal(s.At))
}

// fail objects to the write, unless why is empty.
func (e *rewrite) fail(did verb, cause, why string) {
	if why != "" {
		e.run.Fail(move{job: e.job, verb: did}.finding(cause, why))
	}
}

// blame objects to the write if there was an objection in every state that the controller could have seen.
func (e *rewrite) blame(did verb, cause string, objection func(view, *v1alpha1.NodeRollout) string) {
	move{job: e.job, verb: did}.blame(e.run, cause, func(world view, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
		return objection(world, r)
	})
}

// wanted returns the latest revision, or 0 if anything about the rollout or the node may keep the work from going on to it.
func (e *rewrite) wanted(world view, r *v1alpha1.NodeRollout) int64 {
	rev, now := latest(world, r), e.run.Now()
	if rev == nil || !valid(world, r) || offLimits(world, e.job, rev.Spec.Revision) != "" || out(e.before) != "" || mayAwait(world, r, e.before) {
		return 0
	}
	for at := e.began.Truncate(time.Minute); !at.After(now.Add(agent.PermitValidity)); at = at.Add(time.Minute) {
		if !windowOpen(world, r.Spec.Windows, at) {
			return 0
		}
	}
	return rev.Spec.Revision
}

// kept reports whether the rollout has yet to give the node up, though it may be paused or invalid.
func (e *rewrite) kept(world view, r *v1alpha1.NodeRollout) bool {
	rev := latest(world, r)
	return rev != nil && rev.Spec.Revision == e.was.Revision && withdrawn(world, e.job, e.was.Revision) == ""
}

// meddling is when others last edited what the work on a node depends on.
type meddling struct {
	// all is for edits that bear on every node, and anywhere for those to any one.
	all, anywhere time.Time
	nodes         map[string]time.Time
}

func trackMeddling(run *observer) *meddling {
	m := &meddling{nodes: map[string]time.Time{}}
	for _, kind := range []schema.GroupKind{rolloutKind, revisionKind, quorumKind, kube.ConfigMapKind} {
		run.OnChange(kind, func(c *kube.Change) {
			if !own(c) {
				m.all = run.Now()
			}
		})
	}
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !own(c) && before != nil && after != nil && (cordoned(before) != cordoned(after) || !diffOf(run, c).sameLabels ||
			!diffOf(run, c).sameAnnotations || spokenFor(before) != spokenFor(after)) {
			m.nodes[after.Name], m.anywhere = run.Now(), run.Now()
		}
	})
	return m
}

func (m *meddling) since(node string, t time.Time) bool {
	return !m.all.Before(t) || !m.nodes[node].Before(t)
}

// stateDiffers reports whether a commit changed what core stores on a node.
func stateDiffers(world view, c *kube.Change, before, after *corev1.Node) bool {
	differs := func(key string) bool { return annotation(before, key) != annotation(after, key) }
	d := diffOf(world, c)
	return !d.sameLabels && holder(before) != holder(after) ||
		!d.sameAnnotations && (len(d.records) > 0 || differs(nodestate.AnnotationWork) || differs(nodestate.AnnotationCordonedBy))
}
