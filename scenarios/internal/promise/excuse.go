package promise

import (
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// excuses tells whether something other than the controller holds a rollout up.
type excuses struct {
	*casualties
	counts map[string]*census
	outage outage
	drains *drainLog
	// refused is when the server last forbade one of core's pods, as a quota or a policy does.
	refused time.Time
	// turnedAway holds the nodes whose kubelet had no room for core's last pod there.
	turnedAway map[job]bool
}

func newExcuses(run *observer, counts map[string]*census) *excuses {
	e := &excuses{casualties: trackCasualties(run), counts: counts, outage: trackOutage(run), drains: logDrains(run), turnedAway: map[job]bool{}}
	onEvent(run, func(c *kube.Call) {
		if c.Request.Verb == kube.Create && c.Request.Subresource == "" &&
			c.Request.Kind.Kind == kube.PodKind.Kind && !c.Injected && apierrors.IsForbidden(c.Err) {
			e.refused = run.Now()
		}
	})
	on(run, kube.PodKind, func(_ *kube.Change, _, after *corev1.Pod) {
		if stageOf(after) != "" && kube.HasEnded(after) {
			// A kubelet gives the last of these reasons when it cannot make room for a critical pod.
			reason := after.Status.Reason
			e.turnedAway[jobOf(after)] = strings.HasPrefix(reason, "OutOf") || reason == "Evicted" || reason == "UnexpectedAdmissionError"
		}
	})
	return e
}

// cover reports whether every held node is stuck, and no other of the rollout's may start.
func (e *excuses) cover(r *v1alpha1.NodeRollout) bool {
	quorums, holds := ballots(e.run), false
	for _, node := range heldNodes(e.run) {
		mine := holder(node) == r.Name
		if (mine || !retired(r) && !r.Spec.Paused) && !e.stuck(node, quorums) {
			return false
		}
		holds = holds || mine
	}
	if retired(r) || r.Spec.Paused {
		return holds || slices.ContainsFunc(ownPods(e.run, r.Name), e.lingers)
	}
	left := pending(e.run, r)
	if len(left) == 0 {
		_, lost := e.count(e.run, r, 0)
		return holds || lost > 0 && r.Status.Phase == v1alpha1.PhaseFailed || e.configHeld(r)
	}
	return e.closed(r) || !slices.ContainsFunc(left, e.mayStart(r, quorums))
}

// lingers reports whether a pod that was deleted is kept by its node, or by someone's finalizer.
func (e *excuses) lingers(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && (len(pod.Finalizers) > 0 || !kube.NodeReady(getNode(e.run, pod.Spec.NodeName)))
}

// configHeld reports whether the ConfigMap is behind the spec, and an installer keeps it so.
func (e *excuses) configHeld(r *v1alpha1.NodeRollout) bool {
	return !synced(e.run, r) && slices.ContainsFunc(ownPods(e.run, r.Name), func(pod *corev1.Pod) bool {
		return holdsConfig(e.run, pod) && kube.NodeReady(getNode(e.run, pod.Spec.NodeName))
	})
}

// closed reports whether a rollout may start no node at all.
func (e *excuses) closed(r *v1alpha1.NodeRollout) bool {
	return r.Spec.Gate != nil && closedSince(e.run, r, e.run.Now().Add(-gateRest-watchDelay)) || e.halted(r) || e.configHeld(r) || e.run.Now().Sub(e.refused) < longestRetry+margin
}

// paced reports whether a rollout may start no node but a spare, until those that it holds have proved the change.
func (e *excuses) paced(r *v1alpha1.NodeRollout) bool {
	// Those that it holds are stuck, so they will not finish as canaries, nor to set the pace.
	done, vouching, busy := 0, 0, len(heldBy(e.run, r.Name))
	survivor := false
	for _, node := range having(e.run, latest(e.run, r)) {
		if record := recordOn(e.run, node, r.Name); !record.Skipped && selects(e.counts[r.Name].selector, node) {
			if done++; vouches(e.run, r, node, e.run.Now()) {
				vouching++
			}
			survivor = survivor || e.run.Now().Sub(record.Finished) >= trialTime
		}
	}
	canaries := int(r.Spec.Canary)
	return vouching < canaries && vouching+busy >= canaries || !survivor && done+busy >= 2*budgetOf(r, e.counts[r.Name].nodes)
}

func (e *excuses) halted(r *v1alpha1.NodeRollout) bool {
	_, failed := e.count(e.run, r, 0)
	return failed >= tolerated(r, e.counts[r.Name].nodes)
}

// exhausted returns the selectors of the rollouts whose nodes that are held or out, less those discounted, use up maxUnavailable.
func (e *excuses) exhausted(discounted int) (full []labels.Selector) {
	held := heldNodes(e.run)
	for name, count := range e.counts {
		if over(e.run, getRollout(e.run, name), count) {
			continue
		}
		used := len(e.outage.among(e.run, count.selector, func(time.Time) bool { return true }))
		for _, node := range held {
			// A node that is excluded in mid-work may be rebooting, so it counts until it is given back.
			if count.selector.Matches(labels.Set(node.Labels)) && !workOn(e.run, node).Spare {
				used++
			}
		}
		if used-discounted >= budgetOf(getRollout(e.run, name), count.nodes) {
			full = append(full, count.selector)
		}
	}
	return full
}

func anySelects(selectors []labels.Selector, node *corev1.Node) bool {
	return slices.ContainsFunc(selectors, func(s labels.Selector) bool { return selects(s, node) })
}

// pinsDaemon reports whether a DaemonSet that must leave a node never can.
func pinsDaemon(world view, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	n := needOf(world, r, node)
	return (n.drain || !n.known) && slices.ContainsFunc(world.PodsOn(node.Name), func(pod *corev1.Pod) bool {
		return !kube.HasEnded(pod) && namedDaemon(pod, &r.Spec) && comesBack(pod)
	})
}

// needed reports whether a quorum, a budget or a protected pod cannot do without a node.
func (e *excuses) needed(r *v1alpha1.NodeRollout, node *corev1.Node, quorums []ballot) bool {
	n := needOf(e.run, r, node)
	if pinsDaemon(e.run, r, node) || (n.drain || !n.known) && (protects(e.run, r, node) != "" || overspends(e.run, &r.Spec, node.Name)) {
		return true
	}
	singly := n.drain && !e.drains.stranded(job{r.Name, node.Name})
	moves := func(pod *corev1.Pod) bool {
		return singly && !mayStay(pod, &r.Spec) && pinned(e.run, pod, &r.Spec) == "" && ownerOf(pod).Kind != ""
	}
	return slices.ContainsFunc(quorums, func(b ballot) bool { return b.needs(e.run, node, e.run.Now(), moves) })
}

// pending lists the nodes that lack a rollout's latest revision.
func pending(world view, r *v1alpha1.NodeRollout) []*corev1.Node {
	rev := latest(world, r)
	if rev == nil {
		return nil
	}
	return slices.DeleteFunc(selected(world, r), func(n *corev1.Node) bool { return !lacks(n, rev) })
}

// lacks reports whether a node has yet to finish a revision, as far as this release can tell.
func lacks(node *corev1.Node, rev *v1alpha1.NodeRolloutRevision) bool {
	return finishedRevision(node, rev.Spec.Rollout) != rev.Spec.Revision || recordFromLater(node, rev.Spec.Rollout)
}

// waitsToRetry reports whether some node is in one of core's long waits.
func waitsToRetry(run *observer) bool {
	return slices.ContainsFunc(heldNodes(run), func(node *corev1.Node) bool {
		work := workOn(run, node)
		return work.Retries > 0 || work.Order != nil && work.Order.Stage == v1alpha1.PodStageInterrupt && run.Now().Sub(work.Order.StartDeadline) > time.Minute
	})
}

// mayStart returns a test of whether nothing keeps a rollout from starting a node now.
// What does not depend on the node is worked out at most once, since callers go through the whole fleet.
func (e *excuses) mayStart(r *v1alpha1.NodeRollout, quorums []ballot) func(*corev1.Node) bool {
	now, full, held, key := e.run.Now(), e.exhausted(0), heldBy(e.run, r.Name), r.Spec.TopologyKey
	blocked := sync.OnceValue(func() bool { return dependencyMayBlockAll(e.run, r) || onTrial(e.run, r, now) })
	paced := sync.OnceValue(func() bool { return e.paced(r) })
	begun := sync.OnceValue(func() bool { return hasBegun(e.run, r) })
	return func(node *corev1.Node) bool {
		quorums := quorums
		switch {
		case nodestate.Held(node), out(node) != "", recordFromLater(node, r.Name), repels(node, &r.Spec):
			return false
		case blocked(), dependencyMayBlockNode(e.run, r, node.Name), resting(e.run, r, node, now):
			return false
		case spare(e.run, r, node):
			return countFunc(held, func(n *corev1.Node) bool { return workOn(e.run, n).Spare }) < budgetOf(r, e.counts[r.Name].nodes) && !pinsDaemon(e.run, r, node)
		case anySelects(full, node), paced():
			return false
		case !windowOpen(e.run, r.Spec.Windows, now):
			if !newcomer(e.run, r, node, begun()) {
				return false
			}
			quorums = nil
		}
		if key != "" && slices.ContainsFunc(held, func(busy *corev1.Node) bool { return busy.Labels[key] != node.Labels[key] }) {
			return false
		}
		return !e.needed(r, node, quorums)
	}
}
