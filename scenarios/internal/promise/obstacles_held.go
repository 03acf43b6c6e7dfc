package promise

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/scenarios/internal/machine"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// slowestPodStart is the scenario's timing.podStart beyond which a pod may never meet its start deadline.
	slowestPodStart = time.Minute
	// unscheduledMemberWait is how long a blocked drain may keep an evicted member from running.
	unscheduledMemberWait = 10 * time.Minute
	// frozenInstallerWait is how long an installer stays frozen to protect a quorum before it is deleted.
	frozenInstallerWait = 10 * time.Minute
)

// nodeBlocked reports whether a held node is waiting for the cluster or for a person. A wait that
// the controller's own cordon causes does not count, since the controller can uncordon the node.
func (e *obstacles) nodeBlocked(node *corev1.Node, quorums []quorumTally) bool {
	r, work, now := getRollout(e.run, holder(node)), workOn(e.run, node), e.run.Now()
	rn := rolloutNode{holder(node), node.Name}
	switch {
	case heldByNewerRelease(node):
		return true
	case !kube.NodeReady(node) && work.Order == nil && whyMustRelease(e.run, rn, work.Revision) != "":
		return awaitsRestartedMembers(work, now)
	case !kube.NodeReady(node), now.Before(work.ReadinessStaleUntil) && work.ReadinessStaleUntil.Sub(now) < time.Hour:
		return true
	case slices.ContainsFunc(ownPods(e.run, rn.rollout), func(p *corev1.Pod) bool { return p.Spec.NodeName == node.Name && e.stuckTerminating(p) }):
		return true
	case whyMustRelease(e.run, rn, work.Revision) != "":
		return false
	case !valid(e.run, r) && work.Order == nil:
		return true
	case work.Order != nil && r.Spec.Gate != nil && gateClosedSince(e.run, r, work.Started.Add(-gateRetryWait-clockMargin)):
		return true
	case work.Order != nil:
		return e.cannotSucceed(r, node, work) || e.permitRightlyWithheld(r, node, work.Order, quorums)
	case r.Spec.Paused && (work.Failure.Reason != "" || r.Spec.Verify != nil && !work.Interrupted.IsZero()), e.configUpdateDeferred(r):
		return true
	case work.Failure.Reason != "" && e.mustNotRetry(r, node, work, quorums):
		return true
	case e.cannotSucceed(r, node, work) && work.NotBefore.Sub(now).Abs() <= longestRetry && now.Sub(work.NotBefore) < time.Minute:
		return true
	case !cordoned(node) || !work.Cordoned:
		return e.awaitsPods(work) || awaitsReplacements(e.run, r, work, now)
	case len(podsToDrain(e.run, rn)) > 0 && (work.Stage == nodestate.StageDraining || needsOf(e.run, r, node).drain):
		return e.drainBlocked(r, rn, work, quorums)
	}
	return now.Sub(e.drains.of(rn).installed) < detachTime && len(unusedAttachments(e.run, node.Name)) > 0
}

// permitRightlyWithheld reports whether core has a reason to refuse a permit to a pod that has started.
func (e *obstacles) permitRightlyWithheld(r *v1alpha1.NodeRollout, node *corev1.Node, order *nodestate.Order, quorums []quorumTally) bool {
	return !order.RefusedSince.IsZero() && e.run.Now().Sub(order.RefusedSince) < frozenInstallerWait+clockMargin &&
		(!windowOpen(e.run, r.Spec.Windows, e.run.Now()) || e.cannotSpare(r, node, quorums))
}

// mustNotRetry reports whether something forbids the next try on a node that has failed and still has its slot.
func (e *obstacles) mustNotRetry(r *v1alpha1.NodeRollout, node *corev1.Node, work *nodestate.Work, quorums []quorumTally) bool {
	_, failed := e.countFailed(e.run, r, 0)
	return whyOutOfService(node) != "" || !windowOpen(e.run, r.Spec.Windows, e.run.Now()) || e.cannotSpare(r, node, quorums) ||
		anySelects(e.atMaxUnavailable(1), node) || failed > maxFailuresOf(r, e.counts[r.Name].nodes) || e.run.Now().Sub(e.podForbiddenAt) < longestRetry+clockMargin
}

// awaitsPods reports whether a pod that the work took down is
// not back yet, going by the pods and not by core's status.
func (e *obstacles) awaitsPods(work *nodestate.Work) bool {
	return slices.ContainsFunc(work.Members, func(m nodestate.Member) bool {
		if pod := getPod(e.run, m.Namespace, m.Pod); pod != nil {
			return !kube.PodServing(pod)
		}
		if m.Quorum != "" {
			return anyQuorumDegraded(e.run)
		}
		return slices.ContainsFunc(podsIn(e.run, m.Namespace), func(p *corev1.Pod) bool { return !kube.PodServing(p) && !kube.HasEnded(p) })
	})
}

func (e *obstacles) drainBlocked(r *v1alpha1.NodeRollout, rn rolloutNode, work *nodestate.Work, quorums []quorumTally) bool {
	left, log := podsToDrain(e.run, rn), e.drains.of(rn)
	// If the evicted member is back on this node, the unscheduled member
	// is a different pod, which the cordon may not be keeping out.
	returned := slices.ContainsFunc(left, func(p *corev1.Pod) bool { return slices.Contains(log.evictedMembers, kube.KeyOf(p)) })
	switch node := getNode(e.run, rn.node); {
	case slices.ContainsFunc(left, terminating):
		return true
	case protectedPodOn(e.run, r, node) != "", hasUndrainableDaemon(e.run, r, node), whyOutOfService(node) != "", !windowOpen(e.run, r.Spec.Windows, e.run.Now()):
		return false
	case e.drains.memberUnscheduled(rn) && !returned:
		return min(e.run.Now().Sub(log.lastMemberEviction), e.run.Now().Sub(work.UnscheduledSince)) < unscheduledMemberWait+2*clockMargin
	case len(log.evictedMembers) > 0 && anyQuorumDegraded(e.run):
		return true
	case e.cannotSpare(r, node, quorums):
		return false
	}
	refused := func(p *corev1.Pod) bool { return !r.Spec.Drain.DisableEviction && budgetBlocksEviction(e.run, p) }
	if slices.ContainsFunc(left, func(p *corev1.Pod) bool { return whyUnevictable(e.run, p, &r.Spec) != "" || log.keepsReturning(p) }) {
		return true
	}
	// A PodDisruptionBudget may be waiting for a member to leave the
	// node, so it explains nothing while a member can still be evicted.
	memberCanGo := !e.drains.abandonedForMember(rn) && slices.ContainsFunc(left, func(p *corev1.Pod) bool { return isMember(e.run, p) && !refused(p) })
	return slices.ContainsFunc(left, refused) && !memberCanGo
}

// cannotSucceed reports whether a step that has been tried on a node can never succeed there.
func (e *obstacles) cannotSucceed(r *v1alpha1.NodeRollout, node *corev1.Node, work *nodestate.Work) bool {
	t := e.run.Scenario().Timing.WithDefaults()
	if work.Retries > 0 && (t.PodStart > slowestPodStart || e.noRoom[rolloutNode{r.Name, node.Name}] || e.run.Now().Sub(e.podForbiddenAt) < longestRetry+clockMargin) {
		return true
	}
	if work.Failure.Reason == v1alpha1.ReasonInterruptFailed {
		return namesAbsentPod(e.run, r, node)
	}
	stage := map[string]string{
		v1alpha1.ReasonInstallerFailed: v1alpha1.PodStageInstall, v1alpha1.ReasonVerifyFailed: v1alpha1.PodStageVerify, v1alpha1.ReasonSkipIfFailed: v1alpha1.PodStageSkipIf,
	}[work.Failure.Reason]
	if c := containerOf(&r.Spec, stage); c != nil {
		if stage != v1alpha1.PodStageSkipIf && machine.Fails(c.Command, c.Env, node.Name) || durationOf(c.Timeout) > 0 && durationOf(c.Timeout) < 2*(t.PodStart+t.PodRun) {
			return true
		}
	}
	return (work.Retries > 0 || work.Order != nil) && slices.ContainsFunc(containersOf(&r.Spec),
		func(c *v1alpha1.Container) bool { return cannotRun(e.run, c, node, 2*(t.PodStart+t.PodRun)) })
}

// namesAbsentPod reports whether a rollout would restart a static pod that a node does not run.
func namesAbsentPod(world view, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	var names []string
	if r.Spec.Interrupt != nil {
		names = append(names, r.Spec.Interrupt.StaticPods...)
	}
	for _, i := range r.Spec.ConfigInterrupts {
		names = append(names, i.StaticPods...)
	}
	pods := world.PodsOn(node.Name)
	return slices.ContainsFunc(names, func(name string) bool {
		return !slices.ContainsFunc(pods, func(p *corev1.Pod) bool { return p.Name == mirrorName(name, node.Name) })
	})
}
