package shipped_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/quorate-dev/quorate/harness/internal/controlplane"
)

const (
	operatorAccount = "system:serviceaccount:quorate-system:quorate-operator"
	rebootRollout   = `
apiVersion: quorate.dev/v1alpha1
kind: NodeRollout
metadata: {name: %s}
spec:
  nodeSelector: {}
  installer: {image: example.test/installer:v1}
  config: {app.conf: workers=4}
  interrupt: {type: Reboot}
  drain: {force: true}
`
	// barePod is bound by hand, since no scheduler runs. Its budget, if any, selects its label.
	barePod = `
apiVersion: v1
kind: Pod
metadata: {name: %[1]s, namespace: default, labels: {app: %[1]s}}
spec: {nodeName: %[2]s, containers: [{name: app, image: example.test/app:v1}]}
`
	closedBudget = `
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: closed, namespace: default}
spec: {minAvailable: 1, selector: {matchLabels: {app: guarded}}}
`
)

var _ = Describe("The installed operator, on a real API server", Ordered, func() {
	var (
		shell           terminal
		nodes           *modelNodes
		leader, standby *replica
		// refused holds the first leader's metrics, from when its precondition was not met and when it held a node.
		refused string
	)
	status := func(ctx context.Context) string { return must(shell.run(ctx, "kubectl quorate status kernel")) }

	BeforeAll(func(ctx context.Context) {
		plane := must(controlplane.Start(ctx, controlplane.Options{ControllerManager: true, APIServerFlags: map[string]string{
			"allow-privileged": "true", "enable-admission-plugins": "OwnerReferencesPermissionEnforcement",
		}}))
		DeferCleanup(plane.Stop)
		shell = newTerminal(plane.Kubeconfig)
		dist := GinkgoT().TempDir()
		binary := filepath.Join(dist, "quorate-operator")
		must(shell.feed(ctx, "", "go", "build", "-ldflags", "-s -w", "-o", binary, "./cmd/quorate-operator"))
		must(shell.feed(ctx, "", "make", "plugin", "install-file", "IMG=example.test/operator:v7", "DIST="+dist))
		nodes = startModelNodes(plane.Config)
		for i := range 3 {
			shell.apply(ctx, fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: worker-%d}}", i))
		}
		shell.apply(ctx, string(must(os.ReadFile(filepath.Join(dist, "install.yaml")))))
		must(shell.run(ctx, "kubectl wait --for condition=Established --timeout 5m crd --all"))

		// With no scheduler the Deployment's pods stay Pending, and these processes stand in for them.
		var pod string
		Eventually(ctx, func() (err error) {
			pod, err = shell.run(ctx, "kubectl get pods --namespace quorate-system --output jsonpath={.items[0].metadata.name}")
			return err
		}).Should(Succeed())
		account := must(plane.KubeconfigFor(operatorAccount, "system:serviceaccounts"))
		leader = startReplica(ctx, shell, binary, account, pod)
		Eventually(ctx, leader.leads).Should(BeTrue())
		standby = startReplica(ctx, shell, binary, account, pod)
	})

	It("drains under its own RBAC, and says what it waits for", func(ctx context.Context) {
		shell.apply(ctx, fmt.Sprintf(barePod, "loose", "worker-0")+"---"+fmt.Sprintf(barePod, "guarded", "worker-1")+"---"+closedBudget)
		must(shell.run(ctx, "kubectl wait --for condition=Ready --timeout 5m pod/loose pod/guarded"))
		shell.apply(ctx, "{apiVersion: quorate.dev/v1alpha1, kind: Quorum, metadata: {name: none, namespace: default}, "+
			"spec: {members: 3, selector: {matchLabels: {app: none}}}}")
		shell.apply(ctx, fmt.Sprintf(rebootRollout, "kernel"))
		Eventually(ctx, status).Should(MatchRegexp(`worker-0 +Pending .*quorum default/none`))
		refused = must(fetch(ctx, leader.metrics, "/metrics"))
		must(shell.run(ctx, "kubectl delete quorum none"))
		Eventually(ctx, status).Should(MatchRegexp(`worker-0 +Updated.*\n +worker-1 +Draining +- +yes .*default/closed`))
		refused += must(fetch(ctx, leader.metrics, "/metrics"))
		Expect(standby.leads(ctx)).To(BeFalse())
		Eventually(ctx, shell.run).WithArguments("kubectl get noderollouts").Should(MatchRegexp(`PHASE +REVISION +NODES +UPDATED.*\nkernel +\w+ +1 +3 +1`))
	})

	It("finishes on the second replica when the leader is killed mid-rollout", func(ctx context.Context) {
		must(shell.run(ctx, "kubectl delete poddisruptionbudget closed"))
		Eventually(ctx, nodes.rebooted, "5m", "10ms").Should(BeNumerically(">=", 2))
		Eventually(leader.Kill()).Should(gexec.Exit())
		Expect(nodes.rebooted()).To(Equal(2))

		must(shell.run(ctx, "kubectl wait --for condition=Ready --timeout 5m noderollout/kernel"))
		Expect(standby.leads(ctx)).To(BeTrue())
		Expect(nodes.rebooted()).To(Equal(3))
		Expect(nodes.reboots).To(HaveEach(1))
		Expect(nodes.agents).To(Equal(map[string]bool{"example.test/operator:v7": true}))
		Expect(shell.run(ctx, "kubectl quorate status --output json")).To(ContainSubstring(`"phase": "Complete"`))
	})

	It("serves every metric that its alerts use", func(ctx context.Context) {
		served := refused + must(fetch(ctx, standby.metrics, "/metrics"))
		Expect(served).To(ContainSubstring(`quorate_rollout_nodes{phase="updated",rollout="kernel"} 3`))
		alerts := must(os.ReadFile(checkout + "/core/deploy/monitoring/alerts.yaml"))
		names := regexp.MustCompile(`(quorate|leader)_\w+`).FindAllString(string(alerts), -1)
		Expect(names).NotTo(BeEmpty())
		for _, name := range names {
			Expect(strings.Contains(served, "# TYPE "+name+" ")).To(BeTrue(), name)
		}
	})

	It("is unprivileged", func(ctx context.Context) {
		for _, deed := range []string{"get secrets", "create pods", "list configmaps", "delete nodes", "create noderollouts"} {
			answer, _ := shell.run(ctx, "kubectl auth can-i --namespace default --as "+operatorAccount+" "+deed)
			Expect(answer).To(HaveSuffix("no\n"), deed)
		}
		spec := must(shell.run(ctx, "kubectl get deployment quorate-operator --namespace quorate-system --output jsonpath={.spec.template.spec}"))
		shell.apply(ctx, "{apiVersion: v1, kind: Namespace, metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: restricted}}}")
		shell.apply(ctx, `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "manager", "namespace": "strict"}, "spec": `+spec+"}")
	})

	It("is steered by kubectl quorate", func(ctx context.Context) {
		shell.apply(ctx, fmt.Sprintf(barePod, "guarded", "worker-0")+"---"+closedBudget)
		must(shell.run(ctx, "kubectl wait --for condition=Ready --timeout 5m pod/guarded"))
		watch := must(gexec.Start(shell.command(ctx, "kubectl", "quorate", "status", "--watch"), nil, GinkgoWriter))
		watched := func() string { return string(watch.Out.Contents()) }
		Eventually(ctx, watched).Should(ContainSubstring("kernel: Complete"))

		Expect(shell.run(ctx, "kubectl quorate pause kernel --dry-run")).To(HaveSuffix("kernel paused (dry run)\n"))
		Expect(shell.run(ctx, "kubectl quorate pause kernel")).To(HaveSuffix("kernel paused\n"))
		const forget = "kubectl quorate reset kernel --node worker-0 --forget"
		Expect(shell.run(ctx, forget+" --dry-run --confirm")).To(ContainSubstring("would do"))
		Expect(shell.failure(ctx, forget)).To(MatchError(ContainSubstring("pass --confirm")))
		Expect(shell.run(ctx, forget+" --confirm")).To(ContainSubstring("node/worker-0: remove the record of kernel"))
		Eventually(ctx, watched).Should(MatchRegexp(`worker-0 +Pending .*paused`))
		Expect(shell.run(ctx, "kubectl quorate resume kernel")).To(HaveSuffix("kernel resumed\n"))
		Eventually(ctx, watched).Should(MatchRegexp(`worker-0 +Draining`))
		Expect(shell.run(ctx, "kubectl quorate archive kernel-1")).To(HaveSuffix("kernel-1 archived\n"))
		Eventually(ctx, shell.marks).ShouldNot(ContainElement("unschedulable: true"))
		Eventually(watch.Interrupt()).Should(gexec.Exit(0))
	})

	It("logs JSON, was never forbidden anything, and hands its lease back on SIGTERM", func(ctx context.Context) {
		must(shell.run(ctx, "kubectl delete noderollout kernel --timeout 5m"))
		shell.apply(ctx, fmt.Sprintf(rebootRollout, "driver"))
		Eventually(ctx, shell.marks).Should(ContainElement("unschedulable: true"))
		Eventually(standby.Terminate()).Should(gexec.Exit(0))
		Expect(shell.run(ctx, "kubectl get lease quorate-operator --namespace quorate-system --output jsonpath={.spec.holderIdentity}")).To(BeEmpty())
		for line := range strings.Lines(string(leader.Err.Contents()) + string(standby.Err.Contents())) {
			Expect(line).To(And(Satisfy(func(line string) bool { return json.Valid([]byte(line)) }), Not(ContainSubstring("forbidden"))))
		}
	})

	It("is not removed while it holds a node, unless by force, which strands nothing", func(ctx context.Context) {
		Expect(shell.failure(ctx, "core/deploy/undeploy.sh 1s")).To(MatchError(ContainSubstring("it stays installed")))
		Expect(shell.marks(ctx)).To(ContainElement("unschedulable: true"))
		must(shell.run(ctx, "core/deploy/undeploy.sh --force"))
		Expect(shell.marks(ctx)).To(BeEmpty())
		Expect(shell.run(ctx, "kubectl get crds,namespaces,clusterroles --output name")).NotTo(ContainSubstring("quorate"))
	})
})
