package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/trace"
)

// Confirm replays a simulated run that did not pass, and returns it with a
// trace. Go's map order and an operator's own randomness are beyond the seed, so
// a failure stands only if it recurs. Other backends' runs are returned as they are.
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
		// The seed decides a binary's map order and randomness too, so nothing excuses a difference.
		reason := "the operator's process diverged when the run was replayed with the same seed: " + firstDifference(first, second)
		shown.Result.Verdict, shown.Result.Reason = trace.Nondeterministic, strings.TrimSpace(reason+"\n"+shown.Result.Reason)
	case first.Result.Digest != second.Result.Digest:
		shown.Result.Notes = append(shown.Result.Notes,
			"The replay ended the same way by another path, so the operator depends on map order or randomness of its own: "+firstDifference(first, second)+".")
	}
	return shown, nil
}
