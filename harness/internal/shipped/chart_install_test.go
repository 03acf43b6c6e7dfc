package shipped_test

import (
	"context"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/internal/controlplane"
)

// Nothing runs pods here, so the hook never does its work. The test on kind has that.
var _ = Describe("The chart, on a real API server", Label("chart"), Ordered, func() {
	const (
		level = `kubectl get namespace --output jsonpath={.metadata.labels.pod-security\.kubernetes\.io/enforce} `
		ours  = "kubectl get crds,clusterroles,clusterrolebindings,deployments --all-namespaces --output name"
	)
	var (
		shell   terminal
		install string
	)

	BeforeAll(func(ctx context.Context) {
		plane := must(controlplane.Start(ctx, controlplane.Options{}))
		DeferCleanup(plane.Stop)
		shell = newHelmTerminal(plane.Kubeconfig)
		install = "helm upgrade --install quorate " + shell.packageChart(ctx, "IMG=example.test/operator:v8")
	})

	It("does not make someone else's namespace privileged, and accepts one that is", func(ctx context.Context) {
		Expect(shell.failure(ctx, install)).To(MatchError(ContainSubstring("kubectl label --overwrite namespace default")))
		must(shell.run(ctx, install+" --dry-run=server --set podSecurityLabels=false"))
		shell.apply(ctx, "{apiVersion: v1, kind: Namespace, metadata: {name: shared, labels: {pod-security.kubernetes.io/enforce: privileged}}}")
		Expect(shell.run(ctx, install+" --dry-run=server --namespace shared")).NotTo(ContainSubstring("\nkind: Namespace"))
		Expect(shell.run(ctx, ours)).NotTo(ContainSubstring("quorate"))
	})

	It("labels a new namespace, and keeps it so through an upgrade", func(ctx context.Context) {
		err := shell.failure(ctx, install+" --namespace ops --create-namespace")
		if shell.hasHelm3(ctx) {
			Expect(err).To(MatchError(ContainSubstring("First run: kubectl create namespace ops")))
			must(shell.run(ctx, "kubectl create namespace ops"))
			must(shell.run(ctx, "kubectl label --overwrite namespace ops pod-security.kubernetes.io/enforce=privileged"))
			err = shell.failure(ctx, install+" --namespace ops --create-namespace")
		}
		Expect(err).NotTo(HaveOccurred())
		Expect(shell.run(ctx, level+"ops")).To(Equal("privileged"))
		must(shell.run(ctx, install+" --namespace ops --create-namespace"))
		Expect(shell.run(ctx, level+"ops")).To(Equal("privileged"))
	})

	It("refuses a second operator in another namespace", func(ctx context.Context) {
		Expect(shell.failure(ctx, install+" --namespace shared --take-ownership")).To(MatchError(ContainSubstring("already installed in the namespace ops")))
	})

	It("removes nothing if its hook cannot run, and all but the namespace with no hooks", func(ctx context.Context) {
		Expect(shell.failure(ctx, "helm uninstall quorate --namespace ops --timeout 2s")).To(HaveOccurred())
		Expect(shell.run(ctx, ours)).To(And(ContainSubstring("deployment.apps/quorate-operator"), ContainSubstring("noderollouts.quorate.dev")))
		Expect(shell.failure(ctx, install+" --namespace ops")).To(MatchError(ContainSubstring("has no deployed releases")))
		must(shell.run(ctx, "helm rollback quorate 2 --namespace ops"))
		must(shell.run(ctx, install+" --namespace ops"))

		must(shell.run(ctx, "helm uninstall quorate --namespace ops --no-hooks"))
		Eventually(ctx, shell.run).WithArguments(ours).ShouldNot(ContainSubstring("quorate"))
		Expect(shell.run(ctx, "kubectl get namespace ops --output jsonpath={.status.phase}")).To(Equal("Active"))
	})

	It("adopts the plain manifests, and can then change what kubectl had set", func(ctx context.Context) {
		dist := GinkgoT().TempDir()
		must(shell.feed(ctx, "", "make", "install-file", "IMG=example.test/operator:v7", "DIST="+dist))
		must(shell.feed(ctx, "", "kubectl", "apply", "--server-side", "--filename", filepath.Join(dist, "install.yaml")))
		const manager = "kubectl get deployment quorate-operator --namespace quorate-system --output jsonpath={.spec.replicas},{..image},{..resources}"
		Expect(shell.failure(ctx, install+" --namespace quorate-system")).To(MatchError(ContainSubstring("cannot be imported")))
		must(shell.run(ctx, install+" --namespace quorate-system"+shell.adoptionFlags(ctx)))
		Expect(shell.run(ctx, manager)).To(HavePrefix(`2,example.test/operator:v8,{"requests"`))
		must(shell.run(ctx, install+" --namespace quorate-system --set replicas=3,resources=null"))
		Expect(shell.run(ctx, manager)).To(Equal("3,example.test/operator:v8,{}"))
	})
})
