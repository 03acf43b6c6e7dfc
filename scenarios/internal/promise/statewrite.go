package promise

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// stateWrite is a write by which the controller changes the state of a held node. The
// write has a resourceVersion precondition, so before is exactly what the controller saw.
type stateWrite struct {
	rolloutNode
	run       *observer
	reconcile int64
	// began is when the write's reconcile started. The controller read its clock at some time since.
	began         time.Time
	before, after *corev1.Node
	// oldWork is zero at the start of a hold, and newWork is zero at its end.
	oldWork, newWork     *nodestate.Work
	oldRecord, newRecord *nodeRecord
}

// onStateWrite calls f for each stateWrite. It skips the rest of a hold once someone else has edited the node's state.
func onStateWrite(run *observer, f func(*stateWrite)) {
	seen, editedByOthers := run.visibility(), map[string]bool{}
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		name := c.Key.Name
		switch {
		case after == nil:
			delete(editedByOthers, name)
		case !byController(c) || before == nil:
			if stateDiffers(run, c, before, after) {
				editedByOthers[name] = true
			}
		case editedByOthers[name]:
			editedByOthers[name] = !releases(c, before, after)
		case diffOf(run, c).sameAnnotations && holder(before) == holder(after) && cordoned(before) == cordoned(after):
			// Another rollout has only changed its pending taint.
		case holder(before) != "" || holder(after) != "":
			e := &stateWrite{run: run, reconcile: c.Reconcile, began: seen.reconcileStart(c.Reconcile), before: before, after: after, oldWork: workOn(run, before), newWork: workOn(run, after)}
			if e.rolloutNode = (rolloutNode{holder(after), name}); e.released() {
				e.rollout = holder(before)
			}
			e.oldRecord = recordOn(run, before, e.rollout)
			e.newRecord = recordOn(run, after, e.rollout)
			f(e)
		}
	})
}

func (e *stateWrite) released() bool  { return holder(e.after) == "" }
func (e *stateWrite) uncordons() bool { return cordoned(e.before) && !cordoned(e.after) }
func (e *stateWrite) cordons() bool   { return !cordoned(e.before) && cordoned(e.after) }

func (e *stateWrite) sameOrder() bool {
	return e.oldWork.Order != nil && e.newWork.Order != nil && e.oldWork.Order.Pod == e.newWork.Order.Pod
}

func (e *stateWrite) closesOrder() bool { return e.oldWork.Order != nil && !e.sameOrder() }

// cancelsProgram reports whether the write decides to delete a user's program that has not finished.
func (e *stateWrite) cancelsProgram() bool {
	return e.sameOrder() && e.newWork.Order.Cancelled && !e.oldWork.Order.Cancelled && e.newWork.Order.Stage != v1alpha1.PodStageInterrupt
}

// postpones reports whether the write gives the node a new postponement with this reason.
func (e *stateWrite) postpones(reason string) bool {
	s := e.newRecord.Postponed
	return s != nil && s.Reason == reason && (e.oldRecord.Postponed == nil || !e.oldRecord.Postponed.At.Equal(s.At))
}

// fail reports the write as a violation, unless why is empty.
func (e *stateWrite) fail(did verb, cause, why string) {
	if why != "" {
		e.run.Fail(action{rolloutNode: e.rolloutNode, verb: did}.finding(cause, why))
	}
}

// blame reports the write as a violation if objection returns
// a reason in every state that the controller could have seen.
func (e *stateWrite) blame(did verb, cause string, objection func(view, *v1alpha1.NodeRollout) string) {
	action{rolloutNode: e.rolloutNode, verb: did}.blame(e.run, cause, func(world view, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
		return objection(world, r)
	})
}

// unhinderedRevision returns the number of the latest revision, or 0 if anything
// about the rollout or the node may keep core from working towards that revision.
func (e *stateWrite) unhinderedRevision(world view, r *v1alpha1.NodeRollout) int64 {
	rev, now := latestRevision(world, r), e.run.Now()
	if rev == nil || !valid(world, r) || whyMustNotProceed(world, e.rolloutNode, rev.Spec.Revision) != "" || whyOutOfService(e.before) != "" || dependencyMayBlock(world, r, e.before) {
		return 0
	}
	for at := e.began.Truncate(time.Minute); !at.After(now.Add(agent.PermitValidity)); at = at.Add(time.Minute) {
		if !windowOpen(world, r.Spec.Windows, at) {
			return 0
		}
	}
	return rev.Spec.Revision
}

// stillWanted reports whether the rollout still wants this
// revision on the node, even if the rollout is paused or invalid.
func (e *stateWrite) stillWanted(world view, r *v1alpha1.NodeRollout) bool {
	rev := latestRevision(world, r)
	return rev != nil && rev.Spec.Revision == e.oldWork.Revision && whyMustRelease(world, e.rolloutNode, e.oldWork.Revision) == ""
}

// stateDiffers reports whether a commit changed what core stores on a node.
func stateDiffers(world view, c *kube.Change, before, after *corev1.Node) bool {
	differs := func(key string) bool { return annotation(before, key) != annotation(after, key) }
	d := diffOf(world, c)
	return !d.sameLabels && holder(before) != holder(after) ||
		!d.sameAnnotations && (len(d.records) > 0 || differs(nodestate.AnnotationWork) || differs(nodestate.AnnotationCordonedBy))
}
