package envtest_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/reports/trace"
)

// BenchmarkPDBStall compares the wall time that `quorate run` reports for one
// run on envtest with its median over many seeds in the simulator.
func BenchmarkPDBStall(b *testing.B) {
	g := NewWithT(b)
	seconds := func(args ...string) float64 {
		results, err := run(b.Context(), b.TempDir(), append([]string{"pdb-stall", "--controller", "core"}, args...)...)
		g.Expect(err).NotTo(HaveOccurred())
		var times []float64
		for _, r := range results {
			g.Expect(r.Verdict).To(Equal(trace.Pass), "%s %+v", r.Reason, r.Violations)
			times = append(times, r.WallSeconds)
		}
		slices.Sort(times)
		return times[len(times)/2]
	}
	for b.Loop() {
		real := seconds("--backend", "envtest")
		simulated := seconds("--seeds", "201")
		b.ReportMetric(real, "envtest-s")
		b.ReportMetric(simulated*1000, "sim-ms")
		b.ReportMetric(real/simulated, "times-faster")
	}
	b.ReportMetric(0, "ns/op")
}
