package scenarios_test

import (
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/scenarios"
)

var _ = Describe("The invariants for any operator", func() {
	named := func(controller string) harness.Operator {
		all := scenarios.Operators()
		return all[slices.IndexFunc(all, func(op harness.Operator) bool { return op.Name == controller })]
	}
	runs := func(op harness.Operator, path, seeds string) []trace.Result {
		GinkgoT().Setenv("QUORATE_SEEDS", seeds)
		failuresOf(func(t harness.T) { harness.Run(t, op, path) })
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
			Expect(runs(named(controller), filepath.Join("testdata", "verdicts", name+".yaml"), "50")).To(And(HaveLen(50), HaveEach(verdict)))
		},
		func(name, controller string, _ OmegaMatcher) string { return name + " with " + controller },
		Entry(nil, "unhealed-hides-config", "forgets-deferred-config", violates("ConfigConvergence")),
		Entry(nil, "unhealed-hides-config", "core", upholds("ConfigConvergence")),
		Entry(nil, "alarm-statefulset-revision", "core", upholds("SameEndState")),
		Entry(nil, "long-pause", "core", upholds("CordonsExplained")),
	)

	DescribeTable("in the library",
		func(name, controller string, adjust func(*harness.Operator), verdict OmegaMatcher) {
			op := named(controller)
			if adjust != nil {
				adjust(&op)
			}
			text, err := scenario.Marshal(fromLibrary(name))
			Expect(err).NotTo(HaveOccurred())
			file := filepath.Join(GinkgoT().TempDir(), "scenario.yaml")
			Expect(os.WriteFile(file, text, 0o600)).To(Succeed())
			Expect(runs(op, file, "1")).To(ConsistOf(verdict))
		},
		Entry("catch a rollout that forgets deleted nodes", "maxfailures-deleted", "forgets-deleted-failures", nil, violates("HarmStopsEarly")),
		Entry("catch one that trusts finished nodes", "bad-kernel-dies-late", "trusts-finished-nodes", nil, violates("HarmStopsEarly")),
		Entry("catch one that ignores DaemonSets", "cni-broken-by-reboot", "ignores-daemonsets", nil, violates("HarmStopsEarly")),
		Entry("allow the renewals of a permit", "late-installer", "core", nil, upholds("Quiescence")),
		Entry("allow none that are not declared", "late-installer", "core", func(op *harness.Operator) { op.Renewals = nil }, violates("Quiescence")),
	)
})
