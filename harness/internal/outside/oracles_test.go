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
	"time"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/harness/trace"
	"github.com/quorate-dev/quorate/sim/kube"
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

// election is the client's.
const election = 6 * time.Second

// witness follows what was really so, by neither oracle's rules.
type witness struct {
	now, zero time.Time
	// down holds the members whose processes do not run or whose machines stand still.
	down map[string]bool
	// since is when two came to be down, if they are, and tooLong the last time at which two had been for longer than an election.
	since, tooLong time.Time
	// cut is set once a fault has held traffic up, and restarted once a service has been, which stops no process here.
	cut, restarted bool
	// faults counts those that last, and changed is the time of the last change or fault.
	faults   int
	changed  time.Time
	complete bool
}

func (w *witness) observe(event kube.Event) {
	if w.now = event.When().At; !w.since.IsZero() && w.now.Sub(w.since) > election {
		w.tooLong = w.now
	}
	switch e := event.(type) {
	case *kube.TimeZero:
		w.zero, w.down = e.At, map[string]bool{}
	case *kube.WorkloadState:
		if e.Pod.Labels["app"] == "etcd" {
			w.set(e.Pod.Spec.NodeName, e.Phase != kube.ProcessStarted)
		}
	case *kube.Effect:
		if w.restarted = w.restarted || e.Type == kube.EffectRestartService; e.Type == kube.EffectPause || e.Type == kube.EffectResume {
			w.set(e.Node, e.Type == kube.EffectPause)
		}
	case *kube.Fault:
		w.faults += map[kube.FaultPhase]int{kube.FaultBegan: 1, kube.FaultHealed: -1}[e.Phase]
		w.changed = e.At
		w.cut = w.cut || e.Phase == kube.FaultBit && (e.Action == scenario.ActionPartition || e.Action == scenario.ActionNetworkDelay)
	case *kube.Change:
		if w.changed = e.At; e.Key.Kind.Kind == "NodeRollout" && e.New != nil {
			w.complete = e.New.(*v1alpha1.NodeRollout).Status.Phase == "Complete"
		}
	}
}

func (w *witness) set(node string, down bool) {
	if w.zero.IsZero() {
		return
	}
	if w.down[node] = true; !down {
		delete(w.down, node)
	}
	if len(w.down) < 2 {
		w.since = time.Time{}
	} else if w.since.IsZero() {
		w.since = w.now
	}
}

func (w *witness) isOver() bool {
	return w.complete && w.faults == 0 && len(w.down) == 0 && w.now.Sub(w.changed) > 2*election
}

// compare says what the two made of a run and, where they differ, what accounts for that.
func (w *witness) compare(r *trace.Result) (verdict string, explained bool) {
	of := func(invariant string) string {
		switch {
		case r.Violates(invariant):
			return "blames"
		case slices.ContainsFunc(r.Losses, func(v trace.Violation) bool { return v.Invariant == invariant }):
			return "loss"
		}
		return "clear"
	}
	pods, clients := of("QuorumSafety"), of("ClientsServed")
	verdict = fmt.Sprintf("QuorumSafety %s, clients %s", pods, clients)
	switch {
	case pods == clients:
		return verdict, true
	case clients == "clear" && w.tooLong.IsZero():
		return verdict + ": a majority of the processes was never down for longer than an election", true
	case pods == "blames" && clients == "loss" && w.restarted:
		return verdict + ": the controller only restarted a service, and faults made the outage", true
	case pods == "blames" && clients == "loss" && !slices.ContainsFunc(r.Violations, func(v trace.Violation) bool {
		return v.Invariant == "QuorumSafety" && v.AtSeconds <= w.tooLong.Sub(w.zero).Seconds()
	}):
		return verdict + ": after the blamed act, a majority was never down for longer than an election", true
	case pods == "clear" && clients == "loss" && w.cut:
		return verdict + ": the network kept the members or the client apart", true
	}
	return verdict, false
}
