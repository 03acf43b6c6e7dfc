package harness_test

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/explore"
)

const statefulSetWithData = `    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: NAME, namespace: app}
      spec:
        replicas: 3
        selector: {matchLabels: {app: NAME}}
        template:
          metadata: {labels: {app: NAME}}
          spec: {containers: [{name: main, image: "example.test/db:v1"}]}
        volumeClaimTemplates:
          - metadata: {name: data}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`

var _ = DescribeTable("The fuzzer infers no quorum from a StatefulSet that loses its majority without faults", func(ctx context.Context, restarted int) {
	op := onConfigMaps("restarts", func(ctx context.Context, c client.Client, req ctrl.Request) error {
		return c.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(req.Namespace), client.MatchingLabels{"app": req.Name})
	})
	// The name of the set that is left alone begins the names of the others.
	objects, steps := strings.ReplaceAll(statefulSetWithData, "NAME", "db"), ""
	for i := range restarted {
		name := fmt.Sprintf("db%d", i)
		objects += strings.ReplaceAll(statefulSetWithData, "NAME", name)
		steps += fmt.Sprintf("  - {at: %dm, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: app}}}\n", 2*i, name)
	}
	registry, err := engine.NewRegistry(op)
	Expect(err).NotTo(HaveOccurred())
	subject, bases, err := explore.Bases(registry, "", []string{scenarioFile(`apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: sets}
duration: 20m
cluster:
  nodes: [{name: worker, count: 3}]
  objects:
` + objects + "steps:\n" + steps)})
	Expect(err).NotTo(HaveOccurred())
	plan, err := explore.Fuzz(ctx, subject, bases, 1)
	Expect(err).NotTo(HaveOccurred())

	drawn, err := plan.Case(0)
	Expect(err).NotTo(HaveOccurred())
	Expect(drawn.Scenario.Cluster.Quorums).To(ConsistOf(HaveField("Name", "db")))
	Expect(plan.Notes).To(ContainElement(ContainSubstring("StatefulSet app/db0 is not treated as a quorum")))
}, Entry("with one such set", 1), Entry("with more violations than a result lists for one cause", 6))
