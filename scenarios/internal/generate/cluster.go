package generate

import (
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
)

const (
	roleLabel     = "role"
	memberRole    = "member"
	zoneLabel     = corev1.LabelTopologyZone
	appsNamespace = "apps"
	// trainingApp labels the pods that a rollout may protect.
	trainingApp = "training"
)

func (b *builder) drawCluster(d drawer, needs quorumKind) {
	// A run's cost grows with its nodes, and nearly every bug shows on three.
	members := pick.One(d, 3, 3, 3, 3, 3, 2, 1, 1)
	if !b.incidentOnly && d.OneIn(8) {
		members = pick.One(d, 4, 5, 5, 5, 4, 5, pick.One(d, 6, 7), pick.One(d, 8, 9))
	}
	kind := needs
	// A quorum stops a rollout as soon as one node has trouble,
	// which hides whether other limits would have stopped it.
	without := d.OneIn(7) || b.incidentOnly && !d.OneIn(4)
	if needs == anyOrNoQuorum && !without || needs == someQuorum {
		kind = pick.One(d, staticQuorum, evictableQuorum)
	}
	if needs != anyOrNoQuorum || b.incidentOnly {
		members = max(members, 3)
	}
	on, hosts := map[string]string{roleLabel: memberRole}, members
	switch kind {
	case anyOrNoQuorum, someQuorum:
	case staticQuorum:
		b.staticEtcd = true
		b.addQuorum(d, scenario.Quorum{Name: "etcd", Namespace: "etcd", Members: members, StaticOn: on})
		if d.OneIn(5) {
			b.addQuorum(d, scenario.Quorum{Name: "zk", Namespace: "data", Members: min(members, 3), StatefulSetOn: on})
		}
	case evictableQuorum:
		// With an extra node, an evicted member can move. Otherwise it waits for the uncordon.
		hosts += d.IntN(2)
		b.addQuorum(d, scenario.Quorum{Name: "zk", Namespace: "data", Members: members, StatefulSetOn: on})
	}

	group := func(name string, count int, labels map[string]string) {
		b.Cluster.Nodes = append(b.Cluster.Nodes, scenario.NodeGroup{Name: name, Count: count, Labels: labels})
	}
	if b.zoned = hosts > 1 && d.OneIn(6); b.zoned {
		group("east", hosts/2, map[string]string{roleLabel: memberRole, zoneLabel: "east"})
		group("west", hosts-hosts/2, map[string]string{roleLabel: memberRole, zoneLabel: "west"})
	} else {
		if on = maps.Clone(on); d.OneIn(12) {
			// Kubeadm gives its control-plane nodes this label.
			on[corev1.LabelNodeExcludeBalancers] = ""
		}
		group("node", hosts, on)
	}
	if d.OneIn(8) {
		group("spare", 1, map[string]string{roleLabel: "spare"})
	}
	b.nodes = b.Cluster.NodeNames(nil)
	if d.OneIn(8) {
		b.Cluster.ControllerOn = pick.One(d, b.nodes...)
	}
	for i := range pick.One(d, 0, 0, 1, 1, 2, 3) {
		b.drawWorkload(d, i)
	}
}

func (b *builder) addQuorum(d drawer, q scenario.Quorum) {
	// A majority of one or two members can spare none of them.
	if q.Members <= 2 != d.OneIn(8) {
		q.MaxUnavailable = new(1)
	}
	b.Cluster.Quorums = append(b.Cluster.Quorums, q)
	b.workloads = append(b.workloads, namespacedName{q.Namespace, q.Name})
	if q.StatefulSetOn != nil && d.OneIn(2) {
		b.addBudget(namespacedName{q.Namespace, q.Name}, 1)
	}
}

func (b *builder) addObject(obj runtime.Object) {
	b.Cluster.Objects = append(b.Cluster.Objects, *scenario.ManifestOf(obj))
}

func (b *builder) addBudget(app namespacedName, unavailable int32) {
	b.budgets = append(b.budgets, types.NamespacedName{Namespace: app.namespace, Name: app.name})
	b.addObject(&policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
		ObjectMeta: metav1.ObjectMeta{Namespace: app.namespace, Name: app.name},
		Spec:       policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromInt32(unavailable)), Selector: matching("app", app.name)},
	})
}

// drawWorkload adds a workload whose pods a drain may evict, leave in place or be blocked by.
func (b *builder) drawWorkload(d drawer, i int) {
	kind := pick.One(d, "Pod", "Pod", "Pod", "Deployment", "StatefulSet", "DaemonSet")
	app := namespacedName{appsNamespace, fmt.Sprint("app", i)}
	if kind == "Pod" && i == 0 && d.OneIn(4) {
		app.name = trainingApp
	} else if d.OneIn(12) {
		app.namespace = metav1.NamespaceSystem
	}
	spec := drawPod(d, app.name)
	if kind == "Pod" {
		if b.hasBarePod, spec.NodeName = true, pick.One(d, b.nodes...); d.OneIn(10) {
			spec.RestartPolicy = corev1.RestartPolicyNever
		}
	}
	b.addWorkload(kind, app, pick.One[int32](d, 1, 2, 3), spec)
	if kind != "Pod" && kind != "DaemonSet" && d.OneIn(2) {
		b.addBudget(app, pick.One[int32](d, 1, 1, 1, 0))
	}
}

func (b *builder) addWorkload(kind string, app namespacedName, replicas int32, spec corev1.PodSpec) {
	if b.workloads = append(b.workloads, app); kind == "DaemonSet" {
		b.daemons = append(b.daemons, app)
	}
	b.addObject(workload(kind, app, replicas, spec))
}

func workload(kind string, app namespacedName, replicas int32, spec corev1.PodSpec) runtime.Object {
	selector := matching("app", app.name)
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selector.MatchLabels}, Spec: spec}
	object, apps := metav1.ObjectMeta{Namespace: app.namespace, Name: app.name}, metav1.TypeMeta{APIVersion: "apps/v1", Kind: kind}
	switch kind {
	case "Pod":
		object.Labels = selector.MatchLabels
		return &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}, ObjectMeta: object, Spec: spec}
	case "DaemonSet":
		return &appsv1.DaemonSet{TypeMeta: apps, ObjectMeta: object, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}
	case "Deployment":
		return &appsv1.Deployment{TypeMeta: apps, ObjectMeta: object, Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector, Template: template}}
	default:
		return &appsv1.StatefulSet{TypeMeta: apps, ObjectMeta: object, Spec: appsv1.StatefulSetSpec{
			Replicas: &replicas, Selector: selector, Template: template, ServiceName: app.name,
		}}
	}
}

func plainPod(name string) corev1.PodSpec {
	return corev1.PodSpec{Containers: []corev1.Container{{Name: name, Image: "example.test/" + name + ":v1"}}}
}

func drawPod(d drawer, name string) corev1.PodSpec {
	spec := plainPod(name)
	if d.OneIn(4) {
		spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	}
	if d.OneIn(3) {
		t := corev1.Toleration{
			Key:      pick.One(d, corev1.TaintNodeUnschedulable, corev1.TaintNodeUnschedulable, ""),
			Effect:   pick.One(d, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, ""),
			Operator: corev1.TolerationOpExists,
		}
		if t.Key != "" && d.OneIn(3) {
			t.Operator, t.Value = corev1.TolerationOpEqual, pick.One(d, "", "true")
		}
		spec.Tolerations = []corev1.Toleration{t}
	}
	return spec
}
