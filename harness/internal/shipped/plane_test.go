package shipped_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/quorate-dev/quorate/harness/internal/backend/live"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

// modelNodes is the kubelet model over a real API server, on which each interrupt's pod reboots its node once it has a permit.
type modelNodes struct {
	mu      sync.Mutex
	reboots map[string]int
	// agents holds the images that interrupts ran.
	agents map[string]bool
}

func startModelNodes(config *rest.Config) *modelNodes {
	GinkgoHelper()
	nodes := &modelNodes{reboots: map[string]int{}, agents: map[string]bool{}}
	ctx, stop := context.WithCancel(context.Background())
	api := must(live.Connect(ctx, config, scheme.Scheme, 1))
	sim.StartKubelets(api, api, sim.KubeletConfig{
		Timing:   kube.Timing{PodStart: time.Second / 5, PodRun: time.Second, PodStop: time.Second / 5, Reboot: 2 * time.Second},
		Programs: nodes.program, Emit: func(kube.Event) {}, Fail: api.Fail,
	})
	ended := make(chan error, 1)
	go func() { ended <- api.RunUntil(time.Now().Add(time.Hour), nil) }()
	DeferCleanup(func() {
		stop()
		Expect(<-ended).To(MatchError(context.Canceled))
		api.Close()
	})
	return nodes
}

func (n *modelNodes) program(pod *corev1.Pod, c *corev1.Container) *kube.Program {
	if c.Name != "admit" && c.Name != "interrupt" {
		return nil
	}
	return &kube.Program{Await: func(p kube.Waiter) (kube.Wait, error) {
		permitted := p.Mount("/quorate/permit")["permit"] != ""
		if permitted && c.Name == "interrupt" {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.reboots[pod.Spec.NodeName]++
			n.agents[c.Image] = true
			p.Reboot()
		}
		return kube.Wait{Done: permitted}, nil
	}}
}

func (n *modelNodes) rebooted() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.reboots)
}

// replica is a process of the operator.
type replica struct {
	*gexec.Session
	metrics, probes string
}

func freeAddress(ctx context.Context) string {
	GinkgoHelper()
	listener := must(new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

func startReplica(ctx context.Context, shell terminal, binary, kubeconfig, pod string) *replica {
	GinkgoHelper()
	r := &replica{metrics: freeAddress(ctx), probes: freeAddress(ctx)}
	r.Session = must(gexec.Start(shell.command(context.WithoutCancel(ctx), "POD_NAME="+pod, binary, "--kubeconfig", kubeconfig,
		"--metrics-bind-address", r.metrics, "--health-probe-bind-address", r.probes), GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() { Eventually(r.Kill()).Should(gexec.Exit()) })
	Eventually(ctx, fetch).WithArguments(r.probes, "/readyz").Should(Equal("ok"))
	Expect(fetch(ctx, r.probes, "/healthz")).To(Equal("ok"))
	return r
}

func (r *replica) leads(ctx context.Context) bool {
	GinkgoHelper()
	return strings.Contains(must(fetch(ctx, r.metrics, "/metrics")), `leader_election_master_status{name="quorate-operator"} 1`)
}

func fetch(ctx context.Context, address, path string) (string, error) {
	return call(ctx, http.MethodGet, address, path, "")
}

func call(ctx context.Context, method, address, path, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+address+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	// A connection that was kept would outlive a reboot.
	request.Close = true
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s: %s", path, response.Status, answer)
	}
	return string(answer), err
}
