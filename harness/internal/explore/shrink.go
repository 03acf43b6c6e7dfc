package explore

import (
	"context"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/endstate"
	"github.com/quorate-dev/quorate/harness/internal/invariant"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
)

// Shrinking stops after this many runs or this long, whichever comes first.
const (
	shrinkRuns = 600
	shrinkTime = 45 * time.Second
)

// shrinker edits the scenario itself, not the random choices that generated it, so it works for sweeps too. Each source of
// randomness has its own stream, so removing one step leaves the rest of the run unchanged.
type shrinker struct {
	// run returns nil once the budget is spent.
	run      func(Case) *reply
	cause    Cause
	best     Case
	last     *reply
	progress bool
	spent    bool
}

// shrink returns the smallest case that it can find with the same cause.
func shrink(ctx context.Context, w Worker, original Case, first *reply, cause Cause) Case {
	runs, deadline := 0, time.Now().Add(shrinkTime)
	s := &shrinker{cause: cause, best: original, last: first, run: func(c Case) *reply {
		if runs++; runs > shrinkRuns || ctx.Err() != nil || time.Now().After(deadline) {
			return nil
		}
		r, _ := runCase(ctx, w, c, false)
		return r
	}}
	// These failures mean nothing without the scenario's own steps, so only the added steps are removed.
	if cause.Invariant == trace.Expect || cause.Invariant == endstate.Invariant || cause.Invariant == invariant.ErrorsEnd {
		s.repeat(func() {
			if s.dropSteps(s.best.Added); s.best.Drawn {
				s.dropSteps(len(s.best.Scenario.Steps))
			}
			s.simplifySteps(s.best.Added)
		})
		return s.best
	}
	if !s.try(func(c *scenario.Scenario) { c.Expect, c.Sweep = nil, scenario.Sweep{} }) {
		s.try(func(c *scenario.Scenario) { c.Expect, c.Sweep = nil, scenario.Sweep{Settles: true} })
	}
	s.stopEarly()
	s.repeat(func() {
		s.dropSteps(len(s.best.Scenario.Steps))
		s.simplifyCluster()
		s.simplifySteps(len(s.best.Scenario.Steps))
		s.simplifyManifests()
	})
	// Once the bug is fixed, the saved scenario needs the time to show that all ends well.
	s.best.Scenario = s.best.Scenario.Clone()
	s.best.Scenario.Duration = original.Scenario.Duration
	return s.best
}

func (s *shrinker) repeat(pass func()) {
	for s.progress = true; s.progress && !s.spent; {
		s.progress = false
		pass()
	}
}

// try keeps an edit if the scenario is still valid and still fails for the cause.
func (s *shrinker) try(edit func(*scenario.Scenario)) bool {
	return s.tryCase(func(c *Case) { edit(c.Scenario) })
}

func (s *shrinker) tryCase(edit func(*Case)) bool {
	if s.spent {
		return false
	}
	c := s.best
	c.Scenario = c.Scenario.Clone()
	if edit(&c); c.Scenario.Validate() != nil {
		return false
	}
	r := s.run(c)
	if s.spent = r == nil; s.spent || !r.shows(s.cause) {
		return false
	}
	s.best, s.last, s.progress = c, r, true
	return true
}

// stopEarly ends the scenario soon after the violation, which makes the remaining attempts faster.
func (s *shrinker) stopEarly() {
	for _, v := range s.last.Result.Violations {
		if end := time.Duration(v.AtSeconds)*time.Second + 5*time.Minute; (Cause{v.Invariant, v.Cause}) == s.cause && end < s.best.Scenario.RunFor() {
			s.try(func(c *scenario.Scenario) { c.Duration = end })
			return
		}
	}
}

// dropSteps drops steps from among the first n.
func (s *shrinker) dropSteps(n int) {
	unfired := slices.DeleteFunc(slices.Clone(s.last.Unfired), func(i int) bool { return i >= n })
	if len(unfired) > 0 && s.tryCase(func(c *Case) {
		for _, i := range slices.Backward(unfired) {
			c.dropSteps(i, i+1)
		}
	}) {
		n -= len(unfired)
	}
	halve(n, func(from, end int) bool { return s.tryCase(func(c *Case) { c.dropSteps(from, end) }) })
}

func (c *Case) dropSteps(from, end int) {
	c.Scenario.Steps = slices.Delete(c.Scenario.Steps, from, end)
	if c.Added -= max(min(end, c.Added)-from, 0); c.Scenario.Sweep.OwnSteps > 0 {
		c.Scenario.Sweep.OwnSteps = len(c.Scenario.Steps) - c.Added
	}
}

// drop removes as many as it can of the first n items of a list.
func drop[T any](s *shrinker, n int, list func(*scenario.Scenario) *[]T) {
	halve(n, func(from, end int) bool {
		return s.try(func(c *scenario.Scenario) { *list(c) = slices.Delete(*list(c), from, end) })
	})
}

// halve tries to remove ever smaller ranges of n items, starting from the end.
func halve(n int, takeOut func(from, end int) bool) {
	for size := max(n/2, 1); size > 0; size /= 2 {
		for end := n; end > 0; end -= size {
			if from := max(end-size, 0); takeOut(from, end) {
				n -= end - from
			}
		}
	}
}
