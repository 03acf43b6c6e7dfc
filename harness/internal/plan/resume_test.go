package plan_test

import (
	"context"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/internal/cli"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/plan"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// momentsOf runs a rollout over a quorum, and returns the cluster after each change to a node or a pod while w-1 is worked on.
func momentsOf(ctx context.Context, core *engine.Subject) (moments [][]client.Object) {
	s := must(scenario.Load(scenarioFile(`cluster:
  nodes: [{name: w, count: 3, labels: {role: w}}]
  quorums: [{name: zk, namespace: data, members: 3, statefulSetOn: {role: w}}]`)))[0]
	s.Steps = []scenario.Step{{Apply: &must(scenario.Load(scenarioFile("cluster: {files: [" + must(os.Getwd()) + "/" + privateRolloutFile + "]}")))[0].Cluster.Objects[0]}}
	var world kube.Store
	// With the seed of the rehearsal, a replaced pod would get the UID that it had.
	must(engine.Run(ctx, engine.Request{Scenario: s, Subject: core, Seed: 7, Observe: func(e kube.Event) {
		c, ok := e.(*kube.Change)
		if !ok {
			return
		}
		world.Put(c.Key, c.New)
		node, _ := world.Get(kube.Key{Kind: kube.NodeKind, Name: "w-1"}).(*corev1.Node)
		if node != nil && core.Plugin.Stage(node) != "" && (c.Key.Kind == kube.NodeKind || c.Key.Kind == kube.PodKind) {
			var all []client.Object
			for _, kind := range world.Kinds() {
				all = append(all, world.List(kind, "", nil)...)
			}
			moments = append(moments, all)
		}
	}}))
	return moments
}

var _ = Describe("A dump taken during the work on a node", Ordered, func() {
	var (
		core    *engine.Subject
		moments [][]client.Object
	)
	BeforeAll(func(ctx context.Context) {
		core = must(loadCore())
		moments = momentsOf(ctx, core)
	})

	It("passes at any moment and repeats no finished node, or has no verdict while something is coming back", func(ctx context.Context) {
		var passed int
		for i, objects := range moments {
			in := must(plan.Read(core, nil, file(must(listOf(objects, "ConfigMap")))))
			p, outcome, err := plan.Rehearse(ctx, in, plan.Options{NoBudgets: true})
			if err != nil {
				Expect(err).To(MatchError(ContainSubstring("on its way back")), "moment %d", i)
				continue
			}
			if len(p.Missing) > 0 {
				Expect(p.Missing).To(ConsistOf(ContainSubstring("counts 3 ready")), "moment %d", i)
				continue
			}
			Expect(p.Passed).To(BeTrue(), "moment %d: %v", i, p.Sections())
			Expect(p.Seconds).To(BeNumerically("<", 11*60), "moment %d", i)
			Expect(outcome.Result.Reboots).NotTo(HaveKey("w-0"), "moment %d", i)
			passed++
		}
		Expect(passed).To(And(BeNumerically(">", 20), BeNumerically(">", len(moments)*2/3)))
	})

	It("rehearses a finished node too, if the rollout repeats", func(ctx context.Context) {
		standing := strings.Replace(string(must(os.ReadFile(privateRolloutFile))), "\nspec:\n", "\nspec:\n  repeatInterval: 24h\n", 1)
		in := must(plan.Read(core, nil, file(must(listOf(moments[0], "ConfigMap"))), file([]byte(standing))))
		p, outcome, err := plan.Rehearse(ctx, in, plan.Options{NoBudgets: true})
		Expect(err).NotTo(HaveOccurred())
		Expect(p.Passed).To(BeTrue())
		Expect(outcome.Result.Reboots).To(HaveKeyWithValue("w-0", 1))
	})

	It("has no verdict if it waits for a member that was starting, and fails if that was crashing", func(ctx context.Context) {
		rehearse := func(state corev1.ContainerState) cli.Status {
			objects := slices.Clone(moments[len(moments)-1])
			i := slices.IndexFunc(objects, func(obj client.Object) bool { return obj.GetName() == "zk-1" })
			pod := objects[i].(*corev1.Pod).DeepCopy()
			pod.Status.ContainerStatuses[0].Ready, pod.Status.ContainerStatuses[0].State = false, state
			for c := range pod.Status.Conditions {
				if condition := &pod.Status.Conditions[c]; condition.Type == corev1.PodReady || condition.Type == corev1.ContainersReady {
					condition.Status = corev1.ConditionFalse
				}
			}
			objects[i] = pod
			return quorate(ctx, "plan", file(must(listOf(objects))), "--no-budgets", "--timeline=false").status
		}
		Expect(rehearse(corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})).To(Equal(cli.NoVerdict))
		Expect(rehearse(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}})).To(Equal(cli.Violated))
	})

	It("gives a scenario no false alarm about its installer, and no password", func(ctx context.Context) {
		i := slices.IndexFunc(moments, func(objects []client.Object) bool {
			return slices.ContainsFunc(objects, func(obj client.Object) bool {
				pod, ok := obj.(*corev1.Pod)
				return ok && pod.Labels[v1alpha1.LabelStage] == v1alpha1.PodStageInstall && pod.Status.Phase == corev1.PodSucceeded
			})
		})
		a := quorate(ctx, "run", scenarioFile("cluster: {files: ["+file(must(listOf(moments[i])))+"]}"))
		Expect(a.status).To(Equal(cli.Held))
		Expect(a.leaks()).To(BeEmpty())
	})
})
