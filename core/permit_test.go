package core_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// asking has a pod that has asked for its first permit for two seconds.
func asking(stage string) decision.Observation {
	o := ordered(stage, corev1.PodRunning)
	pod := o.OwnPods[0]
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: agent.ContainerInterrupt, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	o.Work.Order.AwaitingPermit, o.Work.Order.Interrupt.Reboot = true, true
	o.FirstAsked = map[types.UID]time.Time{pod.UID: epoch().Add(-2 * time.Second)}
	return o
}

func guardedInstaller() decision.Observation {
	o := ordered(v1alpha1.PodStageInstall, corev1.PodRunning)
	order := o.Work.Order
	order.Interrupt.StaticPods, order.Guarded, order.FirstAsked = []string{"zk"}, []string{"zk"}, epoch().Add(-time.Minute)
	return o
}

var _ = Describe("a permit", func() {
	It("lasts nine seconds from the check, counted from when its pod was seen", func() {
		step := decide(asking(v1alpha1.PodStageInterrupt))
		Expect(step.Permit).To(Equal(&agent.Permit{Pod: "own", BootID: "first", Until: 11 * time.Second}))
		Expect(step.Work.Order.AwaitingPermit).To(BeFalse())
	})

	DescribeTable("is not given",
		func(edit func(*decision.Observation), objection ...string) {
			o := asking(v1alpha1.PodStageInterrupt)
			edit(&o)
			step := decide(o, objection...)
			Expect(step.Need).To(BeZero())
			Expect(step.Permit).To(BeNil())
		},
		Entry("if the check fails", func(*decision.Observation) {}, "no"),
		Entry("before the pod runs", func(o *decision.Observation) { o.OwnPods[0].Status.ContainerStatuses = nil }),
		Entry("outside a window", func(o *decision.Observation) { o.WindowOpen = false }),
		Entry("under a pause", func(o *decision.Observation) { o.Intent = decision.Paused }),
		Entry("once the cordon has been lifted", func(o *decision.Observation) { o.Node.Spec.Unschedulable = false }),
		Entry("once a pod has arrived", func(o *decision.Observation) { o.Pods = podsHere(newPod("web", "n")) }),
		Entry("once other nodes have gone", func(o *decision.Observation) {
			o.OverLimit = decision.Known(nodestate.Cause{Reason: v1alpha1.ReasonNodesUnavailable})
		}),
	)

	It("is renewed for a guarded installer, which is stopped if it goes without for long", func() {
		o := guardedInstaller()
		Expect(decide(o)).To(And(HaveField("Permit.Until", 69*time.Second), HaveField("After", 3*time.Second)))

		held := decide(o, "no")
		Expect(held.Permit).To(BeNil())
		Expect(decide(later(o, held, 9*time.Minute)).Permit).NotTo(BeNil())
		stopped := decide(later(o, held, 10*time.Minute), "no")
		Expect(stopped.Remove).To(Equal(o.OwnPods))
		Expect(stopped.Work.Failure).To(BeZero())
	})

	DescribeTable("needs, like any disruption, a check that has just passed",
		func(check decision.Fact[decision.Check], allowed bool) {
			o := &decision.Observation{Now: epoch(), Facts: decision.Facts{Check: check}}
			for _, step := range []decision.Step{
				{Permit: &agent.Permit{}},
				{Evict: []decision.Eviction{{}}},
				{Create: true, Work: &nodestate.Work{Order: &nodestate.Order{Stage: v1alpha1.PodStageInstall}}},
			} {
				Expect(decision.Authorize(o, step) == nil).To(Equal(allowed))
			}
			Expect(decision.Authorize(o, decision.Step{Cordon: decision.LiftCordon})).To(Succeed())
		},
		Entry("not one that was never made", decision.Fact[decision.Check]{}, false),
		Entry("not one that failed", decision.Known(decision.Check{Began: epoch(), Objection: nodestate.Cause{Reason: "No"}}), false),
		Entry("not one that is old", decision.Known(decision.Check{Began: epoch().Add(-9 * time.Second)}), false),
		Entry("but a fresh one", decision.Known(decision.Check{Began: epoch().Add(-8 * time.Second)}), true),
	)

	It("is never chosen, nor any other disruption, from facts that were not read", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			g := NewWithT(t)
			o := rapid.SampledFrom([]func() decision.Observation{
				cordonedNode, guardedInstaller,
				func() decision.Observation { return asking(v1alpha1.PodStageInstall) },
				func() decision.Observation { return asking(v1alpha1.PodStageInterrupt) },
				func() decision.Observation { return ordered(v1alpha1.PodStageInstall, corev1.PodSucceeded) },
			}).Draw(t, "state")()
			o.Intent = decision.Intent(rapid.IntRange(0, 3).Draw(t, "intent"))
			if member := newPod("zk-0", "n"); rapid.Bool().Draw(t, "member") {
				o.Pods, o.Quorums = podsHere(member), quorumOf(3, member)
			}
			g.Expect(decision.Authorize(&o, decision.Decide(o))).To(Succeed(), "no check has been made")
			g.Expect(decision.Authorize(&o, decide(o, "no"))).To(Succeed(), "the check failed")

			informed := decide(o)
			rapid.SampledFrom([]func(){
				func() { o.Pods = decision.Fact[[]*corev1.Pod]{} },
				func() { o.Quorums = decision.Fact[[]decision.Quorum]{} },
				func() { o.ConfigSynced = decision.Fact[bool]{} },
				func() { o.Volumes = decision.Fact[[]string]{} },
				func() { o.OverLimit = decision.Fact[nodestate.Cause]{} },
			}).Draw(t, "forget")()
			if step := decide(o); step.Need == 0 {
				g.Expect(step).To(Equal(informed))
			}
		})
	})
})
