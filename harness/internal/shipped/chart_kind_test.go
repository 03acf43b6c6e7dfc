//go:build kind

package shipped_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-cmp/cmp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/backend/kind/kindcluster"
)

const (
	// releasedTree is the last release's checkout with its image, which `make released-image` builds.
	releasedTree  = ".tools/released-tree"
	releasedImage = "localhost/quorate/operator:released"

	// gatedReboot's installer waits for a file on its node, so that a test can keep the rollout there.
	gatedReboot = `
apiVersion: quorate.dev/v1alpha1
kind: NodeRollout
metadata: {name: %[1]s}
spec:
  nodeSelector: {}
  installer:
    image: example.test/installer:v1
    command: [sh, -c, 'echo ran >>/host/etc/test-%[1]s.log; until test -e /host/etc/test-%[1]s.go; do sleep 0.5; done']
  interrupt: {type: Reboot}
`
)

// nodeMarks is all that anyone can put on a node.
type nodeMarks struct {
	Labels, Annotations map[string]string
	Taints              []corev1.Taint
	Finalizers          []string
	Cordoned            bool
}

func allMarks(ctx context.Context, api client.Reader) map[string]nodeMarks {
	GinkgoHelper()
	var nodes corev1.NodeList
	Expect(api.List(ctx, &nodes)).To(Succeed())
	marks := map[string]nodeMarks{}
	for _, n := range nodes.Items {
		marks[n.Name] = nodeMarks{n.Labels, n.Annotations, n.Spec.Taints, n.Finalizers, n.Spec.Unschedulable}
	}
	return marks
}

var _ = Describe("The Helm chart, on real nodes", Label("kind"), Ordered, func() {
	var (
		cluster            *kindcluster.Cluster
		shell              terminal
		api                client.Client
		reboots            func() map[string]int
		untouched          map[string]nodeMarks
		install, namespace string
	)
	each := func(n int) map[string]int { return map[string]int{"worker-0": n, "worker-1": n, "worker-2": n} }
	helm := func(ctx context.Context, line string) error {
		return shell.failure(ctx, line+" --namespace "+namespace)
	}
	letInstall := func(ctx context.Context, rollout string, nodes ...*kindcluster.Node) {
		for _, node := range nodes {
			Expect(node.WriteFile(ctx, "/etc/test-"+rollout+".go", nil)).To(Succeed())
		}
	}
	installerRuns := func(ctx context.Context, rollout string, node *kindcluster.Node) int {
		return strings.Count(string(must(node.Shell(ctx, nil, "cat /etc/test-"+rollout+".log 2>/dev/null || true"))), "ran")
	}
	// awaitInstaller returns the next node on which the rollout's installer starts.
	awaitInstaller := func(ctx context.Context, rollout string, done *kindcluster.Node) (found *kindcluster.Node) {
		GinkgoHelper()
		Eventually(ctx, func() bool {
			for _, found = range cluster.Workers {
				if found != done && installerRuns(ctx, rollout, found) > 0 {
					return true
				}
			}
			return false
		}).Should(BeTrue())
		return found
	}
	expectNothingLeft := func(ctx context.Context) {
		GinkgoHelper()
		// Kubernetes takes a moment to remove its own taint for a cordon.
		Eventually(ctx, func() string { return cmp.Diff(untouched, allMarks(ctx, api)) }, "30s").Should(BeEmpty())
		Eventually(ctx, shell.run).WithArguments("kubectl get crds,clusterroles,clusterrolebindings,deployments,jobs,pods --all-namespaces --output name").
			ShouldNot(ContainSubstring("quorate"))
		Eventually(ctx, shell.run).WithArguments("kubectl get pods --output name --namespace " + namespace).Should(BeEmpty())
	}

	BeforeAll(func(ctx context.Context) {
		opts := kindcluster.Options{Images: append(filepath.SplitList(os.Getenv("QUORATE_KIND_IMAGES")),
			filepath.Join(checkout, releasedTree, "dist/quorate-operator.tar"))}
		for i := range 3 {
			opts.Nodes = append(opts.Nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("worker-", i)}})
		}
		cluster = must(kindcluster.Create(ctx, opts))
		DeferCleanup(cluster.Delete)
		shell, reboots, api = newHelmTerminal(cluster.Kubeconfig), beFirmware(cluster.Workers), must(client.New(cluster.Config, client.Options{}))
		for _, node := range cluster.Workers {
			Expect(node.AddPlaceholder(ctx, "example.test/installer:v1")).To(Succeed())
		}
		// These are like the operator's own marks, and must outlast it.
		must(shell.run(ctx, "kubectl label node worker-0 "+corev1.LabelNodeExcludeBalancers+"=mine"))
		must(shell.run(ctx, "kubectl annotate node worker-1 cluster-autoscaler.kubernetes.io/scale-down-disabled=false"))
		must(shell.run(ctx, "kubectl taint node worker-2 example.test/mine:PreferNoSchedule"))
		untouched = allMarks(ctx, api)
		install = "helm upgrade --install quorate " + shell.packageChart(ctx, "IMG="+os.Getenv("QUORATE_AGENT_IMAGE")) + " --wait"
	})

	JustAfterEach(func(ctx context.Context) {
		if CurrentSpecReport().Failed() && cluster != nil {
			for _, line := range []string{
				"kubectl quorate status", "kubectl get nodes,pods,jobs --all-namespaces --output wide", "kubectl get events --all-namespaces",
				"kubectl logs --selector app.kubernetes.io/name --prefix --ignore-errors --tail 40 --namespace " + namespace,
			} {
				GinkgoWriter.Println(shell.run(ctx, line))
			}
		}
	})

	It("installs in a new namespace of any name, and rolls a reboot", func(ctx context.Context) {
		namespace = "ops"
		Expect(helm(ctx, install+" --create-namespace")).To(Succeed())
		letInstall(ctx, "fresh", cluster.Workers...)
		// At the default pace it would spend three minutes watching its first nodes.
		shell.apply(ctx, fmt.Sprintf(gatedReboot, "fresh")+"  maxUnavailable: 2\n  soak: 0s\n")
		must(shell.run(ctx, "kubectl wait --for condition=Ready --timeout 10m noderollout/fresh"))
		Expect(reboots()).To(Equal(each(1)))
	})

	It("stays installed when a node cannot be given back, and is rolled back into service", func(ctx context.Context) {
		shell.apply(ctx, fmt.Sprintf(gatedReboot, "stuck"))
		held := awaitInstaller(ctx, "stuck", nil)
		Expect(helm(ctx, install+" --set replicas=0,uninstall.timeoutSeconds=2")).To(Succeed())
		Eventually(ctx, shell.run).WithArguments("kubectl get pods --namespace ops --selector app.kubernetes.io/name=quorate-operator --output name").Should(BeEmpty())

		Expect(helm(ctx, "helm uninstall quorate")).To(MatchError(ContainSubstring("node " + held.Name + " is still held by rollout stuck")))
		Expect(allMarks(ctx, api)[held.Name].Cordoned).To(BeTrue())
		must(shell.run(ctx, "kubectl get --namespace ops deployment/quorate-operator clusterrolebinding/quorate-operator noderollout/stuck"))
		Expect(shell.run(ctx, "kubectl auth can-i --list --as system:serviceaccount:ops:quorate-operator")).NotTo(MatchRegexp(`noderollouts\.quorate\.dev .*delete`))

		Expect(helm(ctx, "helm rollback quorate 1")).To(Succeed())
		letInstall(ctx, "stuck", held)
		Expect(helm(ctx, "helm uninstall quorate")).To(Succeed())
		expectNothingLeft(ctx)
		Expect(reboots()).To(Equal(each(1)))
	})

	It("takes over from the last release's manifests in mid-rollout", func(ctx context.Context) {
		namespace = "quorate-system"
		const revisions = "kubectl get noderolloutrevisions --output jsonpath={.items[*].metadata.uid}"
		staleCRDs := func() (stale []string) {
			for key, crd := range must(shell.objects(ctx, "", "kubectl kustomize core/deploy")) {
				if strings.HasPrefix(key, "CustomResourceDefinition/") {
					live := must(shell.objects(ctx, "", "kubectl get --output yaml "+key))[key]
					if !cmp.Equal(crd["spec"].(map[string]any)["versions"], live["spec"].(map[string]any)["versions"]) {
						stale = append(stale, key)
					}
				}
			}
			return stale
		}
		must(shell.run(ctx, "make -C "+releasedTree+" deploy IMG="+releasedImage))
		shell.apply(ctx, fmt.Sprintf(gatedReboot, "kernel"))
		finished := awaitInstaller(ctx, "kernel", nil)
		letInstall(ctx, "kernel", finished)
		held := awaitInstaller(ctx, "kernel", finished)
		Expect(reboots()).To(And(HaveKeyWithValue(finished.Name, 2), HaveKeyWithValue(held.Name, 1)))
		revision := must(shell.run(ctx, revisions))
		Expect(strings.Fields(revision)).To(HaveLen(1))
		Expect(staleCRDs()).NotTo(BeEmpty())

		Expect(helm(ctx, install+shell.adoptionFlags(ctx))).To(Succeed())
		Eventually(ctx, shell.run).WithArguments("kubectl get pods --namespace quorate-system --selector app.kubernetes.io/name=quorate-operator " +
			"--output jsonpath={..image}").Should(And(ContainSubstring(os.Getenv("QUORATE_AGENT_IMAGE")), Not(ContainSubstring(releasedImage))))
		Expect(staleCRDs()).To(BeEmpty())
		Expect(allMarks(ctx, api)[held.Name].Cordoned).To(BeTrue())

		letInstall(ctx, "kernel", cluster.Workers...)
		must(shell.run(ctx, "kubectl wait --for condition=Ready --timeout 10m noderollout/kernel"))
		Expect(reboots()).To(Equal(each(2)))
		Expect(shell.run(ctx, revisions)).To(Equal(revision))
		for _, node := range cluster.Workers {
			Expect(installerRuns(ctx, "kernel", node)).To(Equal(1), node.Name)
		}
	})

	It("uninstalls while a node reboots, and leaves every node as it found it", func(ctx context.Context) {
		shell.apply(ctx, fmt.Sprintf(gatedReboot, "driver"))
		held := awaitInstaller(ctx, "driver", nil)
		letInstall(ctx, "driver", held)
		Eventually(ctx, reboots, "5m", "50ms").Should(HaveKeyWithValue(held.Name, 3))
		Expect(allMarks(ctx, api)[held.Name].Cordoned).To(BeTrue())

		Expect(helm(ctx, "helm uninstall quorate")).To(Succeed())
		expectNothingLeft(ctx)
		Expect(reboots()).To(ConsistOf(3, 2, 2))
	})
})
