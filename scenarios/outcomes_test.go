package scenarios_test

import (
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/harness/trace"
	"github.com/quorate-dev/quorate/scenarios"
)

var _ = Describe("Liveness and endings", func() {
	runs := func(op harness.Operator, name, seeds string) []trace.Result {
		GinkgoT().Setenv("QUORATE_SEEDS", seeds)
		failuresOf(func(t harness.T) { harness.Run(t, op, filepath.Join("testdata", "verdicts", name+".yaml")) })
		written, _ := filepath.Glob(filepath.Join(os.Getenv("QUORATE_OUT"), "*", "results.json"))
		Expect(written).To(HaveLen(1))
		file, err := os.Open(written[0])
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(file.Close)
		results, err := trace.ReadResults(file)
		Expect(err).NotTo(HaveOccurred())
		return results.Runs
	}
	violates := func(invariant string) OmegaMatcher {
		return And(HaveField("Verdict", trace.Fail), HaveField("Violations", ContainElement(HaveField("Invariant", invariant))))
	}
	upholds := func(invariant string) OmegaMatcher {
		return And(HaveField("Verdict", trace.Pass), HaveField("Invariants", ContainElement(trace.Coverage{Name: invariant, Tested: true})))
	}

	DescribeTable("get the right verdict on 50 seeds",
		func(name, controller string, verdict OmegaMatcher) {
			all := scenarios.Operators()
			op := all[slices.IndexFunc(all, func(op harness.Operator) bool { return op.Name == controller })]
			Expect(runs(op, name, "50")).To(And(HaveLen(50), HaveEach(verdict)))
		},
		func(name, controller string, _ OmegaMatcher) string { return name + " with " + controller },
		Entry(nil, "unhealed-hides-config", "forgets-deferred-config", violates("ConfigConvergence")),
		Entry(nil, "unhealed-hides-config", "core", upholds("ConfigConvergence")),
		Entry(nil, "alarm-statefulset-revision", "core", upholds("SameEndState")),
		Entry(nil, "paused-before-verify", "core", upholds("CordonsExplained")),
	)
})
