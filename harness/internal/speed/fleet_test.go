package speed_test

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/scenarios"
)

const (
	podsPerNode       = 30
	podsPerDeployment = 100
)

// fleet is a cluster of that many nodes, full of Deployments, and a reboot rollout over it.
func fleet(nodes int, duration string) string {
	var b strings.Builder
	fmt.Fprintf(&b, `apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: fleet}
duration: %s
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        maxUnavailable: 10%%
expect:
  - atEnd: {kind: NodeRollout, name: kernel, cel: object.status.phase == "Complete" && object.status.updatedNodes == %[2]d}
cluster:
  nodes: [{name: worker, count: %[2]d, labels: {role: worker}}]
  quorums: [{name: zk, namespace: data, members: 3, statefulSetOn: {role: worker}}]
  objects:
`, duration, nodes)
	for i := range nodes * podsPerNode / podsPerDeployment {
		fmt.Fprintf(&b, `    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app-%[1]d, namespace: team-%[2]d}
      spec:
        replicas: %[3]d
        selector: {matchLabels: {app: app-%[1]d}}
        template:
          metadata: {labels: {app: app-%[1]d}}
          spec: {containers: [{name: app, image: "example.test/app:v1"}]}
`, i, i/10, podsPerDeployment)
	}
	return b.String()
}

// runCore runs a scenario, and fails unless core passes it.
func runCore(ctx context.Context, registry *engine.Registry, s *scenario.Scenario) (*engine.Outcome, error) {
	subject, err := registry.Subject("core")
	if err != nil {
		return nil, err
	}
	outcome, err := engine.Run(ctx, engine.Request{Scenario: s, Subject: subject, Seed: 1})
	if err == nil && outcome.Result.Verdict != trace.Pass {
		err = fmt.Errorf("%s: %s %+v", outcome.Result.Verdict, outcome.Result.Reason, outcome.Result.Violations)
	}
	return outcome, err
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func newRegistry() *engine.Registry { return must(engine.NewRegistry(scenarios.Operators()...)) }

func parse(text string) *scenario.Scenario {
	return must(scenario.Parse("fleet.yaml", []byte(text)))[0]
}

// fleetMain writes a CPU profile to the file that QUORATE_TEST_PROFILE names, if any.
func fleetMain(nodes string) {
	if path := os.Getenv("QUORATE_TEST_PROFILE"); path != "" {
		if err := pprof.StartCPUProfile(must(os.Create(path))); err != nil {
			log.Fatal(err)
		}
		defer pprof.StopCPUProfile()
	}
	must(runCore(context.Background(), newRegistry(), parse(fleet(must(strconv.Atoi(nodes)), "1h"))))
}

func BenchmarkFleet1000Against100(b *testing.B) {
	for b.Loop() {
		// The short run is the more easily disturbed, so it is the median of five, from before and after.
		var smalls []cost
		var large cost
		for i := range 5 {
			if smalls = append(smalls, measure(b, 0, os.Args[0], []string{asFleet + "=100"})); i == 2 {
				large = measure(b, 0, os.Args[0], []string{asFleet + "=1000"})
			}
		}
		slices.SortFunc(smalls, func(a, b cost) int { return cmp.Compare(a.cpuSeconds, b.cpuSeconds) })
		small := smalls[2]
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(small.cpuSeconds, "s-at-100")
		b.ReportMetric(large.cpuSeconds, "s-at-1000")
		b.ReportMetric(large.cpuSeconds/small.cpuSeconds, "x-time")
		b.ReportMetric(large.megabytes/small.megabytes, "x-memory")
	}
}

func BenchmarkFleet5000(b *testing.B) {
	for b.Loop() {
		used := measure(b, 0, os.Args[0], []string{asFleet + "=5000"})
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(used.cpuSeconds, "cpu-s")
		b.ReportMetric(used.megabytes, "peak-MiB")
	}
}
