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
	// slowestStart is the podStart beyond which a pod may never start in time.
	slowestStart = time.Minute
	// homelessTime is how long a stuck drain may keep an evicted member from running.
	homelessTime = 10 * time.Minute
	// heldTime is how long an installer is held for a quorum before it is deleted.
	heldTime = 10 * time.Minute
)

// stuck reports whether a held node waits for the world, or for a person.
// What the controller's own cordon causes is no excuse: it can give that back.
func (e *excuses) stuck(node *corev1.Node, quorums []ballot) bool {
	r, work, now := getRollout(e.run, holder(node)), workOn(e.run, node), e.run.Now()
	j := job{holder(node), node.Name}
	switch {
	case heldByLater(node):
		return true
	case !kube.NodeReady(node) && work.Order == nil && withdrawn(e.run, j, work.Revision) != "":
		return settling(work, now)
	case !kube.NodeReady(node), now.Before(work.ReadinessStaleUntil) && work.ReadinessStaleUntil.Sub(now) < time.Hour:
		return true
	case slices.ContainsFunc(ownPods(e.run, j.rollout), func(p *corev1.Pod) bool { return p.Spec.NodeName == node.Name && e.lingers(p) }):
		return true
	case withdrawn(e.run, j, work.Revision) != "":
		return false
	case !valid(e.run, r) && work.Order == nil:
		return true
	case work.Order != nil && r.Spec.Gate != nil && closedSince(e.run, r, work.Started.Add(-gateRest-margin)):
		return true
	case work.Order != nil:
		return e.doomed(r, node, work) || e.withheld(r, node, work.Order, quorums)
	case r.Spec.Paused && (work.Failure.Reason != "" || r.Spec.Verify != nil && !work.Interrupted.IsZero()), e.configHeld(r):
		return true
	case work.Failure.Reason != "" && e.mustNotRetry(r, node, work, quorums):
		return true
	case e.doomed(r, node, work) && work.NotBefore.Sub(now).Abs() <= longestRetry && now.Sub(work.NotBefore) < time.Minute:
		return true
	case !cordoned(node) || !work.Cordoned:
		return e.awaitsPods(work) || awaitsReplacements(e.run, r, work, now)
	case len(undrained(e.run, j)) > 0 && (work.Stage == nodestate.StageDraining || needOf(e.run, r, node).drain):
		return e.drainStuck(r, j, work, quorums)
	}
	return now.Sub(e.drains.of(j).installed) < detachTime && len(attached(e.run, node.Name)) > 0
}

// withheld reports whether a pod that has begun is rightly kept from going on.
func (e *excuses) withheld(r *v1alpha1.NodeRollout, node *corev1.Node, order *nodestate.Order, quorums []ballot) bool {
	return !order.RefusedSince.IsZero() && e.run.Now().Sub(order.RefusedSince) < heldTime+margin &&
		(!windowOpen(e.run, r.Spec.Windows, e.run.Now()) || e.needed(r, node, quorums))
}

// mustNotRetry reports whether a node that has failed, and so keeps its slot, is kept from its next try.
func (e *excuses) mustNotRetry(r *v1alpha1.NodeRollout, node *corev1.Node, work *nodestate.Work, quorums []ballot) bool {
	_, failed := e.count(e.run, r, 0)
	return out(node) != "" || !windowOpen(e.run, r.Spec.Windows, e.run.Now()) || e.needed(r, node, quorums) ||
		anySelects(e.exhausted(1), node) || failed > tolerated(r, e.counts[r.Name].nodes) || e.run.Now().Sub(e.refused) < longestRetry+margin
}

// awaitsPods reports whether a pod that the work took down is truly not back.
func (e *excuses) awaitsPods(work *nodestate.Work) bool {
	return slices.ContainsFunc(work.Members, func(m nodestate.Member) bool {
		if pod := getPod(e.run, m.Namespace, m.Pod); pod != nil {
			return !kube.PodServing(pod)
		}
		if m.Quorum != "" {
			return degraded(e.run)
		}
		return slices.ContainsFunc(podsIn(e.run, m.Namespace), func(p *corev1.Pod) bool { return !kube.PodServing(p) && !kube.HasEnded(p) })
	})
}

func (e *excuses) drainStuck(r *v1alpha1.NodeRollout, j job, work *nodestate.Work, quorums []ballot) bool {
	left, log := undrained(e.run, j), e.drains.of(j)
	// If the evicted member is back on this node, the one with nowhere to run is another, which the cordon may not be keeping out.
	returned := slices.ContainsFunc(left, func(p *corev1.Pod) bool { return slices.Contains(log.members, kube.KeyOf(p)) })
	switch node := getNode(e.run, j.node); {
	case slices.ContainsFunc(left, terminating):
		return true
	case protects(e.run, r, node) != "", pinsDaemon(e.run, r, node), out(node) != "", !windowOpen(e.run, r.Spec.Windows, e.run.Now()):
		return false
	case e.drains.homeless(j) && !returned:
		return min(e.run.Now().Sub(log.memberLeft), e.run.Now().Sub(work.UnscheduledSince)) < homelessTime+2*margin
	case len(log.members) > 0 && degraded(e.run):
		return true
	case e.needed(r, node, quorums):
		return false
	}
	refused := func(p *corev1.Pod) bool { return !r.Spec.Drain.DisableEviction && budgeted(e.run, p) }
	if slices.ContainsFunc(left, func(p *corev1.Pod) bool { return pinned(e.run, p, &r.Spec) != "" || log.comesBack(p) }) {
		return true
	}
	// A budget may be waiting for a member to leave, so it is no excuse while one still can.
	memberCanGo := !e.drains.stranded(j) && slices.ContainsFunc(left, func(p *corev1.Pod) bool { return member(e.run, p) && !refused(p) })
	return slices.ContainsFunc(left, refused) && !memberCanGo
}

// doomed reports whether a step that has been tried on a node can never succeed there.
func (e *excuses) doomed(r *v1alpha1.NodeRollout, node *corev1.Node, work *nodestate.Work) bool {
	t := e.run.Scenario().Timing.WithDefaults()
	if work.Retries > 0 && (t.PodStart > slowestStart || e.turnedAway[job{r.Name, node.Name}] || e.run.Now().Sub(e.refused) < longestRetry+margin) {
		return true
	}
	if work.Failure.Reason == v1alpha1.ReasonInterruptFailed {
		return namesAbsentPod(e.run, r, node)
	}
	stage := map[string]string{
		v1alpha1.ReasonInstallerFailed: v1alpha1.PodStageInstall, v1alpha1.ReasonVerifyFailed: v1alpha1.PodStageVerify, v1alpha1.ReasonSkipIfFailed: v1alpha1.PodStageSkipIf,
	}[work.Failure.Reason]
	if c := containerOf(&r.Spec, stage); c != nil {
		if stage != v1alpha1.PodStageSkipIf && machine.Fails(c.Command, c.Env, node.Name) || length(c.Timeout) > 0 && length(c.Timeout) < 2*(t.PodStart+t.PodRun) {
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
