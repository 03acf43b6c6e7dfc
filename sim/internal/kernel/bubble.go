package kernel

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// Config describes a simulation.
type Config struct {
	Seed int64
	// Inline makes calls run on their callers' goroutines, without parking.
	Inline bool
	// Start is the virtual time at which the simulation begins. It is never earlier than synctest's own start, in 2000.
	Start time.Time
	// HangLimit is how long one step may take on the wall clock. Zero means a minute.
	HangLimit time.Duration
	// WaitingForUser, if set, reports whether the run is waiting for a person. That time does not count.
	WaitingForUser func() bool
}

// Run calls main on the loop of a new simulation. If the simulation hangs, Run returns a *LockError or a *HangError.
// Its goroutines then leak, with whatever locks they hold, since nothing outside a synctest bubble can end them.
func Run(ctx context.Context, cfg Config, main func(*Kernel) error) error {
	b := &bubble{cfg: cfg, done: make(chan error, 1)}
	go b.run(main)
	return b.watch(ctx)
}

type bubble struct {
	cfg   Config
	steps atomic.Int64
	// id is the runtime's number for the bubble, as stack dumps show it.
	id atomic.Int64

	// halt tells the run to stop. It is not a channel, since code outside the bubble may not use the bubble's channels.
	halt atomic.Pointer[error]
	done chan error
}

func (b *bubble) run(main func(*Kernel) error) {
	err := errors.New("every goroutine of the simulation is blocked, including its main loop: a watch handler, predicate or webhook never returned")
	defer func() {
		// synctest panics if goroutines remain blocked. That does not change the run's result.
		if r := recover(); r != nil && !strings.HasPrefix(fmt.Sprint(r), "deadlock: ") {
			err = fmt.Errorf("starting the simulation: %v", r)
		}
		b.done <- err
	}()
	// synctest uses its T only as a parent, so no test binary is needed.
	synctest.Test(new(testing.T), func(*testing.T) { err = b.inside(main) })
}

func (b *bubble) inside(main func(*Kernel) error) (err error) {
	b.id.Store(currentBubble())
	time.Sleep(time.Until(b.cfg.Start))
	k := &Kernel{
		seed: b.cfg.Seed, inline: b.cfg.Inline, steps: &b.steps, halt: &b.halt,
		streams: map[string]*rand.Rand{}, timer: time.NewTimer(time.Hour),
	}
	k.timer.Stop()
	k.Lock()
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the simulator panicked: %v\n%s", r, debug.Stack())
		}
		// The lock may or may not have been held at the panic.
		k.TryLock()
		k.Unlock()
	}()
	return main(k)
}
