package live

import (
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// controller is the operator's supervisor, and what outlives its processes.
type controller struct {
	supervise.Controller
	// lives is set for an operator whose code runs in this process, and pods for one that runs from binaries.
	lives *supervise.Lives
	pods  *pods

	config   *rest.Config
	webhooks *envtest.WebhookInstallOptions
	// running is the current process of an operator that has no binaries. Any goroutine may read it.
	running atomic.Pointer[process]

	watchFaults  watchFaults
	interceptors supervise.Interceptors

	reconciles, calls int64
	// inFlight counts the calls that have left for the server and are not yet recorded.
	inFlight int
}

// supervise prepares to run the operator. The release function ends whatever is left of the operator, even after a panic.
func (c *cluster) supervise(target Target) (release func(), err error) {
	host := supervise.Host{Cluster: c.API, Clock: c.API, Emit: c.Emit, Fail: c.Fail, Note: c.note, Detailed: c.spec.Detailed, TempDir: target.Dir}
	c.watchFaults.post, c.Watches, c.Calls = c.Post, &c.watchFaults, &c.interceptors
	if c.spec.Operator.Binaries != nil {
		if c.pods, err = newPods(c, host, target.Egress); err != nil {
			return nil, fmt.Errorf("making the pods' network: %w", err)
		}
		c.Supervisor = c.pods
		return c.pods.release, nil
	}
	c.lives = supervise.NewLives(host, c.newProcess)
	c.Supervisor = c.lives
	if release, err = c.divertKubeconfig(target.Dir); err != nil {
		return nil, fmt.Errorf("hiding the kubeconfig from the operator: %w", err)
	}
	return release, nil
}

func (c *cluster) note(text string) {
	if c.spec.Note != nil {
		c.spec.Note(text)
	}
}

// Replicas implements backend.Cluster.
func (c *controller) Replicas() kube.Replicas {
	if c.pods == nil {
		return nil
	}
	return c.pods
}

// Fabric implements backend.Cluster. Only the simulator has a fabric.
func (*controller) Fabric() kube.Fabric { return nil }

// Runtime implements Host.
func (c *controller) Runtime() kube.Runtime {
	if c.pods == nil {
		return nil
	}
	return c.pods.Runtime()
}

// awaitSetup waits for a Setup that is still running. In the simulator, Setup takes no time.
func (c *cluster) awaitSetup() {
	deadline := time.Now().Add(serverTimeout)
	for c.running.Load() != nil && c.Stuck() != nil && c.ctx.Err() == nil && time.Now().Before(deadline) {
		c.serve(deadline)
	}
}

// halt ends the operator without an event.
func (c *cluster) halt() error {
	if c.pods == nil {
		c.lives.Close()
		return nil
	}
	err := c.pods.Close()
	c.awaitCalls()
	return err
}

// awaitCalls waits until the calls in flight are recorded, since they cannot be cancelled.
func (c *cluster) awaitCalls() {
	_ = c.await(awaited("the operator's last calls"), func() bool { return c.inFlight == 0 })
}
