package speed_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/reports/trace"
)

// BenchmarkAgainstRelease runs the last release's library with that release's command and with this one, in turns.
// This operator does more for each node, so the measure is CPU for each reconcile.
func BenchmarkAgainstRelease(b *testing.B) {
	released := os.Getenv("QUORATE_TEST_RELEASED")
	NewWithT(b).Expect(released).NotTo(BeEmpty(), "QUORATE_TEST_RELEASED must name bin/quorate in the release's tree, as `make bench` does")
	library := filepath.Join(released, "..", "..", "scenarios", "library")
	var seconds, reconciles [2]float64
	for b.Loop() {
		for i, program := range []string{released, os.Args[0]} {
			used, results := measureRun(b, program, library, "--controller", "core")
			seconds[i] += used.cpuSeconds
			for _, run := range results.Runs {
				reconciles[i] += float64(run.Reconciles)
			}
			b.ReportMetric(float64(countVerdict(results, trace.Pass)), []string{"released-passes", "passes"}[i])
		}
	}
	then, now := seconds[0]/reconciles[0], seconds[1]/reconciles[1]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1e6*then, "released-µs/reconcile")
	b.ReportMetric(1e6*now, "µs/reconcile")
	b.ReportMetric(now/then, "x-released")
}

func countVerdict(results trace.Results, verdict trace.Verdict) (n int) {
	for _, run := range results.Runs {
		if run.Verdict == verdict {
			n++
		}
	}
	return n
}
