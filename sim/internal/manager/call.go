package manager

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	minLatency = time.Millisecond
	maxLatency = 4 * time.Millisecond
	// maxVoidCalls is how often a dead process may retry before its goroutine is ended.
	maxVoidCalls = 1000
)

var errVoid = fmt.Errorf("the controller's process has died: %w", context.Canceled)

// pendingCall is a call on its way through the gate.
type pendingCall struct {
	request  *kube.Request
	response kube.Response
	err      error
	answered chan struct{}
}

// call takes a request to the API server. It parks the caller, so that faults
// and other actors can come between any two calls.
func (p *process) call(ctx context.Context, req *kube.Request) (kube.Response, error) {
	req.Origin = kube.Origin{Actor: kube.ActorController, Reconcile: reconcileOf(ctx)}
	if req.Reconcile == 0 && controller.ReconcileIDFromContext(ctx) != "" {
		// Its reconciles could be neither ordered nor judged.
		return kube.Response{}, p.unmodelled(kube.NotModelled("%s by a controller that was not itself passed to Manager.Add", req))
	}
	c := &pendingCall{request: req}
	if err := p.submit(ctx, c); err != nil {
		return kube.Response{}, err
	}
	if c.answered != nil {
		select {
		case <-c.answered:
		case <-p.ctx.Done():
			return kube.Response{}, errVoid
		case <-ctx.Done():
			// As on a network, giving up does not call the request back.
			return kube.Response{}, ctx.Err()
		}
	}
	return c.response, c.err
}

func (p *process) submit(ctx context.Context, c *pendingCall) error {
	p.k.Lock()
	defer p.k.Unlock()
	switch {
	case p.ctx.Err() != nil:
		if p.voidCalls++; p.voidCalls > maxVoidCalls && !p.k.OnLoop() {
			runtime.Goexit()
		}
		return errVoid
	case ctx.Err() != nil:
		return ctx.Err()
	case p.k.Direct():
		p.carryOut(c, p.inject(c.request))
		return nil
	}
	c.answered = make(chan struct{})
	p.k.Post(kernel.Post{Class: kernel.ClassCall, Key: c.content, Run: func() {
		if p.dead {
			return
		}
		injection := p.inject(c.request)
		p.k.After(kernel.Between(p.latency, minLatency, maxLatency)+injection.Delay, func() {
			if p.carryOut(c, injection); !p.dead {
				p.woken.Store(c.request.Reconcile)
				close(c.answered)
			}
		})
	}})
	return nil
}

func (p *process) carryOut(c *pendingCall, injection kube.Injection) {
	if c.err = errVoid; p.dead {
		return
	}
	req := c.request
	p.calls++
	req.Call = p.calls
	event := &kube.Call{Request: *req, Injected: injection.Err != nil}
	event.Request.Object = nil
	if p.cfg.Detailed && req.Object != nil {
		event.Request.Object = req.Object.DeepCopyObject().(client.Object)
	}
	if injection.Err == nil || injection.LostReply {
		before := p.commits
		event.Response, event.Err = p.do(req)
		event.Committed, event.LostReply = p.commits != before, injection.Err != nil
		if kube.IsNotModelled(event.Err) {
			p.k.Fail(fmt.Errorf("the operator called %s: %w", req, event.Err))
		}
	}
	if injection.Err != nil {
		event.Err = injection.Err
	}
	if p.Emit(event); !p.dead {
		if c.err = event.Err; c.err == nil {
			c.response = event.Response
		}
	}
}

func (p *process) do(req *kube.Request) (kube.Response, error) {
	// A real server keeps no cache of Events, and the renewals of a node's Lease are in no history here.
	if !req.Cached || req.Continue != "" || kube.IsChatter(req.Kind.GroupKind()) {
		return p.api.Do(req)
	}
	newest := p.hub.Revision()
	if p.k.Now().Before(p.staleUntil) {
		newest = p.staleRevision
	}
	return p.hub.ReadCached(req, newest)
}

// content tells apart the calls that parked in one step.
func (c *pendingCall) content() string {
	r := c.request
	body, _ := json.Marshal(r.Object)
	options, _ := json.Marshal(r.Delete)
	return fmt.Sprintln(r.Reconcile, r.Verb, r.Kind, r.Namespace, r.Name, r.Subresource, r.Labels, r.Fields,
		r.Limit, r.Continue, r.Cached, r.DryRun, r.FieldManager, r.Force, string(r.Patch), string(body), string(options))
}
