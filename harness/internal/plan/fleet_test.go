package plan_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/internal/plan"
)

const fleetWorkload = `---
apiVersion: apps/v1
kind: %s
metadata: {name: %s, namespace: %s}
spec:
  %s
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s, team: %[3]s}, annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}}
    spec:
      volumes: [{name: config, configMap: {name: config, optional: true}}]
      containers:
        - name: main
          image: example.test/%[2]s:v1
          args: [--listen=:8080, --config=/etc/app/config.yaml]
          ports: [{name: http, containerPort: 8080}]
          env: [{name: MODE, value: production}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
          resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 2Gi}}
          readinessProbe: {httpGet: {path: /ready, port: http}}
          volumeMounts: [{name: config, mountPath: /etc/app}]
`

// fleet describes 300 nodes and 10,000 pods: three DaemonSets, and 20 StatefulSets
// and 450 Deployments that each have a budget.
func fleet() []byte {
	var b bytes.Buffer
	for i := range 300 {
		fmt.Fprintf(&b, "---\n{apiVersion: v1, kind: Node, metadata: {name: node-%03d, labels: {topology.kubernetes.io/zone: z%d}}}\n", i, i%3)
	}
	for i := range 10 {
		fmt.Fprintf(&b, "---\n{apiVersion: v1, kind: Namespace, metadata: {name: team-%d}}\n", i)
	}
	for i := range 473 {
		name, namespace := fmt.Sprint("app-", i), fmt.Sprint("team-", i%10)
		switch {
		case i < 3:
			fmt.Fprintf(&b, fleetWorkload, "DaemonSet", name, namespace, "")
			continue
		case i < 23:
			fmt.Fprintf(&b, fleetWorkload, "StatefulSet", name, namespace, "replicas: 5")
		default:
			fmt.Fprintf(&b, fleetWorkload, "Deployment", name, namespace, "replicas: 20")
		}
		fmt.Fprintf(&b, "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s, namespace: %s}, "+
			"spec: {maxUnavailable: 1, selector: {matchLabels: {app: %[1]s}}}}\n", name, namespace)
	}
	return b.Bytes()
}

// BenchmarkFleet measures the CPU time of `quorate plan` on a dump of the fleet. If QUORATE_TEST_RELEASED names
// the last release's binary, it measures that too. If QUORATE_FLEET_DUMP is set, the dump is left at that path.
func BenchmarkFleet(b *testing.B) {
	g := NewWithT(b)
	objects, err := settle(b.Context(), fleet())
	g.Expect(err).NotTo(HaveOccurred())
	list, err := listOf(objects)
	g.Expect(err).NotTo(HaveOccurred())
	dump := cmp.Or(os.Getenv("QUORATE_FLEET_DUMP"), filepath.Join(b.TempDir(), "dump.yaml"))
	g.Expect(os.WriteFile(dump, list, 0o600)).To(Succeed())

	cpuSeconds := func(binary string) float64 {
		out := b.TempDir()
		cmd := exec.CommandContext(b.Context(), binary, "plan", dump, rolloutFile, "--out", out)
		cmd.Env = append(os.Environ(), "GOMAXPROCS=1")
		output, err := cmd.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", output)
		data, err := os.ReadFile(filepath.Join(out, "plan.json"))
		g.Expect(err).NotTo(HaveOccurred())
		var p plan.Plan
		g.Expect(json.Unmarshal(data, &p)).To(Succeed())
		g.Expect([]int{p.Pods, len(p.Order)}).To(Equal([]int{10_000, 300}), "the pods, and the nodes that were worked on")
		return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	}
	for b.Loop() {
		used := cpuSeconds(os.Args[0])
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(used, "cpu-s")
		if binary := os.Getenv("QUORATE_TEST_RELEASED"); binary != "" {
			released := cpuSeconds(binary)
			b.ReportMetric(released, "released-cpu-s")
			b.ReportMetric(used/released, "of-released")
		}
	}
}
