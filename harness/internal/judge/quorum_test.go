package judge_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

var _ = Describe("QuorumSafety", func() {
	var s *ensemble
	start := func(q scenario.Quorum) { s = newEnsemble(q, &plugin.Operator{Interrupts: orderedByAnnotation}) }
	BeforeEach(func() { start(scenario.Quorum{Members: 3}) })

	hit := func(by kube.Origin) { edit(s.stream, by, member(0), terminate) }
	rebooted := func() {
		s.order(1, "reboot")
		s.machine(1, kube.EffectReboot, kube.EffectPowerOff, kube.EffectPowerOn)
		s.withdraw(1)
	}

	DescribeTable("fails a deletion while another member is",
		func(why string, before func()) {
			before()
			s.reconcile(hit)
			Expect(s.end()).To(And(violated("QuorumSafety", why), HaveField("Losses", BeEmpty())))
		},
		Entry("missing", "one was missing", func() { s.remove(others, member(1)) }),
		Entry("unready", "zk-n1 was not ready", func() { edit(s.stream, others, member(1), unready) }),
		Entry("terminating", "zk-n1 was terminating", func() { edit(s.stream, others, member(1), terminate) }),
		Entry("on a dead node", "not Ready", func() { edit(s.stream, others, node(1), unreachable) }),
		Entry("under an order", "already ordered", func() {
			s.order(1, "reboot")
		}),
		Entry("rebooted, with its old readiness still showing", "restarting", rebooted),
	)

	DescribeTable("passes a deletion when",
		func(before func()) {
			before()
			s.reconcile(hit)
			Expect(s.end()).To(And(passed(), tested("QuorumSafety", true)))
		},
		Entry("all are well", func() {}),
		Entry("the member was not serving", func() {
			edit(s.stream, others, member(0), unready)
			edit(s.stream, others, member(1), unready)
		}),
		Entry("a machine is down and nothing shows it", func() { s.emit(&kube.Effect{Type: kube.EffectPowerOff, Node: "n1"}) }),
		Entry("an order was withdrawn unused", func() {
			s.order(1, "reboot")
			s.withdraw(1)
		}),
		Entry("a rebooted member is ready again", func() {
			rebooted()
			s.wait(time.Minute)
			edit(s.stream, others, member(1), func(p *corev1.Pod) { p.Status.Conditions[0].LastTransitionTime.Time = s.now })
		}),
	)

	It("fails an order to interrupt", func() {
		edit(s.stream, others, member(1), unready)
		s.order(0, "reboot")
		Expect(s.end()).To(violated("QuorumSafety", "ordered a reboot of node n0"))
	})

	It("takes maxUnavailable over a majority", func() {
		start(scenario.Quorum{Members: 5, MaxUnavailable: new(1)})
		edit(s.stream, others, member(1), unready)
		s.reconcile(hit)
		Expect(s.end()).To(violated("QuorumSafety", "3 of its 5 members where it needs 4"))
	})

	It("says when it was not put to the test", func() {
		Expect(s.end()).To(And(passed(), tested("QuorumSafety", false)))
	})

	It("draws the quorum", func() {
		s.reconcile(hit)
		Expect(s.lanes).To(ContainElements(
			And(HaveField("Group", "quorum"), HaveField("Value", 3)),
			And(HaveField("State", "at its limit"), HaveField("Value", 2), HaveField("Required", 2)),
			And(HaveField("Name", "data/zk-n0"), HaveField("State", "terminating"))))
	})

	Describe("blame", func() {
		lost := And(passed(), HaveField("Losses", HaveLen(1)))

		It("spares a controller whose reconcile began before the other member failed", func() {
			s.reconcile(func(by kube.Origin) {
				edit(s.stream, others, member(1), unready)
				hit(by)
			})
			Expect(s.end()).To(lost)
			Expect(s.World().Get(kube.KeyOf(member(0))).GetDeletionTimestamp()).NotTo(BeNil())
			Expect(s.World().Get(kube.KeyOf(member(1)))).To(HaveField("Status.Conditions", ConsistOf(HaveField("Status", corev1.ConditionFalse))))
		})

		It("spares one that may have looked while the other member was briefly well", func() {
			edit(s.stream, others, member(1), unready)
			s.reconcile(func(by kube.Origin) {
				s.put(others, s.member(1))
				edit(s.stream, others, member(1), unready)
				hit(by)
			})
			Expect(s.end()).To(lost)
		})

		It("counts the controller's own writes in the same reconcile", func() {
			s.reconcile(func(by kube.Origin) {
				edit(s.stream, others, member(1), func(p *corev1.Pod) { p.Status.PodIP = "10.0.0.1" })
				edit(s.stream, by, member(1), terminate)
				hit(by)
			})
			Expect(s.end()).To(violated("QuorumSafety", "deleted Pod data/zk-n0"))
		})

		It("does not take a write to a node for knowledge that the node has failed", func() {
			s.reconcile(func(by kube.Origin) {
				edit(s.stream, others, node(1), unreachable)
				edit(s.stream, by, node(1), func(n *corev1.Node) { n.Labels = map[string]string{"seen": "yes"} })
				hit(by)
			})
			Expect(s.end()).To(lost)
		})

		It("judges each write from its own reconcile's start", func() {
			s.begin()
			edit(s.stream, others, member(1), unready)
			s.reconcile(hit)
			Expect(s.end()).To(violated("QuorumSafety", "zk-n1"))
		})

		It("judges a write of no reconcile from the oldest one's start", func() {
			s.begin()
			edit(s.stream, others, member(1), unready)
			s.begin()
			hit(kube.Origin{Actor: kube.ActorController})
			Expect(s.end()).To(lost)
		})

		It("lists what others did as a loss", func() {
			s.reconcile(hit)
			s.remove(others, member(1))
			Expect(s.end()).To(lost)
		})

		It("lists each outage, however like the last", func() {
			for range 7 {
				s.unready(0, 1)
				s.wait(time.Minute)
				s.put(others, s.member(0))
				s.put(others, s.member(1))
			}
			Expect(s.end()).To(And(passed(), HaveField("Losses", HaveLen(7))))
		})

		It("lists an outage that follows one of the controller's making", func() {
			s.unready(1)
			s.reconcile(hit)
			s.replace(0)
			s.unready(2)
			Expect(s.end()).To(And(violated("QuorumSafety", "zk-n0"), HaveField("Losses", HaveLen(1))))
		})
	})
})
