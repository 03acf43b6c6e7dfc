package live

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/client-go/rest"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Target is a cluster that a backend has made for one run.
type Target struct {
	// Config is an administrator's. The server should never compact its history.
	Config *rest.Config
	// Dir is a private directory that the backend removes.
	Dir string
	// WebhookHost is the address at which the server reaches this process; by default 127.0.0.1.
	WebhookHost string
	// Egress is the path of a Unix socket, which the run creates, through which the server reaches an
	// operator's Binaries. The server must send every call to a webhook there, as HTTP CONNECT.
	Egress string
	// Machines is called on the loop, and makes the spec's nodes and static pods exist.
	Machines func(Host) (kube.Machines, error)
}

// Host is what a backend's machines work with.
type Host interface {
	kube.API
	kube.Clock
	// Emit stamps an event and adds it to the stream.
	Emit(kube.Event)
	RunUntil(deadline time.Time, done func() bool) error
	// Fail ends the run with no verdict, and Post runs a function on the loop.
	// These are the only methods that other goroutines may call.
	Fail(error)
	Post(func())
	// Runtime runs the operator's Binaries for kubelets, and is nil if it has none.
	Runtime() kube.Runtime
}

// cluster implements backend.Cluster.
type cluster struct {
	*API
	kube.Machines
	controller
	spec    *backend.Spec
	journal journal
}

// Run installs the operator's CRDs and webhooks and calls drive. Afterwards,
// even after an error, it hands the run's events to spec.Ordered.
func Run(ctx context.Context, spec *backend.Spec, target Target, drive func(backend.Cluster) error) error {
	defer lockGlobals()()
	hooks, err := prepareWebhooks(spec.Operator, target)
	if err != nil {
		return fmt.Errorf("preparing the operator's webhooks: %w", err)
	}
	if err := installCRDs(spec.Operator, target.Config, hooks); err != nil {
		return fmt.Errorf("installing the operator's CRDs: %w", err)
	}
	api, err := Connect(ctx, target.Config, spec.Operator.Scheme, spec.Seed)
	if err != nil {
		return err
	}
	defer api.Close()

	c := &cluster{API: api, spec: spec, journal: journal{timeline: &api.timeline}}
	c.config, c.webhooks = target.Config, hooks
	api.changed, api.called = c.record, func(o *outcome) { c.journal.attribute(o) }
	for _, change := range c.journal.open(api) {
		c.record(change)
	}
	release, err := c.supervise(target)
	if err != nil {
		return err
	}
	defer release()

	err = c.play(target, drive)
	// If the run was failed, that is the real reason for any later error.
	err = cmp.Or(context.Cause(api.ctx), err)
	err = cmp.Or(err, c.finish())
	if spec.Ordered != nil {
		c.journal.replay(spec.Ordered)
	}
	return err
}

func (c *cluster) play(target Target, drive func(backend.Cluster) error) (err error) {
	if c.Machines, err = target.Machines(c); err != nil {
		return fmt.Errorf("making the nodes: %w", err)
	}
	if c.pods == nil {
		if err := c.webhooks.Install(target.Config); err != nil {
			return fmt.Errorf("installing the operator's webhooks: %w", err)
		}
	}
	if err := drive(c); err != nil {
		return err
	}
	c.awaitSetup()
	return c.Stuck()
}

// finish ends the record at one revision, up to which every watch is complete.
func (c *cluster) finish() error {
	closed := c.halt()
	end := c.timeline.now().revision
	c.changed = func(change *kube.Change) {
		if change.Revision <= end {
			c.record(change)
		}
	}
	return cmp.Or(c.Sync(), closed)
}

func (c *cluster) record(change *kube.Change) {
	if isHeartbeat(change) {
		return
	}
	if c.journal.addChange(change); c.pods != nil {
		c.pods.Observe(change)
	}
	if c.spec.Live != nil {
		c.spec.Live(change)
	}
}

// Emit implements backend.Cluster.
func (c *cluster) Emit(e kube.Event) {
	if c.journal.add(e); c.pods != nil {
		c.pods.Observe(e)
	}
	if line, ok := e.(*kube.Log); ok && c.spec.Logged != nil {
		c.spec.Logged(line)
	}
	if c.spec.Live != nil {
		c.spec.Live(e)
	}
}

// Virtual implements backend.Cluster.
func (*cluster) Virtual() bool { return false }
