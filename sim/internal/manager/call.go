package manager

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"

	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/quorate-dev/quorate/sim/internal/gate"
	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
)

// maxCallsAfterDeath is how many calls a dead process may make before the calling goroutine is ended.
const maxCallsAfterDeath = 1000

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
		// The reconciles of such a controller could be neither ordered nor judged.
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
			return kube.Response{}, gate.ErrProcessDead
		case <-ctx.Done():
			// As on a network, the request still arrives after the caller gives up.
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
		if p.callsAfterDeath++; p.callsAfterDeath > maxCallsAfterDeath && !p.k.OnLoop() {
			runtime.Goexit()
		}
		return gate.ErrProcessDead
	case ctx.Err() != nil:
		return ctx.Err()
	case p.k.Direct():
		c.response, c.err = p.caller.Direct(c.request)
		return nil
	}
	c.answered = make(chan struct{})
	p.k.Post(kernel.Post{Class: kernel.ClassCall, Key: c.content, Run: func() {
		if p.dead {
			return
		}
		p.caller.Send(c.request, 0, func(response kube.Response, err error) {
			c.response, c.err = response, err
			p.lastReconcile.Store(c.request.Reconcile)
			close(c.answered)
		})
	}})
	return nil
}

// content is the key by which the calls that parked in one step are sorted.
func (c *pendingCall) content() string {
	r := c.request
	body, _ := json.Marshal(r.Object)
	options, _ := json.Marshal(r.Delete)
	return fmt.Sprintln(r.Reconcile, r.Verb, r.Kind, r.Namespace, r.Name, r.Subresource, r.Labels, r.Fields,
		r.Limit, r.Continue, r.Cached, r.DryRun, r.FieldManager, r.Force, string(r.Patch), string(body), string(options))
}
