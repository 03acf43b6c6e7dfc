//go:build outside

package outside

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/internal/backend/envtest"
	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/description"
	"github.com/quorate-dev/quorate/harness/internal/endstate"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/scenarios"
	"github.com/quorate-dev/quorate/sim/kube"
)

var (
	repeats = flag.Int("repeats", 200, "how often to run one seed")
	seed    = flag.Int64("seed", 1, "the seed to repeat")
)

const examples = "../../../scenarios/examples/binaries"

// example is a folder of examples, a scenario in it, and the namespace in which that plays.
type example struct{ name, scenario, namespace string }

var (
	kuberay = example{"kuberay", "lifecycle.yaml", "ray"}
	others  = []example{kuberay, {"lws", "lifecycle.yaml", "serving"}, {"plain", "survey.yaml", "default"}}
	core    = example{name: "core", scenario: "failover/paused-before-eviction.yaml"}
	etcd    = example{name: "../etcd", scenario: "scenarios/rough-network.yaml"}
)

func build(tb testing.TB, dir string, on backend.Backend) *engine.Registry {
	g := NewWithT(tb)
	d, err := description.Load(tb.Context(), dir)
	g.Expect(err).NotTo(HaveOccurred())
	operators, err := d.Operators(scenarios.Operators())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(d.Build(tb.Context(), on.Name() != simulated.Name, func(string, int, int) {})).To(Succeed())
	registry, err := engine.NewRegistry(operators...)
	g.Expect(err).NotTo(HaveOccurred())
	return registry
}

func (e example) request(tb testing.TB, on backend.Backend) engine.Request {
	g, dir := NewWithT(tb), filepath.Join(examples, e.name)
	subject, err := build(tb, dir, on).Subject("")
	g.Expect(err).NotTo(HaveOccurred())
	stories, err := scenario.Load(filepath.Join(dir, e.scenario))
	g.Expect(err).NotTo(HaveOccurred())
	return engine.Request{Scenario: stories[0], Subject: subject, Backend: on, Seed: *seed}
}

func pass(tb testing.TB, req engine.Request) *engine.Outcome {
	outcome, err := engine.Run(tb.Context(), req)
	NewWithT(tb).Expect(err).NotTo(HaveOccurred())
	if r := outcome.Result; r.Verdict != trace.Pass {
		tb.Fatalf("seed %d on %s: %s: %s %+v", req.Seed, r.Backend, r.Verdict, r.Reason, r.Violations)
	}
	return outcome
}

func TestDescriptionsAreShort(t *testing.T) {
	for _, e := range others {
		text, err := os.ReadFile(filepath.Join(examples, e.name, description.FileName))
		NewWithT(t).Expect(strings.Count(string(text), "\n"), err).To(BeNumerically("<=", 15), e.name)
	}
}

func (e example) ending(t *testing.T, on backend.Backend) (_ *endstate.Ending, objects int) {
	req := e.request(t, on)
	history := endstate.NewHistory(req.Subject.Plugin, endstate.Steps{})
	// Faults would miss their aim if the first edit had to wait for a webhook.
	var order []string
	req.Observe = func(event kube.Event) {
		if history.Observe(event); len(order) > 1 {
			return
		}
		if _, isStep := event.(*kube.Step); isStep {
			order = append(order, "step")
		} else if c, ok := event.(*kube.Change); ok && len(order) > 0 && c.Actor == kube.ActorScenario && c.Key.Kind != kube.NamespaceKind {
			order = append(order, "edit")
		}
	}
	world, own := pass(t, req).World, &kube.Store{}
	NewWithT(t).Expect(order).To(HaveExactElements("step", "edit"), on.Name())
	for _, kind := range world.Kinds() {
		for _, obj := range world.List(kind, e.namespace, nil) {
			own.Put(kube.KeyOf(obj), obj)
			objects++
		}
	}
	return history.End(own, backendsOwn), objects
}

// backendsOwn is what each control plane makes up for itself.
var backendsOwn = []scenario.Ignore{
	{Kind: "ConfigMap", Name: "kube-root-ca.crt"},
	{Kind: "Service", Name: "kubernetes"},
	// Template hashes have the same form, and other values.
	{Kind: "StatefulSet", Fields: []string{"status.updateRevision"}},
	{Kind: "Pod", Fields: []string{"metadata.labels.controller-revision-hash"}},
}

func TestEndsAsOnEnvtest(t *testing.T) {
	for _, e := range others {
		t.Run(e.name, func(t *testing.T) {
			g := NewWithT(t)
			simulation, objects := e.ending(t, simulated.New())
			g.Expect(objects).To(BeNumerically(">", 4))
			actual, _ := e.ending(t, envtest.New())
			if difference := endstate.NewBaseline(actual).Compare(simulation); difference != nil {
				t.Errorf("- envtest, + simulator:\n%s", strings.Join(difference.Details, "\n"))
			}
		})
	}
}

func TestOneDigestForASeed(t *testing.T) {
	for _, e := range append([]example{core, etcd}, others...) {
		t.Run(filepath.Base(e.name), func(t *testing.T) {
			g, req := NewWithT(t), e.request(t, simulated.New())
			digests := map[string]int{}
			for range *repeats {
				digests[pass(t, req).Result.Digest]++
			}
			t.Logf("seed %d: %v", req.Seed, digests)
			g.Expect(digests).To(HaveLen(1))
			const more = 5
			for range more {
				req.Seed++
				digests[pass(t, req).Result.Digest]++
			}
			g.Expect(digests).To(HaveLen(1 + more))
		})
	}
}

func BenchmarkKubeRay(b *testing.B) { kuberay.benchmark(b) }
func BenchmarkEtcd(b *testing.B)    { etcd.benchmark(b) }

// BenchmarkAgainstEnvtest compares the wall time of one run of KubeRay's scenario on envtest with its median over
// many seeds in the simulator. Neither figure includes the build. A run on envtest stops once nothing is changing,
// and a simulated one plays the whole duration, so the benchmark also reports how much of the scenario each played.
func BenchmarkAgainstEnvtest(b *testing.B) {
	const seeds = 21
	inSimulator, onEnvtest := kuberay.request(b, simulated.New()), kuberay.request(b, envtest.New())
	for b.Loop() {
		var results []trace.Result
		for range seeds {
			inSimulator.Seed++
			results = append(results, pass(b, inSimulator).Result)
		}
		slices.SortFunc(results, func(x, y trace.Result) int { return cmp.Compare(x.WallSeconds, y.WallSeconds) })
		median, actual := results[seeds/2], pass(b, onEnvtest).Result
		b.ReportMetric(actual.WallSeconds, "envtest-s")
		b.ReportMetric(actual.SimulatedSeconds, "envtest-played-s")
		b.ReportMetric(median.WallSeconds*1000, "sim-ms")
		b.ReportMetric(median.SimulatedSeconds, "sim-played-s")
		b.ReportMetric(actual.WallSeconds/median.WallSeconds, "times-faster")
	}
	b.ReportMetric(0, "ns/op")
}

// benchmark counts only the time from time zero as simulated, and all of the run as spent.
func (e example) benchmark(b *testing.B) {
	req := e.request(b, simulated.New())
	var simulated float64
	for b.Loop() {
		req.Seed++
		simulated += pass(b, req).Result.SimulatedSeconds
	}
	b.ReportMetric(simulated/b.Elapsed().Seconds(), "x-real-time")
}
