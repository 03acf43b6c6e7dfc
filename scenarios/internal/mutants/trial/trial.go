// Package trial finds out whether an invariant fails a mutant, in as few runs as it can.
package trial

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/quorate-dev/quorate/internal/child"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/scenarios/internal/mutants/mutate"
	"github.com/quorate-dev/quorate/scenarios/internal/mutants/toggle"
)

// Class is what became of a mutant.
type Class string

// The classes. docs/mutants.md explains them.
const (
	Killed       Class = "killed"
	Panicked     Class = "killed by NoPanic"
	Survived     Class = "survived"
	NoVerdict    Class = "no verdict"
	Unreached    Class = "never reached"
	NoDifference Class = "no difference"
)

const (
	noPanic = "NoPanic"
	// mostRunaways is how many runs a mutant may hang or overrun before it is given up.
	mostRunaways = 5
)

// Outcome is the trial of one mutant.
type Outcome struct {
	mutate.Mutant
	Class Class
	// Invariant is the one that killed it. Run is the run in which it did, or else the first run that went differently.
	Invariant, Run string
	// Tried counts the runs made, and Differed those that were not as the baseline's.
	Tried, Differed int
	// MissedExpectation is set if a scenario's own `expect` noticed it, which kills nothing.
	MissedExpectation bool
	Seconds           float64
}

// Bench tries mutants. It is safe for concurrent use.
type Bench struct {
	NewWorker func(mutant int) Worker
	Workers   int
	Seed      int64
	// Runs is the baseline.
	Runs []Run

	mu    sync.Mutex
	kills []Outcome
}

// Learn takes note of an outcome, so that a run which kills is tried sooner.
func (b *Bench) Learn(o Outcome) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if o.Class == Killed {
		b.kills = append(b.kills, o)
	}
}

// candidates are the runs in which a mutant may differ, those most likely to kill it for their cost first.
// Any other run takes the same steps with the mutant as without.
func (b *Bench) candidates(m mutate.Mutant) (runs []int, reached bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	promise := map[string]float64{}
	for _, kill := range b.kills {
		if promise[kill.Run] += 2; kill.Function == m.Function {
			promise[kill.Run] += 20
		}
	}
	for i := range b.Runs {
		mark := b.Runs[i].Marks[m.Number]
		if reached = reached || mark != toggle.Unreached; mark == toggle.MayDiffer {
			runs = append(runs, i)
		}
	}
	cost := func(i int) float64 { return float64(b.Runs[i].Events) / (1 + promise[b.Runs[i].Name]) }
	slices.SortStableFunc(runs, func(i, j int) int { return cmp.Compare(cost(i), cost(j)) })
	return runs, reached
}

// Try runs a mutant until an invariant fails it, or no run is left that could.
func (b *Bench) Try(ctx context.Context, m mutate.Mutant) (o Outcome, err error) {
	runs, reached := b.candidates(m)
	if !reached {
		return Outcome{Mutant: m, Class: Unreached}, nil
	}
	defer func(began time.Time) { o.Seconds = time.Since(began).Seconds() }(time.Now())
	w := b.NewWorker(m.Number)
	defer w.Close()
	o = Outcome{Mutant: m, Class: NoDifference}
	runaways := 0
	for _, i := range runs {
		base := &b.Runs[i]
		task := Task{Run: i, Seed: b.Seed, MostEvents: 50_000 + 10*base.Events}
		reply, err := w.Do(ctx, task, time.Minute+time.Duration(20*base.Seconds*float64(time.Second)))
		if ctx.Err() != nil || errors.Is(err, child.ErrNoProcess) {
			return o, cmp.Or(ctx.Err(), err)
		}
		if o.Tried++; err == nil && reply.Result.Verdict == trace.Pass && reply.Result.Digest == base.Digest {
			continue
		}
		o.Class, o.Run = Survived, cmp.Or(o.Run, base.Name)
		if o.Differed++; err == nil && o.judge(&reply.Result) {
			o.Run = base.Name
			return o, nil
		}
		if err != nil || reply.Result.Digest == "" || reply.Events > task.MostEvents {
			// A run that hung has left goroutines behind.
			w.Close()
			if runaways++; runaways == mostRunaways {
				break
			}
		} else if reply.Result.Violates(trace.Expect) {
			o.MissedExpectation = true
		}
	}
	if runaways > 0 {
		o.Class = NoVerdict
	}
	return o, nil
}

// judge reports whether the run killed the mutant.
func (o *Outcome) judge(r *trace.Result) bool {
	i := slices.IndexFunc(r.Violations, func(v trace.Violation) bool { return v.Invariant != trace.Expect })
	switch {
	case r.Verdict != trace.Fail || i < 0:
		return false
	case r.Violates(noPanic):
		// Whatever else went wrong may only be a result of the panic.
		o.Class, o.Invariant = Panicked, noPanic
	default:
		o.Class, o.Invariant = Killed, r.Violations[i].Invariant
	}
	return true
}
