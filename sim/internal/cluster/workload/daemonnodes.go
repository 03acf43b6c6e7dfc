package workload

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

// daemonRules say which nodes a DaemonSet belongs on.
type daemonRules struct {
	nodeName    string
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []corev1.Toleration
}

// nodeFit says whether a daemon's pod should start on a node, and whether a pod that runs there may stay.
type nodeFit struct{ start, stay bool }

func rulesOf(set *appsv1.DaemonSet) daemonRules {
	spec := &set.Spec.Template.Spec
	return daemonRules{spec.NodeName, nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity), tolerationsOf(spec)}
}

func (r *daemonRules) on(node *corev1.Node) nodeFit {
	if node == nil || r.nodeName != "" && r.nodeName != node.Name {
		return nodeFit{}
	}
	if ok, _ := r.affinity.Match(node); !ok || model.Untolerated(r.tolerations, node, corev1.TaintEffectNoExecute) != nil {
		return nodeFit{}
	}
	return nodeFit{start: model.Untolerated(r.tolerations, node, corev1.TaintEffectNoSchedule) == nil, stay: true}
}

// tolerationsOf adds the tolerations that keep a daemon on an unhealthy or cordoned node.
func tolerationsOf(spec *corev1.PodSpec) []corev1.Toleration {
	tolerations := slices.Clone(spec.Tolerations)
	add := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			t := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
			if i := slices.IndexFunc(tolerations, func(o corev1.Toleration) bool { return o.MatchToleration(&t) }); i >= 0 {
				tolerations[i] = t
			} else {
				tolerations = append(tolerations, t)
			}
		}
	}
	add(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	add(corev1.TaintEffectNoSchedule,
		corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if spec.HostNetwork {
		add(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	return tolerations
}

// pinTo leaves the scheduler one node to choose from.
func pinTo(pod *corev1.Pod, node string) {
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	if pod.Spec.Affinity.NodeAffinity == nil {
		pod.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{
			{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}},
		}}},
	}
}

// targetOf is the node that a daemon's pod is on, or pinned to.
func targetOf(pod *corev1.Pod) string {
	a := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || a == nil || a.NodeAffinity == nil || a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return pod.Spec.NodeName
	}
	for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		for _, r := range term.MatchFields {
			if r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 {
				return r.Values[0]
			}
		}
	}
	return ""
}
