//go:build kind

package shipped_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/backend/kind/kindcluster"
)

// guardedRollout is a rollout whose installer ticks on one node until it is given a new manifest for a member.
type guardedRollout struct {
	cluster    *kindcluster.Cluster
	shell      terminal
	node, peer *kindcluster.Node
	manifest   []byte
}

const memberManifest = "/etc/kubernetes/manifests/member.yaml"

func startGuardedRollout(ctx context.Context, cluster *kindcluster.Cluster, shell terminal) guardedRollout {
	GinkgoHelper()
	g := guardedRollout{cluster, shell, cluster.Workers[0], cluster.Workers[1], must(os.ReadFile("testdata/guarded-member.yaml"))}
	for _, node := range cluster.Workers {
		Expect(node.WriteFile(ctx, memberManifest, g.manifest)).To(Succeed())
	}
	Eventually(ctx, shell.run).WithArguments("kubectl get pods --selector app=member --output jsonpath={..ready}").Should(Equal("true true true"))
	shell.apply(ctx, string(must(os.ReadFile("testdata/guarded-installer.yaml"))))
	g.awaitTicks(ctx)
	return g
}

func (g guardedRollout) ticks(ctx context.Context) int {
	GinkgoHelper()
	return len(must(g.node.Shell(ctx, nil, "cat /run/test/ticks 2>/dev/null || true")))
}

func (g guardedRollout) awaitTicks(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, g.ticks).Should(BeNumerically(">", g.ticks(ctx)))
}

// stopped names the node's stopped processes.
func (g guardedRollout) stopped(ctx context.Context) []string {
	GinkgoHelper()
	return strings.Fields(string(must(g.node.Shell(ctx, nil, `ps -e -o state=,comm= | sed -n 's/^T *//p'`))))
}

// freeze makes a peer unready, and returns the number of ticks at which the installer stopped.
func (g guardedRollout) freeze(ctx context.Context) int {
	GinkgoHelper()
	Expect(g.peer.WriteFile(ctx, "/run/test/unready", nil)).To(Succeed())
	Eventually(ctx, g.stopped).Should(ContainElement("sh"))
	Expect(g.stopped(ctx)).To(HaveEach(BeElementOf("sh", "sleep")))
	return g.ticks(ctx)
}

func (g guardedRollout) healPeer(ctx context.Context) {
	GinkgoHelper()
	must(g.peer.Exec(ctx, nil, "rm", "/run/test/unready"))
}

// permitDelays measures the time from each of several permits showing in a watch until the
// kubelet has written it into the pod's volume. The nodes share this machine's clock.
func (g guardedRollout) permitDelays(ctx context.Context) (delays []time.Duration) {
	GinkgoHelper()
	watch := must(must(client.NewWithWatch(g.cluster.Config, client.Options{})).Watch(ctx, &corev1.PodList{}, client.MatchingLabels{"quorate.dev/rollout": "guarded"}))
	given := map[string]time.Time{}
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		for event := range watch.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok && given[pod.Annotations["quorate.dev/permit"]].IsZero() {
				given[pod.Annotations["quorate.dev/permit"]] = time.Now()
			}
		}
	}()
	seen := must(g.node.Shell(ctx, nil, `for i in $(seq 60); do sleep 0.5
  find /var/lib/kubelet/pods/*/volumes/kubernetes.io~downward-api/permit -type f -name permit -printf '%T@ ' -exec cat {} \; -printf '\n' 2>/dev/null
done | uniq`))
	watch.Stop()
	<-watched
	// The first was given before the watch began.
	for _, line := range strings.Split(string(seen), "\n")[1:] {
		if stamp, permit, _ := strings.Cut(line, " "); permit != "" && !given[permit].IsZero() {
			written := time.UnixMilli(int64(1000 * must(strconv.ParseFloat(stamp, 64))))
			delays = append(delays, written.Sub(given[permit]).Round(time.Millisecond))
		}
	}
	slices.Sort(delays)
	return delays
}

func (g guardedRollout) isFrozenWhileAPeerIsUnready(ctx context.Context) {
	delays := g.permitDelays(ctx)
	Expect(delays).NotTo(BeEmpty())
	AddReportEntry("from a permit's patch to the pod's volume", fmt.Sprint(delays))

	ticks := g.freeze(ctx)
	next := strings.Replace(string(g.manifest), "{app: member}", "{app: member, version: next}", 1)
	Expect(g.node.WriteFile(ctx, "/run/test/go", []byte(next))).To(Succeed())
	Consistently(ctx, g.ticks, 15*time.Second, time.Second).Should(Equal(ticks))
	Expect(g.node.Exec(ctx, nil, "cat", memberManifest)).To(Equal(g.manifest))

	g.healPeer(ctx)
	must(g.shell.run(ctx, "kubectl wait --for condition=Ready --timeout 5m noderollout/guarded"))
	Expect(g.shell.run(ctx, "kubectl get pods --selector version=next --output name")).To(Equal("pod/member-worker-0\n"))
	Expect(g.stopped(ctx)).To(BeEmpty())
}

func (g guardedRollout) isNotThawedByItsDeletion(ctx context.Context) {
	must(g.shell.run(ctx, `kubectl patch noderollout guarded --type merge --patch {"spec":{"config":{"member.conf":"version=3"}}}`))
	g.awaitTicks(ctx)
	ticks := g.freeze(ctx)
	must(g.shell.run(ctx, "kubectl delete pods --namespace quorate-system --selector quorate.dev/rollout=guarded --timeout 5m"))
	Expect(g.stopped(ctx)).To(BeEmpty())
	Expect(g.ticks(ctx)).To(Equal(ticks))
	must(g.shell.run(ctx, "kubectl delete noderollout guarded --timeout 5m"))
	g.healPeer(ctx)
}
