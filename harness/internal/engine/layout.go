package engine

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// memberGraceSeconds is long, so that a member that is slow to stop stays visible as terminating.
const memberGraceSeconds = 300

func nodesOf(c *scenario.Cluster) []*corev1.Node {
	var nodes []*corev1.Node
	for i := range c.Nodes {
		group := &c.Nodes[i]
		for _, name := range group.Names() {
			set := map[string]string{corev1.LabelHostname: kube.Hostname(name), corev1.LabelOSStable: "linux"}
			maps.Copy(set, group.Labels)
			nodes = append(nodes, &corev1.Node{
				ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set},
				Spec:       corev1.NodeSpec{Taints: slices.Clone(group.Taints)},
			})
		}
	}
	return nodes
}

func staticPodsOf(c *scenario.Cluster) []*corev1.Pod {
	var pods []*corev1.Pod
	for i := range c.Quorums {
		q := &c.Quorums[i]
		if q.StaticOn == nil {
			continue
		}
		hosts := c.NodeNames(q.StaticOn)
		for _, node := range hosts[:min(q.Members, len(hosts))] {
			member := memberTemplate(q)
			member.Name, member.Namespace, member.Spec.NodeName = q.Name+"-"+node, q.Namespace, node
			member.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: q.Name, "kubernetes.io/config.source": "file"}
			// A kubelet gives this to every static pod.
			member.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute}}
			pods = append(pods, &corev1.Pod{ObjectMeta: member.ObjectMeta, Spec: member.Spec})
		}
	}
	return pods
}

func statefulSetsOf(c *scenario.Cluster) []client.Object {
	var sets []client.Object
	for i := range c.Quorums {
		q := &c.Quorums[i]
		if q.StatefulSetOn == nil {
			continue
		}
		member := memberTemplate(q)
		peers := &metav1.LabelSelector{MatchLabels: member.Labels}
		member.Spec.NodeSelector, member.Spec.Tolerations = q.StatefulSetOn, tolerationsFor(c, q.StatefulSetOn)
		member.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: peers, TopologyKey: corev1.LabelHostname}},
		}}
		sets = append(sets, &appsv1.StatefulSet{
			ObjectMeta: metav1.ObjectMeta{Name: q.Name, Namespace: q.Namespace},
			Spec: appsv1.StatefulSetSpec{
				Replicas: new(int32(q.Members)), ServiceName: q.Name, Selector: peers, Template: member,
				PodManagementPolicy: appsv1.ParallelPodManagement,
			},
		})
	}
	return sets
}

func memberTemplate(q *scenario.Quorum) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": q.Name}},
		Spec: corev1.PodSpec{
			Containers:                    []corev1.Container{{Name: q.Name, Image: "example.test/" + q.Name + ":v1"}},
			TerminationGracePeriodSeconds: new(int64(memberGraceSeconds)),
		},
	}
}

// tolerationsFor lets members run on the nodes that they were declared on.
func tolerationsFor(c *scenario.Cluster, nodeLabels map[string]string) []corev1.Toleration {
	var tolerations []corev1.Toleration
	for i := range c.Nodes {
		if !labels.SelectorFromSet(nodeLabels).Matches(labels.Set(c.Nodes[i].Labels)) {
			continue
		}
		for _, taint := range c.Nodes[i].Taints {
			tolerations = append(tolerations, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect})
		}
	}
	return tolerations
}
