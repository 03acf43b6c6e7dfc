//go:build kind

package shipped_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/backend/kind/kindcluster"
	"github.com/quorate-dev/quorate/harness/internal/controlplane/assets"
)

// etcdImage packs the control plane's etcd, which is a static program.
func etcdImage(ctx context.Context) string {
	GinkgoHelper()
	root, archive := GinkgoT().TempDir(), filepath.Join(GinkgoT().TempDir(), "etcd.tar")
	etcd := must(os.ReadFile(must(assets.Find(assets.Etcd))[assets.Etcd]))
	Expect(os.WriteFile(filepath.Join(root, "etcd"), etcd, 0o700)).To(Succeed())
	image := must(exec.CommandContext(ctx, checkout+"/kind-configs/pack-image.sh", root, "localhost/quorate/etcd:test", `{"Entrypoint":["/etcd"]}`).Output())
	Expect(os.WriteFile(archive, image, 0o600)).To(Succeed())
	return archive
}

// beFirmware starts each node again when it has shut down to reboot, and counts.
func beFirmware(nodes []*kindcluster.Node) (reboots func() map[string]int) {
	var (
		mu       sync.Mutex
		count    = map[string]int{}
		watching sync.WaitGroup
	)
	ctx, stop := context.WithCancel(context.Background())
	DeferCleanup(func() {
		stop()
		watching.Wait()
	})
	for _, node := range nodes {
		watching.Go(func() {
			defer GinkgoRecover()
			for err := node.AwaitReboot(ctx); ctx.Err() == nil; err = node.AwaitReboot(ctx) {
				Expect(err).NotTo(HaveOccurred())
				mu.Lock()
				count[node.Name]++
				mu.Unlock()
				Expect(node.PowerOn(ctx)).To(Succeed())
			}
		})
	}
	return func() map[string]int {
		mu.Lock()
		defer mu.Unlock()
		return maps.Clone(count)
	}
}

var _ = Describe("The shipped manifests and image, on real nodes", Label("kind"), Ordered, func() {
	const testdata = "harness/internal/shipped/testdata/"
	var (
		cluster *kindcluster.Cluster
		shell   terminal
		reboots func() map[string]int
	)
	names := []string{"worker-0", "worker-1", "worker-2"}
	onceEach := map[string]int{"worker-0": 1, "worker-1": 1, "worker-2": 1}

	BeforeAll(func(ctx context.Context) {
		opts := kindcluster.Options{Images: append(filepath.SplitList(os.Getenv("QUORATE_KIND_IMAGES")), etcdImage(ctx))}
		for _, name := range names {
			opts.Nodes = append(opts.Nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"role": "etcd"}}})
		}
		cluster = must(kindcluster.Create(ctx, opts))
		DeferCleanup(cluster.Delete)
		shell, reboots = newTerminal(cluster.Kubeconfig), beFirmware(cluster.Workers)

		var peers []string
		for _, node := range cluster.Workers {
			Expect(node.AddPlaceholder(ctx, "example.test/installer:v1")).To(Succeed())
			peers = append(peers, fmt.Sprintf("%s=http://%s:2380", node.Name, node.Hostname))
		}
		member := string(must(os.ReadFile("testdata/etcd-member.yaml")))
		for _, node := range cluster.Workers {
			shell.apply(ctx, strings.NewReplacer("${NODE}", node.Name, "${HOST}", node.Hostname, "${PEERS}", strings.Join(peers, ",")).Replace(member))
		}
		must(shell.run(ctx, "make deploy IMG="+os.Getenv("QUORATE_AGENT_IMAGE")))
		must(shell.run(ctx, "kubectl wait --for jsonpath={.status.readyReplicas}=1 --timeout 5m statefulsets --all"))
	})

	JustAfterEach(func(ctx context.Context) {
		if CurrentSpecReport().Failed() && cluster != nil {
			for _, line := range []string{
				"kubectl quorate status", "kubectl get nodes,pods --all-namespaces --output wide", "kubectl get events --all-namespaces",
				"kubectl logs --namespace quorate-system --selector app.kubernetes.io/name=quorate-operator --tail 40",
				"kubectl logs --namespace quorate-system --selector quorate.dev/stage --all-containers --prefix --ignore-errors",
			} {
				GinkgoWriter.Println(shell.run(ctx, line))
			}
		}
	})

	It("reboot three workers under a three-member etcd, and lose no write", func(ctx context.Context) {
		etcd := &etcdClient{api: must(client.New(cluster.Config, client.Options{})), members: names}
		stop := etcd.start()
		defer stop()
		began := time.Now()
		must(shell.run(ctx, "kubectl apply --filename "+testdata+"reboot-etcd.yaml"))
		must(shell.run(ctx, "kubectl wait --for condition=Ready --timeout 15m noderollout/kernel"))
		stop()
		AddReportEntry("rollout", fmt.Sprintf("%.0f s; %d writes acknowledged, %d not; with a member down: %v",
			time.Since(began).Seconds(), len(etcd.acknowledged), etcd.refused, etcd.writtenWithout))

		Expect(reboots()).To(Equal(onceEach))
		Expect(etcd.outages).To(ConsistOf([]string{"worker-0"}, []string{"worker-1"}, []string{"worker-2"}))
		for _, node := range cluster.Workers {
			Expect(etcd.writtenWithout[node.Name]).To(BeNumerically(">", 0))
			Expect(etcd.lost(ctx, node.Name)).To(BeEmpty())
			Expect(node.Exec(ctx, nil, "cat", "/etc/test-kernel.conf")).To(BeEquivalentTo("version=2"))
		}
		etcd.acknowledged = append(etcd.acknowledged, "never-written")
		Expect(etcd.lost(ctx, names[0])).To(ConsistOf("never-written"))
		Expect(shell.marks(ctx)).NotTo(ContainElement("unschedulable: true"))

		By("having rebooted the operator's own nodes under it")
		Eventually(ctx, shell.run).WithArguments("kubectl get pods --namespace quorate-system --selector app.kubernetes.io/name=quorate-operator " +
			"--output jsonpath={..restartCount}").Should(MatchRegexp(`^[1-9]\d* [1-9]\d*$`))
	})

	It("restart a changed service and a static pod once each, with no reboot", func(ctx context.Context) {
		node := cluster.Workers[0]
		Expect(node.WriteFile(ctx, "/etc/systemd/system/test-app.service",
			[]byte("[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/sh -c 'echo started >>/run/test-app'\n"))).To(Succeed())
		Expect(node.WriteFile(ctx, "/etc/kubernetes/manifests/any-name.yaml", must(os.ReadFile("testdata/static-pod.yaml")))).To(Succeed())
		must(node.Exec(ctx, nil, "systemctl", "start", "test-app"))
		must(node.Exec(ctx, nil, "sed", "-i", "s/started/reloaded/", "/etc/systemd/system/test-app.service"))
		const restarts = "kubectl get pod proxy-worker-0 --output jsonpath={.status.phase},{..restartCount}"
		Eventually(ctx, shell.run).WithArguments(restarts).Should(Equal("Running,0"))

		must(shell.run(ctx, "kubectl apply --filename "+testdata+"restart-in-place.yaml"))
		must(shell.run(ctx, "kubectl wait --for condition=Ready --timeout 5m noderollout/tuning"))
		Expect(node.Exec(ctx, nil, "cat", "/run/test-app")).To(BeEquivalentTo("started\nreloaded\n"))
		Eventually(ctx, shell.run).WithArguments(restarts).Should(Equal("Running,1"))
		Expect(reboots()).To(Equal(onceEach))
	})

	Describe("guard an installer that can restart a member", func() {
		var rollout guardedRollout
		BeforeAll(func(ctx context.Context) { rollout = startGuardedRollout(ctx, cluster, shell) })
		It("by freezing it while a peer is unready", func(ctx context.Context) { rollout.isFrozenWhileAPeerIsUnready(ctx) })
		It("until it is gone, if its pod is deleted", func(ctx context.Context) { rollout.isNotThawedByItsDeletion(ctx) })
	})

	It("are removed in the middle of a rollout, and leave nothing on the nodes", func(ctx context.Context) {
		must(shell.run(ctx, `kubectl patch noderollout tuning --type merge --patch {"spec":{"config":{"app.conf":"workers=8"},"installer":{"command":["false"]}}}`))
		Eventually(ctx, shell.run).WithArguments("kubectl quorate status tuning").Should(MatchRegexp(`worker-0 +Installing \(failed\) +1 +yes`))
		must(shell.run(ctx, "make undeploy"))
		Expect(shell.marks(ctx)).To(BeEmpty())
		Expect(shell.run(ctx, "kubectl get crds,namespaces,clusterroles --output name")).NotTo(ContainSubstring("quorate"))
	})
})
