package plan_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/internal/cli"
	"github.com/quorate-dev/quorate/harness/internal/plan"
)

var _ = Describe("A plan for a fleet", func() {
	var dump string
	BeforeEach(func(ctx context.Context) {
		manifests := strings.Replace(string(must(os.ReadFile(clusterFile))), "metadata: {name: cache}\nspec:\n", "metadata: {name: cache}\nspec:\n  replicas: 3\n", 1)
		dump = file(must(listOf(must(settle(ctx, []byte(manifests))))))
	})
	rollout := func(name, fields string) string {
		return text("{apiVersion: quorate.dev/v1alpha1, kind: NodeRollout, metadata: {name: " + name + "}, spec: {nodeSelector: {}, " + fields + "}}")
	}
	const reboot = "interrupt: {type: Reboot}, drain: {force: true"
	all := []string{"n0", "n1", "n2"}

	It("prints Quorums that can be applied as they are", func(ctx context.Context) {
		a := quorate(ctx, "plan", dump, text(relaxed), rolloutFile)
		Expect(a.output).To(ContainSubstring("\n" + a.Protections))
		Expect(os.ReadFile(filepath.Join(a.out, "plan.html"))).To(ContainSubstring("statefulSetName: cache"))
		// The other has one pod, which no Quorum can keep up.
		Expect(quorate(ctx, "plan", dump, text(relaxed), text(a.Protections), rolloutFile).about(plan.Unprotected)).To(ConsistOf("StatefulSet default/db"))
	})

	It("rehearses one round of a rollout that repeats sooner than it can finish", func(ctx context.Context) {
		a := quorate(ctx, "plan", dump, text(relaxed), rollout("os", reboot+"}, repeatInterval: 10m, gate: {image: gate}"), "--reboot", "20m")
		Expect(a.status).To(Equal(cli.Held))
		Expect(a.order()).To(Equal(all))
		Expect(quorate(ctx, "plan", dump, rollout("os", reboot+"}, repeatInterval: 1m")).status).To(Equal(cli.BadInput))
	})

	It("follows dependencies, and names one that is missing", func(ctx context.Context) {
		second := rollout("a", reboot+"}, dependsOn: [{name: b}]")
		a := quorate(ctx, "plan", dump, text(relaxed), second)
		Expect(a.status).To(Equal(cli.Violated))
		Expect(a.output).To(ContainSubstring("names rollout b, which does not exist"))
		Expect(quorate(ctx, "plan", dump, text(relaxed), second, rollout("b", "installer: {image: b}")).order()).To(Equal(append(all, all...)))
	})

	It("goes past a drain that times out, and still blames its budget", func(ctx context.Context) {
		a := quorate(ctx, "plan", dump, rollout("os", reboot+", timeout: 5m}"))
		Expect(a.status).To(Equal(cli.Violated))
		Expect(a.Rollouts).To(ConsistOf(HaveField("Finished", 2)))
		Expect(a.about(plan.BlockingBudget)).To(ConsistOf("PodDisruptionBudget default/ledger"))
	})

	It("finds nothing in the way of a restart that needs no drain", func(ctx context.Context) {
		a := quorate(ctx, "plan", dump, rollout("cri", "interrupt: {type: RestartServices, services: [containerd], drain: false}"))
		Expect(a.status).To(Equal(cli.Held))
		Expect(a.Hazards).To(BeEmpty())
	})

	It("waits out long delays, and names a DaemonSet that is misspelt", func(ctx context.Context) {
		a := quorate(ctx, "plan", dump, text(relaxed), rollout("gpu", reboot+", loadBalancerDelay: 2h, daemonSets: [{namespace: default, name: agent}, {namespace: default, name: agnet}]}"))
		Expect(a.status).To(Equal(cli.Held))
		Expect(a.Seconds).To(BeNumerically("~", 12*3600, 1000))
		Expect(a.Hazards).To(ContainElement(HaveField("Message", ContainSubstring("default/agnet"))))
	})

	It("takes a start-up taint for tolerated, and counts the nodes of a Quorum", func(ctx context.Context) {
		tainted := text("{apiVersion: v1, kind: Node, metadata: {name: n2}, spec: {taints: [{key: gpu, effect: NoExecute}]}}")
		servers := text("{apiVersion: quorate.dev/v1alpha1, kind: Quorum, metadata: {name: etcd}, spec: {members: 5, nodeSelector: {}}}")
		a := quorate(ctx, "plan", dump, tainted, servers, rollout("gpu", "installer: {image: driver}, startupTaints: [gpu]"))
		Expect(a.about("Taints that the rollout does not tolerate")).To(BeEmpty())
		Expect(a.about("Quorums that match too little")).To(ConsistOf("Quorum default/etcd"))
	})
})
