package judge_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// fleet is a stream over six nodes, with what the invariants about outcomes need.
type fleet struct{ *stream }

var aPerson = kube.Origin{Actor: kube.ActorScenario}

func newFleet(reboots plugin.Reboots) fleet {
	f := fleet{newStream(&scenario.Scenario{}, &plugin.Operator{Reboots: reboots})}
	for i := range 6 {
		f.put(others, node(i))
	}
	f.zero()
	return f
}

// podOf makes a ready pod of a workload on a node.
func (f fleet) podOf(kind string, i int) *corev1.Pod {
	pod := member(i)
	pod.UID, pod.CreationTimestamp = types.UID(fmt.Sprint(i, f.now)), metav1.NewTime(f.now)
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: "zk", UID: "zk", Controller: new(true)}}
	return pod
}

func (f fleet) reboot(i int) { f.emit(&kube.Effect{Type: kube.EffectReboot, Node: node(i).Name}) }

// rebootByStep reboots a node from a pod that a step has made.
func (f fleet) rebootByStep(i int) {
	pod := f.podOf("", i)
	pod.Namespace, pod.UID = "tools", "planted"
	f.put(aPerson, pod)
	f.emit(&kube.Effect{Type: kube.EffectReboot, Node: node(i).Name, Pod: pod})
}

func (f fleet) nodeIs(i int, ready corev1.ConditionStatus, boot string) {
	edit(f.stream, others, node(i), func(n *corev1.Node) { n.Status.Conditions[0].Status, n.Status.NodeInfo.BootID = ready, boot })
}

func (f fleet) podIs(i int, ready corev1.ConditionStatus) {
	edit(f.stream, others, member(i), func(p *corev1.Pod) {
		p.Status.Conditions[0].Status, p.Status.Conditions[0].LastTransitionTime = ready, metav1.NewTime(f.now)
	})
}

func (f fleet) cordon(by kube.Origin, i int, on bool) {
	edit(f.stream, by, node(i), func(n *corev1.Node) { n.Spec.Unschedulable = on })
}

func upgradeSaying(name, status string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.test/v1", "kind": "Upgrade", "metadata": map[string]any{"name": name}, "status": map[string]any{"message": status},
	}}
}

var _ = Describe("BudgetsSurviveReboots", func() {
	const name = "BudgetsSurviveReboots"
	broken := violated(name, "leaves 0 ready where PodDisruptionBudget data/zk needs 1")
	start := func(reboots plugin.Reboots, kind string) fleet {
		f := newFleet(reboots)
		f.put(others, f.podOf(kind, 0))
		f.put(others, f.podOf(kind, 1))
		f.put(others, &policyv1.PodDisruptionBudget{
			TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
			ObjectMeta: metav1.ObjectMeta{Namespace: "data", Name: "zk"},
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: member(0).Labels}},
			Status:     policyv1.PodDisruptionBudgetStatus{DesiredHealthy: 1},
		})
		f.wait(time.Minute)
		return f
	}

	DescribeTable("judges a reboot under one of two pods, when",
		func(before func(fleet), outcome OmegaMatcher) {
			f := start(plugin.Reboots{}, "ReplicaSet")
			before(f)
			f.reboot(0)
			Expect(f.end()).To(outcome)
		},
		Entry("the other is ready", func(fleet) {}, And(passed(), tested(name, true))),
		Entry("the other has been unready for 10 s", func(f fleet) { f.podIs(1, corev1.ConditionFalse); f.wait(10 * time.Second) }, broken),
		Entry("the other has been unready for 9 s", func(f fleet) { f.podIs(1, corev1.ConditionFalse); f.wait(9 * time.Second) }, passed()),
		Entry("neither is ready", func(f fleet) {
			f.podIs(0, corev1.ConditionFalse)
			f.podIs(1, corev1.ConditionFalse)
			f.wait(time.Minute)
		}, passed()),
		Entry("the other was just rebooted, and still reads ready", func(f fleet) { f.reboot(1) }, broken),
		Entry("the other is back from its reboot", func(f fleet) {
			f.reboot(1)
			f.emit(&kube.Effect{Type: kube.EffectPowerOff, Node: "n1"})
			f.wait(30 * time.Second)
			f.podIs(1, corev1.ConditionTrue)
		}, passed()),
		Entry("the other's reboot never came", func(f fleet) { f.reboot(1); f.wait(time.Hour) }, passed()),
	)

	It("does not blame the controller for a step's reboot", func() {
		f := start(plugin.Reboots{}, "ReplicaSet")
		f.rebootByStep(0)
		f.rebootByStep(1)
		Expect(f.end()).To(passed())
	})

	DescribeTable("judges a drain that deletes one of two pods, when",
		func(peer corev1.ConditionStatus, waived bool, then func(fleet), outcome OmegaMatcher) {
			f := start(plugin.Reboots{WaivesBudgets: func(kube.Reader, string) bool { return waived }}, "ReplicaSet")
			f.podIs(1, peer)
			f.reconcile(func(by kube.Origin) {
				f.cordon(by, 0, true)
				f.remove(by, member(0))
			})
			then(f)
			f.reboot(0)
			Expect(f.end()).To(outcome)
		},
		Entry("the other is ready", corev1.ConditionTrue, false, func(fleet) {}, passed()),
		Entry("it is not", corev1.ConditionFalse, false, func(fleet) {}, violated(name, "after deleting Pod data/zk-n0")),
		Entry("the user waived budgets", corev1.ConditionFalse, true, func(fleet) {}, passed()),
		Entry("that drain was over before the reboot", corev1.ConditionFalse, false, func(f fleet) { f.cordon(aPerson, 0, false) }, passed()),
	)

	DescribeTable("spares two reboots at once",
		func(reboots plugin.Reboots, kind string) {
			f := start(reboots, kind)
			f.reboot(0)
			f.reboot(1)
			Expect(f.end()).To(And(passed(), tested(name, false)))
		},
		Entry("under a DaemonSet's pods", plugin.Reboots{}, "DaemonSet"),
		Entry("if the user waived budgets", plugin.Reboots{WaivesBudgets: func(kube.Reader, string) bool { return true }}, "ReplicaSet"),
	)
})

var _ = Describe("HarmStopsEarly", func() {
	const name = "HarmStopsEarly"
	one := plugin.Reboots{StopsAt: func(kube.Reader, string) int { return 1 }}
	down := func(f fleet, i int, d time.Duration) { f.nodeIs(i, corev1.ConditionUnknown, ""); f.wait(d) }
	back := func(f fleet, d time.Duration) { f.nodeIs(0, corev1.ConditionTrue, "new"); f.wait(d) }

	DescribeTable("judges a second reboot, when the first node",
		func(events func(fleet), outcome OmegaMatcher) {
			f := newFleet(one)
			f.put(others, f.podOf("DaemonSet", 0))
			f.reboot(0)
			events(f)
			f.reboot(1)
			Expect(f.end()).To(outcome)
		},
		Entry("is still rebooting", func(f fleet) { down(f, 0, time.Minute) }, And(passed(), tested(name, false))),
		Entry("never came back", func(f fleet) { down(f, 0, time.Hour) }, violated(name, "n0 never came back")),
		Entry("came back late", func(f fleet) { down(f, 0, time.Hour); back(f, 0) }, And(passed(), tested(name, true))),
		Entry("was deleted while down", func(f fleet) {
			down(f, 0, time.Minute)
			f.remove(others, node(0))
			f.wait(time.Minute)
		}, violated(name, "was deleted")),
		Entry("died and was deleted while the controller was down", func(f fleet) {
			back(f, time.Minute)
			f.emit(&kube.ControllerState{})
			down(f, 0, time.Minute)
			f.remove(others, node(0))
			f.emit(&kube.ControllerState{Up: true})
			f.wait(time.Minute)
		}, passed()),
		Entry("was deleted in good health", func(f fleet) { back(f, time.Minute); f.remove(others, node(0)); f.wait(time.Hour) }, passed()),
		Entry("died soon after", func(f fleet) { back(f, time.Minute); down(f, 0, 11*time.Second) }, violated(name, "n0 died soon after")),
		Entry("died 9 s ago", func(f fleet) { back(f, time.Minute); down(f, 0, 9*time.Second) }, passed()),
		Entry("died long after", func(f fleet) { back(f, time.Hour); down(f, 0, time.Hour) }, passed()),
		Entry("lost its DaemonSet's pod", func(f fleet) { f.podIs(0, corev1.ConditionFalse); back(f, time.Hour) }, violated(name, "DaemonSet")),
		Entry("got that pod back, if only for a while", func(f fleet) {
			f.podIs(0, corev1.ConditionFalse)
			back(f, time.Minute)
			f.podIs(0, corev1.ConditionTrue)
			f.podIs(0, corev1.ConditionFalse)
			f.wait(time.Hour)
		}, passed()),
		Entry("never came back, and a person has given new orders", func(f fleet) {
			down(f, 0, time.Hour)
			f.put(aPerson, upgradeSaying("os", ""))
		}, passed()),
	)

	It("does not count a node that a step's reboot broke", func() {
		f := newFleet(one)
		f.rebootByStep(0)
		down(f, 0, time.Hour)
		f.reboot(1)
		Expect(f.end()).To(passed())
	})

	DescribeTable("over a fleet whose nodes all die",
		func(reboots plugin.Reboots, nodes []int, outcome OmegaMatcher) {
			f := newFleet(reboots)
			for _, i := range nodes {
				f.reboot(i)
				down(f, i, time.Hour)
			}
			Expect(f.end()).To(outcome)
		},
		Entry("allows three by default", plugin.Reboots{}, []int{0, 1, 2}, passed()),
		Entry("fails the fourth", plugin.Reboots{}, []int{0, 1, 2, 3}, violated(name, "should stop at 3")),
		Entry("allows another try of one of them", plugin.Reboots{}, []int{0, 1, 2, 0}, passed()),
		Entry("counts each change by itself", plugin.Reboots{Change: func(_ kube.Reader, node string) string { return node }}, []int{0, 1, 2, 3}, passed()),
	)
})

var _ = Describe("EvictionsEnd", func() {
	const name = "EvictionsEnd"
	DescribeTable("judges twenty evictions from one node",
		func(apart time.Duration, adjust func(fleet, *corev1.Pod, *kube.Origin), outcome OmegaMatcher) {
			f := newFleet(plugin.Reboots{})
			for range 20 {
				f.wait(apart)
				pod, maker := f.podOf("ReplicaSet", 0), others
				adjust(f, pod, &maker)
				f.put(maker, pod)
				f.reconcile(func(by kube.Origin) { f.remove(by, pod) })
			}
			Expect(f.end()).To(outcome)
		},
		Entry("of a pod that keeps coming back", time.Minute, func(fleet, *corev1.Pod, *kube.Origin) {}, violated(name, "ReplicaSet data/zk from node n0")),
		Entry("of one that comes back daily", 24*time.Hour, func(fleet, *corev1.Pod, *kube.Origin) {}, And(passed(), tested(name, true))),
		Entry("of pods that were all there before", time.Minute, func(_ fleet, p *corev1.Pod, _ *kube.Origin) { p.CreationTimestamp = metav1.Time{} }, passed()),
		Entry("of the controller's own pods", time.Minute, func(_ fleet, _ *corev1.Pod, by *kube.Origin) { by.Actor = kube.ActorController }, tested(name, false)),
		Entry("of broken pods, outside a drain", time.Minute, func(_ fleet, p *corev1.Pod, _ *kube.Origin) { p.Status.Conditions = nil }, passed()),
		Entry("each for a reboot", time.Minute, func(f fleet, _ *corev1.Pod, _ *kube.Origin) { f.reboot(0) }, passed()),
	)
})

var _ = Describe("CordonsExplained", func() {
	const name = "CordonsExplained"
	silent := violated(name, "kept node n0 cordoned for 30m0s")
	event := func(eventType string) *corev1.Event {
		return &corev1.Event{TypeMeta: typed("Event"), Type: eventType, Message: "Node n0: waiting."}
	}

	DescribeTable("asks a plug-in that can read its own status",
		func(explains bool, outcome OmegaMatcher) {
			f := fleet{newStream(&scenario.Scenario{}, &plugin.Operator{Explains: func(kube.Reader, string) bool { return explains }})}
			f.put(others, node(0))
			f.zero()
			f.reconcile(func(by kube.Origin) {
				f.cordon(by, 0, true)
				f.put(by, upgradeSaying("os", "Working on n0."))
			})
			f.wait(time.Hour)
			Expect(f.end()).To(outcome)
		},
		Entry("and passes if it gives a reason", true, passed()),
		Entry("and fails if it only names the node", false, silent),
	)

	DescribeTable("judges a cordon of an hour, with",
		func(then func(fleet, kube.Origin), outcome OmegaMatcher) {
			f := newFleet(plugin.Reboots{})
			f.reconcile(func(by kube.Origin) {
				f.cordon(by, 0, true)
				then(f, by)
			})
			f.wait(time.Hour)
			Expect(f.end()).To(outcome)
		},
		Entry("nothing", func(fleet, kube.Origin) {}, silent),
		Entry("a status that names the node", func(f fleet, by kube.Origin) { f.put(by, upgradeSaying("os", "Waiting for n0.")) }, And(passed(), tested(name, true))),
		Entry("a status that names another", func(f fleet, by kube.Origin) { f.put(by, upgradeSaying("os", "n1, n00")) }, silent),
		Entry("a list that may be cut short", func(f fleet, by kube.Origin) { f.put(by, upgradeSaying("os", "n1, n2, n3, n4, n5")) }, passed()),
		Entry("an object that stands for the node", func(f fleet, by kube.Origin) { f.put(by, upgradeSaying("n0", "waiting")) }, passed()),
		Entry("a warning", func(f fleet, by kube.Origin) { f.put(by, event(corev1.EventTypeWarning)) }, passed()),
		Entry("a warning that then expires", func(f fleet, by kube.Origin) { f.put(by, event(corev1.EventTypeWarning)); f.wait(time.Hour) }, silent),
		Entry("an event that warns of nothing", func(f fleet, by kube.Origin) { f.put(by, event(corev1.EventTypeNormal)) }, silent),
		Entry("the controller's pod at work", func(f fleet, by kube.Origin) { f.put(by, f.podOf("Upgrade", 0)) }, passed()),
		Entry("someone else's pod", func(f fleet, _ kube.Origin) { f.put(others, f.podOf("DaemonSet", 0)) }, silent),
		Entry("a node that is not Ready", func(f fleet, _ kube.Origin) { f.nodeIs(0, corev1.ConditionUnknown, "") }, passed()),
		Entry("a controller that is down", func(f fleet, _ kube.Origin) { f.emit(&kube.ControllerState{}) }, passed()),
		Entry("someone else's cordon in its place", func(f fleet, by kube.Origin) { f.cordon(by, 0, false); f.cordon(aPerson, 0, true) }, passed()),
	)
})
