package manager

import (
	"context"
	"fmt"
	"net/http"

	"github.com/quorate-dev/quorate/sim/internal/gate"
	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/internal/wire"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (p *process) transport() http.RoundTripper { return wire.NewTransport(p.catalog(), endpoint{p}) }

// RoundTrip serves a request for the API server from the running operator.
func (h *Host) RoundTrip(req *http.Request) (*http.Response, error) {
	h.k.Lock()
	p := h.current()
	h.k.Unlock()
	if p == nil {
		return nil, gate.ErrProcessDead
	}
	return p.transport().RoundTrip(req)
}

// endpoint puts HTTP clients through the same gate and streams as the manager's own.
type endpoint struct{ p *process }

func (e endpoint) Do(ctx context.Context, req *kube.Request) (kube.Response, error) {
	return e.p.call(ctx, req)
}

func (e endpoint) Unmodelled(err error) { _ = e.p.unmodelled(err) }

func (e endpoint) Fill(ctx context.Context, req *kube.Request) (kube.Response, error) {
	return e.p.call(ctx, req)
}

func (e endpoint) Watch(ctx context.Context, req *kube.Request, since uint64, deliver func(*kube.Change), expire func()) error {
	p := e.p
	p.k.Lock()
	defer p.k.Unlock()
	if p.dead {
		return gate.ErrProcessDead
	}
	id := "http/" + req.Kind.GroupKind().String()
	p.k.Post(kernel.Post{Class: kernel.ClassHandler, Key: func() string { return fmt.Sprint(id, since, req.Namespace, req.Labels) }, Run: func() {
		stop := p.caller.Watch(req, since, deliver, expire)
		context.AfterFunc(ctx, func() { p.post(kernel.ClassHandler, id, stop) })
	}})
	return nil
}
