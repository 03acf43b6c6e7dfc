package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/reports/trace"
)

// Confirm replays a simulated run that did not pass, and returns it with a trace. The seed does not control Go's map
// order or an operator's own randomness, so a failure counts only if it recurs. Runs on other backends are returned
// unchanged.
func Confirm(ctx context.Context, req Request, first *Outcome) (*Outcome, error) {
	if !first.virtual || first.Result.Verdict != trace.Fail && (first.Traced() || first.World == nil) {
		return first, nil
	}
	req.Trace, req.Observe, req.Watch = !first.Traced(), nil, nil
	second, err := Run(ctx, req)
	if err != nil {
		return nil, err
	}
	shown := first
	if !first.Traced() {
		shown = second
	}
	recurred := slices.ContainsFunc(first.Result.Violations, func(v trace.Violation) bool { return second.Result.Violates(v.Invariant) })
	switch {
	case first.Result.Verdict != second.Result.Verdict || first.Result.Verdict == trace.Fail && !recurred:
		reason := "the run ended differently when replayed with the same seed: " + firstDifference(first, second)
		shown.Result = first.Result
		shown.Result.Verdict, shown.Result.Reason = trace.Nondeterministic, reason
	case first.Result.Digest != second.Result.Digest && req.Subject.Plugin.Packaged != nil:
		// The seed controls a binary's map order and randomness too, so any difference is an error.
		reason := "the operator's process diverged when the run was replayed with the same seed: " + firstDifference(first, second)
		shown.Result.Verdict, shown.Result.Reason = trace.Nondeterministic, strings.TrimSpace(reason+"\n"+shown.Result.Reason)
	case first.Result.Digest != second.Result.Digest:
		shown.Result.Notes = append(shown.Result.Notes,
			"The replay reached the same verdict by another path, so the operator depends on map order or on its own randomness: "+firstDifference(first, second)+".")
	}
	return shown, nil
}
