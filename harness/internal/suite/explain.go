package suite

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/internal/explain"
	"github.com/quorate-dev/quorate/reports"
	"github.com/quorate-dev/quorate/reports/trace"
)

// shown is how many of a run's violations, and how many of its losses, are printed.
const shown = 5

// Explain lists what went wrong in a run.
func Explain(r *trace.Result) []string {
	var lines []string
	if r.Outcome() == trace.Uncaught {
		lines = append(lines, fmt.Sprintf("%s is known to be bad, yet it did not violate %s.", r.Controller, r.Catches))
	}
	if r.Reason != "" {
		lines = append(lines, strings.Split(r.Reason, "\n")...)
	}
	for i, v := range r.Violations {
		if i == shown {
			lines = append(lines, fmt.Sprintf("... and %d more violations", len(r.Violations)-shown))
			break
		}
		lines = append(lines, fmt.Sprintf("%s at %.1fs: %s", v.Invariant, v.AtSeconds, v.Message))
	}
	return lines
}

// Describe gives all that is printed about a run whose files are under dir. If v is one of its violations, that includes what led to v.
func Describe(dir string, r *trace.Result, v *trace.Violation) []string {
	lines := slices.Concat(Explain(r), leadUp(dir, r, v), Losses(r))
	for _, note := range r.Notes {
		lines = append(lines, "note: "+note)
	}
	if r.Report != "" {
		lines = append(lines, "report: "+filepath.Join(dir, r.Report))
	}
	return lines
}

func leadUp(dir string, r *trace.Result, v *trace.Violation) []string {
	if v == nil {
		return nil
	}
	lines := explain.Details(v)
	if r.Trace == "" {
		return lines
	}
	tr, err := reports.ReadRun(filepath.Join(dir, r.Trace))
	if err != nil {
		return append(lines, fmt.Sprintf("the events before the violation cannot be read: %v", err))
	}
	return append(lines, explain.New(tr).LeadUp(v)...)
}

// Losses lists a run's losses: harm that was not the controller's doing.
func Losses(r *trace.Result) []string {
	var lines []string
	for i, v := range r.Losses {
		if i == shown {
			return append(lines, fmt.Sprintf("... and %d more losses", len(r.Losses)-shown))
		}
		lines = append(lines, fmt.Sprintf("loss at %.1fs of seed %d, not the controller's doing: %s", v.AtSeconds, r.Seed, v.Message))
	}
	return lines
}
