package promise

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// blip is how long a member must have been unready before its node may be repaired.
const blip = time.Minute

// member reports whether a pod belongs to some quorum.
func member(world view, pod *corev1.Pod) bool {
	return !kube.HasEnded(pod) && slices.ContainsFunc(quorumsIn(world, pod.Namespace), func(q *v1alpha1.Quorum) bool {
		return selectorOf(world, &q.Spec.Selector).Matches(labels.Set(pod.Labels))
	})
}

// degraded reports whether some quorum has a member that is missing or does not serve.
func degraded(world view) bool {
	return slices.ContainsFunc(quorumsIn(world, ""), func(q *v1alpha1.Quorum) bool {
		pods := membersOf(world, q)
		return len(pods) < int(q.Spec.Members) || slices.ContainsFunc(pods, func(p *corev1.Pod) bool { return !kube.PodServing(p) })
	})
}

func sizeOf(q *v1alpha1.Quorum, pods []*corev1.Pod) int {
	return max(len(pods)-countFunc(pods, terminating), int(q.Spec.Members))
}

func required(q *v1alpha1.Quorum, pods []*corev1.Pod) int {
	size := sizeOf(q, pods)
	if q.Spec.MaxUnavailable != nil {
		return max(size-int(*q.Spec.MaxUnavailable), 0)
	}
	return min(size/2+1, size)
}

// ballot is a quorum's members, counted once for questions about many nodes.
type ballot struct {
	required, available int
	short               bool
	// announced counts the members on nodes that someone has said they will take down.
	announced int
	on        map[string][]*corev1.Pod
	// emptied names the nodes that members have been evicted from, and that are still cordoned.
	emptied []string
}

func ballots(world view) []ballot {
	var all []ballot
	for _, q := range quorumsIn(world, "") {
		pods := membersOf(world, q)
		b := ballot{required: required(q, pods), short: len(pods) < int(q.Spec.Members), on: map[string][]*corev1.Pod{}}
		for _, pod := range pods {
			node := getNode(world, pod.Spec.NodeName)
			b.on[pod.Spec.NodeName] = append(b.on[pod.Spec.NodeName], pod)
			if node == nil || announced(world, node) {
				b.announced++
			} else if kube.PodServing(pod) && kube.NodeReady(node) {
				b.available++
			}
		}
		for _, node := range heldNodes(world) {
			if work := workOn(world, node); work.Cordoned && slices.ContainsFunc(work.Members, func(m nodestate.Member) bool { return m.Quorum == q.Name }) {
				b.emptied = append(b.emptied, node.Name)
			}
		}
		all = append(all, b)
	}
	return all
}

func announced(world view, node *corev1.Node) bool {
	return cordoned(node) || spokenFor(node) != "" || heldByLater(node) || holder(node) != "" && workOn(world, node).Cordoned
}

// needs reports whether the quorum cannot do without a node. Of the members that moves picks, only one is away at a time.
func (b ballot) needs(world view, node *corev1.Node, now time.Time, moves func(*corev1.Pod) bool) bool {
	here, elsewhere, others := b.on[node.Name], b.available, b.announced
	up, staying := 0, 0
	for _, pod := range here {
		if kube.PodServing(pod) {
			if up++; !moves(pod) {
				staying++
			}
		}
	}
	if announced(world, node) {
		others -= len(here)
	} else {
		elsewhere -= up
	}
	contended := others > 0 || slices.ContainsFunc(b.emptied, func(name string) bool { return name != node.Name })
	switch {
	case len(here) == 0:
		return b.short && elsewhere < b.required
	case up > 0:
		return b.short || elsewhere+up-max(staying, 1) < b.required || elsewhere < b.required && contended
	}
	stumbled := slices.ContainsFunc(here, func(p *corev1.Pod) bool { return now.Sub(readinessChanged(p)) < blip })
	ready := kube.NodeCondition(node, corev1.NodeReady)
	justBack := ready != nil && now.Sub(ready.LastTransitionTime.Time).Abs() < blip
	return elsewhere < b.required && (contended || stumbled || justBack)
}

func budgetsOver(world view, pod *corev1.Pod) []*policyv1.PodDisruptionBudget {
	return slices.DeleteFunc(list[*policyv1.PodDisruptionBudget](world, kube.BudgetKind, pod.Namespace, nil),
		func(b *policyv1.PodDisruptionBudget) bool {
			return !selectorOf(world, b.Spec.Selector).Matches(labels.Set(pod.Labels))
		})
}

// budgeted reports whether the server would refuse to evict a pod.
func budgeted(world view, pod *corev1.Pod) bool {
	budgets := budgetsOver(world, pod)
	return len(budgets) > 1 || len(budgets) == 1 && budgets[0].Status.DisruptionsAllowed <= 0
}

// budgetsLeftOver lists the budgets that a pod counts against though the drain leaves it in place.
func budgetsLeftOver(world view, pod *corev1.Pod, spec *v1alpha1.NodeRolloutSpec) []*policyv1.PodDisruptionBudget {
	if spec.Drain.DisableEviction || daemon(pod) || mirror(pod) || kube.HasEnded(pod) || !mayStay(pod, spec) {
		return nil
	}
	return budgetsOver(world, pod)
}

// overspends reports whether the pods that would go down with a node are more than one of their budgets can spare.
func overspends(world view, spec *v1alpha1.NodeRolloutSpec, node string) bool {
	hit := map[types.UID]int32{}
	for _, pod := range world.PodsOn(node) {
		if !kube.PodServing(pod) {
			continue
		}
		for _, b := range budgetsLeftOver(world, pod, spec) {
			if hit[b.UID]++; hit[b.UID]+goingElsewhere(world, b, node) > b.Status.DisruptionsAllowed {
				return true
			}
		}
	}
	return false
}

// goingElsewhere counts the pods that a budget takes for healthy, on other nodes that are down or about to be.
func goingElsewhere(world view, b *policyv1.PodDisruptionBudget, node string) (n int32) {
	for _, pod := range list[*corev1.Pod](world, kube.PodKind, b.Namespace, selectorOf(world, b.Spec.Selector)) {
		if host := getNode(world, pod.Spec.NodeName); pod.Spec.NodeName != node && kube.PodServing(pod) && (!kube.NodeReady(host) || spokenFor(host) != "" || holder(host) != "" && announced(world, host)) {
			n++
		}
	}
	return n
}
