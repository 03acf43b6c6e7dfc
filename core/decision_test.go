package core_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/drain"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// cordonedNode is drained and clear to go on, with every fact known but the check.
func cordonedNode() decision.Observation {
	return decision.Observation{
		Now: epoch(), Intent: decision.Active, WindowOpen: true,
		Facts: decision.Facts{
			Pods: podsHere(), Quorums: decision.Known([]decision.Quorum(nil)), ConfigSynced: decision.Known(true),
			Volumes: decision.Known([]string(nil)), OverLimit: decision.Known(nodestate.Cause{}),
		},
		Node: newNode("n", func(n *corev1.Node) {
			n.Spec.Unschedulable, n.Annotations[nodestate.AnnotationCordonedBy] = true, "kernel"
		}),
		Work:   nodestate.Work{Rollout: "kernel", Revision: 2, Cordoned: true, Started: epoch()},
		Target: decision.Target{Revision: 2, Content: nodestate.Content{Installer: "i", Config: map[string]string{"a.conf": "2", "b.yaml": "2"}}},
		Spec:   &v1alpha1.NodeRolloutSpec{Installer: v1alpha1.Container{Program: v1alpha1.Program{Image: "installer"}}, Interrupt: &v1alpha1.Interrupt{Type: v1alpha1.InterruptReboot}},
		Drain: func(pod *corev1.Pod) drain.Decision {
			return drain.Decide(pod, drain.OptionsFor(v1alpha1.Drain{}, v1alpha1.DefaultNamespace))
		},
	}
}

func podsHere(all ...*corev1.Pod) decision.Fact[[]*corev1.Pod] { return decision.Known(all) }

func quorumOf(size int32, members ...*corev1.Pod) decision.Fact[[]decision.Quorum] {
	return decision.Known([]decision.Quorum{{Quorum: newQuorum(size), Pods: members}})
}

// decide answers a request for the check, with the objection if there is one.
func decide(o decision.Observation, objection ...string) decision.Step {
	step := decision.Decide(o)
	for step.Need == decision.NeedCheck {
		check := decision.Check{Disruption: step.Disruption, Began: o.Now}
		for _, message := range objection {
			check.Objection = nodestate.Cause{Reason: v1alpha1.ReasonPreconditionNotMet, Message: message}
		}
		o.Check = decision.Known(check)
		step = decision.Decide(o)
	}
	return step
}

// later is the observation that follows a step.
func later(o decision.Observation, step decision.Step, d time.Duration) decision.Observation {
	o.Now, o.Work, o.Record = o.Now.Add(d), *step.Work, step.Record
	return o
}

// ordered has a pod that has had its permit.
func ordered(stage string, phase corev1.PodPhase) decision.Observation {
	o := cordonedNode()
	o.Work.Order = &nodestate.Order{Stage: stage, Pod: "own", At: epoch(), StartDeadline: epoch().Add(time.Minute), Content: o.Target.Content}
	o.OwnPods = []*corev1.Pod{newPod("own", "n", func(p *corev1.Pod) { p.Status.Phase = phase })}
	if stage == v1alpha1.PodStageInterrupt {
		o.Work.Order.Interrupt.Reboot, o.Work.Order.BootID = true, "first"
		o.Record.Staged = &nodestate.Staged{Revision: 2, Content: o.Target.Content}
	}
	return o
}

var _ = Describe("the next step on a node", func() {
	DescribeTable("plans the interrupt from what the node has",
		func(installer string, config map[string]string, want nodestate.Interrupt) {
			o := cordonedNode()
			o.Record = nodestate.Record{Revision: 1, Content: nodestate.Content{Installer: installer, Config: config}}
			o.Spec.ConfigInterrupts = map[string]v1alpha1.Interrupt{
				"*.conf": {Type: v1alpha1.InterruptRestartServices, Services: []string{"app"}},
				"a.*":    {Type: v1alpha1.InterruptRestartServices, Services: []string{"proxy", "app"}},
				"*.yaml": {Type: v1alpha1.InterruptRestartStaticPods, StaticPods: []string{"etcd"}},
			}
			Expect(decide(o).Work.Order.Interrupt).To(Equal(want))
		},
		Entry("nothing differs", "i", map[string]string{"a.conf": "2", "b.yaml": "2"}, nodestate.Interrupt{}),
		Entry("the installer", "old", map[string]string{"a.conf": "2", "b.yaml": "2"}, nodestate.Interrupt{Reboot: true}),
		Entry("a key is changed", "i", map[string]string{"a.conf": "1", "b.yaml": "2"}, nodestate.Interrupt{Services: []string{"app", "proxy"}}),
		Entry("a key is added", "i", map[string]string{"a.conf": "2"}, nodestate.Interrupt{StaticPods: []string{"etcd"}}),
		Entry("a key is removed", "i", map[string]string{"a.conf": "2", "b.yaml": "2", "c.conf": "1"}, nodestate.Interrupt{Services: []string{"app"}}),
	)

	DescribeTable("backs off from a failed installer",
		func(retries int, want time.Duration) {
			o := ordered(v1alpha1.PodStageInstall, corev1.PodFailed)
			o.Work.Retries = retries
			step := decide(o)
			Expect(step.After).To(Equal(want))
			Expect(step.Work.Failure.Reason).To(Equal(v1alpha1.ReasonInstallerFailed))
			Expect(step.Remove).To(BeEmpty(), "the pod is kept for its logs")
		},
		Entry(nil, 0, 10*time.Second),
		Entry(nil, 2, 22500*time.Millisecond),
		Entry(nil, 5000, 10*time.Minute),
	)

	DescribeTable("keeps slot and cordon for an ordered reboot until the boot ID changes",
		func(intent decision.Intent) {
			o := ordered(v1alpha1.PodStageInterrupt, corev1.PodSucceeded)
			o.Intent, o.Now = intent, epoch().Add(5*time.Minute)
			step := decide(o)
			Expect(step.Work.Order).NotTo(BeNil())
			Expect(step.Cordon).NotTo(Equal(decision.LiftCordon))

			o.Node.Status.NodeInfo.BootID = "second"
			step = decide(o)
			Expect(step.Work).To(BeNil())
			Expect(step.Cordon).To(Equal(decision.LiftCordon))
			Expect(step.Record.Revision).To(BeEquivalentTo(2))
		},
		Entry("active", decision.Active),
		Entry("paused", decision.Paused),
		Entry("withdrawn", decision.Withdrawn),
	)

	It("uncordons after a reboot, but frees the slot only on readiness that is newer", func() {
		o, member := ordered(v1alpha1.PodStageInterrupt, corev1.PodSucceeded), newPod("zk-0", "n", mirror)
		ready := &member.Status.Conditions[0].LastTransitionTime
		o.Work.Order.Members = []nodestate.Member{{Namespace: "data", Quorum: "zk", Pod: "zk-0", UID: member.UID, ReadinessChanged: ready.Time}}
		o.Quorums, o.Pods = quorumOf(3, member), podsHere(member)
		o.Node.Status.NodeInfo.BootID = "second"
		step := decide(o)
		Expect(step.Cordon).To(Equal(decision.LiftCordon))
		Expect(step.Work.Stage).To(Equal(nodestate.StageSettling))

		*ready = metav1.NewTime(epoch())
		Expect(decide(later(o, step, time.Second)).Work).To(BeNil())

		By("distrusting for a while readiness that is there as soon as the node is")
		step = decide(o)
		Expect(decide(later(o, step, 29*time.Second)).Work).NotTo(BeNil())
		Expect(decide(later(o, step, 30*time.Second)).Work).To(BeNil())
	})

	DescribeTable("keeps the slot while a member that may just have been restarted still reads ready",
		func(stage string, phase corev1.PodPhase, intent decision.Intent) {
			o, member := ordered(stage, phase), newPod("zk-0", "n", mirror)
			ready := &member.Status.Conditions[0].LastTransitionTime
			o.Intent, o.Work.Order.Interrupt = intent, nodestate.Interrupt{StaticPods: []string{"zk"}}
			o.OwnPods[0].Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{
				Terminated: &corev1.ContainerStateTerminated{StartedAt: metav1.NewTime(epoch())},
			}}}
			o.Work.Order.Members = []nodestate.Member{{Namespace: "data", Quorum: "zk", Pod: "zk-0", UID: member.UID, ReadinessChanged: ready.Time}}
			o.Quorums, o.Pods = quorumOf(3, member), podsHere(member)
			step := decide(o)
			Expect(step.Work).To(HaveField("Members", ConsistOf(HaveField("Restarted", true))))

			o.Work, o.Record, o.OwnPods = *step.Work, step.Record, nil
			after := o
			after.Now = epoch().Add(3 * time.Minute)
			Expect(decide(after).Work).To(BeNil(), "it was not restarted after all")
			*ready = metav1.NewTime(epoch())
			Expect(decide(o).Work).To(BeNil(), "it is back")
		},
		Entry("excluded after its installer", v1alpha1.PodStageInstall, corev1.PodSucceeded, decision.Withdrawn),
		Entry("paused after its installer", v1alpha1.PodStageInstall, corev1.PodSucceeded, decision.Paused),
		Entry("excluded after an interrupt that failed halfway", v1alpha1.PodStageInterrupt, corev1.PodFailed, decision.Withdrawn),
	)

	It("gives back slot and cordon when the check after the cordon fails", func() {
		o := cordonedNode()
		o.Pods = podsHere(newPod("web", "n"))
		Expect(decide(o, "no")).To(Equal(decision.Step{Cordon: decision.LiftCordon, Record: nodestate.Record{NotBefore: epoch().Add(15 * time.Second)}}))
	})

	It("cordons again before anything else if someone has lifted the cordon", func() {
		o := cordonedNode()
		o.Node.Spec.Unschedulable = false
		Expect(decide(o)).To(And(HaveField("Cordon", decision.SetCordon), HaveField("Create", false), HaveField("Again", true)))
	})

	It("evicts members last, and one at a time", func() {
		o, first, second, web := cordonedNode(), newPod("zk-0", "n"), newPod("zk-1", "n"), newPod("web", "n")
		o.Quorums, o.Pods = quorumOf(5, first, second), podsHere(first, second, web)
		Expect(decide(o).Evict).To(Equal([]decision.Eviction{{Pod: web}}))
		o.Pods = podsHere(first, second)
		Expect(decide(o).Evict).To(Equal([]decision.Eviction{{Pod: first}}))
	})

	It("is not kept waiting by a stored time in the far future", func() {
		o := cordonedNode()
		o.Work.NotBefore = epoch().AddDate(100, 0, 0)
		Expect(decide(o).Create).To(BeTrue())
	})

	It("starts no installer until the ConfigMap is its revision's", func() {
		o := cordonedNode()
		o.ConfigSynced = decision.Known(false)
		Expect(decide(o).Create).To(BeFalse())
	})

	DescribeTable("reads skipIf's end",
		func(code int32, failure string) {
			o := ordered(v1alpha1.PodStageSkipIf, corev1.PodFailed)
			o.Spec.SkipIf = &v1alpha1.Container{}
			o.OwnPods[0].Status.ContainerStatuses = []corev1.ContainerStatus{ended(code)}
			step := decide(o)
			Expect(step.Work.Failure.Reason).To(Equal(failure))
			Expect(step.Create).To(Equal(failure == ""))
		},
		Entry("as a no", int32(1), ""),
		Entry("as a no, up to 125", int32(125), ""),
		Entry("as a failure if the command cannot be run", int32(126), v1alpha1.ReasonSkipIfFailed),
		Entry("as a failure if it was killed", int32(137), v1alpha1.ReasonSkipIfFailed),
		Entry("as a failure if it has no exit code", int32(0), v1alpha1.ReasonSkipIfFailed),
	)

	It("waits for a volume to detach, but not for ever", func() {
		o := cordonedNode()
		o.Record.Staged, o.Volumes = &nodestate.Staged{Revision: 2, Content: o.Target.Content}, decision.Known([]string{"pv-1"})
		step := decide(o)
		Expect(decide(later(o, step, 5*time.Minute-time.Second))).To(HaveField("Work.Waiting.Message", ContainSubstring("pv-1")))
		Expect(decide(later(o, step, 5*time.Minute)).Create).To(BeTrue())
	})

	DescribeTable("holds the slot after a restart of services",
		func(probe *corev1.Probe, want time.Duration) {
			o, member := ordered(v1alpha1.PodStageInterrupt, corev1.PodSucceeded), newPod("zk-0", "n", mirror)
			member.Spec.Containers = []corev1.Container{{ReadinessProbe: probe}}
			o.Quorums, o.Pods = quorumOf(3, member), podsHere(member)
			o.Work.Order.Interrupt = nodestate.Interrupt{Services: []string{"containerd"}}
			o.Work.Members = []nodestate.Member{{Namespace: "data", Quorum: "zk", Pod: "zk-0", UID: member.UID, StaysOnNode: true}}
			step := decide(o)
			Expect(decide(later(o, step, want-time.Second)).Work).NotTo(BeNil())
			Expect(decide(later(o, step, want)).Work).To(BeNil())
			unready(member)
			Expect(decide(later(o, step, want)).Work).NotTo(BeNil())
		},
		Entry("for a minute", nil, time.Minute),
		Entry("until a slow probe could have failed", &corev1.Probe{PeriodSeconds: 30, FailureThreshold: 5, TimeoutSeconds: 2}, 152*time.Second),
	)

	It("remembers a DaemonSet that was ready before the installer, though the node is given back in between", func() {
		o, cni := asking(v1alpha1.PodStageInstall), newPod("cni", "n", daemon)
		o.Pods = podsHere(cni)
		o = later(o, decide(o), time.Minute)
		o.OwnPods[0].Status.Phase, o.WindowOpen = corev1.PodSucceeded, false
		given := decide(o)
		Expect(given.Work).To(BeNil())

		unready(cni)
		o = ordered(v1alpha1.PodStageInterrupt, corev1.PodSucceeded)
		o.Record, o.Pods, o.Node.Status.NodeInfo.BootID = given.Record, podsHere(cni), "second"
		Expect(decide(later(o, decide(o), 5*time.Minute))).To(HaveField("Work.Failure.Reason", v1alpha1.ReasonDaemonSetNotReady))
	})

	It("takes a member for restarted although its node's clock has stepped back", func() {
		o, member := ordered(v1alpha1.PodStageInterrupt, corev1.PodSucceeded), newPod("zk-0", "n", mirror)
		o.Work.Order.Members = []nodestate.Member{{Namespace: "data", Quorum: "zk", Pod: "zk-0", UID: member.UID, ReadinessChanged: epoch(), Restarts: new(int32(0))}}
		o.Quorums, o.Node.Status.NodeInfo.BootID = quorumOf(3, member), "second"
		Expect(decide(o).Work).NotTo(BeNil())
		member.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 1}}
		Expect(decide(o).Work).To(BeNil())
	})
})

func ended(code int32) corev1.ContainerStatus {
	return corev1.ContainerStatus{State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, StartedAt: metav1.NewTime(epoch())}}}
}
