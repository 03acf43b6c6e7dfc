package plan_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"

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

// BenchmarkFleet reads and rehearses a dump of the fleet. With QUORATE_FLEET_DUMP
// it leaves the dump at that path, so that the command itself can be measured.
func BenchmarkFleet(b *testing.B) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	core, err := loadCore()
	check(err)
	objects, err := settle(b.Context(), fleet())
	check(err)
	list, err := listOf(objects)
	check(err)
	path := cmp.Or(os.Getenv("QUORATE_FLEET_DUMP"), filepath.Join(b.TempDir(), "dump.yaml"))
	check(os.WriteFile(path, list, 0o600))
	for b.Loop() {
		in, err := plan.Read(core, nil, path, rolloutFile)
		check(err)
		p, _, err := plan.Rehearse(b.Context(), in, plan.Options{Seed: 1})
		check(err)
		if !p.Finishes || p.Pods != 10_000 || len(p.Order) != 300 {
			b.Fatalf("on %d pods and in %d visits: %s", p.Pods, len(p.Order), p.Verdict())
		}
	}
}
