package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/internal/invariant"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/podnet"
)

// Excused begins each note that replaces a violation.
const Excused = "This is not a failure, since "

// excuseViolations turns violations of sweep.settles into notes if the controller may not be at fault.
func excuseViolations(ctx context.Context, req Request, o *Outcome) error {
	result := &o.Result
	if slices.ContainsFunc(result.Notes, func(note string) bool { return strings.HasSuffix(note, podnet.NoStub) }) {
		o.turnIntoNotes(Excused+"the controller may be waiting for a workload that does not run here. ", func(v trace.Violation) bool { return v.Invariant == invariant.DeletionsEnd })
	}
	s, withoutFaults := req.Scenario, slices.Clone(result.Violations)
	excusable := func(v trace.Violation) bool {
		return v.Invariant == invariant.ErrorsEnd || v.Invariant == invariant.DeletionsEnd && invariant.HasFuzzedValues(s)
	}
	if !slices.ContainsFunc(result.Violations, excusable) {
		return nil
	}
	clean := withoutSteps(req, func(step int) bool { return step < len(s.Steps)-s.Sweep.OwnSteps && !s.Steps[step].Edits() })
	if len(clean.Scenario.Steps) < len(s.Steps) {
		outcome, err := runOnce(ctx, clean)
		if err != nil {
			return err
		}
		withoutFaults = outcome.Result.Violations
	}
	o.turnIntoNotes(Excused+"it happens without faults too, for example because the operator refuses a value. ", func(v trace.Violation) bool {
		return excusable(v) && slices.ContainsFunc(withoutFaults, func(other trace.Violation) bool {
			return other.Invariant == v.Invariant && other.Cause == v.Cause && other.Subject == v.Subject
		})
	})
	return nil
}

func (o *Outcome) turnIntoNotes(why string, excused func(trace.Violation) bool) {
	result := &o.Result
	result.Violations = slices.DeleteFunc(result.Violations, func(v trace.Violation) bool {
		if !excused(v) {
			return false
		}
		result.Notes = append(result.Notes, why+v.Message)
		return true
	})
	if result.Verdict == trace.Fail && len(result.Violations) == 0 {
		o.setVerdictWithoutViolations()
	}
}
