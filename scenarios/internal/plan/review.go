package plan

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// These are the headings of core's own findings.
const (
	tooLittle   = "Quorums that match too little"
	noSpare     = "Quorums with no member to spare"
	untolerated = "Taints that the rollout does not tolerate"
	noDaemonSet = "DaemonSets that do not exist"
	noNode      = "Rollouts that select no node"
)

func remedies() map[string]string {
	return map[string]string{
		tooLittle:   "Fix the selector or the workload.",
		noSpare:     "Heal a member first.",
		untolerated: "Add tolerations, or name the taint in startupTaints.",
		noDaemonSet: "Fix the name, or list DaemonSets in the dump.",
		noNode:      "Fix nodeSelector.",
	}
}

func quorums(world kube.Reader, namespace string) []client.Object {
	return world.List(v1alpha1.GroupVersion.WithKind("Quorum").GroupKind(), namespace, nil)
}

// membersOf returns the selector of a Quorum's members, and how many it should have. The selector is nil if its StatefulSet is missing.
func membersOf(world kube.Reader, q *v1alpha1.Quorum) (labels.Selector, int) {
	if q.Spec.StatefulSetName == "" {
		return kube.Selector(cmp.Or(q.Spec.NodeSelector, &q.Spec.Selector)), int(q.Spec.Members)
	}
	if set, ok := world.Get(kube.Key{Kind: kube.StatefulSetKind, Namespace: q.Namespace, Name: q.Spec.StatefulSetName}).(*appsv1.StatefulSet); ok {
		return kube.PodsOfSet(set), int(ptr.Deref(set.Spec.Replicas, 1))
	}
	return nil, 0
}

func protects(world kube.Reader, pod *corev1.Pod) bool {
	return slices.ContainsFunc(quorums(world, pod.Namespace), func(obj client.Object) bool {
		q := obj.(*v1alpha1.Quorum)
		selector, _ := membersOf(world, q)
		return selector != nil && q.Spec.NodeSelector == nil && selector.Matches(labels.Set(pod.Labels))
	})
}

// protection returns a Quorum for a StatefulSet. It is nil for a single pod, which no Quorum can keep available.
func protection(set *appsv1.StatefulSet) client.Object {
	spec := map[string]any{"statefulSetName": set.Name}
	switch ptr.Deref(set.Spec.Replicas, 1) {
	case 0, 1:
		return nil
	case 2:
		// A majority of two members is both of them, which would block every rollout.
		spec["maxUnavailable"] = int64(1)
	}
	// The typed Quorum would be written with an empty selector.
	q := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	q.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Quorum"))
	q.SetNamespace(set.Namespace)
	q.SetName(set.Name)
	return q
}

func review(world kube.Reader, rollouts []client.Object) (findings []plugin.Finding) {
	note := func(about client.Object, cause, format string, args ...any) {
		findings = append(findings, plugin.Finding{Cause: cause, Message: fmt.Sprintf(format, args...), Objects: []kube.Key{kube.KeyOf(about)}})
	}
	for _, obj := range quorums(world, "") {
		q := obj.(*v1alpha1.Quorum)
		// If a rehearsal resumes a rollout, a new Quorum has no status yet, so its members are counted here.
		selector, declared := membersOf(world, q)
		if selector == nil {
			note(q, tooLittle, "%s/%s follows StatefulSet %s, which is not in the dump", q.Namespace, q.Name, q.Spec.StatefulSetName)
			continue
		}
		members := world.List(kube.NodeKind, "", selector)
		if q.Spec.NodeSelector == nil {
			members = slices.DeleteFunc(world.List(kube.PodKind, q.Namespace, selector), func(pod client.Object) bool { return kube.HasEnded(pod.(*corev1.Pod)) })
		}
		switch status := &q.Status; {
		case len(members) < declared:
			note(q, tooLittle, "%s/%s declares %d members, and its selector (%s) matches %d", q.Namespace, q.Name, declared, selector, len(members))
		case declared == 0:
		case status.ObservedGeneration == q.Generation && status.AvailableMembers <= status.RequiredMembers:
			note(q, noSpare, "%s/%s has %d members available, and needs %d",
				q.Namespace, q.Name, status.AvailableMembers, status.RequiredMembers)
		}
	}
	for _, obj := range rollouts {
		rollout := obj.(*v1alpha1.NodeRollout)
		nodes := selected(world, rollout)
		for _, node := range nodes {
			if why := untoleratedTaint(&rollout.Spec, node); why != "" {
				note(node, untolerated, "%s: %s", rollout.Name, why)
			}
		}
		for _, ref := range rollout.Spec.Drain.DaemonSets {
			if world.Get(kube.Key{Kind: kube.DaemonSetKind, Namespace: ref.Namespace, Name: ref.Name}) == nil {
				note(rollout, noDaemonSet, "%s: drain.daemonSets names %s/%s, which is not in the dump", rollout.Name, ref.Namespace, ref.Name)
			}
		}
		if len(nodes) == 0 {
			note(rollout, noNode, "%s: no node that is not excluded matches %s", rollout.Name, kube.Selector(&rollout.Spec.NodeSelector))
		}
	}
	return findings
}

// untoleratedTaint describes a taint that keeps one of a rollout's pods off a node.
func untoleratedTaint(spec *v1alpha1.NodeRolloutSpec, node *corev1.Node) string {
	for _, stage := range []string{v1alpha1.PodStageInstall, v1alpha1.PodStageVerify, v1alpha1.PodStageSkipIf, v1alpha1.PodStageGate} {
		if c := decision.Container(spec, stage); c != nil {
			if taint := decision.UntoleratedTaint(node, decision.Tolerations(spec, c)); taint != "" {
				return fmt.Sprintf("its %s pod cannot run on %s, which has the taint %s", stage, node.Name, taint)
			}
		}
	}
	return ""
}
