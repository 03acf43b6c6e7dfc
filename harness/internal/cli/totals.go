package cli

import (
	"fmt"
	"strings"

	"github.com/quorate-dev/quorate/reports"
	"github.com/quorate-dev/quorate/reports/trace"
)

const interruptedLine = "Interrupted. The results so far are saved."

func totalsOf(results []*trace.Result) *trace.Totals {
	totals := &trace.Totals{}
	for _, r := range results {
		totals.Count(r)
	}
	return totals
}

func statusOf(verdict trace.Verdict) error {
	switch verdict {
	case trace.Pass:
		return nil
	case trace.Fail:
		return Violated
	default:
		return NoVerdict
	}
}

func summarise(t *trace.Totals) string {
	parts := []string{reports.Plural(t.Passed, "run") + " passed"}
	if t.Caught > 0 {
		parts = append(parts, reports.Plural(t.Caught, "known-bad controller")+" caught")
	}
	if t.Failed > 0 {
		parts = append(parts, fmt.Sprintf("%d failed", t.Failed))
	}
	if t.NoVerdict > 0 {
		parts = append(parts, fmt.Sprintf("%d without a verdict", t.NoVerdict))
	}
	if t.WithLosses > 0 {
		parts[len(parts)-1] += fmt.Sprintf(" (%d with losses)", t.WithLosses)
	}
	return strings.Join(parts, ", ")
}
