package speed_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/internal/suite"
)

// BenchmarkRun is one untraced run with no start-up: the one to profile.
func BenchmarkRun(b *testing.B) {
	registry := newRegistry()
	s := must(suite.Load(registry, "pdb-stall"))[0].Scenario
	must(runCore(b.Context(), registry, s))
	b.ReportAllocs()
	for b.Loop() {
		must(runCore(b.Context(), registry, s))
	}
}

func TestAllocationsOfARun(t *testing.T) {
	s := must(suite.Load(newRegistry(), "pdb-stall"))[0].Scenario
	NewWithT(t).Expect(allocations(t, s)).To(BeNumerically("<", 130_000))
}
