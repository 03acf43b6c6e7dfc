package engine

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/backend/envtest"
	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/endstate"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// cleanSeeds is the number of clean runs, by backend, that show which differences are random. Runs on a real server take minutes.
var cleanSeeds = map[string]int{simulated.Name: 4, envtest.Name: 2}

// cleanCacheSize is the number of scenarios whose clean runs a subject keeps, since a campaign alternates between several.
const cleanCacheSize = 16

// cleanRuns holds the end states of a scenario that was run without the faults that were added to it.
type cleanRuns struct {
	// key identifies the scenario and seed, and req is the first run.
	key string
	req Request
	// endings is empty if the first run was cut short, and reason then says why.
	endings []*endstate.Ending
	reason  string
	// unfired counts the steps that did not fire in the first clean run. order is that run's EditOrder, and zero is its time zero.
	unfired int
	order   string
	zero    time.Time

	// mu guards others, which is nil until the other seeds have been run.
	mu     sync.Mutex
	others []*endstate.Ending
}

// cleanCache holds the latest clean runs.
type cleanCache struct {
	mu   sync.Mutex
	runs []*cleanRuns
}

func (c *cleanCache) find(key string) *cleanRuns {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.runs, func(r *cleanRuns) bool { return r.key == key }); i >= 0 {
		return c.runs[i]
	}
	return nil
}

func (c *cleanCache) keep(r *cleanRuns) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.runs = append(slices.Delete(c.runs, 0, max(len(c.runs)+1-cleanCacheSize, 0)), r)
}

// withoutSteps returns the request for a run with some of the steps left out, and with no expectations.
func withoutSteps(faulty Request, omit func(step int) bool) Request {
	s := *faulty.Scenario
	s.Steps, s.Expect, s.Duration, s.Sweep.OwnSteps = nil, nil, faulty.Scenario.RunFor(), 0
	s.Metadata, s.Description = scenario.Metadata{Name: "clean"}, ""
	for i := range faulty.Scenario.Steps {
		if !omit(i) {
			s.Steps = append(s.Steps, faulty.Scenario.Steps[i])
		}
	}
	return Request{Scenario: &s, Subject: faulty.Subject, Backend: faulty.Backend, Seed: faulty.Seed, Start: faulty.Start, Lenient: true}
}

// cleanIndex returns the index that a step of the faulty scenario has in the clean scenario.
func cleanIndex(faulty *scenario.Scenario, step int) int {
	place := step
	for i := range step {
		if isAddedFault(faulty, i) {
			place--
		}
	}
	return place
}

// cleanRunsOf makes the first clean run, or finds it in the cache. The steps whose indexes are in disabled never fire.
func cleanRunsOf(ctx context.Context, faulty Request, disabled []int) (*cleanRuns, error) {
	backend := faulty.Backend.Name()
	if cleanSeeds[backend] == 0 {
		return &cleanRuns{reason: "endings are not compared on " + backend + "; use envtest"}, nil
	}
	req := withoutSteps(faulty, func(step int) bool { return isAddedFault(faulty.Scenario, step) })
	// The invariants of sweep.settles stop a simulated run early if it loops. On a real server they would only make the run longer.
	req.Scenario.Sweep.Settles = req.Scenario.Sweep.Settles && backend == simulated.Name
	for _, i := range disabled {
		step := &req.Scenario.Steps[cleanIndex(faulty.Scenario, i)]
		step.At, step.When, step.AfterWrite, step.After = 0, nil, math.MaxInt32, 0
	}
	text, err := scenario.Marshal(req.Scenario)
	if err != nil {
		return nil, err
	}
	clean := &cleanRuns{key: fmt.Sprintf("%s %d %v %s", backend, faulty.Seed, faulty.Start, text), req: req}
	if known := faulty.Subject.clean.find(clean.key); known != nil {
		return known, nil
	}
	outcome, ending, err := runToEnding(ctx, req, nil)
	if err != nil {
		return nil, err
	}
	if clean.reason = outcome.Result.Reason; ending == nil && len(outcome.Result.Violations) > 0 {
		clean.reason = outcome.Result.Violations[0].Message
	} else if ending != nil {
		clean.endings, clean.unfired, clean.order, clean.zero = []*endstate.Ending{ending}, len(outcome.Unfired), outcome.EditOrder, outcome.Zero
	}
	faulty.Subject.clean.keep(clean)
	return clean, nil
}

// all returns the end states from every seed with which the same steps fired in the same order.
func (c *cleanRuns) all(ctx context.Context) ([]*endstate.Ending, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.others == nil {
		others, req, zero := []*endstate.Ending{}, c.req, c.zero
		for range cleanSeeds[req.Backend.Name()] - 1 {
			// A different time of day reveals the fields that hold a time in the operator's own format.
			req.Seed, req.Start = req.Seed+1, zero.Add(25*time.Hour+61*time.Second).Truncate(time.Second)
			outcome, ending, err := runToEnding(ctx, req, nil)
			if err != nil {
				return nil, err
			}
			if zero = outcome.Zero; ending != nil && len(outcome.Unfired) == c.unfired && outcome.EditOrder == c.order {
				others = append(others, ending)
			}
		}
		// If no other seed is comparable, the first run is used twice, so that no difference counts as random.
		if c.others = others; len(others) == 0 {
			c.others = c.endings
		}
	}
	return slices.Concat(c.endings, c.others), nil
}

// soFar returns the endings that are known without another run.
func (c *cleanRuns) soFar() []*endstate.Ending {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Concat(c.endings, c.others)
}

// retimed returns the end state of a clean run whose edits are made at other times, or nil if that run was cut short.
func (c *cleanRuns) retimed(ctx context.Context, faulty *scenario.Scenario, edits []endstate.Retimed) (*endstate.Ending, error) {
	req := c.req
	s := req.Scenario.Clone()
	for i, edit := range edits {
		step := &s.Steps[cleanIndex(faulty, edit.Step)]
		// The added nanoseconds keep simultaneous edits in order.
		step.At, step.When, step.AfterWrite, step.After, step.Optional = edit.At+time.Duration(i+1), nil, 0, 0, true
		if edit.Unseen {
			// Only the watch of the edited kind is broken. Otherwise a bug that needs a broken watch would show in this run too, and be excused.
			unseen := &scenario.WatchBreak{Kind: step.Outline().Kind, For: time.Second}
			if step.Apply != nil {
				unseen.Kind = step.Apply.GroupVersionKind().GroupKind().String()
			}
			s.Steps = append(s.Steps, scenario.Step{At: edit.At, WatchBreak: unseen})
		}
		s.Duration = min(max(s.Duration, faulty.RunFor()+edit.Later), scenario.MaxDuration)
	}
	req.Scenario = s
	_, ending, err := runToEnding(ctx, req, nil)
	return ending, err
}
