package live

import (
	"context"
	"fmt"
	"time"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

var errVoid = fmt.Errorf("the controller's process has died: %w", context.Canceled)

// caller is a process of the operator as its transport sees it, whether it is code here or a binary.
type caller struct {
	cluster *cluster
	// life is cancelled on the loop, or by the end of the run.
	life   context.Context
	cancel context.CancelFunc
	// view is asked, off the loop, before each list or watch that fills a cache.
	view func() staleView

	// These belong to the loop. Replica is set for a binary.
	replica *supervise.Replica
	scopes  []*kube.Request
}

// staleView is the revision that caches list, and hear of nothing after, until some time.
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

// ask is post that waits, and reports whether f ran.
func (p *caller) ask(f func()) bool {
	var alive bool
	return p.cluster.ask(nil, func() {
		if alive = !p.dead(); alive {
			f()
		}
	}) && alive
}
