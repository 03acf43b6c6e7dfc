package gate

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	minLatency = time.Millisecond
	maxLatency = 4 * time.Millisecond
)

// ErrProcessDead is the error of every call by a process that has died.
var ErrProcessDead = fmt.Errorf("the controller's process has died: %w", context.Canceled)

// Caller is one process's side of the gate.
type Caller struct {
	// Until StaleUntil, the process's caches show the cluster as of StaleRevision.
	StaleRevision uint64
	StaleUntil    time.Time
	// Called, if set, gets each call's event before the journal does.
	Called func(*kube.Call)

	g       *Gate
	watches []*watch
	dead    bool
}

// NewCaller returns the Caller of a process that has just started.
func (g *Gate) NewCaller() *Caller { return &Caller{g: g} }

// Rewind makes the process see the cluster as it was at the time to, until the time until.
func (c *Caller) Rewind(to, until time.Time) error {
	if !c.g.Hub.KeepsAll() {
		return kube.NotModelled("starting the controller on an older view in a run that keeps no history")
	}
	c.StaleRevision, c.StaleUntil = c.g.Hub.RevisionAt(to), until
	return nil
}

// Close drops the process's calls, including those in flight, and ends its watches.
func (c *Caller) Close() {
	c.dead = true
	for _, w := range c.watches {
		w.end()
	}
}

// Latency draws the time that a call takes.
func (c *Caller) Latency() time.Duration { return kernel.Between(c.g.latency, minLatency, maxLatency) }

// Send executes a call after its latency and a further delay, so that faults and other actors can come between any two
// calls. A dead process gets no answer.
func (c *Caller) Send(req *kube.Request, delay time.Duration, answer func(kube.Response, error)) (cancel func()) {
	injection := c.g.Faults.Inject(req)
	return c.g.k.After(c.Latency()+injection.Delay+delay, func() {
		if response, err := c.execute(req, injection); !c.dead {
			answer(response, err)
		}
	})
}

// Direct executes a call at once.
func (c *Caller) Direct(req *kube.Request) (kube.Response, error) {
	return c.execute(req, c.g.Faults.Inject(req))
}

func (c *Caller) execute(req *kube.Request, injection kube.Injection) (kube.Response, error) {
	if c.dead {
		return kube.Response{}, ErrProcessDead
	}
	g := c.g
	g.calls++
	req.Call = g.calls
	event := &kube.Call{Request: *req, Injected: injection.Err != nil}
	event.Request.Object = nil
	if g.Detailed && req.Object != nil {
		event.Request.Object = req.Object.DeepCopyObject().(client.Object)
	}
	if injection.Err == nil || injection.LostReply {
		before := g.commits
		event.Response, event.Err = c.Do(req)
		event.Committed, event.LostReply = g.commits != before, injection.Err != nil
	}
	if injection.Err != nil {
		event.Err = injection.Err
	}
	if c.Called != nil && !c.dead {
		c.Called(event)
	}
	switch g.Emit(event); {
	case c.dead:
		return kube.Response{}, ErrProcessDead
	case event.Err != nil:
		return kube.Response{}, event.Err
	}
	return event.Response, nil
}

// Do sends a request to the server without injecting faults or emitting an event. Caches are filled this way.
func (c *Caller) Do(req *kube.Request) (response kube.Response, err error) {
	g := c.g
	// A real server keeps no watch cache of Events, and the hub's history lacks the renewals of nodes' Leases.
	if !req.Cached || req.Continue != "" || kube.IsEventOrLease(req.Kind.GroupKind()) {
		response, err = g.Server.Do(req)
	} else if g.k.Now().Before(c.StaleUntil) {
		response, err = g.Hub.ReadCached(req, c.StaleRevision)
	} else {
		response, err = g.Hub.ReadCached(req, g.Hub.Revision())
	}
	if kube.IsNotModelled(err) {
		g.k.Fail(fmt.Errorf("the operator called %s: %w", req, err))
	}
	return response, err
}
