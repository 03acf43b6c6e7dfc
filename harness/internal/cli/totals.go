package cli

import (
	"fmt"
	"strings"

	"github.com/quorate-dev/quorate/harness/trace"
)

const interruptedLine = "Interrupted. What was found until then is saved."

func totalsOf(results []*trace.Result) *trace.Totals {
	totals := &trace.Totals{}
	for _, r := range results {
		totals.Count(r)
	}
	return totals
}

func statusOf(t *trace.Totals) error {
	if verdict := t.Verdict(); verdict == trace.Fail {
		return Violated
	} else if verdict != trace.Pass {
		return NoVerdict
	}
	return nil
}

func summarise(t *trace.Totals) string {
	parts := []string{count(t.Passed, "run") + " passed"}
	for _, part := range []struct {
		n    int
		text string
	}{{t.Caught, "known-bad caught"}, {t.Failed, "failed"}, {t.NoVerdict, "without a verdict"}} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.n, part.text))
		}
	}
	if t.WithLosses > 0 {
		parts[len(parts)-1] += fmt.Sprintf(" (%d with losses)", t.WithLosses)
	}
	return strings.Join(parts, ", ")
}
