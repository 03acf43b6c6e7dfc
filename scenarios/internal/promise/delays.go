package promise

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// briefQuiet is shorter than core's usual requeue, so it
	// catches a step that core takes only because of that requeue.
	briefQuiet = 20 * time.Second
	// interruptStartTime is how long an interrupt's pod may take to start.
	// daemonRecoveryTime is how long a DaemonSet's pod may take to be ready again.
	interruptStartTime = 5 * time.Minute
	daemonRecoveryTime = 5 * time.Minute
	// firstSoak is how long the first nodes of a revision soak by default, if they have DaemonSet or static pods.
	firstSoak = time.Minute
	// nodeLostTime is how long a node may be down during its
	// installer, or after its interrupt, before it counts as failed.
	nodeLostTime = 10 * time.Minute
)

// watchDelays checks NoNeedlessWait: the controller takes a step that is due without waiting for its next
// requeue, and ends each wait at its time limit. RolloutCompletes would notice only a complete standstill.
func watchDelays(run *observer) {
	w := &delays{obstacles: trackObstacles(run, trackNodeCounts(run)), configWritten: map[string]time.Time{}}
	on(run, kube.ConfigMapKind, func(c *kube.Change, _, after *corev1.ConfigMap) {
		if byController(c) && after != nil && c.Key != slotsKey {
			if rollout := after.Labels[v1alpha1.LabelRollout]; len(heldBy(run, rollout)) > 0 {
				w.configWritten[rollout] = run.Now()
			}
		}
	})
	for _, quiet := range []time.Duration{briefQuiet, longQuiet} {
		w.failIfOverdue(quiet, w.onHeldNodes(w.stepDue))
	}
	w.failIfOverdue(shortQuiet, w.startDue)
	for _, quiet := range []time.Duration{longQuiet, interruptStartTime + longQuiet, nodeLostTime + longQuiet} {
		w.failIfOverdue(quiet, w.onHeldNodes(w.limitPassed))
	}
}

type delays struct {
	*obstacles
	// configWritten is when each rollout's ConfigMap was last written while
	// it held a node. Core notices that only at the node's next requeue.
	configWritten map[string]time.Time
}

// overdueStep is something that the controller should have done to a node by now. The zero value means nothing.
type overdueStep struct {
	rolloutNode
	what string
}

// failIfOverdue reports a step that find returns twice in one quiet period.
// A step that is found only once may have become due at that very instant.
func (w *delays) failIfOverdue(quiet time.Duration, find func() overdueStep) {
	var first overdueStep
	w.whenQuiet(quiet, func() { first = find() })
	w.whenQuiet(quiet+watchDelay, func() {
		w.run.Tested()
		if first.what != "" && find() == first && w.run.Now().Sub(w.lastTrouble) > shortQuiet {
			w.run.Fail(plugin.Finding{
				Message: fmt.Sprintf("After %s with nothing changing, the controller had yet to %s, for rollout %s on node %s.", quiet+watchDelay, first.what, first.rollout, first.node),
				Cause:   "did not " + first.what, Objects: first.keys(),
			})
		}
	})
}

func (w *delays) onHeldNodes(due func(*v1alpha1.NodeRollout, *corev1.Node, *nodestate.Work) string) func() overdueStep {
	return func() overdueStep {
		for _, node := range heldNodes(w.run) {
			r, work := getRollout(w.run, holder(node)), workOn(w.run, node)
			rn := rolloutNode{r.Name, node.Name}
			if work.Version == 0 || heldByNewerRelease(node) || !valid(w.run, r) || whyMustRelease(w.run, rn, work.Revision) != "" || latestRevision(w.run, r) == nil {
				continue
			}
			if what := due(r, node, work); what != "" {
				return overdueStep{rn, what}
			}
		}
		return overdueStep{}
	}
}

func orderedPod(world view, order *nodestate.Order) *corev1.Pod {
	if order == nil {
		return nil
	}
	return getPod(world, v1alpha1.DefaultNamespace, order.Pod)
}

func (w *delays) stepDue(r *v1alpha1.NodeRollout, node *corev1.Node, work *nodestate.Work) string {
	now, order, pod := w.run.Now(), work.Order, orderedPod(w.run, work.Order)
	switch {
	case !kube.NodeReady(node) && work.Stage == nodestate.StageSoaking && !work.SoakStart.IsZero():
		return "abandon the soak of a node that is down"
	case !kube.NodeReady(node):
	case order != nil && pod == nil && order.Stage != v1alpha1.PodStageInterrupt && (order.Cancelled || len(order.Interrupt.StaticPods) == 0):
		return "replace a pod that has gone"
	case order != nil && order.BootID != "" && order.BootID != node.Status.NodeInfo.BootID:
		return "notice a reboot"
	case pod != nil && kube.HasEnded(pod) && order.Stage != v1alpha1.PodStageInterrupt:
		return "record the result of a pod"
	case pod != nil && order.Cancelled && pod.DeletionTimestamp == nil && !kube.HasEnded(pod):
		return "delete a pod that it had cancelled"
	case order != nil, work.Waiting.Reason != "", now.Before(work.NotBefore), now.Before(work.ReadinessStaleUntil):
	case !configSynced(w.run, r), now.Sub(w.configWritten[r.Name]) < shortQuiet:
	case work.Failure.Reason != "" && (r.Spec.Paused || whyOutOfService(node) != ""):
	case work.Stage == nodestate.StageSoaking:
		if now.Sub(work.SoakStart) > durationOf(cmp.Or(r.Spec.Soak, &metav1.Duration{Duration: firstSoak})) {
			return "end a soak"
		}
	case w.awaitsPods(work), awaitsReplacements(w.run, r, work, now), awaitsBalancers(r, node, work, now), awaitsDaemons(r, work, now), awaitsRestartedMembers(work, now), len(unusedAttachments(w.run, node.Name)) > 0:
	case work.Stage != nodestate.StageDraining || len(podsToDrain(w.run, rolloutNode{r.Name, node.Name})) == 0:
		return "take the next step"
	case !slices.ContainsFunc(podsToDrain(w.run, rolloutNode{r.Name, node.Name}), terminating):
		return "go on with a drain, or say what blocks it"
	}
	return ""
}

// limitPassed says which wait has outlasted its time limit, if any. It allows
// for core's slowest requeue, since no event tells core that time is up.
func (w *delays) limitPassed(r *v1alpha1.NodeRollout, node *corev1.Node, work *nodestate.Work) string {
	past := func(since time.Time, limit time.Duration) bool {
		return !since.IsZero() && limit > 0 && w.run.Now().Sub(since) > limit+longQuiet-clockMargin
	}
	order, pod := work.Order, orderedPod(w.run, work.Order)
	acting := order != nil && !order.AwaitingPermit && (order.Stage == v1alpha1.PodStageInstall || order.Stage == v1alpha1.PodStageInterrupt)
	runs := pod != nil && !kube.HasEnded(pod) && pod.DeletionTimestamp == nil
	switch {
	case runs && order.Stage == v1alpha1.PodStageInterrupt && order.AwaitingPermit && past(order.At, interruptStartTime):
		return "give up on an interrupt that does not start"
	case runs && order.Stage == v1alpha1.PodStageInstall && past(order.RefusedSince, frozenInstallerWait):
		return "stop an installer that has been frozen for too long"
	case runs && containerOf(&r.Spec, order.Stage) != nil && past(order.At, timeoutOf(&r.Spec, order.Stage)):
		return "stop a pod that has run out of time"
	case (order == nil || runs && !acting && order.Stage != v1alpha1.PodStageInterrupt) && !r.Spec.Paused && work.Revision != latestRevision(w.run, r).Spec.Revision && !archived(latestRevision(w.run, r)):
		return "switch to the latest revision"
	case work.Failure.Reason != "":
	case !kube.NodeReady(node) && acting && past(downSince(node), nodeLostTime) && past(order.StartDeadline, nodeLostTime):
		return "count a node that stays down as failed"
	case order != nil || r.Spec.Paused || !kube.NodeReady(node):
	case len(work.Evicted) > 0 && work.Waiting.Reason == v1alpha1.ReasonReplacementsNotReady && past(work.UncordonedAt, replacementTimeoutOf(&r.Spec)):
		return "stop waiting for a replacement"
	case work.Stage == nodestate.StageDraining && cordoned(node) && past(work.DrainStart, durationOf(r.Spec.Drain.Timeout)):
		return "time a drain out"
	case work.Waiting.Reason == v1alpha1.ReasonDrainBlocked && w.cordonCostsMajority(node, work):
		return "lift a cordon that keeps a quorum from its majority"
	case work.Waiting.Reason == v1alpha1.ReasonVolumesAttached && past(work.DetachStart, detachTime):
		return "stop waiting for a volume"
	case work.Stage == nodestate.StageSettling && past(work.Interrupted, daemonRecoveryTime) && awaitsUnreadyDaemon(w.run, node, work):
		return "count a node whose DaemonSet is broken as failed"
	}
	return ""
}

// cordonCostsMajority reports whether a blocked drain has evicted a member
// that now has no node, and whose quorum has too few members without it.
func (w *delays) cordonCostsMajority(node *corev1.Node, work *nodestate.Work) bool {
	stuck := slices.ContainsFunc(podsToDrain(w.run, rolloutNode{work.Rollout, node.Name}), func(p *corev1.Pod) bool { return p.DeletionTimestamp == nil })
	return stuck && ownCordon(node) && slices.ContainsFunc(work.Members, func(m nodestate.Member) bool {
		q, _ := w.run.Get(kube.Key{Kind: quorumKind, Namespace: m.Namespace, Name: m.Quorum}).(*v1alpha1.Quorum)
		return q != nil && q.Status.AvailableMembers < q.Status.RequiredMembers && unscheduled(m, membersOf(w.run, resolveQuorum(w.run, q)))
	})
}

// awaitsUnreadyDaemon reports whether a DaemonSet's pod that the work waits for is not ready.
func awaitsUnreadyDaemon(world view, node *corev1.Node, work *nodestate.Work) bool {
	return slices.ContainsFunc(world.PodsOn(node.Name), func(pod *corev1.Pod) bool {
		return !kube.PodServing(pod) && pod.DeletionTimestamp == nil && slices.ContainsFunc(work.Members, func(m nodestate.Member) bool { return m.DaemonSet != "" && m.UID == pod.UID })
	})
}

// startDue finds a node that could be started while no node is held, and that status.waiting does not list.
func (w *delays) startDue() overdueStep {
	if len(slotsIn(w.run)) > 0 {
		return overdueStep{}
	}
	for _, r := range allRollouts(w.run) {
		rev := latestRevision(w.run, r)
		if goneOrDeleting(r) || r.Spec.Paused || !valid(w.run, r) || rev == nil || archived(rev) || complete(r) || w.blocksAllStarts(r) {
			continue
		}
		mayStart := w.mayStart(r, tallyQuorums(w.run))
		for _, node := range pendingNodes(w.run, r) {
			if _, explained := waitOf(r, node.Name); !explained && mayStart(node) {
				return overdueStep{rolloutNode{r.Name, node.Name}, "start a node"}
			}
		}
	}
	return overdueStep{}
}
