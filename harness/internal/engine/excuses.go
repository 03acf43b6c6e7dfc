package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/internal/invariant"
	"github.com/quorate-dev/quorate/harness/trace"
	"github.com/quorate-dev/quorate/sim/podnet"
)

// Excused begins the note that takes the place of a violation.
const Excused = "This is no failure, since "

// excuse turns into notes the violations of sweep.settles that need be no fault of the controller's.
func excuse(ctx context.Context, req Request, o *Outcome) error {
	result := &o.Result
	if slices.ContainsFunc(result.Notes, func(note string) bool { return strings.HasSuffix(note, podnet.NoStub) }) {
		o.demote(Excused+"it may be waiting for a workload that does not run here. ", func(v trace.Violation) bool { return v.Invariant == invariant.DeletionsEnd })
	}
	s, anyway := req.Scenario, slices.Clone(result.Violations)
	excusable := func(v trace.Violation) bool {
		return v.Invariant == invariant.ErrorsEnd || v.Invariant == invariant.DeletionsEnd && invariant.HasFuzzedValues(s)
	}
	if !slices.ContainsFunc(result.Violations, excusable) {
		return nil
	}
	clean := without(req, func(step int) bool { return step < len(s.Steps)-s.Sweep.OwnSteps && !s.Steps[step].Edits() })
	if len(clean.Scenario.Steps) < len(s.Steps) {
		outcome, err := runOnce(ctx, clean)
		if err != nil {
			return err
		}
		anyway = outcome.Result.Violations
	}
	o.demote(Excused+"it happens without faults too, as it may for a value that is refused. ", func(v trace.Violation) bool {
		return excusable(v) && slices.ContainsFunc(anyway, func(other trace.Violation) bool {
			return other.Invariant == v.Invariant && other.Cause == v.Cause && other.Subject == v.Subject
		})
	})
	return nil
}

func (o *Outcome) demote(why string, excused func(trace.Violation) bool) {
	result := &o.Result
	result.Violations = slices.DeleteFunc(result.Violations, func(v trace.Violation) bool {
		if !excused(v) {
			return false
		}
		result.Notes = append(result.Notes, why+v.Message)
		return true
	})
	if result.Verdict == trace.Fail && len(result.Violations) == 0 {
		o.acquit()
	}
}
