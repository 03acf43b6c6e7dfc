package engine_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

const editAt10s = "  - {at: 10s, patch: {kind: ConfigMap, namespace: app, name: a, merge: {data: {v: \"1\"}}}}\n"

var _ = Describe("An action", func() {
	toy := onConfigMaps(mirror)
	passes := func(p played) {
		GinkgoHelper()
		Expect(p.Result).To(And(HaveField("Reason", ""), HaveField("Violations", BeEmpty()), HaveField("Verdict", trace.Pass)))
	}
	cordons := func(p played) []float64 {
		return seconds(p, func(c *kube.Change) bool {
			node, ok := c.New.(*corev1.Node)
			return ok && node.Spec.Unschedulable != c.Old.(*corev1.Node).Spec.Unschedulable
		})
	}

	DescribeTable("on the controller holds its write back until the fault heals",
		func(step string, writeAt, healedAt float64, bit bool) {
			p := play(toy, base+"steps:\n  - "+step+"\n"+editAt10s)
			passes(p)
			Expect(p.secretWrites()).To(about(writeAt))
			Expect(p.healings()).To(about(healedAt))
			Expect(p.Result.Faults).To(HaveExactElements(HaveField("TookEffect", bit)))
		},
		Entry("informerLag", "{at: 5s, informerLag: {kind: ConfigMap, delay: 20s, for: 1m}}", 30.0, 65.0, true),
		Entry("informerLag, healed early", "{at: 5s, informerLag: {delay: 5m, for: 15s}}", 20.0, 20.0, true),
		Entry("informerLag on another kind", "{at: 5s, informerLag: {kind: Node, delay: 20s, for: 1m}}", 10.0, 65.0, false),
		Entry("watchBreak", "{at: 5s, watchBreak: {kind: ConfigMap, for: 30s}}", 35.0, 35.0, true),
		Entry("crashController", "{at: 8s, crashController: {}}", 13.0, 13.0, true),
		Entry("crashController on an older view", "{at: 11s, crashController: {down: 1s, staleBy: 1s}}", 10.0, 14.0, true),
		Entry("apiFault with a delay", "{at: 5s, apiFault: {verb: patch, delay: 7s, count: 1}}", 17.0, 17.0, true),
		Entry("apiFault with errors", "{at: 5s, apiFault: {kind: Secret, error: ServerError, count: 9}}", 12.6, 11.3, true),
		Entry("apiFault that forbids", "{at: 5s, apiFault: {kind: Secret, error: Forbidden, count: 9}}", 12.6, 11.3, true),
		Entry("apiFault with a lost reply", "{at: 5s, apiFault: {error: LostReply, count: 1}}", 10.0, 10.0, true),
		Entry("apiFault that skips the only call", "{at: 5s, apiFault: {error: Conflict, skip: 1, for: 1m}}", 10.0, 65.0, false),
	)

	DescribeTable("crashes the controller between two writes",
		func(step string) {
			p := play(onConfigMaps(func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) error {
				if err := label(ctx, c, "first", cm.Data["v"]); err != nil {
					return err
				}
				return label(ctx, c, "second", cm.Data["v"])
			}), base+"steps:\n  - "+step+"\n"+editAt10s)
			passes(p)
			Expect(p.secretWrites()).To(about(10, 15))
		},
		Entry("by afterWrites", "{at: 0s, crashController: {afterWrites: 1}}"),
		Entry("by the afterWrite trigger", "{afterWrite: 1, crashController: {}}"),
		Entry("by a check", `{when: {kind: Secret, namespace: app, name: first, cel: 'object.metadata.labels.v == "1"'}, crashController: {}}`),
	)

	It("applies over what the last apply set, and keeps other writers' fields", func() {
		p := play(toy, base+`steps:
  - {at: 1s, patch: {kind: ConfigMap, namespace: app, name: a, merge: {data: {theirs: kept}}}}
  - {at: 2s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {v: "2"}}}
  - {at: 3s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: fresh}}}
`)
		passes(p)
		Expect(p.World.Get(kube.Key{Kind: kube.ConfigMapKind, Namespace: "app", Name: "a"})).To(HaveField("Data", Equal(map[string]string{"v": "2", "theirs": "kept"})))
		Expect(p.World.Get(kube.Key{Kind: kube.ConfigMapKind, Namespace: "fresh", Name: "b"})).NotTo(BeNil())
	})

	It("forbids a dry run", func() {
		var err error
		passes(play(onConfigMaps(func(ctx context.Context, c client.Client, _ *corev1.ConfigMap) error {
			err = c.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "app", Name: "dry"}}, client.DryRunAll)
			return nil
		}), base+"steps:\n  - {at: 5s, apiFault: {verb: create, error: Forbidden}}\n"+editAt10s))
		Expect(err).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
	})

	It("heals two delays only when a call that met both has ended", func() {
		const delay = "  - {at: 5s, apiFault: {verb: patch, delay: 20s, for: 6s}}\n"
		p := play(toy, base+"steps:\n"+delay+delay+editAt10s)
		Expect(p.secretWrites()).To(about(50))
		Expect(p.healings()).To(about(51, 51))
	})

	Describe("that applies an object which is being deleted", func() {
		const steps = `steps:
  - {at: 1s, patch: {kind: ConfigMap, namespace: app, name: a, merge: {metadata: {finalizers: [example.test/hold]}}}}
  - {at: 2s, delete: {kind: ConfigMap, namespace: app, name: a}}
  - {at: 3s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {v: "1"}}}
  - {at: 4s, patch: {kind: ConfigMap, namespace: app, name: a, merge: {data: {w: "2"}}}}
`
		const expect = `expect: [{atEnd: {kind: ConfigMap, namespace: app, name: a, cel: 'object.data == {"v": "1", "w": "2"}'}}]` + "\n"

		It("creates it once it has gone, before later edits", func() {
			p := play(toy, base+steps+"  - {at: 30s, patch: {kind: ConfigMap, namespace: app, name: a, merge: {metadata: {finalizers: null}}}}\n"+expect)
			passes(p)
			Expect(p.secretWrites()).To(about(30))
		})

		It("leaves no verdict if it never goes", func() {
			Expect(play(toy, base+steps+expect).Result).To(And(HaveField("Verdict", trace.Inconclusive),
				HaveField("Reason", ContainSubstring("step 3 (apply) never fired: it waited for the deletion of ConfigMap app/a"))))
		})

		It("does not hide an expectation that was broken before", func() {
			Expect(play(toy, base+steps+"expect: [{never: {kind: ConfigMap, namespace: app, name: a, cel: has(object.metadata.finalizers)}}]\n").Result.Verdict).To(Equal(trace.Fail))
		})
	})

	DescribeTable("deletes with a propagation policy",
		func(policy string, pods int, ownerGoesAt float64) {
			p := play(toy, base+"steps: [{at: 1s, delete: {kind: StatefulSet, namespace: app, name: db, propagationPolicy: "+policy+"}}]\n")
			Expect(p.World.List(kube.PodKind, "", nil)).To(HaveLen(pods))
			Expect(seconds(p, func(c *kube.Change) bool { return c.Key.Name == "db" && c.New == nil })).To(HaveExactElements(BeNumerically("~", ownerGoesAt, 1.5)))
		},
		Entry(nil, "Background", 0, 1.0),
		Entry(nil, "Foreground", 0, 6.0),
		Entry(nil, "Orphan", 3, 1.0),
	)

	It("has a kubelet report its pods late", func() {
		p := play(toy, base+`steps:
  - {at: 0s, failPods: {node: n-2, mode: LateStatus, delay: 40s, for: 5m}}
  - {at: 10s, failPods: {node: n-2, mode: NotReady, for: 1m}}
`)
		passes(p)
		Expect(seconds(p, func(c *kube.Change) bool { return c.Key.Kind == kube.PodKind })).To(HaveExactElements(BeNumerically("~", 50, 1), BeNumerically("~", 110, 1)))
	})

	It("makes containers exit with a code, those that run and those that start", func() {
		passes(play(toy, base+`steps: [{at: 1s, failPods: {node: n-2, mode: Exit, exitCode: 127, for: 1m}}]
expect:
  - eventually: {kind: Pod, cel: 'objects.exists(p, p.status.containerStatuses.exists(c, c.restartCount == 2 && c.lastState.terminated.exitCode == 127))'}
  - never: {kind: Pod, cel: 'objects.exists(p, p.status.containerStatuses.exists(c, c.state.?terminated.?exitCode.orValue(127) != 127))'}
`))
	})

	It("deletes by selector, a loss that is not the controller's", func() {
		p := play(toy, base+"steps: [{at: 1s, delete: {kind: Pod, namespace: app, selector: {matchLabels: {app: db}}}}]\n")
		passes(p)
		Expect(seconds(p, func(c *kube.Change) bool { return c.Key.Kind == kube.PodKind && c.New == nil })).To(HaveLen(3))
		Expect(p.Result.Losses).NotTo(BeEmpty())
	})

	It("announces a reboot with a cordon, and heals once the node is back", func() {
		p := play(toy, base+"steps: [{at: 1s, rebootNode: {node: n-1, announce: 10s, down: 90s}}]\n")
		passes(p)
		Expect(seconds(p, func(*kube.Effect) bool { return true })).To(about(11, 101))
		Expect(p.healings()).To(HaveExactElements(BeNumerically("~", 106, 5)))
		Expect(cordons(p)).To(about(1, p.healings()[0]))
		Expect(p.Result.Reboots).To(BeEmpty(), "the controller ordered none")
	})

	It("takes the controller down with its node", func() {
		p := play(toy, base+"  controllerOn: n-1\nsteps:\n  - {at: 1s, rebootNode: {node: n-1, down: 30s}}\n"+editAt10s)
		passes(p)
		Expect(p.secretWrites()).To(about(33))
	})

	It("keeps a cordon until the last step that wants it has healed", func() {
		p := play(toy, base+"steps: [{at: 1s, cordon: {node: n-0, for: 20s}}, {at: 5s, cordon: {node: n-0, for: 30s}}]\n")
		passes(p)
		Expect(cordons(p)).To(about(1, 35))
	})

	It("stalls a budget, and restores it", func() {
		p := play(onConfigMaps(func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) error {
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "app", Name: "db-0"}}
			for cm.Data["v"] == "1" && c.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{}) != nil && ctx.Err() == nil {
				time.Sleep(4 * time.Second)
			}
			return nil
		}), base+"steps:\n  - {at: 1s, pdbStall: {namespace: app, name: db, for: 30s}}\n"+editAt10s)
		passes(p)
		Expect(seconds(p, func(c *kube.Call) bool { return c.Committed })).To(about(34))
		Expect(p.Result.Faults).To(HaveExactElements(HaveField("TookEffect", true)))
		Expect(p.World.List(kube.BudgetKind, "", nil)[0]).To(And(HaveField("Spec.MinAvailable.IntVal", int32(2)), HaveField("Spec.MaxUnavailable", BeNil())))
	})

	It("fails the pods that match, for a while", func() {
		passes(play(toy, base+`steps: [{at: 1s, failPods: {node: n-2, image: "example.test/db:v1", mode: NotReady, for: 1m}}]
expect:
  - {eventually: {kind: StatefulSet, namespace: app, name: db, cel: object.status.readyReplicas == 2}, within: 30s}
  - always: {kind: StatefulSet, namespace: app, name: db, cel: object.status.readyReplicas >= 2}
  - atEnd: {kind: StatefulSet, namespace: app, name: db, cel: object.status.readyReplicas == 3}
`))
	})

	DescribeTable("on replicas is refused for an operator in this process",
		func(action string) {
			req := mustRequest(toy, base+"steps: [{at: 1s, "+action+"}]\n")
			Expect(engine.Validate(req.Scenario, req.Subject, simulated.New())).To(MatchError(ContainSubstring("needs an operator that runs from its binaries")))
		},
		Entry(nil, "killLeader: {}"),
		Entry(nil, "pauseController: {for: 40s}"),
		Entry(nil, "isolateController: {for: 40s}"),
		Entry(nil, "upgradeController: {image: v2}"),
	)

	It("injects a fault of the operator's own", func() {
		op := toy
		op.Faults = map[string]plugin.Fault{"blind": func(c plugin.Cluster, _ map[string]string) (func(), error) {
			return c.BreakWatch(kube.ConfigMapKind, func() {}), nil
		}}
		p := play(op, base+"steps:\n  - {at: 1s, custom: {name: blind, for: 20s}}\n"+editAt10s)
		passes(p)
		Expect(p.secretWrites()).To(about(21))
	})
})
