package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/internal/endstate"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// runAndCompare runs the scenario, and also judges SameEndState.
func runAndCompare(ctx context.Context, req Request) (*Outcome, error) {
	clean, err := cleanRunsOf(ctx, req, nil)
	if err != nil {
		return nil, err
	}
	outcome, ending, err := runToEnding(ctx, req, clean)
	if err != nil || ending == nil {
		return outcome, err
	}
	result := &outcome.Result
	coverage := trace.Coverage{Name: endstate.Invariant}
	unfired := slices.DeleteFunc(slices.Clone(outcome.Unfired), func(i int) bool { return isAddedFault(req.Scenario, i) })
	if len(clean.endings) > 0 && len(unfired) > clean.unfired {
		// A step's check may have missed a short-lived state, or the controller may be stuck. A clean run in which that step
		// does not fire either tells the two apart.
		if clean, err = cleanRunsOf(ctx, req, unfired); err != nil {
			return nil, err
		}
		result.Notes = append(result.Notes, "The faults kept a step from firing, so the clean run left it out too.")
	}
	switch {
	case len(clean.endings) == 0:
		if outcome.inconclusiveReason = cmp.Or(outcome.inconclusiveReason, "there is no clean run to compare the end state with: "+clean.reason); result.Verdict == trace.Pass {
			outcome.setVerdictWithoutViolations()
		}
	case len(unfired) != clean.unfired || outcome.EditOrder != clean.order:
		result.Notes = append(result.Notes, "The faults changed which steps fired, or their order, so the end state was not compared with that of the clean run.")
	default:
		coverage.Tested = slices.ContainsFunc(result.Faults, func(f trace.FaultRecord) bool { return f.TookEffect })
		baseline, err := baselineFor(ctx, req, clean, ending)
		if err != nil {
			return nil, err
		}
		compare(result, baseline, ending)
	}
	result.Invariants = append(result.Invariants, coverage)
	return outcome, nil
}

// baselineFor makes further clean runs only while there is a difference that they might explain.
func baselineFor(ctx context.Context, req Request, clean *cleanRuns, ending *endstate.Ending) (*endstate.Baseline, error) {
	if first := endstate.NewBaseline(clean.endings[0]); first.Compare(ending) == nil {
		return first, nil
	}
	endings, err := clean.all(ctx)
	if err != nil {
		return nil, err
	}
	baseline := endstate.NewBaseline(endings...)
	// A correct controller that was delayed may see several edits at once, or act on one edit for longer.
	allowed := baseline
	for i, times := range ending.Retimings() {
		if allowed.Compare(ending) == nil {
			break
		}
		other, err := clean.retimed(ctx, req.Scenario, times)
		if err != nil {
			return nil, err
		}
		if other == nil {
			continue
		}
		if allowed = baseline.With(other); i == 0 {
			baseline = allowed
		}
	}
	return allowed, nil
}

func compare(result *trace.Result, baseline *endstate.Baseline, ending *endstate.Ending) {
	if v := baseline.Compare(ending); v != nil {
		v.AtSeconds = cmp.Or(v.AtSeconds, result.SimulatedSeconds)
		result.Verdict, result.Reason, result.Violations = trace.Fail, "", append(result.Violations, *v)
	}
	if unstable := baseline.Unstable(); len(unstable) > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("Not compared, since clean runs differ in them: %.600s.", strings.Join(unstable, ", ")))
	}
}

// isAddedFault reports whether a step is one of the faults that the clean run leaves out.
func isAddedFault(s *scenario.Scenario, step int) bool {
	return step >= 0 && step < len(s.Steps)-s.Sweep.OwnSteps && s.Steps[step].Outline().OnController
}

// runToEnding returns a nil end state for a run that was cut short. The argument clean is nil when the run is itself a clean run.
func runToEnding(ctx context.Context, req Request, clean *cleanRuns) (*Outcome, *endstate.Ending, error) {
	steps := endstate.Steps{Drawn: func(step int) bool { return req.Scenario.Steps[step].Optional }}
	if clean != nil {
		steps.Added = func(step int) bool { return isAddedFault(req.Scenario, step) }
	}
	history := endstate.NewHistory(req.Subject.Plugin, steps)
	end := func(world *kube.Store) *endstate.Ending {
		return history.End(world, slices.Concat(req.Subject.Plugin.SweepIgnores, req.Scenario.Sweep.Ignore))
	}
	observe, restart := req.Observe, req.Restart
	req.Observe = func(e kube.Event) {
		if history.Observe(e); observe != nil {
			observe(e)
		}
	}
	req.Restart = func() {
		if history = endstate.NewHistory(req.Subject.Plugin, steps); restart != nil {
			restart()
		}
	}
	if clean != nil && len(clean.endings) > 0 {
		// Clean runs never stop early. If a timer has yet to change something, the states differ and this run continues.
		known := endstate.NewBaseline(clean.soFar()...)
		req.mayStopAt = func(world *kube.Store) bool { return known.Compare(end(world)) == nil }
	}
	outcome, err := runOnce(ctx, req)
	if err != nil || !outcome.ended {
		return outcome, nil, err
	}
	return outcome, end(outcome.World), nil
}
