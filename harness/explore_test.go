package harness_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"pgregory.net/rapid"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/harness/draw"
	"github.com/quorate-dev/quorate/harness/scenario"
)

const oneConfigMap = `apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: one}
duration: 5m
steps:
  - at: 1s
    apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}
`

const expectTwin = "expect: [{eventually: {kind: Secret, namespace: app, name: a, cel: 'true'}, within: 2s}]\n"

// stamping writes one Secret, with the data that stamp gives.
func stamping(name func() string, stamp func() string) harness.Operator {
	return onConfigMaps("stamping", func(ctx context.Context, c client.Client, req ctrl.Request) error {
		var secrets corev1.SecretList
		if err := c.List(ctx, &secrets, client.InNamespace(req.Namespace)); err != nil || len(secrets.Items) > 0 {
			return err
		}
		return client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, Name: name()}, StringData: map[string]string{"stamp": stamp()},
		}))
	})
}

func fixed() string { return "fixed" }

var _ = Describe("Exploring from a test", func() {
	var out string
	BeforeEach(func() {
		out = GinkgoT().TempDir()
		GinkgoT().Setenv("QUORATE_OUT", out)
		GinkgoT().Setenv("QUORATE_RUNS", "80")
	})
	failures := func(explore func(harness.T, harness.Operator, ...string), op harness.Operator, text string) []string {
		t := &spyT{T: GinkgoT()}
		explore(t, op, scenarioFile(text))
		return t.failures
	}

	It("draws faults around a scenario, which excuse a deadline but not the goal", func() {
		Expect(failures(harness.Fuzz, twins, oneConfigMap+expectTwin)).To(BeEmpty())
		Expect(failures(harness.Fuzz, careless, oneConfigMap+expectTwin)).To(ConsistOf(And(ContainSubstring("(steps: 2)"), ContainSubstring("QUORATE_REPLAY="))))

		saved, _ := filepath.Glob(filepath.Join(out, "spy", "failures", "*"))
		Expect(saved).To(HaveLen(1))
		GinkgoT().Setenv("QUORATE_REPLAY", saved[0])
		Expect(failures(harness.Fuzz, careless, "")).To(ConsistOf(And(ContainSubstring("does not hold at the end"), ContainSubstring("QUORATE_REPLAY="))))
		Expect(failures(harness.Fuzz, twins, "")).To(BeEmpty())
	})

	It("reports a scenario that fails as it is written", func() {
		idle := onConfigMaps("idle", func(context.Context, client.Client, ctrl.Request) error { return nil })
		Expect(failures(harness.Sweep, idle, oneConfigMap+expectTwin)).To(ConsistOf(ContainSubstring("did not hold within 2s")))
	})

	DescribeTable("does not pass a scenario that failed and then passed", func(explore func(harness.T, harness.Operator, ...string)) {
		runs := 0
		op := onConfigMaps("flaky", func(ctx context.Context, c client.Client, req ctrl.Request) error {
			if runs == 1 {
				return nil
			}
			return createTwin(ctx, c, req)
		})
		op.Objects = func(*scenario.Scenario) []client.Object { runs++; return nil }
		Expect(failures(explore, op, oneConfigMap+expectTwin)).To(ConsistOf(ContainSubstring("went wrong and then passed")))
	}, Entry("in a sweep", harness.Sweep), Entry("in a campaign", harness.Fuzz))

	It("does not count an expectation that it excused as put to the test", func() {
		op := twins
		op.Generate = func(*rapid.T) *scenario.Scenario {
			never := scenario.Step{AfterWrite: 99, Delete: &scenario.Delete{Kind: "Secret", Name: "a"}}
			return &scenario.Scenario{Steps: []scenario.Step{never}, Expect: []scenario.Expectation{{AtEnd: &scenario.Check{Kind: "Pod", CEL: "false"}}}}
		}
		GinkgoT().Setenv("QUORATE_RUNS", "1")
		harness.Fuzz(&spyT{T: GinkgoT()}, op)
		Expect(os.ReadFile(filepath.Join(out, "spy", "summary.md"))).To(And(ContainSubstring("1 run passed"), ContainSubstring("| Expect | 0 | 1 |")))
	})

	It("does not pass a sweep that had nothing to try", func() {
		story, _, _ := strings.Cut(oneConfigMap, "steps:")
		Expect(failures(harness.Sweep, twins, story)).To(ConsistOf(ContainSubstring("nothing to sweep")))
	})

	DescribeTable("does not take chance for a difference", func(stamp func() string) {
		Expect(failures(harness.Sweep, stamping(fixed, stamp), oneConfigMap)).To(BeEmpty())
	},
		Entry("a password", func() string { return rand.String(12) }),
		Entry("a time in any format", func() string { return strconv.FormatInt(time.Now().Unix(), 10) }))

	It("counts objects whose names are left to chance", func() {
		Expect(failures(harness.Sweep, stamping(func() string { return rand.String(8) }, fixed), oneConfigMap)).
			To(ConsistOf(ContainSubstring("leaves a Secret behind")))
	})

	It("hides a Secret's values, and leaves out the fields that it is told to", func() {
		starts := 0
		op := stamping(fixed, func() string { return strconv.Itoa(starts) })
		setup := op.Setup
		op.Objects = func(*scenario.Scenario) []client.Object { starts = 0; return nil }
		op.Setup = func(ctx context.Context, mgr ctrl.Manager) error { starts++; return setup(ctx, mgr) }
		story := oneConfigMap + "  - {at: 0s, crashController: {}}\nsweep:\n  sameEndState: true\n"
		Expect(failures(harness.Run, op, story)).To(ConsistOf(ContainSubstring("another data.stamp")))
		Expect(failures(harness.Sweep, op, story)).To(ConsistOf(ContainSubstring("+ data.stamp: (a secret value)")))
		Expect(failures(harness.Run, op, story+"  ignore: [{kind: Secret, fields: [data.other]}, {kind: Pod}]")).To(HaveLen(1))
		Expect(failures(harness.Run, op, story+`  ignore: [{kind: Secret, name: "fi*", fields: ['data["stamp"]']}]`)).To(BeEmpty())
	})

	It("names a generator that panics", func() {
		op := twins
		op.Generate = func(*rapid.T) *scenario.Scenario { panic("no idea") }
		t := &spyT{T: GinkgoT()}
		harness.Fuzz(t, op)
		Expect(t.failures).To(ConsistOf(ContainSubstring("no idea")))
	})

	It("draws only faults that are valid and heal", func() {
		base := &scenario.Scenario{Metadata: scenario.Metadata{Name: "drawn"}, Cluster: scenario.Cluster{Nodes: []scenario.NodeGroup{{Name: "w"}}}}
		targets := draw.Targets{Kinds: []string{"Pod"}, Nodes: []string{"w-0"}, Pods: []draw.Pods{{}}, Writes: 3, Moments: []scenario.Check{{Kind: "Pod", CEL: "true"}}}
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			s := *base
			s.Steps = draw.Faults(t, targets)
			text, err := scenario.Marshal(&s)
			g := NewWithT(t)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(scenario.Parse("drawn", text)).To(HaveLen(1))
			g.Expect(strings.Count(string(text), "for: ") + strings.Count(string(text), "down: ")).To(Equal(len(s.Steps)))
		})
	})
})

func reproducers(dir string) []*scenario.Scenario {
	GinkgoHelper()
	Expect(os.ReadDir(filepath.Join(dir, "failures"))).NotTo(BeEmpty())
	saved, err := scenario.Load(filepath.Join(dir, "failures"))
	Expect(err).NotTo(HaveOccurred())
	return saved
}
