package scenarios_test

import (
	"context"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/batch"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
)

var _ = DescribeTable("core's invariants raise no alarm, on 50 seeds, over",
	func(ctx context.Context, name string) {
		runner, err := batch.New(coreOperator())
		Expect(err).NotTo(HaveOccurred())
		loaded, err := scenario.Load(filepath.Join("testdata", "verdicts", name+".yaml"))
		Expect(err).NotTo(HaveOccurred())
		first := loaded[0].FirstSeed()
		for seed := first; seed < first+50; seed++ {
			s := *loaded[0]
			s.Seed = &seed
			Expect(runner.Run(ctx, batch.Case{Scenario: &s})).To(And(HaveField("Violations", BeEmpty()), HaveField("Verdict", trace.Pass)), "seed %d", seed)
		}
	},
	Entry("a taint that expels the installer", "alarm-noexecute"),
	Entry("a taint that expels verify", "alarm-noexecute-verify"),
	Entry("an installer that lacks its Secret", "alarm-missing-secret"),
	Entry("an installer that fits on no node", "alarm-no-room"),
	Entry("someone's copy of an installer's pod", "alarm-foreign-pod"),
	Entry("someone's finalizer on a rollout", "alarm-rollout-finalizer"),
	Entry("someone's finalizer on an evicted pod", "alarm-pod-finalizer"),
	Entry("delays that add up", "alarm-stacked-delays"),
	Entry("a node that waits for its ConfigMap", "alarm-config-restored"),
	Entry("a dead node that a later release holds", "alarm-later-release-down"),
	Entry("a node that overtakes since it needs no drain", "alarm-undrained-first"),
	Entry("a zone that a later release has begun", "alarm-zone-held"),
	Entry("a deadline that is lifted too late", "alarm-deadline-lifted"),
	Entry("a finished node that is removed", "alarm-first-node-removed"),
	Entry("a node that goes first for a member that is just back", "alarm-member-just-back"),
)
