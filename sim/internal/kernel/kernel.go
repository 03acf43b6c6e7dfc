// Package kernel runs a simulation in a testing/synctest bubble: virtual time,
// an agenda, seeded random streams, and the gate through which an operator's
// goroutines reach the simulation one at a time.
//
// One lock guards all simulated state. The loop holds it, except while it waits
// for the operator's goroutines to block, and while it runs the operator's own
// callbacks. Those goroutines take it with Lock.
package kernel

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Kernel is one simulation's scheduler.
type Kernel struct {
	sync.Mutex

	seed    int64
	inline  bool
	streams map[string]*rand.Rand
	agenda  agenda
	posts   []Post
	// deadline is that of the current RunUntil.
	deadline int64
	// callbackDepth counts the operator's callbacks that the loop is inside.
	callbackDepth int
	err           error

	timer    *time.Timer
	sleeping bool
	// steps shows the watchdog that the run is making progress. halt is set by the watchdog to stop the run.
	steps *atomic.Int64
	halt  *atomic.Pointer[error]
}

var _ kube.Clock = (*Kernel)(nil)

// Now implements kube.Clock.
func (k *Kernel) Now() time.Time { return time.Now() }

// Seed is the run's seed.
func (k *Kernel) Seed() int64 { return k.seed }

// Rand implements kube.Clock.
func (k *Kernel) Rand(name string) *rand.Rand {
	r := k.streams[name]
	if r == nil {
		r = kube.NewStream(k.seed, name)
		k.streams[name] = r
	}
	return r
}

// After implements kube.Clock.
func (k *Kernel) After(d time.Duration, f func()) (cancel func()) {
	it := k.agenda.add(time.Now().UnixNano(), d, f)
	k.wakeLoop()
	return func() { k.agenda.items.Remove(it) }
}

// Next is the time of the next item on the agenda, or the deadline of RunUntil if that is earlier.
func (k *Kernel) Next() time.Time { return time.Unix(0, min(k.agenda.nextAt(), k.deadline)) }

// Alive tells the watchdog that a long step is still under way.
func (k *Kernel) Alive() { k.steps.Add(1) }

// Fail ends the run without a verdict. The first error is kept.
func (k *Kernel) Fail(err error) {
	if k.err == nil {
		k.err = err
		k.wakeLoop()
	}
}

// RunUntil runs the agenda until the deadline, or until done holds. Done must depend on events and not on the time,
// since a binary may already have run ahead to the agenda's next item.
func (k *Kernel) RunUntil(deadline time.Time, done func() bool) error {
	end := deadline.UnixNano()
	k.deadline = end
	for {
		k.waitUntilBlocked()
		if cause := k.halt.Load(); cause != nil {
			k.Fail(*cause)
		}
		if k.err != nil || done != nil && done() {
			return k.err
		}
		now, next := time.Now().UnixNano(), k.agenda.nextAt()
		switch {
		case next <= min(now, end):
			k.agenda.items.Pop().run()
		case now >= end:
			return nil
		default:
			k.sleep(time.Duration(min(next, end) - now))
		}
	}
}

// waitUntilBlocked returns once every other goroutine is blocked and all their posts have run.
func (k *Kernel) waitUntilBlocked() {
	for {
		k.steps.Add(1)
		k.Unlock()
		synctest.Wait()
		k.Lock()
		if len(k.posts) == 0 {
			return
		}
		k.runPosts()
	}
}

// sleep lets virtual time pass. The operator's goroutines may wake on their own timers and post work, so wakeLoop can
// end the sleep early.
func (k *Kernel) sleep(d time.Duration) {
	k.timer.Reset(d)
	k.sleeping = true
	k.Unlock()
	<-k.timer.C
	k.Lock()
	k.sleeping = false
}

func (k *Kernel) wakeLoop() {
	if k.sleeping {
		k.sleeping = false
		k.timer.Reset(0)
	}
}

// Await lets time pass, without running the agenda, until ch closes or limit has passed.
func (k *Kernel) Await(ch <-chan struct{}, limit time.Duration) {
	k.timer.Reset(limit)
	k.Unlock()
	select {
	case <-k.timer.C:
	case <-ch:
		k.timer.Stop()
	}
	k.Lock()
}

// Between draws a duration from [low, high).
func Between(r *rand.Rand, low, high time.Duration) time.Duration {
	return low + time.Duration(r.Int64N(int64(high-low)))
}
