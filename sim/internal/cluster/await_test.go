package cluster_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

var _ = Describe("A program that waits", func() {
	const (
		volume = `volumes: [{name: self, downwardAPI: {items: [{path: go, fieldRef: {fieldPath: "metadata.annotations['go']"}},
  {path: uid, fieldRef: {fieldPath: metadata.uid}}, {path: labels, fieldRef: {fieldPath: metadata.labels}}]}}]`
		mount = `volumeMounts: [{name: self, mountPath: /self}]`
	)
	ended := func(w *world) func() bool {
		return func() bool { return w.pod("p").Status.Phase == corev1.PodSucceeded }
	}

	It("costs nothing until an annotation reaches its volume, a moment after the patch", func() {
		turns, files := 0, map[string]string{}
		simulateWith(always(kube.Program{Await: func(p kube.Waiter) (kube.Wait, error) {
			turns, files = turns+1, p.Mount("/self")
			return kube.Wait{Done: files["go"] == "yes"}, nil
		}}), 1, func(w *world) {
			w.run("p", "restartPolicy: Never, initContainers: [{name: a, image: i, "+mount+"}], "+volume)
			w.wait(time.Hour)
			w.Expect(turns).To(Equal(1))
			w.Expect(files).To(Equal(map[string]string{"go": "", "uid": string(w.pod("p").UID), "labels": `app="p"`}))
			w.patch("v1 Pod p", "", `metadata: {annotations: {go: "yes"}}`)
			took := w.until(func() bool { return w.pod("p").Status.InitContainerStatuses[0].State.Terminated != nil })
			w.Expect(took).To(And(BeNumerically(">", 100*time.Millisecond), BeNumerically("<", 1100*time.Millisecond)))
		})
	})

	It("is woken at the time that it names, and may then fail", func() {
		var turns []time.Duration
		simulateWith(always(kube.Program{Await: func(p kube.Waiter) (kube.Wait, error) {
			if turns = append(turns, p.Monotonic()); len(turns) == 1 {
				return kube.Wait{Within: time.Minute}, nil
			}
			return kube.Wait{}, exitWith(75)
		}}), 1, func(w *world) {
			w.run("p", "restartPolicy: Never")
			w.wait(time.Hour)
			w.Expect(w.container("p").State.Terminated.ExitCode).To(BeEquivalentTo(75))
		})
		Expect(turns).To(HaveExactElements(turns[0], turns[0]+time.Minute))
	})

	Describe("and holds another container", func() {
		holding := func(_ *corev1.Pod, c *corev1.Container) *kube.Program {
			if c.Name == "main" {
				return &kube.Program{Duration: time.Minute}
			}
			return &kube.Program{Await: func(p kube.Waiter) (kube.Wait, error) {
				p.Hold("main", p.Mount("/self")["go"] == "no")
				return kube.Wait{}, nil
			}}
		}
		hold := func(w *world) {
			w.run("p", "restartPolicy: Never, initContainers: [{name: side, image: i, restartPolicy: Always, "+mount+"}], "+volume)
			w.until(func() bool { return w.ready("p") })
			w.wait(20 * time.Second)
			w.patch("v1 Pod p", "", `metadata: {annotations: {go: "no"}}`)
			w.wait(time.Hour)
			w.Expect(w.pod("p").Status.Phase).To(Equal(corev1.PodRunning))
		}

		It("makes its time stand still", func() {
			simulateWith(holding, 1, func(w *world) {
				hold(w)
				w.patch("v1 Pod p", "", `metadata: {annotations: {go: "yes"}}`)
				w.Expect(w.until(ended(w))).To(BeNumerically("~", 40*time.Second, time.Second))
			})
		})

		It("makes a deletion take the whole grace period", func() {
			simulateWith(holding, 1, func(w *world) {
				hold(w)
				w.remove("v1 Pod p")
				w.Expect(w.until(func() bool { return w.pod("p") == nil })).To(BeNumerically("~", 30*time.Second, time.Second))
			})
		})
	})
})
