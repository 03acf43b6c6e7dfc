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

// obstacles tells whether something other than the controller is blocking a rollout.
type obstacles struct {
	*failedNodes
	counts       map[string]*nodeCounts
	outOfService outOfService
	drains       *drainLog
	// podForbiddenAt is when the API server last forbade one of core's pods, as a quota or a policy does.
	podForbiddenAt time.Time
	// noRoom holds the nodes whose kubelet had no room for core's last pod there.
	noRoom map[rolloutNode]bool
}

func trackObstacles(run *observer, counts map[string]*nodeCounts) *obstacles {
	e := &obstacles{failedNodes: trackFailedNodes(run), counts: counts, outOfService: trackOutOfService(run), drains: logDrains(run), noRoom: map[rolloutNode]bool{}}
	onEvent(run, func(c *kube.Call) {
		if c.Request.Verb == kube.Create && c.Request.Subresource == "" &&
			c.Request.Kind.Kind == kube.PodKind.Kind && !c.Injected && apierrors.IsForbidden(c.Err) {
			e.podForbiddenAt = run.Now()
		}
	})
	on(run, kube.PodKind, func(_ *kube.Change, _, after *corev1.Pod) {
		if stageOf(after) != "" && kube.HasEnded(after) {
			// A kubelet gives the last of these reasons when it cannot make room for a critical pod.
			reason := after.Status.Reason
			e.noRoom[rolloutNodeOf(after)] = strings.HasPrefix(reason, "OutOf") || reason == "Evicted" || reason == "UnexpectedAdmissionError"
		}
	})
	return e
}

// explainStall reports whether obstacles explain why a rollout stands
// still: every held node is blocked, and no other node may start.
func (e *obstacles) explainStall(r *v1alpha1.NodeRollout) bool {
	quorums, holds := tallyQuorums(e.run), false
	for _, node := range heldNodes(e.run) {
		mine := holder(node) == r.Name
		if (mine || !goneOrDeleting(r) && !r.Spec.Paused) && !e.nodeBlocked(node, quorums) {
			return false
		}
		holds = holds || mine
	}
	if goneOrDeleting(r) || r.Spec.Paused {
		return holds || slices.ContainsFunc(ownPods(e.run, r.Name), e.stuckTerminating)
	}
	left := pendingNodes(e.run, r)
	if len(left) == 0 {
		_, lost := e.countFailed(e.run, r, 0)
		return holds || lost > 0 && r.Status.Phase == v1alpha1.PhaseFailed || e.configUpdateDeferred(r)
	}
	return e.blocksAllStarts(r) || !slices.ContainsFunc(left, e.mayStart(r, quorums))
}

// stuckTerminating reports whether a deleted pod cannot go away, because it has a finalizer or its node is down.
func (e *obstacles) stuckTerminating(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && (len(pod.Finalizers) > 0 || !kube.NodeReady(getNode(e.run, pod.Spec.NodeName)))
}

// configUpdateDeferred reports whether the ConfigMap differs from the
// spec, and cannot be updated because an installer may still read it.
func (e *obstacles) configUpdateDeferred(r *v1alpha1.NodeRollout) bool {
	return !configSynced(e.run, r) && slices.ContainsFunc(ownPods(e.run, r.Name), func(pod *corev1.Pod) bool {
		return mayReadConfig(e.run, pod) && kube.NodeReady(getNode(e.run, pod.Spec.NodeName))
	})
}

// blocksAllStarts reports whether a rollout may start no node at all.
func (e *obstacles) blocksAllStarts(r *v1alpha1.NodeRollout) bool {
	return r.Spec.Gate != nil && gateClosedSince(e.run, r, e.run.Now().Add(-gateRetryWait-watchDelay)) || e.atMaxFailures(r) || e.configUpdateDeferred(r) || e.run.Now().Sub(e.podForbiddenAt) < longestRetry+clockMargin
}

// awaitsFirstNodes reports whether a rollout may start only spares, until
// its canaries have finished or its first node has survived the change.
func (e *obstacles) awaitsFirstNodes(r *v1alpha1.NodeRollout) bool {
	// The held nodes are blocked, so they use up places without being about to finish.
	done, canariesDone, busy := 0, 0, len(heldBy(e.run, r.Name))
	survivor := false
	for _, node := range nodesAtRevision(e.run, latestRevision(e.run, r)) {
		if record := recordOn(e.run, node, r.Name); !record.Skipped && selects(e.counts[r.Name].selector, node) {
			if done++; countsAsCanary(e.run, r, node, e.run.Now()) {
				canariesDone++
			}
			survivor = survivor || e.run.Now().Sub(record.Finished) >= survivalTime
		}
	}
	canaries := int(r.Spec.Canary)
	return canariesDone < canaries && canariesDone+busy >= canaries || !survivor && done+busy >= 2*maxUnavailableOf(r, e.counts[r.Name].nodes)
}

func (e *obstacles) atMaxFailures(r *v1alpha1.NodeRollout) bool {
	_, failed := e.countFailed(e.run, r, 0)
	return failed >= maxFailuresOf(r, e.counts[r.Name].nodes)
}

// atMaxUnavailable returns the selectors of the rollouts whose maxUnavailable is used up
// by nodes that are held or out of service. It leaves discounted nodes out of each count.
func (e *obstacles) atMaxUnavailable(discounted int) (full []labels.Selector) {
	held := heldNodes(e.run)
	for name, count := range e.counts {
		if rolloutOver(e.run, getRollout(e.run, name), count) {
			continue
		}
		used := len(e.outOfService.among(e.run, count.selector, func(time.Time) bool { return true }))
		for _, node := range held {
			// A node that is excluded during the work may be rebooting, so it counts until it is released.
			if count.selector.Matches(labels.Set(node.Labels)) && !workOn(e.run, node).Spare {
				used++
			}
		}
		if used-discounted >= maxUnavailableOf(getRollout(e.run, name), count.nodes) {
			full = append(full, count.selector)
		}
	}
	return full
}

func anySelects(selectors []labels.Selector, node *corev1.Node) bool {
	return slices.ContainsFunc(selectors, func(s labels.Selector) bool { return selects(s, node) })
}

// hasUndrainableDaemon reports whether a node runs a pod of drain.daemonSets
// that tolerates the draining taint, and so would come straight back.
func hasUndrainableDaemon(world view, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	n := needsOf(world, r, node)
	return (n.drain || !n.known) && slices.ContainsFunc(world.PodsOn(node.Name), func(pod *corev1.Pod) bool {
		return !kube.HasEnded(pod) && isListedDaemonPod(pod, &r.Spec) && toleratesDrainingTaint(pod)
	})
}

// cannotSpare reports whether a quorum, a PodDisruptionBudget, a
// protected pod or a DaemonSet keeps a node from being taken down.
func (e *obstacles) cannotSpare(r *v1alpha1.NodeRollout, node *corev1.Node, quorums []quorumTally) bool {
	n := needsOf(e.run, r, node)
	if hasUndrainableDaemon(e.run, r, node) || (n.drain || !n.known) && (protectedPodOn(e.run, r, node) != "" || exceedsBudget(e.run, &r.Spec, node.Name)) {
		return true
	}
	singly := n.drain && !e.drains.abandonedForMember(rolloutNode{r.Name, node.Name})
	moves := func(pod *corev1.Pod) bool {
		return singly && !drainIgnores(pod, &r.Spec) && whyUnevictable(e.run, pod, &r.Spec) == "" && ownerOf(pod).Kind != ""
	}
	return slices.ContainsFunc(quorums, func(t quorumTally) bool { return t.needs(e.run, node, e.run.Now(), moves) })
}

// waitsToRetry reports whether some held node is in a backoff,
// or has an interrupt that is well past its start deadline.
func waitsToRetry(run *observer) bool {
	return slices.ContainsFunc(heldNodes(run), func(node *corev1.Node) bool {
		work := workOn(run, node)
		return work.Retries > 0 || work.Order != nil && work.Order.Stage == v1alpha1.PodStageInterrupt && run.Now().Sub(work.Order.StartDeadline) > time.Minute
	})
}

// mayStart returns a test of whether nothing keeps a rollout from starting a node now.
// What does not depend on the node is worked out at most once, since callers go through the whole fleet.
func (e *obstacles) mayStart(r *v1alpha1.NodeRollout, quorums []quorumTally) func(*corev1.Node) bool {
	now, full, held, key := e.run.Now(), e.atMaxUnavailable(0), heldBy(e.run, r.Name), r.Spec.TopologyKey
	blocked := sync.OnceValue(func() bool { return dependencyMayBlockAll(e.run, r) || dependencyUnproven(e.run, r, now) })
	paced := sync.OnceValue(func() bool { return e.awaitsFirstNodes(r) })
	begun := sync.OnceValue(func() bool { return hasBegun(e.run, r) })
	return func(node *corev1.Node) bool {
		quorums := quorums
		switch {
		case nodestate.Held(node), whyOutOfService(node) != "", recordFromNewerRelease(node, r.Name), evictsRolloutPods(node, &r.Spec):
			return false
		case blocked(), dependencyMayBlockNode(e.run, r, node.Name), awaitsDrainRetry(e.run, r, node, now):
			return false
		case isSpare(e.run, r, node):
			return countFunc(held, func(n *corev1.Node) bool { return workOn(e.run, n).Spare }) < maxUnavailableOf(r, e.counts[r.Name].nodes) && !hasUndrainableDaemon(e.run, r, node)
		case anySelects(full, node), paced():
			return false
		case !windowOpen(e.run, r.Spec.Windows, now):
			if !isNewNode(e.run, r, node, begun()) {
				return false
			}
			quorums = nil
		}
		if key != "" && slices.ContainsFunc(held, func(busy *corev1.Node) bool { return busy.Labels[key] != node.Labels[key] }) {
			return false
		}
		return !e.cannotSpare(r, node, quorums)
	}
}
