package promise

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// deadNodeInstallerWait is how long a node must have been down before
// its installer may be deleted so that the ConfigMap can be updated.
const deadNodeInstallerWait = 2 * time.Minute

// watchAbandonedWork checks SeenThrough: the controller releases a node, stops a program or clears a
// failure only when it has a reason to. A new revision takes over a held node as the manual describes.
func watchAbandonedWork(run *observer) {
	w := &abandonedWork{run: run, drains: logDrains(run)}
	onEvent(run, func(*kube.Step) { w.lastStep = run.Now() })
	onEvent(run, func(*kube.Fault) { w.faulted = true })
	edits := trackOutsideEdits(run)
	onStateWrite(run, func(e *stateWrite) {
		if e.oldWork.Version == 0 {
			return
		}
		judge := func(applies bool, did verb, cause string, objection func(*stateWrite, view, *v1alpha1.NodeRollout) string) {
			if applies {
				run.Tested()
				e.blame(did, cause, func(world view, r *v1alpha1.NodeRollout) string { return objection(e, world, r) })
			}
		}
		givesBack := e.released() || e.uncordons() && e.newWork.Stage == nodestate.StageHolding
		judge(givesBack, "released", "released without a cause", needlessRelease)
		judge(givesBack && e.oldWork.Stage == nodestate.StageDraining, "abandoned the drain of", "drain broken off", w.needlessUncordon)
		judge(mayLeaveNodeBroken(e.oldWork.Failure) && e.oldWork.Order == nil, "cleared the failure or the cordon of", "failure forgotten", forgottenFailure)
		judge(e.released() && e.oldWork.Order != nil && e.oldWork.Order.BootID != "" && !edits.since(e.node, e.oldWork.Order.At.Add(-watchDelay)), "released", "let go at its reboot", finishedWithMemberDown)
		judge(e.cancelsProgram(), "stopped a program on", "stopped without a cause", needlessCancel)
		judge(!e.released() && e.newWork.Revision != e.oldWork.Revision, "switched to a new revision on", "wrong switch to a new revision", wrongRevisionSwitch)
	})
}

type abandonedWork struct {
	run      *observer
	drains   *drainLog
	lastStep time.Time
	faulted  bool
}

// mayLeaveNodeBroken reports whether a failure may have damaged the
// node. A drain that timed out and a skipIf that failed changed nothing.
func mayLeaveNodeBroken(failure nodestate.Cause) bool {
	return !slices.Contains([]string{"", v1alpha1.ReasonDrainTimeout, v1alpha1.ReasonSkipIfFailed}, failure.Reason)
}

// requeuesOnNewRevision reports whether a healthy held node must
// be released and wait its turn when there is a new revision.
func requeuesOnNewRevision(r *v1alpha1.NodeRollout) bool {
	return r.Spec.Canary > 0 || len(r.Spec.Windows) > 0
}

// needlessRelease objects to a release that has no reason. A delay before
// the next try counts as a reason, since core sets one when a check fails.
func needlessRelease(e *stateWrite, world view, r *v1alpha1.NodeRollout) string {
	revision := e.unhinderedRevision(world, r)
	switch {
	case revision == 0, finishedRevision(e.after, e.rollout) == revision:
	case e.newRecord.Postponed != nil && e.newRecord.Postponed.At.After(e.oldWork.Started):
	case revision != e.oldWork.Revision && requeuesOnNewRevision(r) && (e.oldWork.Stage == nodestate.StageSoaking || !e.newRecord.Unfinished):
	case e.released() && e.newRecord.NotBefore.After(e.began), !e.released() && (e.newWork.NotBefore.After(e.began) || !e.oldWork.Cordoned):
	default:
		return "nothing stood in its way, or else no delay was set before the next try"
	}
	return ""
}

// needlessUncordon objects to a drain that is abandoned only
// because a member that the same drain evicted is not back yet.
func (w *abandonedWork) needlessUncordon(e *stateWrite, world view, r *v1alpha1.NodeRollout) string {
	if e.postpones(v1alpha1.ReasonDrainTimeout) {
		return ""
	}
	if e.newRecord.UnschedulableRevision != e.oldRecord.UnschedulableRevision && e.newRecord.UnschedulableRevision != 0 {
		limit := unscheduledMemberWait
		if timeout := durationOf(r.Spec.Drain.Timeout); timeout > 0 {
			limit = min(limit, timeout/2)
		}
		return objectIf(w.run.Now().Sub(e.oldWork.Started) < limit, fmt.Sprintf("no evicted member can have been unscheduled for %s yet", limit))
	}
	if w.faulted || !w.lastStep.Before(e.oldWork.Started) || len(w.drains.of(e.rolloutNode).evictedMembers) == 0 || e.unhinderedRevision(world, r) != e.oldWork.Revision ||
		len(world.List(quorumKind, "", nil)) != 1 || e.newRecord.UnschedulableRevision != 0 {
		return ""
	}
	others := slices.ContainsFunc(allNodes(world), func(n *corev1.Node) bool {
		return n.Name != e.node && (nodestate.Held(n) || whyOutOfService(n) != "")
	})
	stays := slices.ContainsFunc(world.PodsOn(e.node), func(pod *corev1.Pod) bool {
		return isProtected(world, pod, &r.Spec) || len(budgetsOverStayingPod(world, pod, &r.Spec)) > 0 || isMember(world, pod) && (drainIgnores(pod, &r.Spec) || whyUnevictable(world, pod, &r.Spec) != "")
	})
	return objectIf(!others && !stays && !runsMember(world, ""), "it had only to wait for an evicted member's replacement")
}

// finishedWithMemberDown objects to a node that is finished as soon as its boot ID changes, while
// a static member there is down. SlotKept would miss this if someone else rebooted the node.
func finishedWithMemberDown(e *stateWrite, world view, r *v1alpha1.NodeRollout) string {
	return objectIf(e.unhinderedRevision(world, r) == e.oldWork.Revision && finishedRevision(e.after, e.rollout) == e.oldWork.Revision && slices.ContainsFunc(world.PodsOn(e.node), func(pod *corev1.Pod) bool {
		return isMirrorPod(pod) && isMember(world, pod) && !kube.PodServing(pod) && pod.CreationTimestamp.Time.Before(e.oldWork.Started)
	}), "a member there was not ready again")
}

func forgottenFailure(e *stateWrite, world view, r *v1alpha1.NodeRollout) string {
	// A node that is past its interrupt may recover by itself.
	if !e.stillWanted(world, r) || e.newRecord.Revision == e.oldWork.Revision {
		return ""
	}
	return objectIf(e.newWork.Failure.Reason == "" || e.uncordons() && r.Spec.Paused, "it had failed with "+e.oldWork.Failure.Reason+", and nothing had succeeded there since")
}

func needlessCancel(e *stateWrite, world view, r *v1alpha1.NodeRollout) string {
	order, now := e.oldWork.Order, e.run.Now()
	switch installer := order.Stage == v1alpha1.PodStageInstall; {
	case whyMustRelease(world, e.rolloutNode, e.oldWork.Revision) != "", latestRevision(world, r) == nil, archived(latestRevision(world, r)):
	case now.Sub(order.At) >= timeoutOf(&r.Spec, order.Stage):
	case !order.RefusedSince.IsZero() && now.Sub(order.RefusedSince) >= frozenInstallerWait:
	case !installer && (!valid(world, r) || !e.stillWanted(world, r)):
	case installer && !kube.NodeReady(e.before) && now.Sub(downSince(e.before)) >= deadNodeInstallerWait && !configSynced(world, r):
	case installer && len(order.Guarded) == 0 && slices.ContainsFunc(world.PodsOn(e.node), func(p *corev1.Pod) bool { return isMirrorPod(p) && isMember(world, p) }) &&
		len(order.Interrupt.StaticPods) > 0:
		// The Quorum was declared after the installer began, so the pod has no guard container that could freeze it.
	default:
		return "pod " + order.Pod + " had time left, and was still wanted"
	}
	return ""
}

func wrongRevisionSwitch(e *stateWrite, _ view, r *v1alpha1.NodeRollout) string {
	idle := e.oldWork.Stage == nodestate.StageSoaking || !e.oldRecord.Unfinished && len(e.oldWork.Members) == 0
	switch {
	case requeuesOnNewRevision(r) && idle && e.oldWork.Order == nil && e.oldWork.Failure.Reason == "" && kube.NodeReady(e.before):
		return "the node was in good health, and had to wait its turn under canary or windows"
	case e.newWork.Retries > 0:
		return "it kept the old revision's backoff"
	}
	return ""
}
