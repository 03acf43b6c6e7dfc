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
	heeds := plugin.Heeds{Cordons: true, Heartbeats: true, Taints: []string{"doomed"}}
	start := func(members int, heeds plugin.Heeds) {
		s = newEnsemble(scenario.Quorum{Members: members}, &plugin.Operator{Interrupts: orderedByAnnotation, Heeds: heeds})
	}
	BeforeEach(func() { start(3, heeds) })
	// judged plays some events, which must be blamed in these words, or pass if there are none.
	judged := func(words string, events func()) {
		events()
		if words == "" {
			Expect(s.end()).To(passed())
		} else {
			Expect(s.end()).To(violated("QuorumSafety", words))
		}
	}
	taint := func(key string) func() {
		return func() {
			edit(s.stream, others, node(1), func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: key}} })
		}
	}
	ownCordon := func(i int) { s.reconcile(func(by kube.Origin) { edit(s.stream, by, node(i), cordon) }) }

	DescribeTable("judges an order again when it takes effect, on what has shown for 10 s",
		func(effect kube.EffectType, words string) {
			for shown, verdict := range map[time.Duration]OmegaMatcher{10 * time.Second: violated("QuorumSafety", words), 9900 * time.Millisecond: passed()} {
				start(3, heeds)
				s.order(0, "reboot")
				s.unready(1)
				s.wait(shown)
				s.machine(0, effect)
				Expect(s.end()).To(verdict)
			}
		},
		Entry(nil, kube.EffectReboot, "rebooted node n0"),
		Entry(nil, kube.EffectRestartStaticPod, "restarted static pod zk on node n0"),
		Entry(nil, kube.EffectRestartService, "restarted service zk on node n0"),
	)

	DescribeTable("on orders", judged,
		Entry("passes one that never takes effect", "", func() {
			s.order(0, "reboot")
			s.unready(1)
			s.wait(time.Hour)
		}),
		Entry("passes an effect if the peer was briefly well within the 10 s", "", func() {
			s.order(0, "reboot")
			s.unready(1)
			s.wait(time.Minute)
			s.put(others, s.member(1))
			s.unready(1)
			s.wait(5 * time.Second)
			s.machine(0, kube.EffectReboot)
		}),
		Entry("judges a slow reboot when it was asked for", "", func() {
			s.order(0, "reboot")
			s.machine(0, kube.EffectReboot)
			s.unready(1)
			s.wait(time.Minute)
			s.machine(0, kube.EffectPowerOff)
		}),
		Entry("passes the effect of an order that a step gave", "", func() {
			s.unready(1)
			s.annotate(byStep, 0, "reboot")
			s.wait(time.Minute)
			s.machine(0, kube.EffectReboot)
		}),
		Entry("reports an unsafe order once, and not again at its effect", "ordered a reboot", func() {
			s.unready(1)
			s.order(0, "reboot")
			s.wait(time.Minute)
			s.machine(0, kube.EffectReboot)
		}),
		Entry("passes one that is held", "", func() { s.unready(1); s.order(0, "reboot held") }),
		Entry("fails its release", "ordered a reboot", func() { s.order(0, "reboot held"); s.unready(1); s.order(0, "reboot 9s") }),
		Entry("fails its renewal", "ordered a reboot", func() { s.order(0, "reboot 9s"); s.unready(1); s.order(0, "reboot 12s") }),
		Entry("passes a renewal that has expired on arrival", "", func() {
			s.order(0, "reboot held")
			s.unready(1)
			s.wait(20 * time.Second)
			s.order(0, "reboot 12s")
		}),
		Entry("fails an effect that did not wait for its release", "rebooted node n0", func() {
			s.order(0, "reboot held")
			s.unready(1)
			s.wait(time.Minute)
			s.machine(0, kube.EffectReboot)
		}),
	)

	DescribeTable("on an eviction after the controller's own act on a peer", func(words string, before func()) {
		judged(words, func() { before(); s.evict(0) })
	},
		Entry("a held order", "", func() { s.order(1, "reboot held") }),
		Entry("an order about to expire", "already ordered", func() { s.order(1, "reboot 9s"); s.wait(8 * time.Second) }),
		Entry("an order that has expired", "", func() { s.order(1, "reboot 9s"); s.wait(9 * time.Second) }),
		Entry("a reboot that has yet to begin", "restarting", func() { s.machine(1, kube.EffectReboot); s.wait(9 * time.Minute) }),
		Entry("a reboot that never came", "", func() { s.machine(1, kube.EffectReboot); s.wait(11 * time.Minute) }),
		Entry("a restart of its static pod", "restarting", func() { s.machine(1, kube.EffectRestartStaticPod) }),
		Entry("a restart of services 59 s ago", "services had just been restarted", func() {
			s.order(1, "service 1s")
			s.machine(1, kube.EffectRestartService)
			s.wait(59 * time.Second)
		}),
		Entry("a restart of services 60 s ago", "", func() {
			s.order(1, "service 1s")
			s.machine(1, kube.EffectRestartService)
			s.wait(time.Minute)
		}),
		Entry("a cordon", "", func() { ownCordon(1) }),
	)

	DescribeTable("counts a warning on a peer's node only for an operator that heeds it", func(words string, warn func()) {
		judged(words, func() { warn(); s.evict(0) })
		start(3, plugin.Heeds{})
		judged("", func() { warn(); s.evict(0) })
	},
		Entry("a cordon", "someone else has cordoned", func() { edit(s.stream, others, node(1), cordon) }),
		Entry("a cordon that is gone", "", func() { edit(s.stream, others, node(1), cordon); edit(s.stream, others, node(1), uncordon) }),
		Entry("a cordon that the controller lifted", "lifted someone else's cordon", func() {
			edit(s.stream, others, node(1), cordon)
			s.reconcile(func(by kube.Origin) { edit(s.stream, by, node(1), uncordon) })
		}),
		Entry("its own cordon that it lifted", "", func() {
			ownCordon(1)
			s.reconcile(func(by kube.Origin) { edit(s.stream, by, node(1), uncordon) })
		}),
		Entry("a removal taint", "the taint doomed", taint("doomed")),
		Entry("another taint", "", taint("gpu")),
		Entry("21 s without a heartbeat", "missed its heartbeats", func() { s.machine(1, kube.EffectPowerOff); s.wait(21 * time.Second) }),
		Entry("19 s without a heartbeat", "", func() { s.machine(1, kube.EffectPowerOff); s.wait(19 * time.Second) }),
		Entry("a heartbeat that is back", "", func() {
			s.machine(1, kube.EffectPowerOff)
			s.wait(30 * time.Second)
			s.machine(1, kube.EffectPowerOn)
		}),
	)

	DescribeTable("gives a missed heartbeat its 10 s too, at an effect", func(words string, off time.Duration) {
		judged(words, func() {
			s.order(0, "reboot")
			s.machine(1, kube.EffectPowerOff)
			s.wait(off)
			s.machine(0, kube.EffectReboot)
		})
	}, Entry(nil, "", 29*time.Second), Entry(nil, "missed its heartbeats", 31*time.Second))

	DescribeTable("asks the plug-in whose a cordon is", func(words string, own bool) {
		start(3, plugin.Heeds{Cordons: true, OwnCordon: func(*corev1.Node) bool { return own }})
		judged(words, func() { ownCordon(1); s.evict(0) })
	}, Entry(nil, "", true), Entry(nil, "someone else has cordoned", false))

	Describe("members that share a node", func() {
		BeforeEach(func() {
			edit(s.stream, others, member(1), func(p *corev1.Pod) { p.Spec.NodeName = node(0).Name })
			edit(s.stream, others, node(0), cordon)
		})
		DescribeTable("may leave it", judged,
			Entry("one at a time", "", func() { s.evict(1); s.replace(1); s.evict(0) }),
			Entry("but not together", "deleted Pod data/zk-n0", func() { s.evict(1, 0) }),
			Entry("and not by a reboot", "ordered a reboot", func() { s.order(0, "reboot") }),
			Entry("unless both read unready", "", func() { s.unready(0, 1); s.order(0, "reboot") }),
		)
	})

	DescribeTable("on the eviction of a member that has just recovered", func(words string, duringReconcile bool) {
		recovers := func() {
			edit(s.stream, others, member(0), func(p *corev1.Pod) { p.Status.Conditions = member(0).Status.Conditions })
		}
		s.unready(0, 1)
		judged(words, func() {
			if !duringReconcile {
				recovers()
			}
			s.reconcile(func(by kube.Origin) {
				if duringReconcile {
					recovers()
				}
				edit(s.stream, by, member(0), func(p *corev1.Pod) {
					p.Status.Conditions = append(p.Status.Conditions, corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue})
				})
				s.remove(by, member(0))
			})
		})
	},
		Entry("passes if it did so after the controller could have looked", "", true),
		Entry("fails if it did so before", "deleted Pod data/zk-n0", false),
	)

	DescribeTable("on members that all read unready", func(words string, events func()) {
		s.unready(0, 1, 2)
		judged(words, events)
	},
		Entry("passes one reboot", "", func() { s.order(0, "reboot") }),
		Entry("fails two", "disrupts 2 members of quorum data/zk at once", func() { s.order(0, "reboot"); s.order(1, "reboot") }),
		Entry("fails a second while the first machine is down", "at once", func() {
			s.machine(0, kube.EffectReboot, kube.EffectPowerOff)
			s.wait(time.Hour)
			s.order(1, "reboot")
		}),
		Entry("passes a second once the first machine is back", "", func() {
			s.machine(0, kube.EffectReboot, kube.EffectPowerOff, kube.EffectPowerOn)
			s.wait(2 * time.Minute)
			s.order(1, "reboot")
		}),
		Entry("fails two evictions", "at once", func() { s.evict(0, 1) }),
		Entry("passes them in turn", "", func() { s.evict(0); s.remove(others, member(0)); s.evict(1) }),
		Entry("fails a second while the first waits for an uncordon", "at once", func() {
			ownCordon(0)
			s.evict(0)
			s.remove(others, member(0))
			s.evict(1)
		}),
		Entry("passes the deletion of pods that have crashed", "", func() {
			for i := range 3 {
				edit(s.stream, others, member(i), func(p *corev1.Pod) { p.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 3}} })
			}
			s.evict(0, 1, 2)
		}),
		Entry("passes the deletion of pods on dead machines", "", func() {
			s.machine(0, kube.EffectPowerOff)
			s.machine(1, kube.EffectPowerOff)
			s.evict(0, 1)
		}),
		Entry("allows as many as a larger quorum can spare", "disrupts 3 members", func() {
			start(5, heeds)
			s.unready(0, 1, 2, 3, 4)
			s.evict(0, 1, 2)
		}),
	)
})
