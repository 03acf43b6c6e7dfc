package scenarios_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/batch"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
)

var _ = DescribeTable("A rollout that is applied again while it is being deleted",
	func(ctx context.Context, edit func(*scenario.Scenario), verdict trace.Verdict, reason OmegaMatcher) {
		loaded, err := scenario.Load("testdata/verdicts/alarm-reapply-while-terminating.yaml")
		Expect(err).NotTo(HaveOccurred())
		runner, err := batch.New(coreOperator())
		Expect(err).NotTo(HaveOccurred())
		s := loaded[0]
		edit(s)
		for seed := range int64(50) {
			s.Seed = new(seed + 1)
			Expect(runner.Run(ctx, batch.Case{Scenario: s})).To(
				And(HaveField("Violations", BeEmpty()), HaveField("Verdict", verdict), HaveField("Reason", reason)), "seed %d", *s.Seed)
		}
	},
	Entry("is made afresh once the controller has let it go", func(*scenario.Scenario) {}, trace.Pass, BeEmpty()),
	Entry("leaves no verdict if the controller stays down", func(s *scenario.Scenario) { s.Steps[1].CrashController.Down = s.Duration },
		trace.Inconclusive, ContainSubstring("step 4 (apply)")),
)
