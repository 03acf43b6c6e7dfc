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

// permittedInterrupt reports whether an order is for an interrupt that has been given a permit.
func permittedInterrupt(order *nodestate.Order) bool {
	return order != nil && order.Stage == v1alpha1.PodStageInterrupt && !order.AwaitingPermit
}

// watchPermittedInterrupts checks the part of SeenThrough that is about an interrupt
// which has been given a permit. Its pod is left to run. A restart has its permit
// renewed, and a reboot gets only one permit. A slow shutdown is waited for.
func watchPermittedInterrupts(run *observer) {
	seen, written := run.visibility(), map[types.UID]time.Time{}
	// returned is when each node last became Ready. A node that is not Ready gets no
	// permit, and a paused machine reports that the permit expired only when it is back.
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
		act := action{rolloutNode: rolloutNodeOf(before), pod: before}
		switch given := agentOrder(run, before); {
		case byController(c) && removes(before, after):
			if act.verb = "deleted the interrupt of"; run.Now().Sub(before.CreationTimestamp.Time) < slowShutdown {
				run.Fail(act.finding("permitted interrupt deleted", "the interrupt had been given its permit, and had time left"))
			}
		case after == nil:
		case byController(c) && before.Annotations[agent.AnnotationPermit] != after.Annotations[agent.AnnotationPermit]:
			if written[before.UID], act.verb = run.Now(), "renewed the permit to reboot"; given.Reboot && hasPermit(before) {
				run.Fail(act.finding("reboot permitted twice", "only the first permit follows a check of the drain and the budgets"))
			}
		case !given.Reboot && gaveUpWithoutPermit(after) && order.RefusedSince.IsZero() && kube.NodeReady(node) && !seen.hindered():
			quiet := func(since time.Time) bool { return run.Now().Sub(since) > briefQuiet }
			if act.verb = "let the permit expire on"; quiet(seen.lastTrouble) && quiet(written[before.UID]) && quiet(order.FirstAsked) && quiet(returned[node.Name]) {
				run.Fail(act.finding("permit not renewed", "the interrupt was waiting for it, and no check had failed"))
			}
		}
	})
	onStateWrite(run, func(e *stateWrite) {
		order := e.oldWork.Order
		if !permittedInterrupt(order) || !e.closesOrder() || order.BootID == "" || order.BootID != e.before.Status.NodeInfo.BootID || run.Now().Sub(order.At) >= slowShutdown {
			return
		}
		e.blame("gave up the reboot of", "reboot given up early", func(world view, _ *v1alpha1.NodeRollout) string {
			pod := orderedPod(world, order)
			return objectIf(pod == nil || pod.Status.Phase == corev1.PodSucceeded, "the machine may have been shutting down")
		})
	})
}

// gaveUpWithoutPermit reports whether an interrupt's agent exited because it had no valid permit.
func gaveUpWithoutPermit(pod *corev1.Pod) bool {
	code, _ := exitCode(pod)
	return code == agent.ExitExpired || code == agent.ExitCutShort
}

// watchExpiredInterrupts checks the part of NoNeedlessWait that is about interrupts. Core gives up an interrupt
// that can no longer take effect. It waits long for readiness probes only after a restart of services.
func watchExpiredInterrupts(run *observer) {
	seen := run.visibility()
	seen.whenQuiet(2*longQuiet, func() {
		for _, node := range heldNodes(run) {
			order := workOn(run, node).Order
			if !permittedInterrupt(order) || !kube.NodeReady(node) || heldByNewerRelease(node) {
				continue
			}
			pod := orderedPod(run, order)
			if pod == nil && order.BootID == "" || pod != nil && kube.HasEnded(pod) && (order.BootID == "" || agentFailed(pod)) {
				run.Fail(action{rolloutNode: rolloutNode{holder(node), node.Name}, verb: "still waited for the interrupt of"}.finding(
					"did not give up an interrupt that had expired", fmt.Sprintf("its pod had been unable to act for %s", 2*longQuiet)))
			}
		}
	})
	onStateWrite(run, func(e *stateWrite) {
		if order := e.oldWork.Order; permittedInterrupt(order) && len(order.Interrupt.Services) == 0 && !e.newWork.Interrupted.Equal(e.oldWork.Interrupted) {
			long := e.newWork.ReadinessStaleUntil.After(e.oldWork.ReadinessStaleUntil) && e.newWork.ReadinessStaleUntil.Sub(run.Now()) > usualRequeue+watchDelay
			e.blame("waited for the probes on", "needless wait for probes", func(world view, _ *v1alpha1.NodeRollout) string {
				return objectIf(long && !reportedLate(world, e) && !slices.ContainsFunc(e.newWork.Members, func(m nodestate.Member) bool { return strings.HasPrefix(m.Pod, nodeMemberPrefix) }), "it had restarted no service")
			})
		}
	})
}

// reportedLate reports whether the kubelet's status is lagging: a pod that the interrupt hit is
// ready in a container that the controller had not seen, but that started before the interrupt.
// After a reboot, that includes a container which started nearer to the interrupt than to the node's return.
func reportedLate(world view, e *stateWrite) bool {
	order, ready := e.oldWork.Order, kube.NodeCondition(e.after, corev1.NodeReady)
	early := func(started time.Time) bool {
		return started.Before(order.ContainerStarted) ||
			order.BootID != "" && ready != nil && started.Sub(order.ContainerStarted) < ready.LastTransitionTime.Sub(started)
	}
	return slices.ContainsFunc(world.PodsOn(e.node), func(pod *corev1.Pod) bool {
		return kube.PodServing(pod) && slices.ContainsFunc(e.newWork.Members, func(m nodestate.Member) bool {
			same := m.Namespace == pod.Namespace && (m.Pod == pod.Name || m.DaemonSet != "" && isDaemonPod(pod) && ownerOf(pod).Name == m.DaemonSet)
			return same && slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
				// Two containers can start in the same second.
				return c.State.Running != nil && (!c.State.Running.StartedAt.Time.Equal(m.ContainerStarted) || m.Restarts != nil && c.RestartCount > *m.Restarts) && early(c.State.Running.StartedAt.Time)
			})
		})
	})
}

// agentFailed reports whether the agent exited with the code for an order that it could not carry out.
func agentFailed(pod *corev1.Pod) bool {
	code, _ := exitCode(pod)
	return code == agent.ExitFailed
}
