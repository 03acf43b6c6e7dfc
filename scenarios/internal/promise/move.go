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

// verb is a kind of move, in words that go between "The controller" and "node x".
type verb string

const (
	cordons        verb = "cordoned"
	evicts         verb = "evicted a pod from"
	ordersInstall  verb = "ordered an installer on"
	permitsInstall verb = "permitted an installer on"
	ordersRestart  verb = "ordered the interrupt of"
	permitsRestart verb = "permitted the interrupt of"
)

// move is a write by which the controller takes a node that it holds nearer to its interrupt.
type move struct {
	job
	verb      verb
	revision  int64
	reconcile int64
	// pod is the one that is evicted, ordered or permitted.
	pod *corev1.Pod
	// disrupts is false for the installer of a change that needs no interrupt.
	disrupts bool
}

func (m move) interrupts() bool { return m.verb == ordersRestart || m.verb == permitsRestart }

func (m move) finding(cause, why string) plugin.Finding {
	f := plugin.Finding{
		Message: fmt.Sprintf("The controller %s node %s for rollout %s, though %s.", m.verb, m.node, m.rollout, why),
		Cause:   cause, Objects: m.keys(),
	}
	if m.pod != nil {
		f.Objects = append(f.Objects, kube.KeyOf(m.pod))
	}
	return f
}

// blame fails a move to which there was an objection in every state that the controller could have seen.
func (m move) blame(run *observer, cause string, objection func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string) {
	var why string
	if run.Blames(func(world view) bool {
		r, node := getRollout(world, m.rollout), getNode(world, m.node)
		if why = ""; r != nil && node != nil {
			why = objection(world, r, node)
		}
		return why != ""
	}) {
		run.Fail(m.finding(cause, why))
	}
}

// onMove calls f for each move. Only a pod's first permit is one: the rest renew it.
func onMove(run *observer, f func(move)) {
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !own(c) || cordoned(before) || !cordoned(after) {
			return
		}
		// With an order outstanding, it only puts back a cordon that someone lifted.
		if work := workOn(run, after); work.Order == nil {
			f(move{job: job{holder(after), after.Name}, verb: cordons, revision: work.Revision, reconcile: c.Reconcile, disrupts: true})
		}
	})
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		if !own(c) {
			return
		}
		if removes(before, after) && stageOf(before) == "" {
			if node := getNode(run, before.Spec.NodeName); holder(node) != "" {
				f(move{job: job{holder(node), node.Name}, verb: evicts, revision: workOn(run, node).Revision, reconcile: c.Reconcile, pod: before, disrupts: true})
			}
		} else if v := verbOf(before, after); v != "" {
			m := move{job: jobOf(after), verb: v, revision: revisionOf(after), reconcile: c.Reconcile, pod: after, disrupts: true}
			if !m.interrupts() {
				order := workOn(run, getNode(run, m.node)).Order
				m.disrupts = order != nil && order.Interrupt.Needed()
			}
			f(m)
		}
	})
}

func verbOf(before, after *corev1.Pod) verb {
	var order, permit verb
	switch stageOf(after) {
	case v1alpha1.PodStageInstall:
		order, permit = ordersInstall, permitsInstall
	case v1alpha1.PodStageInterrupt:
		order, permit = ordersRestart, permitsRestart
	default:
		return ""
	}
	switch {
	case before == nil:
		return order
	case !permitted(before) && permitted(after):
		return permit
	default:
		return ""
	}
}

func permitted(pod *corev1.Pod) bool { return pod.Annotations[agent.AnnotationPermit] != "" }

// takesAll reports whether a pod is an order for a reboot or a restart of services.
func takesAll(world view, pod *corev1.Pod) bool {
	order := agentOrder(world, pod)
	return order.Reboot || len(order.Services) > 0
}

// empties reports whether a pod is an order for an interrupt that needs its node drained.
func empties(world view, pod *corev1.Pod) bool {
	order := agentOrder(world, pod)
	r := getRollout(world, jobOf(pod).rollout)
	if order.Reboot || len(order.Services) == 0 || r == nil {
		return takesAll(world, pod)
	}
	spares := func(i v1alpha1.Interrupt) bool { return refused(i.Drain) }
	return needOf(world, r, getNode(world, pod.Spec.NodeName)).drain ||
		(r.Spec.Interrupt == nil || !spares(*r.Spec.Interrupt)) && !slices.ContainsFunc(slices.Collect(maps.Values(r.Spec.ConfigInterrupts)), spares)
}
