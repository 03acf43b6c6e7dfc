package scenarios_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// cost is what a rollout took for each node.
type cost struct{ calls, writes, objectsRead, reconciles float64 }

// rolloutCost reboots a fleet that has three pods on each node, and a quorum among them.
func rolloutCost(nodes int, maxUnavailable string) cost {
	s := fromLibrary("three-node-reboot")
	s.Duration, s.Expect, s.Cluster.Nodes[0].Count = 12*time.Hour, nil, nodes
	Expect(unstructured.SetNestedField(s.Steps[0].Apply.Object, maxUnavailable, "spec", "maxUnavailable")).To(Succeed())
	Expect(unstructured.SetNestedField(s.Steps[0].Apply.Object, true, "spec", "drain", "force")).To(Succeed())
	for i := range 3 * nodes {
		pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: fmt.Sprint("worker-", i/3), Containers: []corev1.Container{{Name: "app", Image: "example.test/app:v1"}}}}
		pod.APIVersion, pod.Kind, pod.Namespace, pod.Name = "v1", "Pod", "apps", fmt.Sprint("app-", i)
		s.Cluster.Objects = append(s.Cluster.Objects, *scenario.ManifestOf(pod))
	}
	events := play(coreOperator(), s)
	reboots := pick(events, func(e *kube.Effect) bool { return e.Type == kube.EffectReboot })
	Expect(reboots).To(HaveLen(nodes))

	var c cost
	each, end := 1/float64(nodes), reboots[nodes-1].At.Add(5*time.Minute)
	for _, call := range pick(events, func(c *kube.Call) bool { return c.At.Before(end) && c.Request.Kind.Kind != "Event" }) {
		c.calls += each
		if isWrite(call) {
			c.writes += each
		} else {
			c.objectsRead += each * float64(max(len(call.Response.Items), 1))
		}
	}
	c.reconciles = each * float64(len(pick(events, func(e *kube.ReconcileStart) bool { return e.At.Before(end) })))
	AddReportEntry(fmt.Sprintf("%d nodes, %s at once", nodes, maxUnavailable), fmt.Sprintf("%+.1f", c))
	return c
}

var _ = Describe("the operator's cost", func() {
	DescribeTable("for each node does not grow with the fleet",
		func(maxUnavailable string) {
			small, large := rolloutCost(70, maxUnavailable), rolloutCost(210, maxUnavailable)
			Expect(large.calls).To(And(BeNumerically("<=", small.calls*1.05), BeNumerically("<=", 110)))
			Expect(large.writes).To(And(BeNumerically("<=", small.writes*1.05), BeNumerically("<=", 22)))
			Expect(large.objectsRead).To(BeNumerically("<=", small.objectsRead*1.05))
			Expect(large.reconciles).To(BeNumerically("<=", small.reconciles*1.05))
		},
		Entry(nil, "10%"),
		Entry("one at a time", "0%"),
	)
})
