package trial

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/scenarios/internal/mutants/toggle"
)

const baselineLimit = 5 * time.Minute

// Run is what one run does without a mutant.
type Run struct {
	Name, Digest string
	Events       int
	Seconds      float64
	Marks        map[int]toggle.Mark
}

// Baseline makes the library's runs, and that many of a campaign, without a mutant. All must pass.
func (b *Bench) Baseline(ctx context.Context, campaign int) ([]Run, error) {
	first := b.NewWorker(0)
	reply, err := first.Do(ctx, Task{Seed: b.Seed}, baselineLimit)
	if first.Close(); err != nil {
		return nil, err
	}
	runs := make([]Run, reply.Library+campaign)
	failures := make([]error, len(runs))
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range b.Workers {
		group.Go(func() error {
			w := b.NewWorker(0)
			defer w.Close()
			for i := int(taken.Add(1)) - 1; i < len(runs); i = int(taken.Add(1)) - 1 {
				reply, err := w.Do(ctx, Task{Run: i, Seed: b.Seed}, baselineLimit)
				if err != nil {
					return fmt.Errorf("run %d: %w", i, err)
				}
				r := &reply.Result
				if len(r.Violations) > 0 {
					r.Reason = r.Violations[0].Invariant + ": " + r.Violations[0].Message
				}
				if r.Verdict != trace.Pass {
					failures[i] = fmt.Errorf("%s does not pass without a mutant: %s", reply.Name, r.Reason)
					// The run may have hung, and left goroutines behind.
					w.Close()
				}
				runs[i] = Run{reply.Name, r.Digest, reply.Events, r.WallSeconds, reply.Marks}
			}
			return nil
		})
	}
	if err := errors.Join(group.Wait(), errors.Join(failures...)); err != nil {
		return nil, err
	}
	return runs, nil
}
