package promise

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// permittedInterrupt reports whether an order is for an interrupt that has had its permit.
func permittedInterrupt(order *nodestate.Order) bool {
	return order != nil && order.Stage == v1alpha1.PodStageInterrupt && !order.AwaitingPermit
}

// watchPermitted is the part of SeenThrough that is about an interrupt which has had its permit: its pod
// is left to run, a restart gets one permit after another and a reboot only one, and a slow shutdown is waited for.
func watchPermitted(run *observer) {
	seen, written := run.sight(), map[types.UID]time.Time{}
	// No permit is owed to a node that is not Ready, and one that was paused reports the lapse only once it is back.
	returned := map[string]time.Time{}
	on(run, kube.NodeKind, func(_ *kube.Change, before, after *corev1.Node) {
		if !kube.NodeReady(before) && kube.NodeReady(after) {
			returned[after.Name] = run.Now()
		}
	})
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		if stageOf(before) != v1alpha1.PodStageInterrupt || kube.HasEnded(before) || before.DeletionTimestamp != nil {
			return
		}
		node := getNode(run, before.Spec.NodeName)
		order := workOn(run, node).Order
		if !permittedInterrupt(order) || order.Pod != before.Name || order.FirstAsked.IsZero() {
			return
		}
		m := move{job: jobOf(before), pod: before}
		switch given := agentOrder(run, before); {
		case own(c) && removes(before, after):
			if m.verb = "deleted the interrupt of"; run.Now().Sub(before.CreationTimestamp.Time) < slowShutdown {
				run.Fail(m.finding("permitted interrupt recalled", "it had had its permit, and had time left"))
			}
		case after == nil:
		case own(c) && before.Annotations[agent.AnnotationPermit] != after.Annotations[agent.AnnotationPermit]:
			if written[before.UID], m.verb = run.Now(), "renewed the permit to reboot"; given.Reboot && permitted(before) {
				run.Fail(m.finding("reboot permitted twice", "only the first permit follows a check of the drain and the budgets"))
			}
		case !given.Reboot && starved(after) && order.RefusedSince.IsZero() && kube.NodeReady(node) && !seen.blind():
			quiet := func(since time.Time) bool { return run.Now().Sub(since) > briefRest }
			if m.verb = "let the permit lapse on"; quiet(seen.troubled) && quiet(written[before.UID]) && quiet(order.FirstAsked) && quiet(returned[node.Name]) {
				run.Fail(m.finding("permit not renewed", "the interrupt was waiting for it, and no check had failed"))
			}
		}
	})
	onRewrite(run, func(e *rewrite) {
		order := e.was.Order
		if !permittedInterrupt(order) || !e.closesOrder() || order.BootID == "" || order.BootID != e.before.Status.NodeInfo.BootID || run.Now().Sub(order.At) >= slowShutdown {
			return
		}
		e.blame("gave up the reboot of", "reboot given up early", func(world view, _ *v1alpha1.NodeRollout) string {
			pod := orderedPod(world, order)
			return when(pod == nil || pod.Status.Phase == corev1.PodSucceeded, "the machine may have been shutting down")
		})
	})
}

// starved reports whether an interrupt's agent gave up for want of a permit.
func starved(pod *corev1.Pod) bool {
	code, _ := exitCode(pod)
	return code == agent.ExitExpired || code == agent.ExitCutShort
}

// watchLapses is the part of NoNeedlessWait that is about interrupts: one that can no longer
// take effect is given up, and only a restart of services has its node distrusted for long.
func watchLapses(run *observer) {
	seen := run.sight()
	seen.atRest(2*longRest, func() {
		for _, node := range heldNodes(run) {
			order := workOn(run, node).Order
			if !permittedInterrupt(order) || !kube.NodeReady(node) || heldByLater(node) {
				continue
			}
			pod := orderedPod(run, order)
			if pod == nil && order.BootID == "" || pod != nil && kube.HasEnded(pod) && (order.BootID == "" || failedCleanly(pod)) {
				run.Fail(move{job: job{holder(node), node.Name}, verb: "still waited for the interrupt of"}.finding(
					"did not give up an interrupt that had lapsed", fmt.Sprintf("its pod had been unable to act for %s", 2*longRest)))
			}
		}
	})
	onRewrite(run, func(e *rewrite) {
		if order := e.was.Order; permittedInterrupt(order) && len(order.Interrupt.Services) == 0 && !e.is.Interrupted.Equal(e.was.Interrupted) {
			long := e.is.ReadinessStaleUntil.After(e.was.ReadinessStaleUntil) && e.is.ReadinessStaleUntil.Sub(run.Now()) > usualLook+watchDelay
			e.blame("waited for the probes on", "needless wait for probes", func(world view, _ *v1alpha1.NodeRollout) string {
				return when(long && !reportedLate(world, e) && !slices.ContainsFunc(e.is.Members, func(m nodestate.Member) bool { return strings.HasPrefix(m.Pod, hostMember) }), "it had restarted no service")
			})
		}
	})
}

// reportedLate reports whether a pod that the interrupt hit reads ready in a container that is new to the controller, yet older than the interrupt.
func reportedLate(world view, e *rewrite) bool {
	return slices.ContainsFunc(world.PodsOn(e.node), func(pod *corev1.Pod) bool {
		return kube.PodServing(pod) && slices.ContainsFunc(e.is.Members, func(m nodestate.Member) bool {
			same := m.Namespace == pod.Namespace && (m.Pod == pod.Name || m.DaemonSet != "" && daemon(pod) && ownerOf(pod).Name == m.DaemonSet)
			return same && slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
				// Two containers can start in the same second.
				return c.State.Running != nil && (!c.State.Running.StartedAt.Time.Equal(m.ContainerStarted) || m.Restarts != nil && c.RestartCount > *m.Restarts) && c.State.Running.StartedAt.Time.Before(e.was.Order.ContainerStarted)
			})
		})
	})
}

// failedCleanly reports whether an agent has said that it could not do what it was told.
func failedCleanly(pod *corev1.Pod) bool {
	code, _ := exitCode(pod)
	return code == agent.ExitFailed
}

// watchOutages is the part of StatusTrue that is about a node which goes down under the work:
// it is named once it is overdue and no sooner, and it fails with the reason that the manual gives.
func watchOutages(run *observer) {
	seen := run.sight()
	onRewrite(run, func(e *rewrite) {
		if permittedInterrupt(e.was.Order) && e.sameOrder() && e.is.Waiting.Reason == v1alpha1.ReasonNodeNotReady && e.is.Waiting != e.was.Waiting {
			e.fail("gave NodeNotReady as the wait of", "wrong reason", when(run.Now().Sub(e.was.Order.At) < ordinaryWait, "its interrupt had only just been ordered"))
		}
		if reason := e.is.Failure.Reason; e.sameOrder() && e.was.Failure.Reason == "" && (reason == v1alpha1.ReasonNodeLost || reason == v1alpha1.ReasonInterruptFailed) {
			installer := e.is.Order.Stage == v1alpha1.PodStageInstall
			e.fail(verb("recorded the failure "+reason+" of"), "wrong failure", when(installer != (reason == v1alpha1.ReasonNodeLost), "its pod was that of the stage "+e.is.Order.Stage))
		}
	})
	seen.atRest(slowShutdown/2+longRest, func() {
		for _, node := range heldNodes(run) {
			if work := workOn(run, node); permittedInterrupt(work.Order) && !kube.NodeReady(node) && !heldByLater(node) && work.Waiting.Reason == "" {
				run.Fail(move{job: job{holder(node), node.Name}, verb: "gave no reason for holding"}.finding("wait not explained", "it was long overdue from its interrupt"))
			}
		}
	})
}
