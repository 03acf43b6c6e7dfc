package speed_test

import (
	"bytes"
	"cmp"
	"os"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/scenarios"
)

const module = "github.com/quorate-dev/quorate/"

// owner puts a sample down to the innermost frame that is this module's, or controller-runtime's worker loop.
// The invariants also read the operator's state with its packages, and that time is theirs. The collector's own threads have no owner.
func owner(sample *profile.Sample) (found string) {
	for _, location := range sample.Location {
		for _, line := range location.Line {
			switch name := line.Function.Name; {
			case strings.Contains(name, "controller-runtime/pkg/internal/"):
				return "operator"
			case strings.HasPrefix(name, module+"core"):
				found = "operator"
			case strings.HasPrefix(name, module+"sim/internal/"):
				return cmp.Or(found, "simulator")
			case strings.HasPrefix(name, module+"harness/"), strings.HasPrefix(name, module+"scenarios/internal/"):
				return "harness"
			}
		}
	}
	return found
}

// BenchmarkFuzzShares says where a campaign's CPU goes. The harness's share is
// the oracles', the generator's and the engine's. QUORATE_TEST_PROFILE keeps the profile.
func BenchmarkFuzzShares(b *testing.B) {
	g := NewWithT(b)
	b.Setenv("QUORATE_OUT", b.TempDir())
	b.Setenv("QUORATE_RUNS", "300")
	var raw bytes.Buffer
	g.Expect(pprof.StartCPUProfile(&raw)).To(Succeed())
	b.ReportAllocs()
	for b.Loop() {
		harness.Fuzz(quiet{b}, scenarios.Operators()[0])
	}
	pprof.StopCPUProfile()
	if path := os.Getenv("QUORATE_TEST_PROFILE"); path != "" {
		g.Expect(os.WriteFile(path, raw.Bytes(), 0o600)).To(Succeed())
	}
	samples, total := map[string]float64{}, 0.0
	for _, sample := range must(profile.Parse(&raw)).Sample {
		if name := owner(sample); name != "" {
			samples[name] += float64(sample.Value[0])
			total += float64(sample.Value[0])
		}
	}
	for name, n := range samples {
		b.ReportMetric(100*n/total, "%-"+name)
	}
}

type quiet struct{ *testing.B }

func (quiet) Logf(string, ...any) {}
