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

// hostMember begins core's name for a member that runs outside any pod.
const hostMember = "node:"

// quorumsIn lists Quorums whose selector and members say which pods they have, however they were written.
func quorumsIn(world view, namespace string) []*v1alpha1.Quorum {
	all := list[*v1alpha1.Quorum](world, quorumKind, namespace, nil)
	for i, q := range all {
		all[i] = resolved(world, q)
	}
	return all
}

func followed(world view, q *v1alpha1.Quorum) *appsv1.StatefulSet {
	set, _ := world.Get(kube.Key{Kind: kube.StatefulSetKind, Namespace: q.Namespace, Name: q.Spec.StatefulSetName}).(*appsv1.StatefulSet)
	return set
}

func resolved(world view, q *v1alpha1.Quorum) *v1alpha1.Quorum {
	if q.Spec.StatefulSetName == "" && q.Spec.NodeSelector == nil {
		return q
	}
	plain := *q
	plain.Spec.Selector = metav1.LabelSelector{MatchLabels: map[string]string{"quorate.dev/no-pod": "has-this"}}
	if set := followed(world, q); set != nil {
		// A pod that is on its way in or out goes by its name, and one beyond the scale by its owner.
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
		// Its members could be anywhere, so it can spare no node.
		plain.Spec.Members, plain.Spec.MaxUnavailable = 1, nil
	}
	return &plain
}

// membersOf shows each node of a quorum of nodes as a pod that serves while the node is Ready.
func membersOf(world view, q *v1alpha1.Quorum) []*corev1.Pod {
	if q.Spec.NodeSelector == nil {
		return slices.DeleteFunc(list[*corev1.Pod](world, kube.PodKind, q.Namespace, selectorOf(world, &q.Spec.Selector)), kube.HasEnded)
	}
	var pods []*corev1.Pod
	for _, node := range list[*corev1.Node](world, kube.NodeKind, "", selectorOf(world, q.Spec.NodeSelector)) {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: q.Namespace, Name: hostMember + node.Name}, Spec: corev1.PodSpec{NodeName: node.Name}}
		if kube.NodeReady(node) {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		}
		pods = append(pods, pod)
	}
	return pods
}

// hostsMember reports whether a node is itself a member of some quorum.
func hostsMember(world view, node *corev1.Node) bool {
	return node != nil && slices.ContainsFunc(quorumsIn(world, ""), func(q *v1alpha1.Quorum) bool {
		return selectorOf(world, q.Spec.NodeSelector).Matches(labels.Set(node.Labels))
	})
}

// runsMember reports whether a member of some quorum is bound to a node, or is unscheduled if the name is empty.
func runsMember(world view, node string) bool {
	return slices.ContainsFunc(world.PodsOn(node), func(pod *corev1.Pod) bool { return member(world, pod) })
}

// unscheduled reports whether a member that was serving when a drain evicted it now has a pod with no node.
func unscheduled(m nodestate.Member, pods []*corev1.Pod) bool {
	return m.DownSince.IsZero() && !m.StaysOnNode && !m.Restarted && slices.ContainsFunc(pods, func(p *corev1.Pod) bool { return p.Name == m.Pod && p.Spec.NodeName == "" })
}
