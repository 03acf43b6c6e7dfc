package kubelet

import (
	"slices"
	"time"

	"github.com/quorate-dev/quorate/sim/kube"
)

// advance calls a waiting program's Await, and starts its running time once it is done.
func (p *process) advance(c *container) {
	w := p.w
	if !p.waiting || c.held {
		return
	}
	var wait kube.Wait
	code := p.call(func(kube.Process) (err error) {
		wait, err = p.program.Await(p)
		return err
	})
	switch {
	case code != 0:
		w.exit(c, code)
	case wait.Done:
		p.waiting = false
		w.setDue(c, p.program)
	case wait.Within > 0:
		w.reached(w.Now().Add(wait.Within))
	}
}

func (p *process) Monotonic() time.Duration { return p.w.Now().Sub(p.w.bootedAt) }

func (p *process) Hold(name string, held bool) {
	w := p.w
	i := slices.IndexFunc(w.containers, func(c container) bool { return c.status.Name == name })
	if i < 0 {
		return
	}
	c := &w.containers[i]
	if c.status.State.Running == nil || c.held == held {
		return
	}
	switch c.held = held; {
	case held:
		c.heldAt = w.Now()
	case !c.due.IsZero():
		c.due = c.due.Add(w.Now().Sub(c.heldAt))
		w.next = w.Now()
	}
}
