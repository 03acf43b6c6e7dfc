package promise

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// verb describes an action, in words that go between "The controller" and "node x" in a message.
type verb string

const (
	cordons          verb = "cordoned"
	evicts           verb = "evicted a pod from"
	ordersInstall    verb = "ordered an installer on"
	permitsInstall   verb = "permitted an installer on"
	ordersInterrupt  verb = "ordered the interrupt of"
	permitsInterrupt verb = "permitted the interrupt of"
)

// action is a write by which the controller moves a held node towards its interrupt: a
// cordon, an eviction, or the creation or first permit of an installer's or interrupt's pod.
type action struct {
	rolloutNode
	verb      verb
	revision  int64
	reconcile int64
	// pod is the pod that is evicted, created or permitted.
	pod *corev1.Pod
	// disrupts is false for the installer of a change that needs no interrupt.
	disrupts bool
}

func (act action) isInterrupt() bool {
	return act.verb == ordersInterrupt || act.verb == permitsInterrupt
}

func (act action) finding(cause, why string) plugin.Finding {
	f := plugin.Finding{
		Message: fmt.Sprintf("The controller %s node %s for rollout %s, though %s.", act.verb, act.node, act.rollout, why),
		Cause:   cause, Objects: act.keys(),
	}
	if act.pod != nil {
		f.Objects = append(f.Objects, kube.KeyOf(act.pod))
	}
	return f
}

// blame reports a violation if objection returns a reason in every state that the controller could have seen.
func (act action) blame(run *observer, cause string, objection func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string) {
	var why string
	if run.Blames(func(world view) bool {
		r, node := getRollout(world, act.rollout), getNode(world, act.node)
		if why = ""; r != nil && node != nil {
			why = objection(world, r, node)
		}
		return why != ""
	}) {
		run.Fail(act.finding(cause, why))
	}
}

// onAction calls f for each action. Only a pod's first permit counts, since later permits renew it.
func onAction(run *observer, f func(action)) {
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !byController(c) || cordoned(before) || !cordoned(after) {
			return
		}
		// A cordon that is set while a pod is ordered only restores a cordon that someone removed.
		if work := workOn(run, after); work.Order == nil {
			f(action{rolloutNode: rolloutNode{holder(after), after.Name}, verb: cordons, revision: work.Revision, reconcile: c.Reconcile, disrupts: true})
		}
	})
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		if !byController(c) {
			return
		}
		if removes(before, after) && stageOf(before) == "" {
			if node := getNode(run, before.Spec.NodeName); holder(node) != "" {
				f(action{rolloutNode: rolloutNode{holder(node), node.Name}, verb: evicts, revision: workOn(run, node).Revision, reconcile: c.Reconcile, pod: before, disrupts: true})
			}
		} else if v := verbOf(before, after); v != "" {
			act := action{rolloutNode: rolloutNodeOf(after), verb: v, revision: revisionOf(after), reconcile: c.Reconcile, pod: after, disrupts: true}
			if !act.isInterrupt() {
				order := workOn(run, getNode(run, act.node)).Order
				act.disrupts = order != nil && order.Interrupt.Needed()
			}
			f(act)
		}
	})
}

func verbOf(before, after *corev1.Pod) verb {
	var order, permit verb
	switch stageOf(after) {
	case v1alpha1.PodStageInstall:
		order, permit = ordersInstall, permitsInstall
	case v1alpha1.PodStageInterrupt:
		order, permit = ordersInterrupt, permitsInterrupt
	default:
		return ""
	}
	switch {
	case before == nil:
		return order
	case !hasPermit(before) && hasPermit(after):
		return permit
	default:
		return ""
	}
}

func hasPermit(pod *corev1.Pod) bool { return pod.Annotations[agent.AnnotationPermit] != "" }

// ordersRebootOrServiceRestart reports whether a pod tells the agent to reboot the node or to restart services.
func ordersRebootOrServiceRestart(world view, pod *corev1.Pod) bool {
	order := agentOrder(world, pod)
	return order.Reboot || len(order.Services) > 0
}

// ordersDrainedInterrupt reports whether a pod carries out an interrupt that needs its node drained first.
func ordersDrainedInterrupt(world view, pod *corev1.Pod) bool {
	order := agentOrder(world, pod)
	r := getRollout(world, rolloutNodeOf(pod).rollout)
	if order.Reboot || len(order.Services) == 0 || r == nil {
		return ordersRebootOrServiceRestart(world, pod)
	}
	spares := func(i v1alpha1.Interrupt) bool { return turnedOff(i.Drain) }
	return needsOf(world, r, getNode(world, pod.Spec.NodeName)).drain ||
		(r.Spec.Interrupt == nil || !spares(*r.Spec.Interrupt)) && !slices.ContainsFunc(slices.Collect(maps.Values(r.Spec.ConfigInterrupts)), spares)
}

// objectIf returns why if the condition holds, and otherwise "", which means no objection.
func objectIf(condition bool, why string) string {
	if condition {
		return why
	}
	return ""
}
