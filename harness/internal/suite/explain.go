package suite

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/quorate-dev/quorate/harness/internal/explain"
	"github.com/quorate-dev/quorate/harness/trace"
	"github.com/quorate-dev/quorate/reports"
)

// shown is how many findings of a run get a line.
const shown = 5

// Explain says in lines what went wrong with a run that was not as expected.
func Explain(r *trace.Result) []string {
	var lines []string
	if r.Catches != "" && !r.AsExpected() && (r.Verdict == trace.Pass || r.Verdict == trace.Fail) {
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

// Story says in lines what led to one of a run's violations, which may be nil. It reads the run's trace from under dir, if it has one.
func Story(dir string, r *trace.Result, v *trace.Violation) []string {
	if v == nil {
		return nil
	}
	lines := explain.Details(v)
	if r.Trace == "" {
		return lines
	}
	tr, err := reports.ReadRun(filepath.Join(dir, r.Trace))
	if err != nil {
		return append(lines, fmt.Sprintf("what led there is not known: %v", err))
	}
	return append(lines, explain.New(tr).Story(v)...)
}

// Losses says in lines what harm a run saw that was not the controller's doing.
func Losses(r *trace.Result) []string {
	var lines []string
	for i, v := range r.Losses {
		if i == shown {
			return append(lines, fmt.Sprintf("... and %d more losses", len(r.Losses)-shown))
		}
		lines = append(lines, fmt.Sprintf("loss at %.1fs of seed %d: %s", v.AtSeconds, r.Seed, v.Message))
	}
	return lines
}
