package plan_test

import (
	"context"
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/cli"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/plan"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

const relaxed = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: ledger}, spec: {minAvailable: 0}}"

var _ = Describe("A dump", func() {
	var cluster []client.Object
	settled := sync.OnceValue(func() []client.Object { return must(settle(context.Background(), must(os.ReadFile(clusterFile)))) })
	BeforeEach(func() {
		cluster = nil
		for _, obj := range settled() {
			cluster = append(cluster, obj.DeepCopyObject().(client.Object))
		}
	})
	dumped := func(without ...string) string { return file(must(listOf(cluster, without...))) }
	rollout := func(more string) string { return file(append(must(os.ReadFile(rolloutFile)), more...)) }
	edited := func(from, to string) string {
		return text(strings.Replace(string(must(os.ReadFile(rolloutFile))), from, to, 1))
	}
	editPod := func(prefix string, edit func(*corev1.Pod)) {
		i := slices.IndexFunc(cluster, func(o client.Object) bool {
			return kube.KeyOf(o).Kind == kube.PodKind && strings.HasPrefix(o.GetName(), prefix)
		})
		edit(cluster[i].(*corev1.Pod))
	}

	It("shows every hazard, also on the nodes that a stuck rollout never reaches", func(ctx context.Context) {
		a := quorate(ctx, "plan", dumped(), rolloutFile)
		Expect(a.status).To(Equal(cli.Violated))
		Expect(a.order()).To(Equal([]string{"n0", "n1"}))
		Expect(a.about(plan.BlockingBudget)).To(ConsistOf("PodDisruptionBudget default/ledger"))
		Expect(a.about(plan.Stranded)).To(ConsistOf("StatefulSet default/cache", HavePrefix("ReplicaSet default/ledger-"), "StatefulSet default/db"))
		Expect(a.about(plan.LostPod)).To(ConsistOf("Pod default/scratch"))
		Expect(a.about(plan.LostData)).To(ConsistOf("Pod default/scratch"))
		Expect(a.about(plan.Unprotected)).To(ConsistOf("StatefulSet default/cache", "StatefulSet default/db"))
		Expect(a.about(plan.Violation)).To(BeEmpty())
		Expect(os.ReadFile(filepath.Join(a.out, "plan.html"))).To(And(ContainSubstring("would not finish"), ContainSubstring("default/ledger")))
	})

	It("tries a fix given as a manifest, and estimates from the timings given", func(ctx context.Context) {
		a := quorate(ctx, "plan", dumped(), text(relaxed), rolloutFile, "--reboot", "20m")
		Expect(a.status).To(Equal(cli.Held))
		Expect(a.order()).To(Equal([]string{"n0", "n1", "n2"}))
		Expect(a.Seconds).To(BeNumerically("~", 3600, 1000))
		Expect(a.about(plan.BlockingBudget)).To(BeEmpty())
		Expect(a.about(plan.LeftPending)).To(BeEmpty())
		Expect(a.output).To(ContainSubstring("2 of 3 nodes done"))
	})

	It("finishes on nodes whose names are too long for a hostname label", func(ctx context.Context) {
		var nodes string
		for _, end := range []string{"0", "1"} {
			nodes += "{apiVersion: v1, kind: Node, metadata: {name: " + strings.Repeat("n", 63) + end + ", uid: node-" + end + `},
  status: {conditions: [{type: Ready, status: "True"}], allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}}
---
`
		}
		a := quorate(ctx, "plan", "--no-pods", "--no-budgets", text(nodes+`{apiVersion: quorate.dev/v1alpha1, kind: NodeRollout, metadata: {name: kernel},
  spec: {nodeSelector: {}, installer: {image: example.test/installer:v1}}}`))
		Expect(a.status).To(Equal(cli.Held), a.output)
	})

	It("waits for a window that is days away", func(ctx context.Context) {
		a := quorate(ctx, "plan", dumped(), text(relaxed), rollout(`  windows: [{days: [Sat], start: "12:00", end: "14:00"}]`))
		Expect(a.status).To(Equal(cli.Held))
		Expect(a.Seconds).To(BeNumerically("~", 5*24*3600, 3600))
	})

	It("rehearses the guide's rollout on every node, whatever skipIf would say", func(ctx context.Context) {
		_, guide, _ := strings.Cut(string(must(os.ReadFile("../../../docs/from-kured.md"))), "```yaml\n")
		guide, _, _ = strings.Cut(guide, "---")
		cluster = slices.DeleteFunc(cluster, func(o client.Object) bool { return o.GetName() == "scratch" })
		a := quorate(ctx, "plan", dumped(), text(relaxed), text(guide))
		Expect(a.status).To(Equal(cli.Held))
		Expect(a.order()).To(Equal([]string{"n0", "n1", "n2"}))
		Expect(os.ReadFile(filepath.Join(a.out, "results.json"))).To(MatchRegexp(`"n2": 1`))
	})

	It("is blocked by a Quorum that matches too little", func(ctx context.Context) {
		quorum := "{apiVersion: quorate.dev/v1alpha1, kind: Quorum, metadata: {name: db}, spec: {members: 3, selector: {matchLabels: {app: db}}}}"
		a := quorate(ctx, "plan", dumped(), text(relaxed), text(quorum), rolloutFile)
		Expect(a.status).To(Equal(cli.Violated))
		Expect(a.about("Quorums that match too little")).To(ConsistOf("Quorum default/db"))
		Expect(a.about(plan.Unprotected)).To(ConsistOf("StatefulSet default/cache"))
	})

	It("is blocked by a bare pod, unless the rollout says force", func(ctx context.Context) {
		a := quorate(ctx, "plan", dumped(), text(relaxed), edited("{force: true}", "{}"))
		Expect(a.status).To(Equal(cli.Violated))
		Expect(a.about(plan.BlockingPod)).To(ConsistOf("Pod default/scratch"))
		Expect(a.about(plan.LostPod)).To(BeEmpty())
	})

	It("keeps an unready pod unready, and so finds the budget that it uses up", func(ctx context.Context) {
		editPod("web-", func(pod *corev1.Pod) { pod.Status.Conditions, pod.Status.ContainerStatuses[0].Ready = nil, false })
		Expect(quorate(ctx, "plan", dumped(), rolloutFile).about(plan.BlockingBudget)).To(ContainElement("PodDisruptionBudget default/web"))
	})

	It("does not blame a budget that gave way before something else stuck", func(ctx context.Context) {
		editPod("web-", func(pod *corev1.Pod) {
			pod.Spec.NodeName, pod.Status.Conditions, pod.Status.ContainerStatuses[0].Ready = "n0", nil, false
		})
		Expect(quorate(ctx, "plan", dumped(), rolloutFile).about(plan.BlockingBudget)).To(ConsistOf("PodDisruptionBudget default/ledger"))
	})

	It("is blocked by someone else's cordon, and leaves that node alone", func(ctx context.Context) {
		cordoned := text("{apiVersion: v1, kind: Node, metadata: {name: n0}, spec: {unschedulable: true}}")
		a := quorate(ctx, "plan", dumped(), text(relaxed), cordoned, rolloutFile)
		Expect(a.status).To(Equal(cli.Violated))
		Expect(a.about(plan.CordonedNode)).To(ConsistOf("Node n0"))
		Expect(a.order()).To(BeEmpty())
		Expect(quorate(ctx, "plan", dumped(), text(relaxed), cordoned, rollout("  maxUnavailable: 2")).order()).To(Equal([]string{"n1", "n2"}))
	})

	It("names the pod that a taint leaves pending", func(ctx context.Context) {
		tainted := text("{apiVersion: v1, kind: Node, metadata: {name: n0}, spec: {taints: [{key: retired, effect: NoSchedule}]}}")
		Expect(quorate(ctx, "plan", dumped(), text(relaxed), tainted, rolloutFile).about(plan.LeftPending)).To(ConsistOf("StatefulSet default/cache"))
	})

	It("names a taint that would keep the installer off a node", func(ctx context.Context) {
		const kind = "Taints that the rollout does not tolerate"
		tainted := text("{apiVersion: v1, kind: Node, metadata: {name: n2}, spec: {taints: [{key: gpu, effect: NoExecute}]}}")
		Expect(quorate(ctx, "plan", dumped(), tainted, rolloutFile).about(kind)).To(ConsistOf("Node n2"))
		tolerant := edited("installer: {", "installer: {tolerations: [{key: gpu, operator: Exists}], ")
		Expect(quorate(ctx, "plan", dumped(), tainted, tolerant).about(kind)).To(BeEmpty())
	})

	It("counts a budget as protection for a pod that is left in place, unless eviction is disabled", func(ctx context.Context) {
		editPod("db-", func(pod *corev1.Pod) {
			pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		})
		budgets := text(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: db}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: cache}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: cache}}}}`)
		a := quorate(ctx, "plan", dumped(), budgets, rolloutFile)
		Expect(a.about(plan.BypassedBudget)).To(BeEmpty())
		Expect(a.about(plan.Unprotected)).To(BeEmpty())
		a = quorate(ctx, "plan", dumped(), budgets, edited("force: true", "force: true, disableEviction: true"))
		Expect(a.about(plan.BypassedBudget)).To(ContainElement("PodDisruptionBudget default/db"))
		Expect(a.about(plan.Unprotected)).To(ConsistOf("StatefulSet default/cache", "StatefulSet default/db"))
	})

	It("is blocked by the budget of a pod that is left in place", func(ctx context.Context) {
		editPod("db-", func(pod *corev1.Pod) {
			pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		})
		strict := text("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: db}, spec: {maxUnavailable: 0, selector: {matchLabels: {app: db}}}}")
		a := quorate(ctx, "plan", dumped(), text(relaxed), strict, rolloutFile)
		Expect(a.status).To(Equal(cli.Violated))
		Expect(a.about(plan.BlockingBudget)).To(ConsistOf("PodDisruptionBudget default/db"))
	})

	It("finds a static etcd and another operator's stateful pods unprotected", func(ctx context.Context) {
		editPod("scratch", func(pod *corev1.Pod) {
			pod.Name, pod.Annotations = "etcd-n0", map[string]string{corev1.MirrorPodAnnotationKey: "hash"}
		})
		editPod("db-", func(pod *corev1.Pod) {
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.test/v1", Kind: "PodSet", Name: "s", UID: "s", Controller: new(true)}}
		})
		Expect(quorate(ctx, "plan", dumped("StatefulSet"), rolloutFile).about(plan.UnprotectedOther)).To(ConsistOf("Pod default/etcd-*", "PodSet default/s"))
	})

	It("is blocked by a protected pod that a drain would pass over", func(ctx context.Context) {
		a := quorate(ctx, "plan", dumped(), rollout("  protectedPods: {matchLabels: {app: agent}}"))
		Expect(a.about(plan.BlockingPod)).To(HaveLen(3))
	})

	It("is rehearsed despite device claims and others' finalizers", func(ctx context.Context) {
		editPod("cache-", func(pod *corev1.Pod) {
			pod.Finalizers = []string{"example.test/cleanup"}
			pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimName: new("gpu")}}
			pod.Spec.Containers[0].Resources.Claims = []corev1.ResourceClaim{{Name: "gpu"}}
		})
		a := quorate(ctx, "plan", dumped("StatefulSet"), text(relaxed), rolloutFile)
		Expect(a.status).To(Equal(cli.Held))
		Expect(a.about(plan.Stranded)).To(ContainElement("StatefulSet default/cache"), "its pod was replaced")
		Expect(a.Assumptions).To(ContainElements(HavePrefix("Devices"), HavePrefix("Finalizers")))
	})

	It("follows a rollout that is in the dump from the start", func(ctx context.Context) {
		running := strings.Replace(string(must(os.ReadFile(rolloutFile))), "name: kernel", "name: kernel, uid: k, generation: 1", 1)
		a := quorate(ctx, "plan", dumped(), text(relaxed), text(running))
		Expect(a.status).To(Equal(cli.Held))
		Expect(a.Order).To(And(HaveLen(3), HaveEach(HaveField("Seconds", BeNumerically(">", 45)))))
		Expect(a.about(plan.LostPod)).To(ConsistOf("Pod default/scratch"))
	})

	It("brings back the pod of a controller that is not simulated", func(ctx context.Context) {
		editPod("scratch", func(pod *corev1.Pod) {
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.test/v1", Kind: "PodSet", Name: "s", UID: "s", Controller: new(true)}}
		})
		foreign := text("{apiVersion: example.test/v1, kind: PodSet, metadata: {name: s, namespace: default, uid: s}}")
		in := must(plan.Read(must(loadCore()), nil, dumped(), foreign, text(relaxed), rolloutFile))
		p, outcome, err := plan.Rehearse(ctx, in, plan.Options{})
		Expect(err).NotTo(HaveOccurred())
		Expect(p.IgnoredKinds).To(ConsistOf("CustomResourceDefinition.apiextensions.k8s.io (3)", "Lease.coordination.k8s.io (3)", "PodSet.example.test (1)"))
		Expect(outcome.World.Get(kube.Key{Kind: kube.PodKind, Namespace: "default", Name: "scratch"})).To(HaveField("Status.Phase", corev1.PodRunning))
	})

	DescribeTable("in cluster.files keeps every pod as it was", func(ctx context.Context, without ...string) {
		s := must(scenario.Load(text("{apiVersion: quorate.dev/v1alpha1, kind: Scenario, metadata: {name: idle}, cluster: {files: [" + dumped(without...) + "]}}")))[0]
		Expect(scenario.Marshal(s)).NotTo(ContainSubstring(base64.StdEncoding.EncodeToString([]byte("correct-horse"))))
		outcome := must(engine.Run(ctx, engine.Request{Scenario: s, Subject: must(loadCore())}))
		Expect(outcome.Result.Verdict).To(Equal(trace.Pass))
		facts := func(objects []client.Object) (pods [][]any) {
			for _, obj := range objects {
				if pod, ok := obj.(*corev1.Pod); ok {
					pods = append(pods, []any{pod.UID, pod.Spec.NodeName, pod.OwnerReferences, pod.Status.PodIP, pod.DeletionTimestamp})
				}
			}
			return pods
		}
		Expect(facts(outcome.World.List(kube.PodKind, "", nil))).To(And(HaveLen(10), Equal(facts(cluster))))
	},
		Entry("whole"),
		Entry("without history", "ControllerRevision"),
		Entry("without ReplicaSets", "ReplicaSet"),
		Entry("without any controller", "ControllerRevision", "ReplicaSet", "Deployment", "StatefulSet", "DaemonSet"),
	)

	It("takes faults in a scenario, on the simulator alone", func(ctx context.Context) {
		foreign := text("{apiVersion: example.test/v1, kind: PodSet, metadata: {name: s, uid: s}}")
		s := text(`{apiVersion: quorate.dev/v1alpha1, kind: Scenario, metadata: {name: outage}, cluster: {files: [` + dumped() + `, ` + foreign + `]},
  steps: [{at: 1s, rebootNode: {node: n0, down: 2m}}],
  expect: [{atEnd: {kind: Pod, namespace: default, name: cache-0, cel: "object.status.containerStatuses[0].restartCount == 1"}}]}`)
		a := quorate(ctx, "run", s)
		Expect(a.status).To(Equal(cli.Held))
		Expect(a.output).To(ContainSubstring("PodSet.example.test (1)"))
		a = quorate(ctx, "run", s, "--backend", "envtest")
		Expect(a.status).To(Equal(cli.BadInput))
		Expect(a.output).To(ContainSubstring("cannot load one"))
	})

	It("of nodes, namespaces, pods and budgets alone can be rehearsed, with its gaps named", func(ctx context.Context) {
		a := quorate(ctx, "plan", text(relaxed), rolloutFile, dumped("ControllerRevision", "ReplicaSet", "Deployment", "StatefulSet", "DaemonSet",
			"Secret", "PersistentVolume", "PersistentVolumeClaim"))
		Expect(a.status).To(Equal(cli.Held))
		Expect(a.Assumptions).To(ContainElements(ContainSubstring("rebuilt from their pods"), ContainSubstring("Volumes that the dump lacks")))
	})

	DescribeTable("is bad input", func(ctx context.Context, args func() []string, cause string) {
		a := quorate(ctx, append([]string{"plan"}, args()...)...)
		Expect(a.status).To(Equal(cli.BadInput))
		Expect(a.output).To(ContainSubstring(cause))
	},
		Entry("when absent", func() []string { return []string{rolloutFile} }, "kubectl get"),
		Entry("with no rollout", func() []string { return []string{dumped()} }, "no NodeRollout"),
		Entry("with a misspelt field", func() []string { return []string{dumped(), rollout("  maxUnavailible: 2")} }, "maxUnavailible"),
		Entry("with a misspelt kind", func() []string {
			return []string{dumped(), rolloutFile, text("{apiVersion: quorate.dev/v1alpha1, kind: Quorom, metadata: {name: q}}")}
		}, "Quorom"),
		Entry("with a start before it was taken", func() []string { return []string{dumped(), rolloutFile, "--start", "2020-01-01T00:00:00Z"} }, "before the dump"),
	)
})
