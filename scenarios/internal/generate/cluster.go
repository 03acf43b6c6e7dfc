package generate

import (
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quorate-dev/quorate/harness/scenario"
)

const (
	roleLabel  = "role"
	memberRole = "member"
	zoneLabel  = corev1.LabelTopologyZone
	appsSpace  = "apps"
	// trainingApp labels the pods that a rollout may protect.
	trainingApp = "training"
)

func (w *world) drawCluster(d dice, needs quorumKind) {
	// A run costs as much as its nodes, and nearly every mistake shows on three.
	members := pick(d, 3, 3, 3, 3, 3, 2, 1, 1)
	if !w.plain && d.oneIn(8) {
		members = pick(d, 4, 5, 5, 5, 4, 5, pick(d, 6, 7), pick(d, 8, 9))
	}
	kind := needs
	// A quorum stops a rollout at its first mishap, which hides whatever else should have.
	without := d.oneIn(7) || w.plain && !d.oneIn(4)
	if needs == anyOrNoQuorum && !without || needs == someQuorum {
		kind = pick(d, staticQuorum, evictableQuorum)
	}
	if needs != anyOrNoQuorum || w.plain {
		members = max(members, 3)
	}
	on, hosts := map[string]string{roleLabel: memberRole}, members
	switch kind {
	case anyOrNoQuorum, someQuorum:
	case staticQuorum:
		w.static = true
		w.addQuorum(d, scenario.Quorum{Name: "etcd", Namespace: "etcd", Members: members, StaticOn: on})
		if d.oneIn(5) {
			w.addQuorum(d, scenario.Quorum{Name: "zk", Namespace: "data", Members: min(members, 3), StatefulSetOn: on})
		}
	case evictableQuorum:
		// With a node to spare an evicted member moves; without, it waits for the uncordon.
		hosts += d.below(2)
		w.addQuorum(d, scenario.Quorum{Name: "zk", Namespace: "data", Members: members, StatefulSetOn: on})
	}

	group := func(name string, count int, labels map[string]string) {
		w.Cluster.Nodes = append(w.Cluster.Nodes, scenario.NodeGroup{Name: name, Count: count, Labels: labels})
	}
	if w.zoned = hosts > 1 && d.oneIn(6); w.zoned {
		group("east", hosts/2, map[string]string{roleLabel: memberRole, zoneLabel: "east"})
		group("west", hosts-hosts/2, map[string]string{roleLabel: memberRole, zoneLabel: "west"})
	} else {
		if on = maps.Clone(on); d.oneIn(12) {
			// Kubeadm gives its control-plane nodes this label.
			on[corev1.LabelNodeExcludeBalancers] = ""
		}
		group("node", hosts, on)
	}
	if d.oneIn(8) {
		group("spare", 1, map[string]string{roleLabel: "spare"})
	}
	w.nodes = w.Cluster.NodeNames(nil)
	if d.oneIn(8) {
		w.Cluster.ControllerOn = pick(d, w.nodes...)
	}
	for i := range pick(d, 0, 0, 1, 1, 2, 3) {
		w.drawWorkload(d, i)
	}
}

func (w *world) addQuorum(d dice, q scenario.Quorum) {
	// A majority of one or two can spare nobody.
	if q.Members <= 2 != d.oneIn(8) {
		q.MaxUnavailable = new(1)
	}
	w.Cluster.Quorums = append(w.Cluster.Quorums, q)
	w.workloads = append(w.workloads, named{q.Namespace, q.Name})
	if q.StatefulSetOn != nil && d.oneIn(2) {
		w.addBudget(named{q.Namespace, q.Name}, 1)
	}
}

func (w *world) add(obj runtime.Object) {
	w.Cluster.Objects = append(w.Cluster.Objects, *scenario.ManifestOf(obj))
}

func (w *world) addBudget(app named, unavailable int32) {
	w.budgets = append(w.budgets, app)
	w.add(&policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
		ObjectMeta: metav1.ObjectMeta{Namespace: app.namespace, Name: app.name},
		Spec:       policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromInt32(unavailable)), Selector: matching("app", app.name)},
	})
}

// drawWorkload adds pods of some class of the drain table.
func (w *world) drawWorkload(d dice, i int) {
	kind := pick(d, "Pod", "Pod", "Pod", "Deployment", "StatefulSet", "DaemonSet")
	app := named{appsSpace, fmt.Sprint("app", i)}
	if kind == "Pod" && i == 0 && d.oneIn(4) {
		app.name = trainingApp
	} else if d.oneIn(12) {
		app.namespace = metav1.NamespaceSystem
	}
	spec := drawPod(d, app.name)
	if kind == "Pod" {
		if w.bare, spec.NodeName = true, pick(d, w.nodes...); d.oneIn(10) {
			spec.RestartPolicy = corev1.RestartPolicyNever
		}
	}
	w.addWorkload(kind, app, pick[int32](d, 1, 2, 3), spec)
	if kind != "Pod" && kind != "DaemonSet" && d.oneIn(2) {
		w.addBudget(app, pick[int32](d, 1, 1, 1, 0))
	}
}

func (w *world) addWorkload(kind string, app named, replicas int32, spec corev1.PodSpec) {
	if w.workloads = append(w.workloads, app); kind == "DaemonSet" {
		w.daemons = append(w.daemons, app)
	}
	w.add(workload(kind, app, replicas, spec))
}

func workload(kind string, app named, replicas int32, spec corev1.PodSpec) runtime.Object {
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

func drawPod(d dice, name string) corev1.PodSpec {
	spec := plainPod(name)
	if d.oneIn(4) {
		spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	}
	if d.oneIn(3) {
		t := corev1.Toleration{
			Key:      pick(d, corev1.TaintNodeUnschedulable, corev1.TaintNodeUnschedulable, ""),
			Effect:   pick(d, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, ""),
			Operator: corev1.TolerationOpExists,
		}
		if t.Key != "" && d.oneIn(3) {
			t.Operator, t.Value = corev1.TolerationOpEqual, pick(d, "", "true")
		}
		spec.Tolerations = []corev1.Toleration{t}
	}
	return spec
}
