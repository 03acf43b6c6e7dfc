//go:build outside

package outside

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
)

var (
	first    = flag.Int("first", 0, "the first scenario on which to compare the oracles")
	count    = flag.Int("count", 100, "how many scenarios to compare them on")
	only     = flag.String("controllers", "", "the only controllers to compare them with, with commas between")
	keepIn   = flag.String("keep", "", "a folder for the drawn scenarios")
	variants = []string{
		"no-precondition", "cached-precondition", "ignores-cordons", "ignores-removal-taints", "ignores-heartbeats",
		"checks-only-once", "repairs-all-at-once", "trusts-restarted-services",
	}
)

// TestOraclesAgree compares QuorumSafety, which reads the API, with what clients of real etcd saw.
func TestOraclesAgree(t *testing.T) {
	registry, controllers := build(t, filepath.Join(examples, etcd.name), simulated.New()), append([]string{"core"}, variants...)
	if *only != "" {
		controllers = strings.Split(*only, ",")
	}
	counts := map[string]int{}
	for n := *first; n < *first+*count; n++ {
		s := drawRollout(t, n)
		keep(t, s)
		for _, name := range controllers {
			subject, err := registry.Subject(name)
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			w := &witness{}
			outcome, err := engine.Run(t.Context(), engine.Request{Scenario: s, Subject: subject, Seed: *s.Seed, Lenient: true, Observe: w.observe, Done: w.isOver})
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			r := &outcome.Result
			verdict, explained := w.compare(r)
			counts[map[bool]string{true: "core", false: "variants"}[name == "core"]+": "+verdict]++
			t.Logf("%s %s: %s", s.Name(), name, verdict)
			if !explained || r.Reason != "" || r.Violates("Linearizable") || r.Violates("WritesKept") || name == "core" && r.Verdict != trace.Pass {
				t.Errorf("%s with %s: %s %s\n%s", s.Name(), name, r.Verdict, r.Reason, tell(r))
			}
		}
	}
	for _, verdict := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%4d  %s", counts[verdict], verdict)
	}
}

func keep(t *testing.T, s *scenario.Scenario) {
	if *keepIn != "" {
		text, err := scenario.Marshal(s)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(os.WriteFile(filepath.Join(*keepIn, s.Name()+".yaml"), text, 0o600)).To(Succeed())
	}
}

func tell(r *trace.Result) string {
	var text strings.Builder
	for _, v := range slices.Concat(r.Violations, r.Losses) {
		fmt.Fprintf(&text, "%.1fs %s: %s\n", v.AtSeconds, v.Invariant, v.Message)
	}
	return text.String()
}
