package cluster_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

func affinity(kind, app, key string) string {
	return "affinity: {" + kind + ": {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: " + key + ", labelSelector: {matchLabels: {app: " + app + "}}}]}}"
}

const large = "initContainers: [{name: large, image: i, resources: {requests: {cpu: 20}}}]"

var _ = Describe("The scheduler", func() {
	// Nodes n0 and n2 are in zone z0, and n1 is in z1.
	DescribeTable("places four replicas", func(spec string, want any) {
		simulate(3, func(w *world) {
			w.workload("Deployment", "a", 4, spec)
			w.wait(time.Minute)
			w.Expect(w.placement()).To(want.(OmegaMatcher))
		})
	},
		Entry("apart by default", "", ContainElements("n0", "n1", "n2")),
		Entry("by node selector", "nodeSelector: {zone: z1}", ConsistOf("n1", "n1", "n1", "n1")),
		Entry("by requests", large, ConsistOf("n0", "n1", "n2", "")),
		Entry("by anti-affinity", affinity("podAntiAffinity", "a", "zone"), ConsistOf("n1", BeElementOf("n0", "n2"), "", "")),
		Entry("by affinity to each other", affinity("podAffinity", "a", "kubernetes.io/hostname"), Or(HaveEach("n0"), HaveEach("n1"), HaveEach("n2"))),
		Entry("by affinity to nothing", affinity("podAffinity", "b", "zone"), HaveEach("")),
		Entry("by topology spread", "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: a}}}]",
			ConsistOf("n0", "n1", "n1", "n2")),
	)

	It("says why a pod fits nowhere, and places it when that changes", func() {
		simulate(3, func(w *world) {
			w.patch("v1 Node n0", "", "spec: {unschedulable: true}")
			w.patch("v1 Node n1", "", "spec: {taints: [{key: k, value: v, effect: NoSchedule}]}")
			w.run("hermit", "nodeName: n2, "+affinity("podAntiAffinity", "p", "kubernetes.io/hostname"))
			w.run("p", "")
			w.wait(time.Minute)
			w.Expect(kube.PodCondition(w.pod("p"), corev1.PodScheduled).Message).To(Equal("0/3 nodes are available: " +
				"1 node(s) didn't match pod anti-affinity rules, 1 node(s) had untolerated taint {k: v}, 1 node(s) were unschedulable."))
			w.patch("v1 Node n0", "", "spec: {unschedulable: false}")
			w.until(func() bool { return w.pod("p").Spec.NodeName == "n0" })
		})
	})

	It("keeps a pod with its volume", func() {
		simulate(3, func(w *world) {
			w.create("storage.k8s.io/v1 StorageClass local")("{provisioner: example.test/local, volumeBindingMode: WaitForFirstConsumer}")
			w.create("v1 PersistentVolumeClaim data")("spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
			w.workload("StatefulSet", "db", 1, "volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]")
			w.until(func() bool { return w.ready("db-0") })
			home := w.pod("db-0").Spec.NodeName
			w.patch("v1 Node "+home, "", "spec: {unschedulable: true}")
			w.remove("v1 Pod db-0")
			w.wait(time.Minute)
			w.Expect(w.placement()).To(ConsistOf(""))
			w.patch("v1 Node "+home, "", "spec: {unschedulable: false}")
			w.until(func() bool { return w.pod("db-0").Spec.NodeName == home })
		})
	})

	It("preempts a lesser pod", func() {
		simulate(1, func(w *world) {
			w.create("scheduling.k8s.io/v1 PriorityClass high")("value: 10")
			w.run("lesser", large)
			w.run("bystander", "")
			w.wait(time.Minute)
			w.run("greater", "priorityClassName: high, "+large)
			w.until(func() bool { return w.ready("greater") })
			w.Expect(w.pod("lesser")).To(BeNil())
			w.Expect(w.ready("bystander")).To(BeTrue())
		})
	})

	It("gives no verdict on another scheduler's pod", func() {
		err := try(sim.Config{}, 1, func(w *world) {
			w.run("p", "schedulerName: volcano")
			w.wait(time.Minute)
		})
		Expect(err).To(And(MatchError(kube.IsNotModelled, "IsNotModelled"), MatchError(ContainSubstring("volcano"))))
	})
})
