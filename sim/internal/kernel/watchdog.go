package kernel

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"time"
)

// LockError reports a goroutine that waits for a lock whose holder cannot run.
// A bubble's clock stands still while anything waits for a lock.
type LockError struct {
	// Lock gives the lock's type and the line of code that waits for it.
	Lock string
	// Holder is where a likely holder is stopped.
	Holder string
}

func (e *LockError) Error() string {
	return fmt.Sprintf("the operator is waiting for %s, which is held %s", e.Lock, e.Holder)
}

// HangError reports a step that neither finished nor blocked.
type HangError struct {
	After time.Duration
	Where string
}

func (e *HangError) Error() string {
	return fmt.Sprintf("the simulation made no progress for %s of real time; %s", e.After.Round(time.Second), e.Where)
}

const (
	firstCheck = 20 * time.Millisecond
	// outsideLockWait is how long to wait for a lock that a goroutine outside the bubble may hold.
	outsideLockWait = 3 * time.Second
	// unwindLimit is how long a bubble gets to end once it is cancelled.
	unwindLimit = 2 * time.Second
)

// watch waits on the wall clock for the bubble to end.
func (b *bubble) watch(ctx context.Context) error {
	limit := cmp.Or(b.cfg.HangLimit, time.Minute)
	timer := time.NewTimer(firstCheck)
	defer timer.Stop()
	var (
		seen    int64 = -1
		wait          = firstCheck
		stalled time.Duration
		suspect *LockError
	)
	for {
		select {
		case err := <-b.done:
			return err
		case <-ctx.Done():
			return b.abort(context.Cause(ctx), unwindLimit)
		case <-timer.C:
		}
		if steps := b.steps.Load(); steps != seen || b.cfg.WaitingForUser != nil && b.cfg.WaitingForUser() {
			seen, stalled, suspect, wait = steps, 0, nil, firstCheck
			timer.Reset(wait)
			continue
		}
		// Adding up the waits, instead of reading the clock, keeps a suspended process from looking hung.
		stalled += wait
		dump := takeDump(b.id.Load())
		lock := dump.stuckOnLock()
		if lock != nil && suspect != nil && (!dump.busyOutside || stalled >= outsideLockWait) && b.stillLocked(seen) {
			return b.abort(lock, 0)
		}
		// Each step in a debugger adds up to a second to stalled.
		if stalled >= limit && !underDebugger() {
			return b.abort(&HangError{After: stalled, Where: dump.busy()}, 0)
		}
		suspect, wait = lock, min(2*wait, time.Second)
		timer.Reset(wait)
	}
}

// stillLocked checks again once the garbage collector is idle. The runtime takes a goroutine out of its bubble while
// it assists the collector, so on a large heap a busy lock holder can be missing from a dump.
func (b *bubble) stillLocked(steps int64) bool {
	runtime.GC()
	return takeDump(b.id.Load()).stuckOnLock() != nil && b.steps.Load() == steps
}

// abort tells the bubble to stop if it ever runs again, and waits up to grace for it to end.
func (b *bubble) abort(cause error, grace time.Duration) error {
	b.halt.Store(&cause)
	select {
	case <-b.done:
	case <-time.After(grace):
	}
	return cause
}
