package engine

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/backend/envtest"
	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/endstate"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/harness/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// cleanSeeds is how many clean runs tell what chance decides from what it does not. Real ones take minutes.
var cleanSeeds = map[string]int{simulated.Name: 4, envtest.Name: 2}

// cleanRuns is how a scenario ends without the faults that were added to it.
type cleanRuns struct {
	// key identifies the scenario and seed.
	key string
	// baseline is nil if the first run was cut short, and reason then says why.
	baseline *endstate.Baseline
	reason   string
	// unfired counts the steps that even the clean run left out, and order is its EditOrder.
	unfired int
	order   string
}

// runAndCompare adds SameEndState to what is judged.
func runAndCompare(ctx context.Context, req Request) (*Outcome, error) {
	clean, err := cleanRunsOf(ctx, req, nil)
	if err != nil {
		return nil, err
	}
	req.Subject.clean.Store(clean)
	outcome, ending, err := runToEnding(ctx, req)
	if err != nil || ending == nil {
		return outcome, err
	}
	result := &outcome.Result
	coverage := trace.Coverage{Name: endstate.Invariant}
	unfired := slices.DeleteFunc(slices.Clone(outcome.Unfired), func(i int) bool { return isAdded(req.Scenario, i) })
	if clean.baseline != nil && len(unfired) > clean.unfired {
		// A step may have missed a passing state, or be waiting on a controller that
		// is stuck for good. A clean run that leaves it out as well tells which.
		if clean, err = cleanRunsOf(ctx, req, unfired); err != nil {
			return nil, err
		}
		result.Notes = append(result.Notes, "The faults kept a step from firing, so the clean run left it out too.")
	}
	switch {
	case clean.baseline == nil && result.Verdict == trace.Pass:
		result.Verdict, result.Reason = trace.Inconclusive, "there is no clean ending to compare with: "+clean.reason
	case clean.baseline == nil:
	case len(unfired) != clean.unfired || outcome.EditOrder != clean.order:
		result.Notes = append(result.Notes, "The faults changed which steps fired, or their order, so the ending was not compared with the clean one.")
	default:
		coverage.Tested = slices.ContainsFunc(result.Faults, func(f trace.FaultRecord) bool { return f.Bit })
		if v := clean.baseline.Compare(ending); v != nil {
			v.AtSeconds = result.SimulatedSeconds
			result.Verdict, result.Reason, result.Violations = trace.Fail, "", append(result.Violations, *v)
		}
		if unstable := clean.baseline.Unstable(); len(unstable) > 0 {
			result.Notes = append(result.Notes, fmt.Sprintf("Not compared, since clean runs differ in them: %.600s.", strings.Join(unstable, ", ")))
		}
	}
	result.Invariants = append(result.Invariants, coverage)
	return outcome, nil
}

// isAdded reports whether a step is one of the faults that the clean run goes without.
func isAdded(s *scenario.Scenario, step int) bool {
	return step < len(s.Steps)-s.Sweep.OwnSteps && s.Steps[step].Outline().OnController
}

// runToEnding returns no ending for a run that was cut short.
func runToEnding(ctx context.Context, req Request) (*Outcome, *endstate.Ending, error) {
	history := endstate.NewHistory(req.Subject.Plugin)
	observe, restart := req.Observe, req.Restart
	req.Observe = func(e kube.Event) {
		if history.Observe(e); observe != nil {
			observe(e)
		}
	}
	req.Restart = func() {
		if history = endstate.NewHistory(req.Subject.Plugin); restart != nil {
			restart()
		}
	}
	outcome, err := runOnce(ctx, req)
	if err != nil || !outcome.ended {
		return outcome, nil, err
	}
	return outcome, history.End(outcome.World, slices.Concat(req.Subject.Plugin.SweepIgnores, req.Scenario.Sweep.Ignore)), nil
}

// cleanRunsOf keeps the steps with the indexes in withheld from firing.
func cleanRunsOf(ctx context.Context, faulty Request, withheld []int) (*cleanRuns, error) {
	backend := faulty.Backend.Name()
	if cleanSeeds[backend] == 0 {
		return &cleanRuns{reason: "endings are not compared on " + backend + "; use envtest"}, nil
	}
	s := *faulty.Scenario
	s.Steps, s.Expect, s.Duration = nil, nil, faulty.Scenario.RunFor()
	for i := range faulty.Scenario.Steps {
		step := faulty.Scenario.Steps[i]
		if slices.Contains(withheld, i) {
			step.At, step.When, step.AfterWrite, step.After = 0, nil, math.MaxInt32, 0
		}
		if !isAdded(faulty.Scenario, i) {
			s.Steps = append(s.Steps, step)
		}
	}
	text, err := scenario.Marshal(&s)
	if err != nil {
		return nil, err
	}
	clean := &cleanRuns{key: fmt.Sprintf("%s %d %v %s", backend, faulty.Seed, faulty.Start, text)}
	if known := faulty.Subject.clean.Load(); known != nil && known.key == clean.key {
		return known, nil
	}
	var endings []*endstate.Ending
	req := Request{Scenario: &s, Subject: faulty.Subject, Backend: faulty.Backend, Seed: faulty.Seed, Start: faulty.Start, Lenient: true}
	for i := range cleanSeeds[backend] {
		outcome, ending, err := runToEnding(ctx, req)
		switch {
		case err != nil:
			return nil, err
		case i == 0 && ending == nil:
			clean.reason = outcome.Result.Reason
			return clean, nil
		case i == 0:
			clean.unfired, clean.order = len(outcome.Unfired), outcome.EditOrder
		}
		if ending != nil && len(outcome.Unfired) == clean.unfired && outcome.EditOrder == clean.order {
			endings = append(endings, ending)
		}
		// Another time of day shows the fields that hold a time in a format of the operator's own.
		req.Seed, req.Start = req.Seed+1, outcome.Zero.Add(25*time.Hour+61*time.Second).Truncate(time.Second)
	}
	clean.baseline = endstate.NewBaseline(endings...)
	return clean, nil
}
