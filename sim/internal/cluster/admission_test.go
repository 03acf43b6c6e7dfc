package cluster_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

func sidecarWith(more string) string {
	return "initContainers: [{name: side, image: i, restartPolicy: Always, " + more + "}]"
}

const critical = "priorityClassName: system-node-critical, "

var _ = Describe("A kubelet that is given a pod by name", func() {
	DescribeTable("rejects it only if it cannot run", func(first, second, reason string) {
		simulate(1, func(w *world) {
			w.run("first", "nodeName: n0, tolerations: [{operator: Exists}], "+first)
			w.wait(time.Minute)
			w.run("second", "nodeName: n0, "+second)
			w.wait(time.Minute)
			w.Expect(w.pod("second").Status.Reason).To(Equal(reason))
			w.Expect(w.ready("second")).To(Equal(reason == ""))
			w.Expect(w.ready("first")).To(BeTrue())
		})
	},
		Entry("for want of room", large, large, "OutOfcpu"),
		Entry("for its node selector", "", "nodeSelector: {zone: z1}", "NodeAffinity"),
		Entry("not for a usual label", "", "nodeSelector: {beta.kubernetes.io/arch: amd64}", ""),
		Entry("for its operating system", "", "os: {name: windows}", "PodOSNotSupported"),
		Entry("not for the node's own", "", "os: {name: linux}", ""),
		Entry("for a port", sidecarWith("ports: [{containerPort: 53, hostPort: 53}]"), sidecarWith("ports: [{containerPort: 53, hostPort: 53, hostIP: 10.0.0.1}]"), "NodePorts"),
		Entry("not for a device that its node does not list", "", sidecarWith("resources: {limits: {example.test/gpu: 1}}"), ""),
		Entry("when only its equals could make room", critical+large, critical+large, "UnexpectedAdmissionError"),
	)

	It("stops the least pod that makes room for a critical one, and starts that afterwards", func() {
		simulate(1, func(w *world) {
			w.run("big", "nodeName: n0, "+large)
			w.run("small", "nodeName: n0, "+sidecarWith("resources: {requests: {cpu: 12}}"))
			w.run("idle", "nodeName: n0")
			w.wait(time.Minute)
			w.run("agent", "nodeName: n0, "+critical+sidecarWith("resources: {requests: {cpu: 1}}"))
			w.until(func() bool { return w.ready("agent") })
			w.Expect(w.pod("small").Status).To(And(HaveField("Phase", corev1.PodFailed), HaveField("Reason", "Preempting")))
			w.Expect(w.ready("big") && w.ready("idle")).To(BeTrue())
		})
	})

	It("starts no container that is root and must not be", func() {
		simulate(1, func(w *world) {
			const nonRoot = "nodeName: n0, securityContext: {runAsNonRoot: true, runAsUser: 1000}, "
			w.run("root", nonRoot+sidecarWith("securityContext: {runAsUser: 0}"))
			w.run("excused", nonRoot+sidecarWith("securityContext: {runAsUser: 0, runAsNonRoot: false}"))
			w.wait(time.Minute)
			w.Expect(w.pod("root").Status.InitContainerStatuses[0].State.Waiting).To(HaveField("Reason", "CreateContainerConfigError"))
			w.Expect(w.ready("excused")).To(BeTrue())
		})
	})

	It("keeps pods that arrived running, though they do not fit", func() {
		simulate(1, func(w *world) {
			for _, name := range []string{"a", "b"} {
				w.run(name, "nodeName: n0, "+large)
				w.patch("v1 Pod "+name, "status", `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`)
			}
			w.wait(time.Minute)
			w.Expect(w.ready("a") && w.ready("b")).To(BeTrue())
		})
	})
})

var _ = Describe("A claim", func() {
	const mounts = "volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]"
	share := func(w *world, mode, node string) {
		w.create("storage.k8s.io/v1 StorageClass disks")("provisioner: disks.example.test")
		w.create("v1 PersistentVolumeClaim data")("spec: {storageClassName: disks, accessModes: [%s], resources: {requests: {storage: 1Gi}}}", mode)
		w.run("first", "nodeName: n0, "+mounts)
		w.until(func() bool { return w.ready("first") })
		w.run("second", "nodeName: "+node+", "+mounts)
		w.wait(time.Minute)
	}

	DescribeTable("is shared as its access mode allows", func(mode, node string, shared bool) {
		simulate(2, func(w *world) {
			share(w, mode, node)
			w.Expect(w.ready("second")).To(Equal(shared))
			w.remove("v1 Pod first")
			w.Expect(w.until(func() bool { return w.ready("second") })).To(BeNumerically("<", 10*time.Second))
		})
	},
		Entry(nil, "ReadWriteOnce", "n0", true),
		Entry(nil, "ReadWriteOnce", "n1", false),
		Entry(nil, "ReadWriteMany", "n1", true),
		Entry(nil, "ReadWriteOncePod", "n0", false),
	)

	It("is shared if its driver attaches nothing", func() {
		simulate(2, func(w *world) {
			w.create("storage.k8s.io/v1 CSIDriver disks.example.test")("spec: {attachRequired: false}")
			share(w, "ReadWriteOnce", "n1")
			w.Expect(w.ready("second")).To(BeTrue())
		})
	})

	It("leaves a dead node six minutes after its pod is deleted by force", func() {
		simulate(2, func(w *world) {
			share(w, "ReadWriteOnce", "n1")
			w.must(w.PowerOff("n0"))
			w.wait(time.Hour)
			w.Expect(w.ready("second")).To(BeFalse())
			force := request(kube.Delete, "v1 Pod first")
			force.Delete.GracePeriodSeconds = new(int64(0))
			w.do(force)
			w.Expect(w.until(func() bool { return w.ready("second") })).To(BeNumerically("~", 6*time.Minute, 5*time.Second))
		})
	})
})

var _ = DescribeTable("A run names what its kubelets leave out", func(spec string, act func(*world), gap string) {
	var notes []string
	Expect(try(sim.Config{Note: func(note string) { notes = append(notes, note) }}, 1, func(w *world) {
		w.run("p", spec)
		w.wait(time.Minute)
		w.Expect(notes).To(BeEmpty())
		act(w)
		w.wait(time.Minute)
	})).To(Succeed())
	Expect(notes).To(ConsistOf(ContainSubstring(gap)))
},
	Entry("a hook", sidecarWith("lifecycle: {preStop: {httpGet: {port: 80}}}"), func(w *world) { w.remove("v1 Pod p") }, "preStop"),
	Entry("a probe", sidecarWith("livenessProbe: {httpGet: {port: 80}}"), func(w *world) { w.fail(kube.FailNotReady) }, "liveness"),
	Entry("pressure", "", func(w *world) {
		w.patch("v1 Node n0", "status", `status: {conditions: [{type: Ready, status: "True"}, {type: DiskPressure, status: "True"}]}`)
	}, "pressure"),
	Entry("a second admission", "nodeSelector: {zone: z0}", func(w *world) {
		w.patch("v1 Node n0", "", "metadata: {labels: {zone: z9}}")
		w.must(w.PowerOff("n0"))
		w.must(w.PowerOn("n0"))
	}, "no longer select"),
)
