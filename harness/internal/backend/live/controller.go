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
	// An operator has lives if its code is in this process, and otherwise pods.
	lives *supervise.Lives
	pods  *pods

	config   *rest.Config
	webhooks *envtest.WebhookInstallOptions
	// running is the life under way, for other goroutines.
	running atomic.Pointer[process]

	weather      weather
	interceptors supervise.Interceptors

	reconciles, calls int64
	// inFlight counts the calls that have left for the server and are not yet recorded.
	inFlight int
}

// supervise gets ready to run the operator. Release ends whatever is left of it, also after a panic.
func (c *cluster) supervise(target Target) (release func(), err error) {
	host := supervise.Host{Cluster: c.API, Clock: c.API, Emit: c.Emit, Fail: c.Fail, Note: c.note, Detailed: c.spec.Detailed, TempDir: target.Dir}
	c.weather.post, c.Watches, c.Calls = c.Post, &c.weather, &c.interceptors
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

// Fabric implements backend.Cluster. Only the simulator has one.
func (*controller) Fabric() kube.Fabric { return nil }

// Runtime implements Host.
func (c *controller) Runtime() kube.Runtime {
	if c.pods == nil {
		return nil
	}
	return c.pods.Runtime()
}

// awaitSetup gives time to a Setup that is still under way, which takes none in the simulator.
func (c *cluster) awaitSetup() {
	deadline := time.Now().Add(patience)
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

// awaitCalls records the calls that are already on the wire, which cannot be recalled.
func (c *cluster) awaitCalls() {
	_ = c.await(phrase("the operator's last calls"), func() bool { return c.inFlight == 0 })
}
