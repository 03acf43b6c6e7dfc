package harness_test

import (
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/reports/trace"
)

// endingT is a spyT whose end a spec brings about.
type endingT struct {
	spyT
	cleanups []func()
}

func (t *endingT) Cleanup(f func()) { t.cleanups = append(t.cleanups, f) }
func (t *endingT) Failed() bool     { return len(t.failures) > 0 }

var _ = Describe("A test's output folder", func() {
	var out string
	verdictAfter := func(test func(t harness.T)) trace.Verdict {
		GinkgoHelper()
		t := &endingT{spyT: spyT{T: GinkgoT()}}
		test(t)
		for _, f := range slices.Backward(t.cleanups) {
			f()
		}
		file, err := os.Open(filepath.Join(out, "spy", "results.json"))
		Expect(err).NotTo(HaveOccurred())
		defer func() { _ = file.Close() }()
		results, err := trace.ReadResults(file)
		Expect(err).NotTo(HaveOccurred())
		return results.Verdict
	}
	pass := func(t harness.T) { harness.Run(t, twins, scenarioFile(twinScenario)) }
	fail := func(t harness.T) { harness.Run(t, careless, scenarioFile(twinScenario)) }
	BeforeEach(func() {
		out = GinkgoT().TempDir()
		GinkgoT().Setenv("QUORATE_OUT", out)
		Expect(verdictAfter(pass)).To(Equal(trace.Pass))
	})

	DescribeTable("holds no pass", func(test func(t harness.T), want trace.Verdict) {
		Expect(verdictAfter(test)).To(Equal(want))
	},
		Entry("after Run of a missing file", func(t harness.T) { harness.Run(t, twins, "no.yaml") }, trace.Inconclusive),
		Entry("after Sweep of nothing", func(t harness.T) { harness.Sweep(t, twins) }, trace.Inconclusive),
		Entry("after Fuzz with no generator", func(t harness.T) { harness.Fuzz(t, twins) }, trace.Inconclusive),
		Entry("when a pass follows a failure", func(t harness.T) { fail(t); pass(t) }, trace.Inconclusive),
		Entry("when a failure follows a pass", func(t harness.T) { pass(t); fail(t) }, trace.Fail),
		Entry("after a panic", func(t harness.T) {
			Expect(func() { harness.Run(panickingT{t}, twins, scenarioFile(twinScenario)) }).To(Panic())
		}, trace.Inconclusive),
	)
})

// panickingT dies once a run has passed.
type panickingT struct{ harness.T }

func (panickingT) Logf(string, ...any) { panic("the test died") }
