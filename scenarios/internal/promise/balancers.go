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
	"github.com/quorate-dev/quorate/sim/kube"
)

func excludedFromBalancers(node *corev1.Node) bool {
	if node == nil {
		return false
	}
	_, ok := node.Labels[corev1.LabelNodeExcludeBalancers]
	return ok
}

func balancerDelay(spec *v1alpha1.NodeRolloutSpec, node *corev1.Node) time.Duration {
	if spec.Drain.LoadBalancerDelay == nil && node.Spec.ProviderID != "" {
		return 30 * time.Second
	}
	return durationOf(spec.Drain.LoadBalancerDelay)
}

func staysInBalancers(spec *v1alpha1.NodeRolloutSpec) bool {
	return spec.Drain.LoadBalancerDelay != nil && spec.Drain.LoadBalancerDelay.Duration == 0 ||
		slices.ContainsFunc(spec.NodeSelector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool { return e.Key == corev1.LabelNodeExcludeBalancers })
}

func awaitsBalancers(r *v1alpha1.NodeRollout, node *corev1.Node, work *nodestate.Work, now time.Time) bool {
	return now.Sub(work.LeftBalancers) <= balancerDelay(&r.Spec, node) || now.Sub(work.RejoinedBalancers) <= balancerDelay(&r.Spec, node)
}

// watchBalancers checks LeavesLoadBalancers. A node is excluded from load balancers after its drain, and
// loadBalancerDelay before its interrupt. It is included again by the time it is uncordoned, and keeps
// its slot while the load balancers catch up. An exclusion label that someone else set is never removed.
func watchBalancers(run *observer) {
	// left is when the controller excluded each node that is still
	// excluded. rejoined is when it last included each node again.
	left, rejoined := map[string]time.Time{}, map[string]time.Time{}
	edits := trackOutsideEdits(run)
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		name := c.Key.Name
		act := action{rolloutNode: rolloutNode{cmp.Or(holder(after), holder(before)), name}}
		switch _, ours := left[name]; {
		case after == nil || !byController(c) && (excludedFromBalancers(before) != excludedFromBalancers(after) || annotation(before, nodestate.AnnotationUnbalanced) != annotation(after, nodestate.AnnotationUnbalanced)):
			delete(left, name)
		case !byController(c):
		case !excludedFromBalancers(before) && excludedFromBalancers(after):
			left[name], act.verb = run.Now(), "set the load balancer exclusion label on"
			if workOn(run, before).LeftBalancers.IsZero() && !hasUnfinishedPod(run, act.rolloutNode) {
				act.blame(run, "left load balancers needlessly", func(world view, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
					return cmp.Or(objectIf(staysInBalancers(&r.Spec), "the spec keeps the node in load balancers"), objectIf(len(podsToDrain(world, act.rolloutNode)) > 0, "it was not drained"))
				})
			}
		case excludedFromBalancers(before) && !excludedFromBalancers(after):
			if act.verb = "removed the load balancer exclusion label from"; annotation(before, nodestate.AnnotationUnbalanced) == "" {
				run.Fail(act.finding("lifted another's label", "someone else had excluded the node from load balancers"))
			}
			rejoined[name] = run.Now()
			delete(left, name)
		case ours && (holder(after) == "" || cordoned(before) && !cordoned(after)):
			act.verb = "uncordoned or released"
			run.Fail(act.finding("not back in load balancers", "it was still excluded from load balancers"))
		}
	})
	onAction(run, func(act action) {
		if act.verb != ordersInterrupt {
			return
		}
		node := getNode(run, act.node)
		act.blame(run, "interrupted in a load balancer", func(world view, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
			if node == nil || !needsOf(world, r, node).drain || staysInBalancers(&r.Spec) || edits.since(act.node, workOn(run, node).Started) {
				return ""
			}
			run.Tested()
			since, ours := left[act.node]
			return cmp.Or(objectIf(!excludedFromBalancers(node), "it had not left its load balancers"),
				objectIf(ours && run.Now().Sub(since) < balancerDelay(&r.Spec, node)-watchDelay && run.Now().Sub(workOn(run, node).LeftBalancers) < balancerDelay(&r.Spec, node)-time.Second,
					fmt.Sprintf("its load balancers were given less than %s to drop it", balancerDelay(&r.Spec, node))))
		})
	})
	onStateWrite(run, func(e *stateWrite) {
		if e.released() && finishedRevision(e.after, e.rollout) == e.oldWork.Revision && rejoined[e.node].After(e.oldWork.Started) {
			e.blame("released", "slot freed before load balancers caught up", func(world view, r *v1alpha1.NodeRollout) string {
				wait := balancerDelay(&r.Spec, e.after)
				return objectIf(e.stillWanted(world, r) && wait > 0 && run.Now().Sub(rejoined[e.node]) < wait/2 && (e.oldWork.RejoinedBalancers.IsZero() || run.Now().Sub(e.oldWork.RejoinedBalancers) < wait/2),
					fmt.Sprintf("its load balancers were given less than %s to take it back", wait))
			})
		}
	})
}

// hasUnfinishedPod reports whether the rollout has a pod on the node that has not ended.
// Core can restore a node's labels and annotations from the copy of the work in such a pod.
func hasUnfinishedPod(world view, rn rolloutNode) bool {
	return slices.ContainsFunc(ownPods(world, rn.rollout), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == rn.node && !kube.HasEnded(pod) })
}
