package cluster_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

var _ = DescribeTable("A preStop hook holds a deleted pod for its sleeps", func(hook string, seconds float64) {
	simulate(1, func(w *world) {
		w.run("p", "terminationGracePeriodSeconds: 100, "+sidecarWith("lifecycle: {preStop: "+hook+"}"))
		w.until(func() bool { return w.ready("p") })
		w.remove("v1 Pod p")
		w.Expect(w.until(func() bool { return w.pod("p") == nil }).Seconds()).To(BeNumerically("~", seconds, 1.5))
	})
},
	Entry(nil, "{sleep: {seconds: 40}}", 45.0),
	Entry(nil, `{exec: {command: [/bin/sleep, "40"]}}`, 45.0),
	Entry(nil, `{exec: {command: [/bin/bash, -ec, "sleep 1m && nginx -s quit; sleep 9.5"]}}`, 74.5),
	Entry(nil, `{exec: {command: [sh, -c, "while busy; do sleep 40; done"]}}`, 5.0),
	Entry(nil, `{exec: {command: [sleep, 999999999h]}}`, 102.0),
)

var _ = Describe("A graceful shutdown", func() {
	shutDown := func(drive func(w *world, off *bool)) {
		GinkgoHelper()
		Expect(try(sim.Config{Seed: 1, Timing: kube.Timing{ShutdownGracePeriod: 30 * time.Second}}, 2, func(w *world) {
			w.run("plain", "nodeName: n0, "+sidecarWith("lifecycle: {preStop: {sleep: {seconds: 25}}}"))
			w.run("agent", critical+"nodeName: n0")
			w.create("v1 Pod static")("{metadata: {annotations: {kubernetes.io/config.mirror: x}}, spec: {nodeName: n0, containers: [{name: main, image: i}]}}")
			w.wait(time.Minute)
			off := false
			w.must(w.ShutDown("n0", func() {
				w.must(w.PowerOff("n0"))
				off = true
			}))
			drive(w, &off)
		})).To(Succeed())
	}

	It("rejects new pods, stops ordinary and then critical ones, and brings back only static ones", func() {
		shutDown(func(w *world, off *bool) {
			w.run("late", "nodeName: n0")
			w.Expect(w.until(func() bool { return !w.ready("plain") })).To(Equal(20 * time.Second))
			w.Expect(w.nodeReady("n0")).To(Equal(corev1.ConditionFalse))
			w.Expect(w.pod("late").Status.Reason).To(Equal("NodeShutdown"))
			w.Expect(w.ready("agent")).To(BeTrue())
			w.Expect(w.ready("static")).To(BeFalse())
			w.Expect(w.until(func() bool { return *off })).To(BeNumerically("~", 5*time.Second, 1500*time.Millisecond))
			w.must(w.PowerOn("n0"))
			w.wait(time.Minute)
			w.Expect(w.nodeReady("n0")).To(Equal(corev1.ConditionTrue))
			w.Expect(w.ready("static")).To(BeTrue())
			for _, name := range []string{"plain", "agent"} {
				w.Expect(w.pod(name).Status).To(And(HaveField("Phase", corev1.PodFailed), HaveField("Reason", "Terminated")))
			}
		})
	})

	It("is forgotten if the power fails first", func() {
		shutDown(func(w *world, off *bool) {
			w.wait(time.Second)
			w.must(w.PowerOff("n0"))
			w.until(func() bool { return *off })
			w.must(w.PowerOn("n0"))
			w.must(w.PowerOn("n0"))
			w.wait(time.Minute)
			w.Expect(w.ready("plain") && w.ready("agent") && w.ready("static")).To(BeTrue())
		})
	})
})

var _ = It("A kubelet that reports Ready=False runs its pods on, and starts only those on the host's network", func() {
	simulate(2, func(w *world) {
		w.run("old", "nodeName: n0")
		w.wait(time.Minute)
		heal, err := w.MakeUnready("n0")
		w.must(err)
		w.run("new", "nodeName: n0")
		w.run("host", "nodeName: n0, hostNetwork: true")
		w.wait(2 * time.Minute)
		w.Expect(w.nodeReady("n0")).To(Equal(corev1.ConditionFalse))
		w.Expect([]bool{w.ready("old"), w.ready("new"), w.ready("host")}).To(Equal([]bool{true, false, true}))
		heal()
		w.wait(time.Minute)
		w.Expect(w.node("n0").Spec.Taints).To(BeEmpty())
		w.Expect(w.ready("new")).To(BeTrue())
	})
})
