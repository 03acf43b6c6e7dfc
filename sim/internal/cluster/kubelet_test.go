package cluster_test

import (
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

type exitWith int

func (e exitWith) Error() string { return "gave up" }
func (e exitWith) ExitCode() int { return int(e) }

func always(program kube.Program) kube.Programs {
	return func(*corev1.Pod, *corev1.Container) *kube.Program { return &program }
}

func (w *world) fail(mode kube.PodFailure) (heal func(), effects *int) {
	effects = new(0)
	return w.FailPods(kube.PodFault{Mode: mode, Matches: func(*corev1.Pod) bool { return true }, OnEffect: func() { *effects++ }}), effects
}

var _ = Describe("A kubelet", func() {
	It("starts a pod, and stops it gracefully", func() {
		simulate(1, func(w *world) {
			w.run("p", "")
			w.Expect(w.until(func() bool { return w.ready("p") })).To(BeNumerically("~", 2*time.Second, 600*time.Millisecond))
			w.Expect(w.pod("p").Status.PodIP).NotTo(BeEmpty())
			w.remove("v1 Pod p")
			w.Expect(w.until(func() bool { return w.pod("p") == nil })).To(BeNumerically("~", 5*time.Second, 1400*time.Millisecond))
		})
	})

	It("runs init containers in order, and sidecars until the rest have ended", func() {
		var started []string
		simulateWith(func(_ *corev1.Pod, c *corev1.Container) *kube.Program {
			return &kube.Program{Start: func(kube.Process) error { started = append(started, c.Name); return nil }}
		}, 1, func(w *world) {
			w.run("p", "restartPolicy: Never, initContainers: [{name: a, image: i}, {name: side, image: i, restartPolicy: Always}, {name: b, image: i}]")
			w.until(func() bool { return w.pod("p").Status.Phase == corev1.PodSucceeded })
			w.Expect(w.pod("p").Status.InitContainerStatuses[1].State.Terminated).NotTo(BeNil())
		})
		Expect(started).To(Equal([]string{"a", "side", "b", "main"}))
	})

	It("fails a pod with the exit code and message of its init container", func() {
		simulateWith(always(kube.Program{Finish: func(kube.Process) error { return exitWith(75) }}), 1, func(w *world) {
			w.run("p", "restartPolicy: Never, initContainers: [{name: a, image: i}]")
			w.until(func() bool { return w.pod("p").Status.Phase == corev1.PodFailed })
			w.Expect(w.pod("p").Status.InitContainerStatuses[0].State.Terminated).To(And(HaveField("ExitCode", int32(75)), HaveField("Message", "gave up")))
			w.Expect(w.container("p").State.Waiting.Reason).To(Equal("PodInitializing"))
		})
	})

	It("restarts at once, and then backs off up to five minutes", func() {
		var gaps []time.Duration
		var last time.Time
		simulateWith(always(kube.Program{Start: func(p kube.Process) error {
			gaps, last = append(gaps, p.Now().Sub(last).Round(10*time.Second)/time.Second), p.Now()
			return errors.New("broken")
		}}), 1, func(w *world) {
			w.run("p", "")
			w.wait(16 * time.Minute)
			w.Expect(w.container("p")).To(And(HaveField("RestartCount", int32(8)), HaveField("State.Waiting.Reason", "CrashLoopBackOff")))
		})
		Expect(gaps[1:]).To(Equal([]time.Duration{0, 10, 20, 40, 80, 160, 300, 300}))
	})

	It("ends a pod at its deadline, unfinished", func() {
		simulateWith(always(kube.Program{Duration: time.Minute, Finish: func(p kube.Process) error { p.Reboot(); return nil }}), 1, func(w *world) {
			w.run("p", "restartPolicy: OnFailure, activeDeadlineSeconds: 30")
			w.wait(time.Hour)
			w.Expect(w.pod("p").Status).To(And(HaveField("Phase", corev1.PodFailed), HaveField("Reason", "DeadlineExceeded")))
			w.Expect(w.effects()).To(BeEmpty())
		})
	})

	It("waits for a ConfigMap, follows its edits, and resolves variables", func() {
		var seen []string
		read := func(p kube.Process) error { seen = append(seen, p.Mount("/etc/c")["k"], p.Env("B")); return nil }
		simulateWith(always(kube.Program{Start: read, Finish: read}), 1, func(w *world) {
			w.create("v1 Pod p")(`spec: {restartPolicy: Never, volumes: [{name: c, configMap: {name: c}}], containers: [{name: main, image: i,
  volumeMounts: [{name: c, mountPath: /etc/c}],
  env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}, {name: B, value: "$(A) $$(A) $(C)"}]}]}`)
			w.wait(time.Hour)
			w.Expect(w.container("p").State.Waiting.Reason).To(Equal("ContainerCreating"))
			w.create("v1 ConfigMap c")("data: {k: one}")
			w.until(func() bool { return w.ready("p") })
			w.patch("v1 ConfigMap c", "", "data: {k: two}")
			w.wait(time.Minute)
		})
		Expect(seen).To(Equal([]string{"one", "n0 $(A) $(C)", "two", "n0 $(A) $(C)"}))
	})

	It("holds a pod unready until its readiness gate opens", func() {
		simulate(1, func(w *world) {
			w.run("p", "readinessGates: [{conditionType: example.test/gate}]")
			w.wait(time.Minute)
			w.Expect(w.ready("p")).To(BeFalse())
			w.patch("v1 Pod p", "status", `status: {conditions: [{type: example.test/gate, status: "True"}]}`)
			w.until(func() bool { return w.ready("p") })
		})
	})

	DescribeTable("fails a pod until healed", func(mode kube.PodFailure, field string, value any) {
		simulate(1, func(w *world) {
			heal, effects := w.fail(mode)
			w.run("p", "")
			w.wait(time.Minute)
			w.Expect(w.ready("p")).To(BeFalse())
			w.Expect(w.container("p")).To(HaveField(field, value))
			w.Expect(*effects).To(BeNumerically(">", 0))
			heal()
			w.until(func() bool { return w.ready("p") })
		})
	},
		Entry("Exit", kube.FailExit, "LastTerminationState.Terminated.ExitCode", int32(1)),
		Entry("NotReady", kube.FailNotReady, "State.Running", Not(BeNil())),
		Entry("NeverStart", kube.FailNeverStart, "State.Waiting.Reason", "ImagePullBackOff"),
	)

	It("lets a pod that is slow to stop use its whole grace period", func() {
		simulate(1, func(w *world) {
			w.run("p", "terminationGracePeriodSeconds: 100")
			_, effects := w.fail(kube.FailSlowStop)
			w.wait(time.Minute)
			w.Expect(*effects).To(BeZero())
			w.remove("v1 Pod p")
			w.Expect(w.until(func() bool { return w.pod("p") == nil })).To(BeNumerically("~", 100*time.Second, time.Second))
		})
	})

	It("adopts a pod that arrives unready, and leaves it so across a reboot", func() {
		simulate(1, func(w *world) {
			w.run("p", "nodeName: n0")
			w.patch("v1 Pod p", "status", `status: {phase: Running, conditions: [{type: Ready, status: "False"}]}`)
			found := w.pod("p")
			w.wait(time.Hour)
			w.Expect(w.pod("p")).To(BeIdenticalTo(found))
			w.must(errors.Join(w.PowerOff("n0"), w.PowerOn("n0")))
			w.wait(time.Hour)
			w.Expect(w.container("p").RestartCount).To(BeEquivalentTo(1))
			w.Expect(w.ready("p")).To(BeFalse())
		})
	})

	Describe("with a static pod", func() {
		static := func(w *world) {
			w.create("v1 Pod etcd-n0")("{metadata: {annotations: {kubernetes.io/config.mirror: x}}, spec: {nodeName: n0, containers: [{name: etcd, image: i}]}}")
			w.wait(time.Minute)
		}

		It("makes a deleted mirror again, and restarts nothing", func() {
			simulate(1, func(w *world) {
				static(w)
				before := w.pod("etcd-n0")
				w.remove("v1 Pod etcd-n0")
				w.wait(time.Second)
				w.Expect(w.pod("etcd-n0").UID).NotTo(Equal(before.UID))
				w.Expect(w.container("etcd-n0").ContainerID).To(Equal(before.Status.ContainerStatuses[0].ContainerID))
				w.Expect(w.ready("etcd-n0")).To(BeTrue())
			})
		})

		It("restarts it for a program", func() {
			simulateWith(func(pod *corev1.Pod, _ *corev1.Container) *kube.Program {
				if pod.Name != "p" {
					return nil
				}
				return &kube.Program{Start: func(p kube.Process) error { return p.RestartStaticPod("etcd") }}
			}, 1, func(w *world) {
				static(w)
				w.run("p", "restartPolicy: Never")
				w.until(func() bool { return len(w.effects()) > 0 })
				w.Expect(w.until(func() bool { return !w.ready("etcd-n0") })).To(BeNumerically("~", 5*time.Second, 1400*time.Millisecond))
				w.Expect(w.until(func() bool { return w.ready("etcd-n0") })).To(BeNumerically("~", 2*time.Second, 600*time.Millisecond))
				w.Expect(w.container("etcd-n0").RestartCount).To(BeEquivalentTo(1))
				w.Expect(w.effects()).To(Equal([]kube.EffectType{kube.EffectRestartStaticPod}))
			})
		})

		DescribeTable("reports it late after a reboot, with the times of the real events", func(healAfter, shownAfter time.Duration) {
			simulate(1, func(w *world) {
				static(w)
				before, booted, effects := w.pod("etcd-n0"), time.Now(), 0
				heal := w.FailPods(kube.PodFault{Mode: kube.FailLateStatus, Delay: time.Minute, Matches: func(*corev1.Pod) bool { return true }, OnEffect: func() { effects++ }})
				w.must(errors.Join(w.PowerOff("n0"), w.PowerOn("n0")))
				if healAfter > 0 {
					w.wait(healAfter)
					heal()
				}
				w.until(func() bool { return w.pod("etcd-n0") != before })
				w.Expect(time.Since(booted)).To(BeNumerically("~", shownAfter, time.Second))
				w.Expect(w.pod("etcd-n0").Status.Conditions).To(ContainElement(And(HaveField("Type", corev1.PodReady), HaveField("Status", corev1.ConditionTrue),
					HaveField("LastTransitionTime.Time", BeTemporally("~", booted.Add(2*time.Second), 1500*time.Millisecond)))))
				w.Expect(w.container("etcd-n0").RestartCount).To(BeEquivalentTo(1))
				w.Expect(effects).To(Equal(1))
			})
		},
			Entry("after the delay", time.Duration(0), time.Minute),
			Entry("when the fault ends", 20*time.Second, 20*time.Second),
		)
	})
})
