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
	// briefRest is shorter than core's poll, so a step that only the poll brings about is seen to be late.
	briefRest = 20 * time.Second
	// startTime is how long an interrupt's pod may take to start, and daemonTime a DaemonSet's pod to recover.
	startTime  = 5 * time.Minute
	daemonTime = 5 * time.Minute
	// firstSoak is how long the first nodes of a revision soak by default, if they have DaemonSet or static pods.
	firstSoak = time.Minute
	// lossTime is how long a node may be down under its installer, or after its interrupt, before it has failed.
	lossTime = 10 * time.Minute
)

// watchIdling is NoNeedlessWait: the controller takes a step that is due without waiting for
// its next poll, and ends each wait that has a limit. RolloutCompletes would see only a standstill.
func watchIdling(run *observer) {
	w := &idling{excuses: newExcuses(run, takeCensus(run)), configured: map[string]time.Time{}}
	on(run, kube.ConfigMapKind, func(c *kube.Change, _, after *corev1.ConfigMap) {
		if own(c) && after != nil && c.Key != slotsKey {
			if rollout := after.Labels[v1alpha1.LabelRollout]; len(heldBy(run, rollout)) > 0 {
				w.configured[rollout] = run.Now()
			}
		}
	})
	for _, rest := range []time.Duration{briefRest, longRest} {
		w.whileAtRest(rest, w.heldNode(w.stepDue))
	}
	w.whileAtRest(shortRest, w.startDue)
	for _, rest := range []time.Duration{longRest, startTime + longRest, lossTime + longRest} {
		w.whileAtRest(rest, w.heldNode(w.limitPassed))
	}
}

type idling struct {
	*excuses
	// configured is when each rollout's ConfigMap was written under a held node. That node finds out at its next poll.
	configured map[string]time.Time
}

// delay is something that the controller has yet to do for a job. The zero value is none.
type delay struct {
	job
	what string
}

// whileAtRest fails a delay that is there twice in one rest. Once could be the instant in which it fell due.
func (w *idling) whileAtRest(rest time.Duration, find func() delay) {
	var first delay
	w.atRest(rest, func() { first = find() })
	w.atRest(rest+watchDelay, func() {
		w.run.Tested()
		if first.what != "" && find() == first && w.run.Now().Sub(w.troubled) > shortRest {
			w.run.Fail(plugin.Finding{
				Message: fmt.Sprintf("After %s with nothing changing, the controller had yet to %s, for rollout %s on node %s.", rest+watchDelay, first.what, first.rollout, first.node),
				Cause:   "did not " + first.what, Objects: first.keys(),
			})
		}
	})
}

func (w *idling) heldNode(due func(*v1alpha1.NodeRollout, *corev1.Node, *nodestate.Work) string) func() delay {
	return func() delay {
		for _, node := range heldNodes(w.run) {
			r, work := getRollout(w.run, holder(node)), workOn(w.run, node)
			j := job{r.Name, node.Name}
			if work.Version == 0 || heldByLater(node) || !valid(w.run, r) || withdrawn(w.run, j, work.Revision) != "" || latest(w.run, r) == nil {
				continue
			}
			if what := due(r, node, work); what != "" {
				return delay{j, what}
			}
		}
		return delay{}
	}
}

func orderedPod(world view, order *nodestate.Order) *corev1.Pod {
	if order == nil {
		return nil
	}
	return getPod(world, v1alpha1.DefaultNamespace, order.Pod)
}

func (w *idling) stepDue(r *v1alpha1.NodeRollout, node *corev1.Node, work *nodestate.Work) string {
	now, order, pod := w.run.Now(), work.Order, orderedPod(w.run, work.Order)
	switch {
	case !kube.NodeReady(node) && work.Stage == nodestate.StageSoaking && !work.SoakStart.IsZero():
		return "break off the soak of a node that is down"
	case !kube.NodeReady(node):
	case order != nil && pod == nil && order.Stage != v1alpha1.PodStageInterrupt && (order.Cancelled || len(order.Interrupt.StaticPods) == 0):
		return "replace a pod that has gone"
	case order != nil && order.BootID != "" && order.BootID != node.Status.NodeInfo.BootID:
		return "notice a reboot"
	case pod != nil && kube.HasEnded(pod) && order.Stage != v1alpha1.PodStageInterrupt:
		return "take in the result of a pod"
	case pod != nil && order.Cancelled && pod.DeletionTimestamp == nil && !kube.HasEnded(pod):
		return "delete a pod that it had recalled"
	case order != nil, work.Waiting.Reason != "", now.Before(work.NotBefore), now.Before(work.ReadinessStaleUntil):
	case !synced(w.run, r), now.Sub(w.configured[r.Name]) < shortRest:
	case work.Failure.Reason != "" && (r.Spec.Paused || out(node) != ""):
	case work.Stage == nodestate.StageSoaking:
		if now.Sub(work.SoakStart) > length(cmp.Or(r.Spec.Soak, &metav1.Duration{Duration: firstSoak})) {
			return "end a soak"
		}
	case w.awaitsPods(work), awaitsReplacements(w.run, r, work, now), awaitsBalancers(r, node, work, now), awaitsDaemons(r, work, now), settling(work, now), len(attached(w.run, node.Name)) > 0:
	case work.Stage != nodestate.StageDraining || len(undrained(w.run, job{r.Name, node.Name})) == 0:
		return "take the next step"
	case !slices.ContainsFunc(undrained(w.run, job{r.Name, node.Name}), terminating):
		return "go on with a drain, or say what blocks it"
	}
	return ""
}

// limitPassed allows for core's slowest poll, since no event tells it that time is up.
func (w *idling) limitPassed(r *v1alpha1.NodeRollout, node *corev1.Node, work *nodestate.Work) string {
	past := func(since time.Time, limit time.Duration) bool {
		return !since.IsZero() && limit > 0 && w.run.Now().Sub(since) > limit+longRest-margin
	}
	order, pod := work.Order, orderedPod(w.run, work.Order)
	acting := order != nil && !order.AwaitingPermit && (order.Stage == v1alpha1.PodStageInstall || order.Stage == v1alpha1.PodStageInterrupt)
	runs := pod != nil && !kube.HasEnded(pod) && pod.DeletionTimestamp == nil
	switch {
	case runs && order.Stage == v1alpha1.PodStageInterrupt && order.AwaitingPermit && past(order.At, startTime):
		return "give up on an interrupt that does not start"
	case runs && order.Stage == v1alpha1.PodStageInstall && past(order.RefusedSince, heldTime):
		return "stop an installer that it has held for too long"
	case runs && containerOf(&r.Spec, order.Stage) != nil && past(order.At, timeoutOf(&r.Spec, order.Stage)):
		return "stop a pod that has run out of time"
	case (order == nil || runs && !acting && order.Stage != v1alpha1.PodStageInterrupt) && !r.Spec.Paused && work.Revision != latest(w.run, r).Spec.Revision && !archived(latest(w.run, r)):
		return "turn to the latest revision"
	case work.Failure.Reason != "":
	case !kube.NodeReady(node) && acting && past(downSince(node), lossTime) && past(order.StartDeadline, lossTime):
		return "count a node that stays down as failed"
	case order != nil || r.Spec.Paused || !kube.NodeReady(node):
	case len(work.Evicted) > 0 && work.Waiting.Reason == v1alpha1.ReasonReplacementsNotReady && past(work.UncordonedAt, replacementTime(&r.Spec)):
		return "stop waiting for a replacement"
	case work.Stage == nodestate.StageDraining && cordoned(node) && past(work.DrainStart, length(r.Spec.Drain.Timeout)):
		return "time a drain out"
	case work.Waiting.Reason == v1alpha1.ReasonDrainBlocked && w.starves(node, work):
		return "lift a cordon that keeps a quorum from its majority"
	case work.Waiting.Reason == v1alpha1.ReasonVolumesAttached && past(work.DetachStart, detachTime):
		return "stop waiting for a volume"
	case work.Stage == nodestate.StageSettling && past(work.Interrupted, daemonTime) && lostDaemon(w.run, node, work):
		return "count a node whose DaemonSet is broken as failed"
	}
	return ""
}

// starves reports whether a drain that is stuck has evicted a serving member, which has no node and which its quorum needs.
func (w *idling) starves(node *corev1.Node, work *nodestate.Work) bool {
	stuck := slices.ContainsFunc(undrained(w.run, job{work.Rollout, node.Name}), func(p *corev1.Pod) bool { return p.DeletionTimestamp == nil })
	return stuck && ownCordon(node) && slices.ContainsFunc(work.Members, func(m nodestate.Member) bool {
		q, _ := w.run.Get(kube.Key{Kind: quorumKind, Namespace: m.Namespace, Name: m.Quorum}).(*v1alpha1.Quorum)
		return q != nil && q.Status.AvailableMembers < q.Status.RequiredMembers && unscheduled(m, membersOf(w.run, resolved(w.run, q)))
	})
}

// lostDaemon reports whether a DaemonSet's pod that the work waits for is not ready.
func lostDaemon(world view, node *corev1.Node, work *nodestate.Work) bool {
	return slices.ContainsFunc(world.PodsOn(node.Name), func(pod *corev1.Pod) bool {
		return !kube.PodServing(pod) && pod.DeletionTimestamp == nil && slices.ContainsFunc(work.Members, func(m nodestate.Member) bool { return m.DaemonSet != "" && m.UID == pod.UID })
	})
}

// startDue finds a node that could start while none is held, and of which status says nothing.
func (w *idling) startDue() delay {
	if len(slotsIn(w.run)) > 0 {
		return delay{}
	}
	for _, r := range allRollouts(w.run) {
		rev := latest(w.run, r)
		if retired(r) || r.Spec.Paused || !valid(w.run, r) || rev == nil || archived(rev) || complete(r) || w.closed(r) {
			continue
		}
		mayStart := w.mayStart(r, ballots(w.run))
		for _, node := range pending(w.run, r) {
			if _, explained := waitOf(r, node.Name); !explained && mayStart(node) {
				return delay{job{r.Name, node.Name}, "start a node"}
			}
		}
	}
	return delay{}
}
