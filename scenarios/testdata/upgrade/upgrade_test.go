// Package upgrade_test replaces the last release's operator with the present one in
// mid-rollout. `make test-upgrade` extracts the release from git, and runs it.
package upgrade_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	released "github.com/quorate-dev/quorate/.tools/released/core"
	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/harness/batch"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/harness/trace"
	"github.com/quorate-dev/quorate/scenarios"
	"github.com/quorate-dev/quorate/scenarios/internal/machine"
	"github.com/quorate-dev/quorate/sim/kube"
)

func TestUpgrade(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Upgrade")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// load reads a story, whose first step applies a rollout. A run has one set of
// CRDs, the present ones, so the rollout is applied as the release's CRD stored it.
func load(ctx context.Context, name string) *scenario.Scenario {
	GinkgoHelper()
	s := must(scenario.Load(name + ".yaml"))[0]
	idle := harness.Operator{Name: "idle", CRDFS: released.CRDs(), Setup: func(context.Context, manager.Manager) error { return nil }}
	var stored *unstructured.Unstructured
	must(must(batch.New(idle)).Run(ctx, batch.Case{Scenario: s, Done: func() bool { return stored != nil }, Observe: func(e kube.Event) {
		if c, ok := e.(*kube.Change); ok && c.Key.Kind.Kind == "NodeRollout" {
			stored = c.New.(*unstructured.Unstructured)
		}
	}}))
	s.Steps[0].Apply.Object["spec"] = stored.DeepCopy().Object["spec"]
	return s
}

// story is what happened in a run, from time zero on.
type story struct {
	*trace.Result
	upgraded bool
	// before and after are the writes that the two operators committed.
	before, after []*kube.Request
	// effects counts what was done to each machine, as "Reboot worker-0".
	effects map[string]int
}

func (s *story) observe(e kube.Event) {
	switch e := e.(type) {
	case *kube.TimeZero:
		*s = story{effects: map[string]int{}}
	case *kube.ControllerState:
		s.upgraded = s.upgraded || !e.Up
	case *kube.Call:
		if !e.Committed || e.Request.Kind.Kind == "Event" {
			break
		}
		if s.upgraded {
			s.after = append(s.after, &e.Request)
		} else {
			s.before = append(s.before, &e.Request)
		}
	case *kube.Effect:
		if s.effects != nil {
			s.effects[fmt.Sprint(e.Type, " ", e.Node)]++
		}
	}
}

// upgrader returns a function that plays a story with the release, until the step crashes it.
func upgrader(present harness.Operator) func(context.Context, *scenario.Scenario, scenario.Step) *story {
	h := &handover{}
	runner := must(batch.New(h.operator(must(newRelease()), present)))
	return func(ctx context.Context, base *scenario.Scenario, crash scenario.Step) *story {
		GinkgoHelper()
		s, told := *base, &story{}
		s.Steps, h.starts = append(slices.Clone(s.Steps), crash), 0
		result := must(runner.Run(ctx, batch.Case{Scenario: &s, Observe: told.observe}))
		told.Result = result
		Expect(h.starts).To(Equal(2), result.Reason)
		return told
	}
}

// problems lists what is wrong with a run, in which each of three nodes is owed each effect once.
func (s *story) problems(owed ...kube.EffectType) []string {
	var found []string
	for _, v := range slices.Concat(s.Violations, s.Losses) {
		found = append(found, fmt.Sprintf("%s at %.1fs: %s", v.Invariant, v.AtSeconds, v.Message))
	}
	if s.Verdict == trace.Inconclusive {
		found = append(found, s.Reason)
	}
	for _, effect := range []kube.EffectType{machine.EffectInstalled, kube.EffectReboot, kube.EffectRestartService, kube.EffectRestartStaticPod} {
		want := 0
		if effect == machine.EffectInstalled || slices.Contains(owed, effect) {
			want = 1
		}
		for i := range 3 {
			if key := fmt.Sprint(effect, " worker-", i); s.effects[key] != want {
				found = append(found, fmt.Sprintf("%s happened %d times, not %d", key, s.effects[key], want))
			}
		}
	}
	return found
}

func whenFinished() scenario.Step {
	return scenario.Step{At: 15 * time.Minute, CrashController: &scenario.CrashController{}}
}

var _ = DescribeTableSubtree("An upgrade", func(name string, interrupt kube.EffectType) {
	var (
		s        *scenario.Scenario
		upgrade  func(context.Context, *scenario.Scenario, scenario.Step) *story
		finished *story
	)
	BeforeEach(func(ctx context.Context) {
		s, upgrade = load(ctx, name), upgrader(scenarios.Operators()[0])
		finished = upgrade(ctx, s, whenFinished())
	})

	It("does not touch a finished fleet", func() {
		Expect(finished.problems(interrupt)).To(BeEmpty())
		Expect(finished.after).NotTo(ContainElement(Or(HaveField("Kind.Kind", BeElementOf("Node", "Pod", "ConfigMap")), HaveField("Verb", kube.Create))))
	})

	It("interrupts each node once, whichever write the release is stopped after", func(ctx context.Context) {
		Expect(len(finished.before)).To(BeNumerically(">", 20))
		var problems []string
		for i, write := range finished.before {
			// The release's pods are still at work after the short gap, and have ended after the long one.
			for _, gap := range []time.Duration{time.Second, 2 * time.Minute} {
				told := upgrade(ctx, s, scenario.Step{AfterWrite: i + 1, CrashController: &scenario.CrashController{Down: gap}})
				for _, problem := range told.problems(interrupt) {
					problems = append(problems, fmt.Sprintf("after write %d (%s), down for %s: %s", i+1, write, gap, problem))
				}
			}
		}
		AddReportEntry("writes", len(finished.before))
		if len(problems) > 0 {
			Fail(strings.Join(problems, "\n"))
		}
	})
},
	Entry("during reboots", "reboot", kube.EffectReboot),
	Entry("during restarts of a service", "services", kube.EffectRestartService),
	Entry("during restarts of static pods", "static-pods", kube.EffectRestartStaticPod),
)

var _ = It("reports a failure after the upgrade, although the release failed in the same way", func(ctx context.Context) {
	present := scenarios.Operators()[0]
	present.Invariants = []plugin.Invariant{{Name: "NoCordon", Watch: func(run plugin.Run) {
		run.OnChange(kube.NodeKind, func(c *kube.Change) {
			if node, ok := c.New.(*corev1.Node); ok && node.Spec.Unschedulable {
				run.Failf("A node is cordoned.")
			}
		})
	}}}
	s, upgrade := load(ctx, "reboot"), upgrader(present)
	finished := upgrade(ctx, s, whenFinished())
	Expect(finished.Violations).To(BeEmpty())
	halfway := scenario.Step{AfterWrite: len(finished.before) / 2, CrashController: &scenario.CrashController{}}
	Expect(upgrade(ctx, s, halfway).Violates("NoCordon")).To(BeTrue())
})
