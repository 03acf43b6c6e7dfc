package engine

import (
	"context"
	"fmt"

	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/sim"
)

// attemptWithInlineFallback falls back to inline calls if the operator stalls on a lock.
func attemptWithInlineFallback(ctx context.Context, req Request) (*run, error) {
	subject := req.Subject
	if subject.stall.Load() == nil || req.Backend.Name() != simulated.Name {
		r, err := attempt(ctx, req, subject.Plugin.Inline)
		if err != nil || subject.Plugin.Inline || !sim.IsLockHeld(r.err) {
			return r, err
		}
		subject.stall.Store(new(r.err))
		if req.Watch != nil && req.Watch.Line != nil {
			req.Watch.Line("The operator holds a lock across a call, so the run begins again with inline calls.")
		}
		if req.Restart != nil {
			req.Restart()
		}
	}
	stall := *subject.stall.Load()
	r, err := attempt(ctx, req, true)
	switch {
	case err != nil:
	case sim.IsLockHeld(r.err):
		r.err = fmt.Errorf("%w. Falling back to inline calls did not help: the stalled run may still hold "+
			"a package-level lock. If so, set Inline on the harness.Operator", stall)
	case !r.hung.Load():
		r.note(fmt.Sprintf("Calls ran inline, because %v. Inline calls take no time and cannot be delayed, nothing else happens between "+
			"two calls of one reconcile, and the seed does not order the calls of parallel goroutines. "+
			"Set Inline on the harness.Operator for every run to start that way.", stall))
	}
	return r, err
}
