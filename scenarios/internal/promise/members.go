package promise

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// nodeMemberPrefix begins core's name for a member that is a node and not a pod.
const nodeMemberPrefix = "node:"

// quorumsIn lists Quorums. A Quorum that names a StatefulSet
// is returned as a copy with the equivalent selector and size.
func quorumsIn(world view, namespace string) []*v1alpha1.Quorum {
	all := list[*v1alpha1.Quorum](world, quorumKind, namespace, nil)
	for i, q := range all {
		all[i] = resolveQuorum(world, q)
	}
	return all
}

func followedStatefulSet(world view, q *v1alpha1.Quorum) *appsv1.StatefulSet {
	set, _ := world.Get(kube.Key{Kind: kube.StatefulSetKind, Namespace: q.Namespace, Name: q.Spec.StatefulSetName}).(*appsv1.StatefulSet)
	return set
}

func resolveQuorum(world view, q *v1alpha1.Quorum) *v1alpha1.Quorum {
	if q.Spec.StatefulSetName == "" && q.Spec.NodeSelector == nil {
		return q
	}
	plain := *q
	plain.Spec.Selector = metav1.LabelSelector{MatchLabels: map[string]string{"quorate.dev/no-pod": "has-this"}}
	if set := followedStatefulSet(world, q); set != nil {
		// Pods within the scale are matched by name, even while they are missing. Pods beyond it are matched by owner.
		var names []string
		for i := range *set.Spec.Replicas + 1 {
			names = append(names, fmt.Sprint(set.Name, "-", i))
		}
		for _, pod := range world.List(kube.PodKind, set.Namespace, kube.PodsOfSet(set)) {
			names = append(names, pod.GetName())
		}
		plain.Spec.Selector, plain.Spec.Members = *set.Spec.Selector.DeepCopy(), *set.Spec.Replicas
		plain.Spec.Selector.MatchExpressions = append(plain.Spec.Selector.MatchExpressions,
			metav1.LabelSelectorRequirement{Key: appsv1.StatefulSetPodNameLabel, Operator: metav1.LabelSelectorOpIn, Values: names})
	} else if q.Spec.NodeSelector == nil {
		// The StatefulSet is missing, so the members could be anywhere and no node can be spared.
		plain.Spec.Members, plain.Spec.MaxUnavailable = 1, nil
	}
	return &plain
}

// membersOf lists a quorum's pods that have not ended. For a quorum of nodes
// it makes up a pod for each node, which is serving while the node is Ready.
func membersOf(world view, q *v1alpha1.Quorum) []*corev1.Pod {
	if q.Spec.NodeSelector == nil {
		return slices.DeleteFunc(list[*corev1.Pod](world, kube.PodKind, q.Namespace, selectorOf(world, &q.Spec.Selector)), kube.HasEnded)
	}
	var pods []*corev1.Pod
	for _, node := range list[*corev1.Node](world, kube.NodeKind, "", selectorOf(world, q.Spec.NodeSelector)) {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: q.Namespace, Name: nodeMemberPrefix + node.Name}, Spec: corev1.PodSpec{NodeName: node.Name}}
		if kube.NodeReady(node) {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		}
		pods = append(pods, pod)
	}
	return pods
}

// isMemberNode reports whether a node is itself a member of some quorum.
func isMemberNode(world view, node *corev1.Node) bool {
	return node != nil && slices.ContainsFunc(quorumsIn(world, ""), func(q *v1alpha1.Quorum) bool {
		return selectorOf(world, q.Spec.NodeSelector).Matches(labels.Set(node.Labels))
	})
}

// runsMember reports whether a member of some quorum is bound to a node, or is unscheduled if the name is empty.
func runsMember(world view, node string) bool {
	return slices.ContainsFunc(world.PodsOn(node), func(pod *corev1.Pod) bool { return isMember(world, pod) })
}

// unscheduled reports whether a member that was serving when a drain evicted it now has a pod with no node.
func unscheduled(m nodestate.Member, pods []*corev1.Pod) bool {
	return m.DownSince.IsZero() && !m.StaysOnNode && !m.Restarted && slices.ContainsFunc(pods, func(p *corev1.Pod) bool { return p.Name == m.Pod && p.Spec.NodeName == "" })
}

// isMember reports whether a pod belongs to some quorum.
func isMember(world view, pod *corev1.Pod) bool {
	return !kube.HasEnded(pod) && slices.ContainsFunc(quorumsIn(world, pod.Namespace), func(q *v1alpha1.Quorum) bool {
		return selectorOf(world, &q.Spec.Selector).Matches(labels.Set(pod.Labels))
	})
}

// anyQuorumDegraded reports whether some quorum has a member that is missing or does not serve.
func anyQuorumDegraded(world view) bool {
	return slices.ContainsFunc(quorumsIn(world, ""), func(q *v1alpha1.Quorum) bool {
		pods := membersOf(world, q)
		return len(pods) < int(q.Spec.Members) || slices.ContainsFunc(pods, func(p *corev1.Pod) bool { return !kube.PodServing(p) })
	})
}

func quorumSize(q *v1alpha1.Quorum, pods []*corev1.Pod) int {
	return max(len(pods)-countFunc(pods, terminating), int(q.Spec.Members))
}

func requiredMembers(q *v1alpha1.Quorum, pods []*corev1.Pod) int {
	size := quorumSize(q, pods)
	if q.Spec.MaxUnavailable != nil {
		return max(size-int(*q.Spec.MaxUnavailable), 0)
	}
	return min(size/2+1, size)
}
