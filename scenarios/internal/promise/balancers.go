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

func unbalanced(node *corev1.Node) bool {
	if node == nil {
		return false
	}
	_, ok := node.Labels[corev1.LabelNodeExcludeBalancers]
	return ok
}

func balancerTime(spec *v1alpha1.NodeRolloutSpec, node *corev1.Node) time.Duration {
	if spec.Drain.LoadBalancerDelay == nil && node.Spec.ProviderID != "" {
		return 30 * time.Second
	}
	return length(spec.Drain.LoadBalancerDelay)
}

func staysBalanced(spec *v1alpha1.NodeRolloutSpec) bool {
	return spec.Drain.LoadBalancerDelay != nil && spec.Drain.LoadBalancerDelay.Duration == 0 ||
		slices.ContainsFunc(spec.NodeSelector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool { return e.Key == corev1.LabelNodeExcludeBalancers })
}

func awaitsBalancers(r *v1alpha1.NodeRollout, node *corev1.Node, work *nodestate.Work, now time.Time) bool {
	return now.Sub(work.LeftBalancers) <= balancerTime(&r.Spec, node) || now.Sub(work.RejoinedBalancers) <= balancerTime(&r.Spec, node)
}

// watchBalancers is LeavesLoadBalancers: a node leaves them once it is drained, and in good time for its
// interrupt. It is back in them by the uncordon, and in good time for the next node. Another's label stays.
func watchBalancers(run *observer) {
	// left is when the controller labelled each node that it has yet to let back, and rejoined when it last did that.
	left, rejoined := map[string]time.Time{}, map[string]time.Time{}
	edits := trackMeddling(run)
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		name := c.Key.Name
		m := move{job: job{cmp.Or(holder(after), holder(before)), name}}
		switch _, ours := left[name]; {
		case after == nil || !own(c) && (unbalanced(before) != unbalanced(after) || annotation(before, nodestate.AnnotationUnbalanced) != annotation(after, nodestate.AnnotationUnbalanced)):
			delete(left, name)
		case !own(c):
		case !unbalanced(before) && unbalanced(after):
			left[name], m.verb = run.Now(), "kept load balancers from"
			if workOn(run, before).LeftBalancers.IsZero() && !hasPod(run, m.job) {
				m.blame(run, "left load balancers needlessly", func(world view, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
					return cmp.Or(when(staysBalanced(&r.Spec), "the spec keeps it in them"), when(len(undrained(world, m.job)) > 0, "it was not drained"))
				})
			}
		case unbalanced(before) && !unbalanced(after):
			if m.verb = "let load balancers use"; annotation(before, nodestate.AnnotationUnbalanced) == "" {
				run.Fail(m.finding("lifted another's label", "someone else had taken it out of them"))
			}
			rejoined[name] = run.Now()
			delete(left, name)
		case ours && (holder(after) == "" || cordoned(before) && !cordoned(after)):
			m.verb = "uncordoned or let go of"
			run.Fail(m.finding("not back in load balancers", "it was still out of its load balancers"))
		}
	})
	onMove(run, func(m move) {
		if m.verb != ordersRestart {
			return
		}
		now := getNode(run, m.node)
		m.blame(run, "interrupted in a load balancer", func(world view, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
			if now == nil || !needOf(world, r, now).drain || staysBalanced(&r.Spec) || edits.since(m.node, workOn(run, now).Started) {
				return ""
			}
			run.Tested()
			since, ours := left[m.node]
			return cmp.Or(when(!unbalanced(now), "it had not left its load balancers"),
				when(ours && run.Now().Sub(since) < balancerTime(&r.Spec, now)-watchDelay && run.Now().Sub(workOn(run, now).LeftBalancers) < balancerTime(&r.Spec, now)-time.Second,
					fmt.Sprintf("its load balancers had had less than %s to drop it", balancerTime(&r.Spec, now))))
		})
	})
	onRewrite(run, func(e *rewrite) {
		if e.released() && finishedRevision(e.after, e.rollout) == e.was.Revision && rejoined[e.node].After(e.was.Started) {
			e.blame("let go of", "slot freed before load balancers caught up", func(world view, r *v1alpha1.NodeRollout) string {
				wait := balancerTime(&r.Spec, e.after)
				return when(e.kept(world, r) && wait > 0 && run.Now().Sub(rejoined[e.node]) < wait/2 && (e.was.RejoinedBalancers.IsZero() || run.Now().Sub(e.was.RejoinedBalancers) < wait/2),
					fmt.Sprintf("its load balancers had had less than %s to take it back", wait))
			})
		}
	})
}

// hasPod reports whether a job has a pod, from whose copy of the work a node's marks may be put back.
func hasPod(world view, j job) bool {
	return slices.ContainsFunc(ownPods(world, j.rollout), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == j.node && !kube.HasEnded(pod) })
}
