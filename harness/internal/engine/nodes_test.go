package engine_test

import (
	"context"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// rebootAt10s has a pod on n-1 order a reboot at about 10 s. That takes 15 to 25 s.
const rebootAt10s = `  - at: 10s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: reboot, namespace: app}
      spec: {nodeName: n-1, restartPolicy: Never, containers: [{name: reboot, image: reboot}]}
timing: {podStart: 0s, reboot: 20s}
`

func (p played) effects(of kube.EffectType) []float64 {
	return seconds(p, func(e *kube.Effect) bool { return e.Type == of })
}

func (p played) nodeChanges(match func(before, after *corev1.Node) bool) []float64 {
	return seconds(p, func(c *kube.Change) bool {
		before, _ := c.Old.(*corev1.Node)
		after, _ := c.New.(*corev1.Node)
		return c.Key.Kind == kube.NodeKind && match(before, after)
	})
}

func (p played) removals() []float64 {
	return p.nodeChanges(func(_, after *corev1.Node) bool { return after == nil })
}

// taintings gives the times at which a taint came or went.
func (p played) taintings(key string) []float64 {
	has := func(node *corev1.Node) bool {
		return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
	}
	return p.nodeChanges(func(before, after *corev1.Node) bool {
		return before != nil && after != nil && has(before) != has(after)
	})
}

func (p played) evictions() []float64 {
	return seconds(p, func(c *kube.Change) bool {
		return c.Key.Kind == kube.PodKind && c.Subresource == "eviction" && c.New.GetDeletionTimestamp() != nil
	})
}

func roughly(times ...float64) OmegaMatcher {
	matchers := make([]OmegaMatcher, len(times))
	for i, t := range times {
		matchers[i] = BeNumerically("~", t, 8)
	}
	return HaveExactElements(matchers)
}

var _ = Describe("An action on nodes", func() {
	toy := onConfigMaps(mirror)
	toy.Programs = func(_ *corev1.Pod, c *corev1.Container) *kube.Program {
		if c.Image != "reboot" {
			return nil
		}
		return &kube.Program{Start: func(p kube.Process) error {
			p.Report("Clock", p.Now().Format(time.RFC3339), nil)
			p.Reboot()
			return nil
		}}
	}
	told := func(steps string) played {
		GinkgoHelper()
		p := play(toy, base+"steps:\n"+steps)
		Expect(p.Result.Reason).To(BeEmpty())
		Expect(p.Unfired).To(BeEmpty())
		return p
	}

	DescribeTable("spoils a reboot",
		func(fault string, off, on []float64, bit bool) {
			p := told("  - {at: 0s, badReboot: {" + fault + "}}\n" + rebootAt10s)
			Expect(p.effects(kube.EffectReboot)).To(about(10))
			Expect(p.effects(kube.EffectPowerOff)).To(roughly(off...))
			Expect(p.effects(kube.EffectPowerOn)).To(roughly(on...))
			Expect(p.Result.Faults).To(HaveExactElements(HaveField("TookEffect", bit)))
		},
		Entry("Slow", "mode: Slow, delay: 1m", []float64{10}, []float64{90}, true),
		Entry("Late", "mode: Late, delay: 40s, node: n-1", []float64{50}, []float64{70}, true),
		Entry("Late, until healed", "mode: Late, delay: 5m, for: 1m", []float64{60}, []float64{80}, true),
		Entry("Ignored", "mode: Ignored, selector: {role: db}", nil, nil, true),
		Entry("NeverReturns", "mode: NeverReturns", []float64{10}, nil, true),
		Entry("NeverReturns, until healed", "mode: NeverReturns, for: 3m", []float64{10}, []float64{180}, true),
		Entry("DiesLater", "mode: DiesLater, delay: 2m", []float64{10, 150}, []float64{30}, true),
		Entry("DiesLater, healed first", "mode: DiesLater, delay: 2m, for: 1m", []float64{10}, []float64{30}, false),
		Entry("on another node", "mode: NeverReturns, node: n-0", []float64{10}, []float64{30}, false),
		Entry("on other labels", "mode: Ignored, selector: {role: web}", []float64{10}, []float64{30}, false),
	)

	It("leaves someone else's reboot alone", func() {
		p := told("  - {at: 0s, badReboot: {mode: NeverReturns}}\n  - {at: 1s, rebootNode: {node: n-1, down: 9s}}\n")
		Expect(p.effects(kube.EffectPowerOn)).To(about(10))
	})

	It("drains within the budget, and uncordons", func() {
		p := told("  - {at: 1s, drain: {node: n-0, for: 1m}}\n  - {at: 2s, drain: {node: n-1, for: 3m}}\n")
		Expect(p.evictions()).To(roughly(1, 66), "the second waits for the first member's return")
		Expect(p.healings()).To(about(61, 182))
		Expect(p.World.List(kube.NodeKind, "", nil)).To(HaveEach(HaveField("Spec.Unschedulable", false)))
	})

	DescribeTable("taints, drains, removes and replaces a node, once its annotation allows",
		func(like, taint, guard string) {
			p := told(`  - {at: 0s, patch: {kind: Node, name: n-1, merge: {metadata: {labels: {later: x}, annotations: {` + guard + `: "true"}}}}}
  - {at: 1s, autoscaler: {node: n-1, like: ` + like + `, replaceAfter: 1m}}
  - {at: 20s, patch: {kind: Node, name: n-1, merge: {metadata: {annotations: null}}}}
`)
			Expect(p.taintings(taint)).To(about(20))
			Expect(p.evictions()).To(about(50))
			Expect(p.removals()).To(roughly(58))
			Expect(p.healings()).To(about(p.removals()[0] + 60))
			Expect(p.World.Get(kube.Key{Kind: kube.NodeKind, Name: "n-1-r1"}).GetLabels()).To(And(HaveKeyWithValue("role", "db"), Not(HaveKey("later"))))
			Expect(p.World.PodsOn("n-1-r1")).To(HaveLen(1))
		},
		Entry(nil, "ClusterAutoscaler", "ToBeDeletedByClusterAutoscaler", "cluster-autoscaler.kubernetes.io/scale-down-disabled"),
		Entry(nil, "Karpenter", "karpenter.sh/disrupted", "karpenter.sh/do-not-disrupt"),
	)

	DescribeTable("removes the nodes that stay of no use",
		func(rule, step string, removed ...float64) {
			p := told(`  - {at: 0s, patch: {kind: Node, name: n-1, merge: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}}}}
  - {at: 0s, autoscaler: {like: Karpenter, notice: 10s, ` + rule + "}}\n  - {at: 0s, " + step + "}\n")
			Expect(p.removals()).To(roughly(removed...))
		},
		Entry("NotReady, though protected", "notReadyFor: 2m", "rebootNode: {node: n-1}", 177.5),
		Entry("not one that is back in time", "notReadyFor: 2m", "rebootNode: {node: n-1, down: 150s}"),
		Entry("not one of other labels", "notReadyFor: 2m, selector: {role: web}", "rebootNode: {node: n-1}"),
		Entry("none once it has stopped", "notReadyFor: 2m, for: 2m", "rebootNode: {node: n-1}"),
		Entry("cordoned and empty", "cordonedFor: 1m", "drain: {node: n-0}", 75.0),
		Entry("not a protected one", "cordonedFor: 1m", "drain: {node: n-1}"),
		Entry("not one with pods", "cordonedFor: 1m", "cordon: {node: n-0}"),
	)

	It("gives back a node that it could not drain", func() {
		p := told("  - {at: 0s, pdbStall: {namespace: app, name: db}}\n  - {at: 1s, autoscaler: {node: n-1, for: 2m}}\n")
		Expect(p.taintings("ToBeDeletedByClusterAutoscaler")).To(about(1, 121))
		Expect(p.removals()).To(BeEmpty())
	})

	It("has a kubelet report Ready=False until healed", func() {
		Expect(told("  - {at: 10s, notReady: {node: n-1, for: 2m}}\n").taintings(corev1.TaintNodeNotReady)).To(roughly(10, 130))
	})

	It("lets a node stand still, so that it misses its heartbeats, and go on without a boot", func() {
		p := told("  - {at: 10s, pauseNode: {node: n-1, for: 2m}}\n")
		Expect(p.taintings(corev1.TaintNodeUnreachable)).To(roughly(57.5, 130))
		Expect(p.effects(kube.EffectPowerOn)).To(BeEmpty())
	})

	It("ends a pause with a loss of power", func() {
		p := told("  - {at: 10s, pauseNode: {node: n-1, for: 10m}}\n  - {at: 20s, rebootNode: {node: n-1, down: 100s}}\n")
		Expect(p.taintings(corev1.TaintNodeUnreachable)).To(roughly(57.5, 120))
		Expect(p.effects(kube.EffectResume)).To(BeEmpty())
	})

	DescribeTable("powers a node off once its pods have stopped, if its shutdown is graceful", func(step string, off float64) {
		p := told(step + "timing: {podStart: 0s, podStop: 1m, shutdownGracePeriod: 30s}\n")
		Expect(p.effects(kube.EffectPowerOff)).To(roughly(off))
	},
		Entry("someone else's", "  - {at: 10s, rebootNode: {node: n-1, down: 20s, graceful: true}}\n", 30.0),
		Entry("not a loss of power", "  - {at: 10s, rebootNode: {node: n-1, down: 20s}}\n", 10.0),
	)

	It("makes a node's clock wrong for its programs and in what its kubelet reports, until healed", func() {
		p := told("  - {at: 0s, clockSkew: {node: n-1, ahead: 1h, for: 15s}}\n" + rebootAt10s)
		hourAhead := p.Zero.Add(time.Hour + 10*time.Second)
		Expect(seconds(p, func(e *kube.Effect) bool {
			seen, _ := time.Parse(time.RFC3339, e.Name)
			return seen.Sub(hourAhead).Abs() < 2*time.Second
		})).To(HaveLen(1))
		ended := p.World.Get(kube.Key{Kind: kube.PodKind, Namespace: "app", Name: "reboot"}).(*corev1.Pod).Status.ContainerStatuses[0].State.Terminated
		Expect(ended.StartedAt.Time).To(BeTemporally("~", hourAhead, 2*time.Second))
		Expect(ended.FinishedAt.Time).To(BeTemporally("~", p.Zero.Add(30*time.Second), 8*time.Second))
	})
})

var _ = DescribeTable("An operator that caches Leases",
	func(namespaces map[string]cache.Config, wanted OmegaMatcher) {
		var ages []time.Duration
		op := onConfigMaps(func(ctx context.Context, c client.Client, _ *corev1.ConfigMap) error {
			var leases coordinationv1.LeaseList
			err := c.List(ctx, &leases)
			ages = nil
			for i := range leases.Items {
				ages = append(ages, time.Since(leases.Items[i].Spec.RenewTime.Time), time.Since(leases.Items[i].ManagedFields[0].Time.Time))
			}
			slices.Sort(ages)
			return err
		})
		op.Options = func(o *manager.Options) { o.Cache.DefaultNamespaces = namespaces }
		p := play(op, base+`steps:
  - {at: 2m, rebootNode: {node: n-1}}
  - {at: 3m, patch: {kind: ConfigMap, namespace: app, name: a, merge: {data: {v: "1"}}}}
`)
		Expect(p.Result.Verdict).To(Equal(trace.Pass))
		Expect(ages).To(wanted)
		Expect(seconds(p, func(c *kube.Change) bool { return c.Key.Kind == kube.LeaseKind })).To(BeEmpty())
	},
	Entry("sees the renewals of the nodes that are up", nil, func() OmegaMatcher {
		fresh, old := BeNumerically("<", 11*time.Second), BeNumerically("~", 65*time.Second, 6*time.Second)
		return HaveExactElements(fresh, fresh, fresh, fresh, old, old)
	}()),
	Entry("sees none from its own namespace", map[string]cache.Config{"app": {}}, BeEmpty()),
)

var _ = It("refuses a check on the renewals of a node's Lease", func() {
	req := mustRequest(onConfigMaps(mirror), base+"expect: [{atEnd: {kind: Lease, namespace: kube-node-lease, name: n-0, cel: has(object.spec.renewTime)}}]\n")
	Expect(engine.Validate(req.Scenario, req.Subject, simulated.New())).To(MatchError(ContainSubstring("renewals are not recorded")))
})
