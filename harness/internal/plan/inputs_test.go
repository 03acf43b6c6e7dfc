package plan_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/internal/cli"
	"github.com/quorate-dev/quorate/harness/internal/plan"
	"github.com/quorate-dev/quorate/reports/trace"
)

const inputs = "testdata/input/"

// command puts the folder of inputs before each file in a command line.
func command(line string) []string {
	args := strings.Fields(line)
	for i, arg := range args {
		if filepath.Ext(arg) != "" && !filepath.IsAbs(arg) {
			args[i] = inputs + arg
		}
	}
	return args
}

// changed returns a copy of an input with some text replaced.
func changed(name string, oldNew ...string) string {
	return text(strings.NewReplacer(oldNew...).Replace(string(must(os.ReadFile(inputs + name)))))
}

var _ = Describe("Other people's files", func() {
	// forced lets the shop's bare pod go, so that only a budget stands in the way.
	forced := func(more string) string {
		return changed("shop/rollout.yaml", "  interrupt:", "  drain: {force: true}\n"+more+"\n  interrupt:")
	}
	ends := func(ctx context.Context, line string, status cli.Status, says string) answer {
		GinkgoHelper()
		a := quorate(ctx, command(line)...)
		Expect(a.status).To(Equal(status))
		Expect(a.output).To(ContainSubstring(says))
		Expect(a.Passed).To(Equal(status == cli.Held && strings.HasPrefix(line, "plan")))
		Expect(strings.Contains(a.output, "would finish")).To(Equal(a.Passed))
		return a
	}

	DescribeTable("end with their cause", func(ctx context.Context, line string, status cli.Status, says string) { ends(ctx, line, status, says) },
		EntryDescription("%[1]s"),
		Entry(nil, "plan dump-no-uids.yaml rollout.yaml --no-budgets", cli.Held, "3 of 3 nodes"),
		Entry(nil, "plan dump-no-uids.yaml rollout.yaml --pod-run 2h", cli.Violated, "did not finish within 1h0m0s"),
		Entry(nil, "plan dump-no-uids.yaml rollout.yaml --no-budgets --pod-start 90s", cli.Held, "3 of 3 nodes"),
		Entry(nil, "plan dump-truncated.yaml rollout.yaml", cli.BadInput, "dump-truncated.yaml:570: the file is cut short"),
		Entry(nil, "plan dump-numbers-as-text.yaml rollout.yaml", cli.BadInput, "yaml:269: reading StatefulSet data/zk: metadata.generation: expected int64"),
		Entry(nil, "plan dump-pinned.yaml rollout.yaml", cli.Violated, "keeps coming back"),
		Entry(nil, "plan shop/dump-warning-line.json shop/rollout.yaml", cli.Violated, "shop/ledger-budget allows no disruption"),
		Entry(nil, "plan shop/dump-forbidden-line.yaml shop/rollout.yaml", cli.BadInput, "yaml:1053: kubectl failed"),
		Entry(nil, "plan shop/dump-no-pdbs.yaml shop/rollout.yaml", cli.Violated, "shop/scratchpad"),
		Entry(nil, "plan shop/dump-nodes-only.yaml shop/rollout.yaml --no-budgets", cli.NoVerdict, "The dump has no pods"),
		Entry(nil, "plan shop/dump-nodes-only.yaml shop/rollout.yaml --no-budgets --no-pods", cli.Held, "3 of 3 nodes"),
		Entry(nil, "plan shop/dump.yaml rollout-with-uid-typo.yaml", cli.BadInput, "yaml:5: NodeRollout kernel: spec.nodeSelector.role: unknown field"),
		Entry(nil, "plan shop/dump.yaml shop/rollout-quorum-group-typo.yaml", cli.BadInput, `yaml:14: apiVersion: Quorum is not served as "quorate.io/v1alpha1"`),
		Entry(nil, "plan shop/dump.yaml shop/rollout-kind-typo.yaml", cli.BadInput, `yaml:2: kind: unknown kind "NodeRolout"`),
		Entry(nil, "plan shop/dump.yaml shop/rollout-selects-nothing.yaml", cli.BadInput, "selects no node"),
		Entry(nil, "plan shop/dump.yaml shop/rollout-deadline-1m.yaml", cli.Violated, plan.MissedDeadline),
		Entry(nil, "run limit-cel-slow.yaml", cli.NoVerdict, "lists.range"),
		Entry(nil, "run limit-replicas.yaml", cli.BadInput, "yaml:21: cluster.objects[0].spec.replicas"),
		Entry(nil, "run /dev/zero", cli.BadInput, "larger than the limit"),
		Entry(nil, "sweep limit-long-block.yaml --run-timeout 50ms", cli.NoVerdict, "longer than --run-timeout"),
	)

	It("give no verdict where only a missing budget lets the rollout through", func(ctx context.Context) {
		a := ends(ctx, "plan shop/dump-no-pdbs.yaml "+forced(""), cli.NoVerdict, "--no-budgets")
		Expect(a.Finishes).To(BeFalse())
		Expect(a.Missing).To(HaveLen(1))
		ends(ctx, "plan shop/dump-pdb-v1beta1.yaml --no-budgets "+forced(""), cli.NoVerdict, "shop/ledger-budget (policy/v1beta1)")
	})

	DescribeTable("with a slip that could be passed over are bad input", func(ctx context.Context, manifest, says string) {
		ends(ctx, "plan shop/dump.yaml shop/rollout.yaml "+text(manifest), cli.BadInput, says)
	},
		Entry("a budget's group", "{apiVersion: policies/v1, kind: PodDisruptionBudget, metadata: {name: b}}", `did you mean "policy/v1"`),
		Entry("a dumped node's kind", "{apiVersion: v1, kind: NODE, metadata: {name: w, uid: w}}", `did you mean "Node"`),
		Entry("a dumped pod's name", "{apiVersion: v1, kind: Pod, metadata: {generateName: p, uid: p}}", "yaml:1: this Pod is from a cluster"),
		Entry("a budget's field", "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b, uid: b}, spec: {minAvailible: 1}}", `did you mean "minAvailable"`),
		Entry("a copied Quorum's group", "{apiVersion: quorate.io/v1alpha1, kind: Quorum, metadata: {name: q, uid: q}}", "quorate.dev/v1alpha1"),
		Entry("a copied rollout's value", `{apiVersion: quorate.dev/v1alpha1, kind: NodeRollout, metadata: {name: r, uid: r},
  spec: {nodeSelector: {}, installer: {image: i}, interrupt: {type: reboot}}}`, "spec.interrupt.type"),
		Entry("a spec that the operator refuses", `{apiVersion: quorate.dev/v1alpha1, kind: NodeRollout, metadata: {name: r},
  spec: {nodeSelector: {}, installer: {image: i}, windows: [{start: "01:00", end: "02:00", timeZone: Mars/Base}]}}`, "NodeRollout r is invalid: spec.windows[0]"),
	)

	It("begin at --start, and finish past a deadline with a finding", func(ctx context.Context) {
		rollout := forced("  progressDeadline: 1m\n  windows: [{days: [Fri], start: \"22:00\", end: \"23:15\"}]")
		a := ends(ctx, "plan shop/dump-no-pdbs.yaml --no-budgets --reboot 15m --start 2027-01-01T22:00:00Z "+rollout, cli.Held, plan.MissedDeadline)
		Expect(a.Start).To(Equal(time.Date(2027, time.January, 1, 22, 0, 0, 0, time.UTC)))
		Expect(a.Seconds).To(BeNumerically("<", 75*60))
	})

	It("get no green headline over a violation", func() {
		p := plan.Plan{Finishes: true, Hazards: []plan.Hazard{{Kind: plan.Violation}}}
		Expect(p.Verdict()).To(HavePrefix("The rollout is not safe"))
	})

	It("may be a support bundle with earlier output in it, but not a damaged one", func(ctx context.Context) {
		bundle := GinkgoT().TempDir()
		put := func(name, content string) {
			Expect(os.WriteFile(filepath.Join(bundle, name), []byte(content), 0o600)).To(Succeed())
		}
		put("dump.yaml", string(must(os.ReadFile(inputs+"shop/dump.yaml"))))
		put("version.yaml", "apiVersion: troubleshoot.sh/v1beta2\nkind: SupportBundle\nspec: {versionNumber: v1}")
		put("pods-errors.json", `["the server was slow"]`)
		put("log.json", "not JSON: {")
		put("plan.json", string(must(json.MarshalIndent(plan.None("earlier"), "", "  "))))
		put("reproducer.yaml", string(must(os.ReadFile(inputs+"limit-replicas.yaml"))))
		Expect(ends(ctx, "plan shop/rollout.yaml "+bundle, cli.Violated, "pods-errors.json").PassedOver).To(HaveLen(5))
		put("budgets.json", `{"items": [{"metadata": {"name": "b"`)
		ends(ctx, "plan shop/rollout.yaml "+bundle, cli.BadInput, "budgets.json:1: invalid JSON")
	})

	It("cannot ask for too many pods in a later step", func(ctx context.Context) {
		step := "steps:\n  - {at: 1s, patch: {kind: Deployment, namespace: default, name: w, merge: {spec: {replicas: 100000000}}}}"
		ends(ctx, "run "+changed("limit-replicas.yaml", "replicas: 100000000", "replicas: 1", "steps:", step), cli.NoVerdict, "would have 100000003 pods")
	})

	It("cannot spend without end on a check whose each evaluation is within the limit", func(ctx context.Context) {
		costly := "lists.range(5).all(i, !'" + strings.Repeat("a", 4000) + "'.contains('" + strings.Repeat("b", 4000) + "'))"
		ends(ctx, "run "+changed("limit-replicas.yaml", "replicas: 100000000", "replicas: 1", "expect:", "expect:\n  - always: {kind: Pod, cel: \""+costly+"\"}"),
			cli.NoVerdict, "all its evaluations together")
	})

	It("leave a timeline that does not grow with a long block", func(ctx context.Context) {
		a := ends(ctx, "run limit-long-block.yaml", cli.Held, "The timeline leaves out")
		packed := must(os.Open(filepath.Join(a.out, "blocked-240h", "core-1.trace.json.gz")))
		defer packed.Close()
		recorded := must(trace.Read(packed))
		open, last := map[int64]bool{}, 0.0
		for _, e := range recorded.Events {
			if last = e.At; e.Start != nil {
				open[e.Reconcile] = true
			} else if e.End != nil {
				Expect(open).To(HaveKey(e.Reconcile))
				delete(open, e.Reconcile)
			}
		}
		Expect(len(recorded.Events)).To(BeNumerically("<", 31_000))
		Expect(recorded.Result.Reconciles).To(BeNumerically("<", 10_000), "core asks less often as the block goes on")
		Expect(len(open)).To(BeNumerically("<=", 1), "reconciles go whole")
		Expect(last).To(BeNumerically("~", 240*3600, 120))
	})
})
