package promise

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchFailureCauses checks a part of StatusTrue: core records only failures
// that have happened, since each counts towards stopping the rollout.
func watchFailureCauses(run *observer) {
	watchRebootsCounted(run)
	specs := trackSpecHistory(run).specs
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !byController(c) || hasFailure(before) || !hasFailure(after) {
			return
		}
		was, is := workOn(run, before), workOn(run, after)
		// Core restores a damaged work annotation from a copy, which may contain an old failure.
		if was.Version == 0 {
			return
		}
		act := action{rolloutNode: rolloutNode{is.Rollout, after.Name}, verb: verb("recorded the failure " + is.Failure.Reason + " of")}
		act.blame(run, "failure without a cause", func(world view, _ *v1alpha1.NodeRollout, _ *corev1.Node) string {
			switch is.Failure.Reason {
			case v1alpha1.ReasonNodeLost:
				if kube.NodeReady(before) || run.Now().Sub(is.Started) < nodeLostTime-clockMargin && run.Now().Sub(downSince(before)) < nodeLostTime-clockMargin {
					return "the node had not been down for long"
				}
			case v1alpha1.ReasonDaemonSetNotReady, v1alpha1.ReasonStaticPodNotReady:
				static := is.Failure.Reason == v1alpha1.ReasonStaticPodNotReady
				if !slices.ContainsFunc(is.Members, func(m nodestate.Member) bool { return m.BelongsToNode() && m.Static == static }) {
					return "it had no such pod"
				}
				if run.Now().Sub(is.Interrupted) < daemonRecoveryTime-clockMargin {
					return "its pods had not had enough time to recover"
				}
			case v1alpha1.ReasonInstallerFailed, v1alpha1.ReasonVerifyFailed, v1alpha1.ReasonSkipIfFailed:
				return whyPodHasNotFailed(world, was.Order, specs[act.rollout], run.Now())
			}
			return ""
		})
	})
}

// watchRebootsCounted checks that a node which one rollout is
// rebooting is not counted as another rollout's failed node.
func watchRebootsCounted(run *observer) {
	seen, rebooting := run.visibility(), map[string]time.Time{}
	onStateWrite(run, func(e *stateWrite) {
		if order := e.newWork.Order; order == nil || order.BootID == "" || order.AwaitingPermit {
			delete(rebooting, e.node)
		} else if rebooting[e.node].IsZero() {
			rebooting[e.node] = run.Now()
		}
	})
	onStateLost(run, func(rn rolloutNode, _ bool) { delete(rebooting, rn.node) })
	on(run, revisionKind, func(c *kube.Change, before, after *v1alpha1.NodeRolloutRevision) {
		if !byController(c) || before == nil || after == nil {
			return
		}
		for _, f := range after.Status.FailedNodes {
			since, node := rebooting[f.Node], getNode(run, f.Node)
			if !since.IsZero() && seen.mustHaveSeen(c.Reconcile, since) && node != nil && holder(node) != after.Spec.Rollout && node.UID == f.UID &&
				!slices.ContainsFunc(before.Status.FailedNodes, func(known v1alpha1.FailedNode) bool { return known.UID == f.UID }) {
				run.Fail(action{rolloutNode: rolloutNode{after.Spec.Rollout, f.Node}, verb: "recorded the failure of"}.finding("failure without a cause", "rollout "+holder(node)+" was rebooting it"))
			}
		}
	})
}

// whyPodHasNotFailed says why the pod of an order has not failed, or returns "" if it may have failed.
func whyPodHasNotFailed(world view, order *nodestate.Order, specs []*v1alpha1.NodeRolloutSpec, now time.Time) string {
	pod := orderedPod(world, order)
	switch {
	case pod == nil:
		return ""
	case slices.ContainsFunc(specs, func(s *v1alpha1.NodeRolloutSpec) bool { return now.Sub(order.At) >= timeoutOf(s, order.Stage) }):
		return ""
	case !kube.HasEnded(pod):
		return "pod " + pod.Name + " had time left"
	}
	if code, ended := exitCode(pod); ended && pod.Status.Reason == "" && pod.DeletionTimestamp == nil &&
		(pod.Status.Phase == corev1.PodSucceeded || order.Stage == v1alpha1.PodStageSkipIf && code > 0 && code <= 125) {
		return fmt.Sprintf("pod %s had exited with %d", pod.Name, code)
	}
	return ""
}

// watchDaemonFailures checks a part of StatusTrue: a node does not fail
// because of a DaemonSet that was broken there before the rollout was created.
func watchDaemonFailures(run *observer) {
	type place struct{ node, daemonSet string }
	// brokenSince is when each DaemonSet's pod on each node stopped serving, unless it is serving again.
	brokenSince := map[place]time.Time{}
	on(run, kube.PodKind, func(_ *kube.Change, before, after *corev1.Pod) {
		if after == nil || !isDaemonPod(after) {
			return
		}
		switch at := (place{after.Spec.NodeName, after.Namespace + "/" + ownerOf(after).Name}); {
		case kube.PodServing(after):
			delete(brokenSince, at)
		case before != nil && kube.PodServing(before):
			brokenSince[at] = run.Now()
		}
	})
	onStateWrite(run, func(e *stateWrite) {
		r := getRollout(run, e.rollout)
		if r == nil || e.newWork.Failure.Reason != v1alpha1.ReasonDaemonSetNotReady || e.newWork.Failure == e.oldWork.Failure {
			return
		}
		for word := range strings.FieldsSeq(e.newWork.Failure.Message) {
			since, known := brokenSince[place{e.node, word}]
			e.fail("recorded the failure DaemonSetNotReady of", "failure without a cause",
				objectIf(known && since.Before(r.CreationTimestamp.Time), "DaemonSet "+word+" had been broken there before the rollout was created"))
		}
	})
}

// watchDownNodeReasons checks the part of StatusTrue that is about a node which goes down during the work.
// Status lists the node once it is overdue and no sooner, and its failure has the reason that the manual gives.
func watchDownNodeReasons(run *observer) {
	seen := run.visibility()
	onStateWrite(run, func(e *stateWrite) {
		if permittedInterrupt(e.oldWork.Order) && e.sameOrder() && e.newWork.Waiting.Reason == v1alpha1.ReasonNodeNotReady && e.newWork.Waiting != e.oldWork.Waiting {
			e.fail("gave NodeNotReady as the reason for waiting on", "wrong reason", objectIf(run.Now().Sub(e.oldWork.Order.At) < unreportedWait, "its interrupt had only just been ordered"))
		}
		if reason := e.newWork.Failure.Reason; e.sameOrder() && e.oldWork.Failure.Reason == "" && (reason == v1alpha1.ReasonNodeLost || reason == v1alpha1.ReasonInterruptFailed) {
			installer := e.newWork.Order.Stage == v1alpha1.PodStageInstall
			e.fail(verb("recorded the failure "+reason+" of"), "wrong failure", objectIf(installer != (reason == v1alpha1.ReasonNodeLost), "its pod was that of the stage "+e.newWork.Order.Stage))
		}
	})
	seen.whenQuiet(slowShutdown/2+longQuiet, func() {
		for _, node := range heldNodes(run) {
			if work := workOn(run, node); permittedInterrupt(work.Order) && !kube.NodeReady(node) && !heldByNewerRelease(node) && work.Waiting.Reason == "" {
				run.Fail(action{rolloutNode: rolloutNode{holder(node), node.Name}, verb: "gave no reason for holding"}.finding("wait not explained", "the node was long overdue after its interrupt"))
			}
		}
	})
}
