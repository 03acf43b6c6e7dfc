package envtest_test

import (
	"context"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/reports/trace"
)

var (
	everything = flag.Bool("parity.all", false, "compare every scenario, and not only the shortest")
	planes     = flag.Int("parity.planes", 3, "how many control planes run at once")
	reportsDir = flag.String("parity.out", "", "keep the reports of both backends in this folder")
)

// paritySet lists files, and names in the library, the longest first.
func paritySet() []string {
	shortest := []string{"testdata/cordon-and-broken-watch.yaml", "testdata/two-crashes.yaml"}
	if !*everything {
		return shortest
	}
	return append([]string{
		"deferred-config", "pdb-stall", "restart-during-reboot",
		"testdata/node-outage.yaml", "testdata/failing-calls.yaml", "testdata/unready-member.yaml",
		"testdata/slow-drain.yaml", "testdata/corrected-installer.yaml", "testdata/claimed-volumes.yaml",
		"testdata/bad-reboots.yaml", "testdata/replaced-node.yaml",
	}, shortest...)
}

// pair is one controller in one scenario, on both backends.
type pair struct {
	source          string
	simulated, real trace.Result
	err             error
}

// upshot is what must agree.
type upshot struct {
	Verdict  trace.Verdict
	Reason   string
	Violated []string
	Reboots  map[string]int
	// TookEffect lists the faults that took effect, so that the backends cannot agree just because nothing happened.
	TookEffect []string
}

func upshotOf(r *trace.Result) upshot {
	u := upshot{Verdict: r.Verdict, Reason: r.Reason, Reboots: r.Reboots}
	for _, v := range r.Violations {
		u.Violated = append(u.Violated, v.Invariant)
	}
	slices.Sort(u.Violated)
	u.Violated = slices.Compact(u.Violated)
	for _, f := range r.Faults {
		if f.TookEffect {
			u.TookEffect = append(u.TookEffect, f.Detail)
		}
	}
	slices.Sort(u.TookEffect)
	return u
}

// runForReal runs the pairs on envtest. They are mostly idle, so several overlap.
func runForReal(ctx context.Context, out string, pairs []*pair) {
	var running sync.WaitGroup
	free := make(chan struct{}, *planes)
	for _, p := range pairs {
		free <- struct{}{}
		running.Go(func() {
			defer func() { <-free }()
			dir := filepath.Join(out, "envtest", p.simulated.Scenario, p.simulated.Controller)
			var results []trace.Result
			if results, p.err = run(ctx, dir, p.source, "--backend", "envtest", "--controller", p.simulated.Controller); p.err == nil {
				p.real = results[0]
			}
		})
		// Starting is the only costly part.
		time.Sleep(3 * time.Second)
	}
	running.Wait()
}

var _ = Describe("The simulator and envtest", Ordered, ContinueOnFailure, func() {
	var pairs []*pair

	BeforeAll(func(ctx context.Context) {
		out := *reportsDir
		if out == "" {
			out = GinkgoT().TempDir()
		}
		for _, source := range paritySet() {
			// This runs the scenario's controller, and each variant that it catches.
			results, err := run(ctx, filepath.Join(out, "sim", strings.TrimSuffix(filepath.Base(source), ".yaml")), source)
			Expect(err).NotTo(HaveOccurred())
			for _, r := range results {
				pairs = append(pairs, &pair{source: source, simulated: r})
			}
		}
		runForReal(ctx, out, pairs)
	})

	for _, source := range paritySet() {
		It("agree on "+source, func() {
			simulated, real := map[string]upshot{}, map[string]upshot{}
			for _, p := range pairs {
				if p.source != source {
					continue
				}
				Expect(p.err).NotTo(HaveOccurred())
				Expect(p.simulated.AsExpected()).To(BeTrue(), "%s in the simulator: %+v", p.simulated.Controller, p.simulated.Violations)
				name := p.simulated.Controller
				simulated[name], real[name] = upshotOf(&p.simulated), upshotOf(&p.real)
				AddReportEntry(name, fmt.Sprintf("%s %v, reboots %v, in %.0f s", p.real.Verdict, real[name].Violated, p.real.Reboots, p.real.WallSeconds))
			}
			Expect(real).To(And(Not(BeEmpty()), BeComparableTo(simulated)))
		})
	}

	if *everything {
		It("were both put through every fault", func() {
			var tookEffect []string
			for _, p := range pairs {
				for _, f := range p.real.Faults {
					if f.TookEffect {
						tookEffect = append(tookEffect, f.Action)
					}
				}
			}
			Expect(tookEffect).To(ContainElements("rebootNode", "cordon", "pdbStall", "failPods", "informerLag", "watchBreak", "crashController", "apiFault",
				"badReboot", "drain", "autoscaler", "clockSkew"))
		})
	}
})
