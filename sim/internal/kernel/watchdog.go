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
	// Lock is the lock's type and the line that wants it.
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
	firstLook = 20 * time.Millisecond
	// lockPatience is for a lock that something outside the bubble may hold.
	lockPatience = 3 * time.Second
	// unwindLimit is how long a bubble gets to end once it is cancelled.
	unwindLimit = 2 * time.Second
)

// watch waits on the wall clock for the bubble to end.
func (b *bubble) watch(ctx context.Context) error {
	limit := cmp.Or(b.cfg.HangLimit, time.Minute)
	timer := time.NewTimer(firstLook)
	defer timer.Stop()
	var (
		seen    int64 = -1
		wait          = firstLook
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
		if steps := b.steps.Load(); steps != seen || b.cfg.HeldUp != nil && b.cfg.HeldUp() {
			seen, stalled, suspect, wait = steps, 0, nil, firstLook
			timer.Reset(wait)
			continue
		}
		// Summing waits keeps a suspended process from looking hung.
		stalled += wait
		dump := takeDump(b.id.Load())
		lock := dump.stuckOnLock()
		if lock != nil && suspect != nil && (!dump.busyOutside || stalled >= lockPatience) && b.stillLocked(seen) {
			return b.abort(lock, 0)
		}
		// Stepping through code in a debugger adds up to a second each time.
		if stalled >= limit && !underDebugger() {
			return b.abort(&HangError{After: stalled, Where: dump.busy()}, 0)
		}
		suspect, wait = lock, min(2*wait, time.Second)
		timer.Reset(wait)
	}
}

// stillLocked looks again once the collector is idle. The runtime takes a goroutine out of
// its bubble while it helps to collect, so on a large heap a busy holder can seem to be gone.
func (b *bubble) stillLocked(steps int64) bool {
	runtime.GC()
	return takeDump(b.id.Load()).stuckOnLock() != nil && b.steps.Load() == steps
}

// abort tells the bubble to stop should it ever move again, and gives it some time to.
func (b *bubble) abort(cause error, patience time.Duration) error {
	b.halt.Store(&cause)
	select {
	case <-b.done:
	case <-time.After(patience):
	}
	return cause
}
