package manager

import (
	"context"
	"fmt"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quorate-dev/quorate/sim/internal/gate"
	"github.com/quorate-dev/quorate/sim/internal/informer"
	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// process is the operator from one start until it crashes or stops. None of its state survives a restart.
type process struct {
	*Host
	ctx    context.Context
	cancel context.CancelFunc

	caller *gate.Caller

	manager *simManager
	cache   *informer.Cache
	events  map[eventKey]string

	// waiting holds the runnables added before set-up has finished.
	waiting         []manager.Runnable
	serving, dead   bool
	runnables       int
	callsAfterDeath int

	goroutines sync.WaitGroup
	done       chan struct{}
}

func (h *Host) newProcess(staleBy time.Duration) (supervise.Life, error) {
	p := &process{Host: h, caller: h.gate.NewCaller(), done: make(chan struct{}), events: map[eventKey]string{}}
	if now := h.k.Now(); staleBy > 0 {
		if err := p.caller.Rewind(now.Add(-staleBy), now.Add(kube.StaleHold)); err != nil {
			return nil, err
		}
	}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	// A reconcile that the previous process was running never ends, so nothing else would clear this.
	h.lastReconcile.Store(0)
	h.catalog().Rediscover()
	h.keep(p)
	return p, nil
}

// Launch implements supervise.Life.
func (p *process) Launch() {
	p.spawn("Setup", func() error {
		m, err := newManager(p)
		if err == nil {
			err = p.wiring.Setup(p.ctx, m)
		}
		if err == nil {
			p.post(kernel.ClassProcess, "", func() { p.serve(m) })
		}
		return err
	})
	go func() {
		<-p.ctx.Done()
		p.goroutines.Wait()
		close(p.done)
	}()
}

// serve does what a manager's Start does.
func (p *process) serve(m *simManager) {
	p.manager, p.serving = m, true
	p.Lives.Serving()
	p.cache.Open()
	close(m.elected)
	for _, r := range p.waiting {
		p.run(r)
	}
	p.waiting = nil
}

// run starts runnables one by one, in the order in which they were added.
func (p *process) run(r manager.Runnable) {
	p.runnables++
	name := "runnable " + strconv.Itoa(p.runnables)
	p.k.After(0, func() {
		if !p.dead {
			p.spawn(name, func() error { return p.start(r) })
		}
	})
}

func (p *process) start(r manager.Runnable) error {
	ctx := p.ctx
	if base := p.manager.options.BaseContext; base != nil {
		ctx = withValues{ctx, context.WithoutCancel(base())}
	}
	// A controller's Start does everything that its Warmup does, and the two share a lock, so Warmup is skipped for controllers.
	if w, ok := r.(warming); ok && !isController(r) {
		p.spawn("Warmup", func() error { return w.Warmup(ctx) })
	}
	return r.Start(ctx)
}

type warming interface{ Warmup(context.Context) error }

// withValues adds another context's values to a context.
type withValues struct {
	context.Context
	values context.Context
}

func (c withValues) Value(key any) any {
	if value := c.Context.Value(key); value != nil {
		return value
	}
	return c.values.Value(key)
}

// spawn runs operator code whose failure ends the process.
func (p *process) spawn(name string, f func() error) {
	p.goroutines.Go(func() {
		defer func() {
			if r := recover(); r != nil {
				stack := string(debug.Stack())
				p.post(kernel.ClassProcess, name, func() { p.Lives.Exited(p, fmt.Errorf("%v", r), stack) })
			}
		}()
		if err := f(); err != nil {
			p.post(kernel.ClassProcess, name, func() { p.Lives.Exited(p, fmt.Errorf("%s: %w", name, err), "") })
		}
	})
}

// guard runs one of the operator's callbacks on the loop. A panic in the callback ends the process, as it would a real one.
func (p *process) guard(f func()) {
	defer func() {
		if r := recover(); r != nil {
			p.Lives.Exited(p, fmt.Errorf("%v", r), string(debug.Stack()))
		}
	}()
	if !p.dead {
		f()
	}
}

// post leaves work for the loop, to be done if the process is still alive.
func (p *process) post(class kernel.Class, key string, run func()) {
	p.k.Lock()
	defer p.k.Unlock()
	p.k.Post(kernel.Post{Class: class, Key: func() string { return key }, Run: func() {
		if !p.dead {
			run()
		}
	}})
}

// Kill implements supervise.Life.
func (p *process) Kill() {
	p.dead = true
	if p.cache != nil {
		p.cache.Close()
	}
	p.caller.Close()
	p.cancel()
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// unmodelled ends the run with err, and returns err so that the operator's call can return it too.
func (p *process) unmodelled(err error) error {
	p.k.Lock()
	defer p.k.Unlock()
	if !p.dead {
		p.k.Fail(err)
	}
	return err
}

// checkRegistered ends the run if err is about a type that the scheme lacks. Otherwise the operator would retry for
// ever, and be blamed for a mistake in the test's set-up.
func (p *process) checkRegistered(err error) error {
	if err != nil && runtime.IsNotRegisteredError(err) {
		_ = p.unmodelled(supervise.Advise(err))
	}
	return err
}

func (p *process) logger(reconcile int64) logr.Logger {
	if !p.gate.Detailed {
		return logr.Discard()
	}
	return kube.NewLogger(func(line *kube.Log) {
		if p.ctx.Err() == nil {
			line.Reconcile = reconcile
			p.Log(line)
		}
	})
}
