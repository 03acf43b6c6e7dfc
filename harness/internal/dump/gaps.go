package dump

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Gaps describes the signs that the dump is only part of its cluster. Call it before Complete, which fills the gaps.
// Namespaces names those that were read as manifests, as happens if the dump's UIDs were removed.
func (d *Dump) Gaps(namespaces []string) []string {
	pods := all[*corev1.Pod](d, "Pod")
	var gaps []string
	if !d.Listed(kube.NodeKind) {
		gaps = append(gaps, d.absentNode(pods))
	}
	if !d.Listed(kube.PodKind) && len(pods) > 0 {
		gaps = append(gaps, d.loneNamespace(pods, namespaces), d.absentPods(pods))
	}
	return slices.DeleteFunc(gaps, func(gap string) bool { return gap == "" })
}

func (d *Dump) absentNode(pods []*corev1.Pod) string {
	for _, pod := range pods {
		if node := pod.Spec.NodeName; node != "" && pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil && d.get("Node", "", node) == nil {
			return fmt.Sprintf("%s runs on the node %s, which the dump lacks.", kube.KeyOf(pod), node)
		}
	}
	return ""
}

// loneNamespace notices a dump that was taken without -A.
func (d *Dump) loneNamespace(pods []*corev1.Pod, namespaces []string) string {
	only := pods[0].Namespace
	if slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Namespace != only }) {
		return ""
	}
	for _, ns := range d.store.List(kube.NamespaceKind, "", nil) {
		namespaces = append(namespaces, ns.GetName())
	}
	// Only a real kubelet reports images, and a cluster with real kubelets has pods of its own.
	hasSystemPods := slices.ContainsFunc(all[*corev1.Node](d, "Node"), func(node *corev1.Node) bool { return len(node.Status.Images) > 0 })
	mayHavePods := func(name string) bool {
		if strings.HasSuffix(name, "-system") {
			return name != only && hasSystemPods
		}
		return name != only && name != metav1.NamespaceDefault && !strings.HasPrefix(name, "kube-")
	}
	if slices.Contains(namespaces, only) && !slices.ContainsFunc(namespaces, mayHavePods) {
		return ""
	}
	return fmt.Sprintf("Every pod in the dump is in the namespace %s, as if it was taken without -A.", only)
}

// absentPods compares the counts in the statuses of workloads and budgets with the pods in the dump.
func (d *Dump) absentPods(pods []*corev1.Pod) string {
	owned := map[string]int32{}
	for _, pod := range pods {
		if ref := metav1.GetControllerOfNoCopy(pod); ref != nil {
			owned[kindOf(ref)+"/"+pod.Namespace+"/"+ref.Name]++
		}
	}
	for _, kind := range d.store.Kinds() {
		for _, obj := range d.store.List(kind, "", nil) {
			ready, found := readyPods(obj), owned[kind.String()+"/"+obj.GetNamespace()+"/"+obj.GetName()]
			if budget, ok := obj.(*policyv1.PodDisruptionBudget); ok {
				found = int32(len(d.store.List(kube.PodKind, budget.Namespace, kube.Selector(budget.Spec.Selector))))
			}
			// Kinds are listed one after another, so the counts of a workload that is scaling may be off by a few pods.
			if _, steady := obj.(*appsv1.StatefulSet); found < ready && (steady || found <= ready/2) {
				return fmt.Sprintf("%s counts %d ready, and the dump has %d of its pods.", kube.KeyOf(obj), ready, found)
			}
		}
	}
	return ""
}

func readyPods(obj client.Object) int32 {
	switch o := obj.(type) {
	case *appsv1.ReplicaSet:
		return o.Status.ReadyReplicas
	case *appsv1.StatefulSet:
		return o.Status.ReadyReplicas
	case *appsv1.DaemonSet:
		return o.Status.NumberReady
	case *policyv1.PodDisruptionBudget:
		return o.Status.CurrentHealthy
	}
	return 0
}
