package judge_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// zooKeeper is a custom resource.
func zooKeeper(replicas int64) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.test/v1", "kind": "ZooKeeper",
		"metadata": map[string]any{"namespace": "data", "name": "zk", "uid": "resource"},
		"spec":     map[string]any{"replicas": replicas, "retries": replicas, "app": "zk"},
	}}
}

func zooKeepersQuorum(obj client.Object) []plugin.Quorum {
	resource, ok := obj.(*unstructured.Unstructured)
	if !ok {
		return nil
	}
	replicas, _, _ := unstructured.NestedInt64(resource.Object, "spec", "replicas")
	app, _, _ := unstructured.NestedString(resource.Object, "spec", "app")
	return []plugin.Quorum{{Namespace: "data", Name: obj.GetName(), Members: int(replicas), Selector: labels.SelectorFromSet(labels.Set{"app": app})}}
}

func membersSet(replicas int32, owners []metav1.OwnerReference) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "StatefulSet"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "data", Name: "zk", UID: "set", OwnerReferences: owners},
		Spec:       appsv1.StatefulSetSpec{Replicas: &replicas},
	}
}

func autoscaler(most int32) *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta:   metav1.TypeMeta{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "data", Name: "zk", UID: "autoscaler"},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			MaxReplicas: most, ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "zk"},
		},
	}
}

func disrupted(reason string) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		p.Status.Conditions = append(p.Status.Conditions, corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason})
	}
}

var _ = Describe("QuorumSafety", func() {
	var s *ensemble
	resource, set := zooKeeper(3), membersSet(3, ownedBy(zooKeeper(3)))
	clean, lost := And(passed(), HaveField("Losses", BeEmpty())), And(passed(), HaveField("Losses", HaveLen(1)))
	blamed := func(words string) OmegaMatcher { return violated("QuorumSafety", words) }
	judged := func(verdict OmegaMatcher, events func()) {
		events()
		Expect(s.end()).To(verdict)
	}
	ask := func(field string, value any) {
		edit(s.stream, byStep, resource, func(u *unstructured.Unstructured) {
			Expect(unstructured.SetNestedField(u.Object, value, "spec", field)).To(Succeed())
		})
		s.wait(time.Minute)
	}
	write := func(f func(*appsv1.StatefulSet)) { s.reconcile(func(by kube.Origin) { edit(s.stream, by, set, f) }) }
	scale := func(n int32) func(*appsv1.StatefulSet) { return func(o *appsv1.StatefulSet) { o.Spec.Replicas = &n } }
	retemplate := func(o *appsv1.StatefulSet) { o.Spec.Template.Spec.Hostname += "x" }
	drop := func(obj client.Object) { s.reconcile(func(by kube.Origin) { s.remove(by, obj) }) }
	taintOut := func(by kube.Origin) {
		for i := range 2 {
			edit(s.stream, by, node(i), func(n *corev1.Node) {
				n.Spec.Taints = []corev1.Taint{{Key: "out", Effect: corev1.TaintEffectNoExecute}}
			})
			edit(s.stream, others, member(i), disrupted("DeletionByTaintManager"))
			s.collect(i)
		}
	}
	swap := func(members ...int) {
		for _, i := range members {
			s.reconcile(func(by kube.Origin) {
				edit(s.stream, by, member(i), func(p *corev1.Pod) { p.Spec.Containers = []corev1.Container{{Image: "new"}} })
			})
		}
	}
	grow := func(members ...int) {
		for _, i := range members {
			s.put(others, node(i))
			s.replace(i)
		}
	}
	remake := func(replicas int64) {
		s.remove(byStep, resource)
		for i := range 3 {
			s.remove(others, member(i))
		}
		again := zooKeeper(replicas)
		again.SetUID("again")
		s.owner = again
		s.put(byStep, again)
		s.wait(time.Minute)
	}

	for name, op := range map[string]*plugin.Operator{"the scenario's quorum": {}, "a plug-in's quorum": {Quorums: zooKeepersQuorum}} {
		DescribeTable("follows causes in "+name, func(verdict OmegaMatcher, events func()) {
			s = newEnsemble(scenario.Quorum{Members: 3}, op, resource, set)
			judged(verdict, events)
		},
			Entry("the controller deletes the owner", blamed("deleted StatefulSet data/zk, and so"), func() { drop(set); s.collect(0, 1) }),
			Entry("it deletes the owner's owner", blamed("deleted ZooKeeper data/zk, and so"), func() {
				drop(resource)
				s.remove(others, set)
				s.collect(0, 1)
			}),
			Entry("it names a dead owner", blamed("left no living owner on StatefulSet"), func() {
				write(func(o *appsv1.StatefulSet) { o.OwnerReferences[0].UID = "dead" })
				s.remove(others, set)
				s.collect(0, 1)
			}),
			Entry("it scales down unasked", blamed("scaled down StatefulSet"), func() { write(scale(1)); s.collect(2, 1) }),
			Entry("it has an autoscaler scale down", blamed("set too low a maximum in HorizontalPodAutoscaler"), func() {
				s.reconcile(func(by kube.Origin) { s.put(by, autoscaler(1)) })
				edit(s.stream, others, set, scale(1))
				s.collect(2, 1)
			}),
			Entry("its autoscaler has room, and another scales down", lost, func() {
				s.reconcile(func(by kube.Origin) { s.put(by, autoscaler(3)) })
				edit(s.stream, others, set, scale(1))
				s.collect(2, 1)
			}),
			Entry("it scales down after an edit of another field", blamed("scaled down"), func() {
				ask("retries", int64(1))
				write(scale(1))
				s.collect(2, 1)
			}),
			Entry("it scales down further than asked", blamed("where it needs 2"), func() {
				ask("replicas", int64(2))
				write(scale(1))
				s.collect(2, 1)
			}),
			Entry("its update rolls on past a member that is down", blamed("changed the pod template of"), func() {
				write(retemplate)
				s.unready(0)
				s.wait(time.Minute)
				s.collect(2)
			}),
			Entry("its update rolls safely", clean, func() {
				write(retemplate)
				for i := range 3 {
					s.collect(i)
					s.wait(3 * time.Second)
					s.replace(i)
				}
			}),
			Entry("a member fails just as its update rolls", lost, func() { write(retemplate); s.unready(0); s.collect(2) }),
			Entry("a failed node loses a member during its update", lost, func() {
				write(retemplate)
				s.unready(0)
				s.wait(time.Minute)
				edit(s.stream, others, member(2), disrupted("DeletionByPodGC"))
				s.collect(2)
			}),
			Entry("it taints their nodes", blamed("tainted Node n1"), func() { s.reconcile(taintOut) }),
			Entry("a step taints their nodes", lost, func() { taintOut(byStep) }),
			Entry("a step edits the template after it", lost, func() { write(retemplate); edit(s.stream, byStep, set, retemplate); s.collect(2, 1) }),
			Entry("a step deletes the workload", lost, func() { s.remove(byStep, set); s.collect(0, 1) }),
			Entry("a step scales the operator's workload", lost, func() { edit(s.stream, byStep, set, scale(1)); s.collect(2, 1) }),
			Entry("a step deletes the resource, and the collector the rest", clean, func() {
				s.remove(byStep, resource)
				s.remove(others, set)
				s.collect(0, 1, 2)
			}),
			Entry("a step deletes the resource, and the controller the rest", clean, func() { s.remove(byStep, resource); s.evict(0, 1); drop(set); s.collect(2) }),
			Entry("a step asks for fewer", clean, func() { ask("replicas", int64(1)); write(scale(1)); s.collect(2, 1) }),
			Entry("a step asks for fewer while the one that stays is down", lost, func() { s.unready(0); ask("replicas", int64(1)); s.evict(2, 1) }),
			Entry("a step asks for none, and for three again", blamed("1 of its 3"), func() {
				ask("replicas", int64(0))
				for i := range 3 {
					drop(member(i))
				}
				ask("replicas", int64(3))
				grow(0)
				s.evict(0)
				grow(0, 1, 2)
				s.evict(0, 1)
			}),
			Entry("a step asks for fewer, and takes it back", blamed("1 of its 3"), func() { ask("replicas", int64(1)); ask("replicas", int64(3)); s.evict(0, 1) }),
			Entry("a step makes the resource again, larger", blamed("2 of its 5"), func() { remake(5); grow(0, 1, 2, 3, 4); s.evict(0, 1, 2) }),
			Entry("a step makes it again, with no members to spare", blamed("1 of its 2"), func() { remake(2); grow(0, 1); s.evict(0) }),
			Entry("it changes two members' images in place", blamed("changed an image of Pod data/zk-n1"), func() { swap(0, 1) }),
			Entry("it changes one after the other has restarted", clean, func() {
				swap(0)
				edit(s.stream, others, member(0), func(p *corev1.Pod) { p.Status.Conditions[0].LastTransitionTime = metav1.NewTime(s.now) })
				swap(1)
			}),
			Entry("it changes those of members that have crashed", lost, func() {
				for i := range 3 {
					edit(s.stream, others, member(i), func(p *corev1.Pod) { unready(p); p.Status.ContainerStatuses = []corev1.ContainerStatus{{}} })
				}
				swap(0, 1, 2)
			}),
			Entry("a step asks for more, which have yet to join", clean, func() { ask("replicas", int64(5)); s.evict(0) }),
			Entry("a step asks for more, which have joined", blamed("2 of its 5"), func() { ask("replicas", int64(5)); grow(3, 4); s.evict(0, 1, 2) }),
		)
	}

	DescribeTable("reads what was asked before the first member was made", func(asks func(), verdict OmegaMatcher) {
		declared := scenario.Quorum{Name: "zk", Namespace: "data", Members: 5}
		s = &ensemble{stream: newStream(&scenario.Scenario{Cluster: scenario.Cluster{Quorums: []scenario.Quorum{declared}}}, &plugin.Operator{}), owner: resource}
		s.zero()
		s.put(byStep, zooKeeper(5))
		asks()
		judged(verdict, func() { grow(0, 1, 2); s.evict(0) })
	},
		Entry("nothing", func() {}, blamed("2 of its 5")),
		Entry("fewer, in two edits", func() { ask("replicas", int64(4)); ask("replicas", int64(3)) }, clean),
		Entry("fewer, in a resource made again", func() {
			s.remove(byStep, resource)
			s.owner = zooKeeper(3)
			s.owner.SetUID("again")
			s.put(byStep, s.owner)
		}, clean),
		Entry("fewer, of another resource", func() {
			for _, replicas := range []int64{5, 3} {
				other := zooKeeper(replicas)
				other.SetName("other")
				other.SetUID("other")
				s.put(byStep, other)
			}
		}, blamed("2 of its 5")),
	)

	DescribeTable("after an edit that only looks like a request for fewer members", func(field string, from, to any, evicted []int, verdict OmegaMatcher) {
		first := zooKeeper(3)
		Expect(unstructured.SetNestedField(first.Object, from, "spec", field)).To(Succeed())
		s = newEnsemble(scenario.Quorum{Members: 3}, &plugin.Operator{}, first, set)
		ask(field, to)
		judged(verdict, func() { s.evict(evicted...); grow(evicted...) })
	},
		Entry("gives no verdict on an outage that a size hid", "proxyReplicas", int64(3), int64(1), []int{0, 1}, HaveField("Inconclusive", ContainSubstring("spec.proxyReplicas"))),
		Entry("gives none on one that a suspension hid", "suspendBackups", false, true, []int{0, 1}, HaveField("Inconclusive", ContainSubstring("spec.suspendBackups"))),
		Entry("passes what is safe at either size", "proxyReplicas", int64(3), int64(1), []int{0}, clean),
	)

	DescribeTable("without a plug-in's word", judged,
		Entry("keeps a suspension when a timeout is edited", clean, func() {
			s = newEnsemble(scenario.Quorum{Members: 3}, &plugin.Operator{}, resource, set)
			ask("suspend", true)
			ask("shutdownSeconds", int64(5))
			s.evict(0, 1, 2)
		}),
		Entry("lets members return once a suspension is over", clean, func() {
			s = newEnsemble(scenario.Quorum{Members: 3}, &plugin.Operator{}, resource, set)
			ask("suspend", true)
			s.evict(0, 1, 2)
			ask("suspend", false)
			grow(0, 1, 2)
		}),
		Entry("takes a suspension for a teardown", clean, func() {
			s = newEnsemble(scenario.Quorum{Members: 3}, &plugin.Operator{}, resource, set)
			ask("suspend", true)
			s.evict(0, 1, 2)
		}),
		Entry("follows a step's scaling of a workload that nothing manages", clean, func() {
			s = newEnsemble(scenario.Quorum{Members: 5}, &plugin.Operator{}, membersSet(5, nil))
			edit(s.stream, byStep, set, scale(3))
			s.collect(4, 3)
			s.evict(0)
		}),
		Entry("does not take the deletion of another resource for a teardown", blamed("deleted Pod"), func() {
			s = newEnsemble(scenario.Quorum{Members: 3}, &plugin.Operator{}, resource, membersSet(3, nil))
			s.remove(byStep, resource)
			s.evict(0, 1)
		}),
		Entry("ties pods that have no owner to the resource for which they were made", clean, func() {
			s = newEnsemble(scenario.Quorum{Members: 3}, &plugin.Operator{})
			s.put(byStep, resource)
			for i := range 3 {
				s.evict(i)
				s.remove(others, member(i))
				s.reconciles++
				start := &kube.ReconcileStart{ID: s.reconciles}
				start.Request.NamespacedName = client.ObjectKeyFromObject(resource)
				s.emit(start)
				s.put(kube.Origin{Actor: kube.ActorController, Reconcile: start.ID}, s.member(i))
				s.emit(&kube.ReconcileEnd{ID: start.ID})
			}
			s.remove(byStep, resource)
			s.evict(0, 1, 2)
		}),
	)

	DescribeTable("on a quorum that only an object declares", func(verdict OmegaMatcher, events func()) {
		s = &ensemble{stream: newStream(&scenario.Scenario{}, &plugin.Operator{Quorums: zooKeepersQuorum})}
		s.zero()
		s.put(byStep, resource)
		s.wait(time.Minute)
		judged(verdict, events)
	},
		Entry("judges it", blamed("quorum data/zk"), func() { grow(0, 1, 2); s.evict(0, 1) }),
		Entry("leaves no verdict if it never forms", HaveField("Inconclusive", ContainSubstring("(app=zk) matches 1 pods")), func() { grow(0) }),
		Entry("lets the controller restart its first member before it has formed", clean, func() { grow(0); s.evict(0); grow(0, 1, 2) }),
		Entry("drops it when a step deletes the object", clean, func() { grow(0, 1, 2); s.remove(byStep, resource); s.evict(0, 1) }),
		Entry("keeps it when the controller does", blamed("deleted Pod"), func() { grow(0, 1, 2); drop(resource); s.evict(0, 1) }),
		Entry("keeps its members when its selector is spoilt", blamed("deleted Pod"), func() { grow(0, 1, 2); ask("app", "typo"); s.evict(0, 1) }),
		Entry("spares a reconcile that began before it was resized", passed(), func() {
			grow(0, 1, 2)
			s.reconcile(func(by kube.Origin) {
				ask("replicas", int64(2))
				s.remove(others, member(2))
				edit(s.stream, by, member(0), terminate)
			})
		}),
	)
})
