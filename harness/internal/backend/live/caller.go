package live

import (
	"context"
	"fmt"
	"time"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

var errDied = fmt.Errorf("the controller's process has died: %w", context.Canceled)

// caller is one process of the operator, as its transport sees it. The process may be code in the harness or a binary.
type caller struct {
	cluster *cluster
	// life ends when the process is killed, which happens on the loop, or when the run ends.
	life   context.Context
	cancel context.CancelFunc
	// view is asked, off the loop, before each list or watch that fills a cache.
	view func() staleView

	// These fields belong to the loop. replica is set for a binary, and scopes are the lists that filled its caches.
	replica *supervise.Replica
	scopes  []*kube.Request
}

// staleView makes caches list an old revision, and delays newer events until a given time.
type staleView struct {
	revision uint64
	until    time.Time
}

func (c *cluster) newCaller() caller {
	life, cancel := context.WithCancel(c.ctx)
	return caller{cluster: c, life: life, cancel: cancel, view: func() staleView { return staleView{} }}
}

func (p *caller) dead() bool { return p.life.Err() != nil }

// post leaves work for the loop, to be done if the process is still alive.
func (p *caller) post(f func()) {
	p.cluster.Post(func() {
		if !p.dead() {
			f()
		}
	})
}

// ask is like post, but waits, and reports whether f ran.
func (p *caller) ask(f func()) bool {
	var alive bool
	return p.cluster.ask(nil, func() {
		if alive = !p.dead(); alive {
			f()
		}
	}) && alive
}
