package live

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/quorate-dev/quorate/sim/kube"
)

// serverTimeout bounds each wait for the server, which may share a busy machine.
const serverTimeout = time.Minute

// loop is a kube.Clock on wall time.
type loop struct {
	// ctx ends with the run's first failure as its cause.
	ctx  context.Context
	fail context.CancelCauseFunc

	seed    int64
	streams map[string]*rand.Rand
	timers  []*timer
	waiters []waiter

	mu    sync.Mutex
	inbox []func()
	wake  chan struct{}
}

type timer struct {
	due time.Time
	run func()
}

type waiter struct {
	ready func() bool
	run   func()
}

func newLoop(ctx context.Context, seed int64) *loop {
	l := &loop{seed: seed, streams: map[string]*rand.Rand{}, wake: make(chan struct{}, 1)}
	l.ctx, l.fail = context.WithCancelCause(ctx)
	return l
}

// Now implements kube.Clock.
func (*loop) Now() time.Time { return time.Now() }

// After implements kube.Clock.
func (l *loop) After(d time.Duration, f func()) (cancel func()) {
	t := &timer{time.Now().Add(d), f}
	i := sort.Search(len(l.timers), func(i int) bool { return l.timers[i].due.After(t.due) })
	l.timers = slices.Insert(l.timers, i, t)
	return func() { l.timers = slices.DeleteFunc(l.timers, func(o *timer) bool { return o == t }) }
}

// Rand implements kube.Clock.
func (l *loop) Rand(name string) *rand.Rand {
	if l.streams[name] == nil {
		l.streams[name] = kube.NewStream(l.seed, name)
	}
	return l.streams[name]
}

// Fail ends the run with no verdict. Any goroutine may call it.
func (l *loop) Fail(err error) { l.fail(err) }

// Post runs f on the loop, possibly while the loop waits inside Do. Any goroutine may call it.
func (l *loop) Post(f func()) {
	l.mu.Lock()
	l.inbox = append(l.inbox, f)
	l.mu.Unlock()
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// ask runs f on the loop once ready (which may be nil) holds there, and waits
// for it. It returns false if the run ended first.
func (l *loop) ask(ready func() bool, f func()) bool {
	done := make(chan struct{})
	run := func() {
		defer close(done)
		f()
	}
	if ready == nil {
		l.Post(run)
	} else {
		l.Post(func() { l.waiters = append(l.waiters, waiter{ready, run}) })
	}
	select {
	case <-done:
		return true
	case <-l.ctx.Done():
		return false
	}
}

// RunUntil runs the loop until the deadline, or until done (which may be nil)
// holds between two callbacks.
func (l *loop) RunUntil(deadline time.Time, done func() bool) error {
	for l.ctx.Err() == nil && (done == nil || !done()) {
		now := time.Now()
		// Timers go first, so that a busy operator cannot starve them.
		if len(l.timers) > 0 && !l.timers[0].due.After(now) && !l.timers[0].due.After(deadline) {
			t := l.timers[0]
			l.timers = l.timers[1:]
			t.run()
			continue
		}
		if !now.Before(deadline) {
			break
		}
		next := deadline
		if len(l.timers) > 0 && l.timers[0].due.Before(next) {
			next = l.timers[0].due
		}
		l.serve(next)
	}
	return context.Cause(l.ctx)
}

// await serves other goroutines, but runs no timers, until done holds. A call
// may need them: the server asks a webhook, which reads through the client.
func (l *loop) await(what fmt.Stringer, done func() bool) error {
	deadline := time.Now().Add(2 * serverTimeout)
	for !done() {
		if time.Now().After(deadline) {
			l.fail(fmt.Errorf("gave up waiting for %s", what))
		}
		if l.ctx.Err() != nil {
			return context.Cause(l.ctx)
		}
		l.serve(deadline)
	}
	return nil
}

// awaited names what await waits for.
type awaited string

func (p awaited) String() string { return string(p) }

// serve does one piece of work for another goroutine, or sleeps until there may be one.
func (l *loop) serve(until time.Time) {
	if run := l.take(); run != nil {
		run()
		return
	}
	alarm := time.NewTimer(time.Until(until))
	defer alarm.Stop()
	select {
	case <-l.wake:
	case <-alarm.C:
	case <-l.ctx.Done():
	}
}

func (l *loop) take() func() {
	for i, w := range l.waiters {
		if w.ready() {
			l.waiters = slices.Delete(l.waiters, i, i+1)
			return w.run
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.inbox) == 0 {
		return nil
	}
	run := l.inbox[0]
	l.inbox[0], l.inbox = nil, l.inbox[1:]
	return run
}

// sleep returns false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
