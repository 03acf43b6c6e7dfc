package harness_test

import (
	"fmt"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness"
)

// spyT keeps failures from failing the real test.
type spyT struct {
	harness.T
	failures []string
}

func (t *spyT) Name() string { return "spy" }

func (t *spyT) Errorf(format string, args ...any) {
	t.failures = append(t.failures, fmt.Sprintf(format, args...))
}

func (t *spyT) Fatalf(format string, args ...any) { t.Errorf(format, args...) }

var _ = Describe("Run", func() {
	var out string
	BeforeEach(func() {
		out = GinkgoT().TempDir()
		GinkgoT().Setenv("QUORATE_OUT", out)
	})
	failures := func(op harness.Operator, paths ...string) []string {
		t := &spyT{T: GinkgoT()}
		harness.Run(t, op, paths...)
		return t.failures
	}

	It("passes a sound operator from a Ginkgo suite", func() {
		harness.Run(GinkgoT(), twins, scenarioFile(twinScenario))
		Expect(filepath.Glob(filepath.Join(out, "*", "twin", "twins-1.html"))).To(HaveLen(1))
	})

	It("fails once for all the seeds that fail, each with its report and a way to repeat it", func() {
		GinkgoT().Setenv("QUORATE_SEED", "7")
		GinkgoT().Setenv("QUORATE_SEEDS", "2")
		report := filepath.Join(out, "spy", "twin", "careless-8.html")
		Expect(failures(careless, scenarioFile(twinScenario))).To(HaveExactElements(
			And(ContainSubstring("seed 7: fail"), ContainSubstring(report), MatchRegexp(`QUORATE_OUT=\S+/replay QUORATE_SEED=8 go test`))))
		Expect(report).To(BeARegularFile())
	})

	It("judges an invariant of the operator's own", func() {
		op := twins
		op.Invariants = []harness.Invariant{noSecrets}
		Expect(failures(op, scenarioFile(twinScenario))).To(HaveExactElements(ContainSubstring("NoSecrets at 1.0s: Secret app/a was written.")))
	})

	It("does not pass on a folder without scenarios", func() {
		Expect(failures(twins, GinkgoT().TempDir())).To(HaveLen(1))
	})

	It("names a variable that it cannot read", func() {
		GinkgoT().Setenv("QUORATE_SEEDS", "many")
		Expect(failures(twins, scenarioFile(twinScenario))).To(HaveExactElements(ContainSubstring(`QUORATE_SEEDS is "many"`)))
	})
})
