package speed_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/scenario"
)

// settled has a finished rollout, so that the operator has something to requeue.
func settled(duration string) *scenario.Scenario {
	return parse(`apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: settled}
duration: ` + duration + `
cluster:
  nodes: [{name: worker, count: 3, labels: {role: worker}}]
  quorums: [{name: zk, namespace: data, members: 3, statefulSetOn: {role: worker}}]
  objects:
    - apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
expect:
  - always: {kind: NodeRollout, name: kernel, cel: object.status.phase == "Complete"}
`)
}

func BenchmarkSettledDayAgainstHour(b *testing.B) {
	registry, runs := newRegistry(), []*scenario.Scenario{settled("1h"), settled("24h")}
	must(runCore(b.Context(), registry, runs[0]))
	var spent [2]time.Duration
	for b.Loop() {
		for i, s := range runs {
			began := time.Now()
			must(runCore(b.Context(), registry, s))
			spent[i] += time.Since(began)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "x-time")
}

// The counts below stand in for times, which a shared machine cannot hold steady.

func allocations(t *testing.T, s *scenario.Scenario) float64 {
	registry := newRegistry()
	return testing.AllocsPerRun(1, func() { must(runCore(t.Context(), registry, s)) })
}

func TestIdleTimeAllocatesLittle(t *testing.T) {
	NewWithT(t).Expect(allocations(t, settled("24h")) / allocations(t, settled("1h"))).To(BeNumerically("<", 3))
}

func TestAllocationsPerNodeDoNotGrowWithTheFleet(t *testing.T) {
	small, large := allocations(t, parse(fleet(20, "1h")))/20, allocations(t, parse(fleet(100, "1h")))/100
	t.Logf("allocations per node: %.0f of 20, %.0f of 100", small, large)
	NewWithT(t).Expect(large).To(BeNumerically("<", 1.2*small))
}
