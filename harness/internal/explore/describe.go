package explore

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/suite"
	"github.com/quorate-dev/quorate/reports/trace"
)

// Progress says in one line how far the campaign has come.
func (s Status) Progress() string {
	runs := fmt.Sprint(s.Totals.Runs)
	if s.Of > s.Totals.Runs {
		runs += fmt.Sprintf(" of %d", s.Of)
	}
	text := fmt.Sprintf("%s runs in %s, %.0f/s, %.1f h simulated, %d failed", runs, s.Elapsed.Round(100*time.Millisecond),
		float64(s.Totals.Runs)/max(s.Elapsed.Seconds(), 0.001), s.Totals.SimulatedSeconds/3600, s.Totals.Failed)
	if s.Totals.NoVerdict > 0 {
		text += fmt.Sprintf(", %d without a verdict", s.Totals.NoVerdict)
	}
	return text
}

// Coverage says which faults took effect, which invariants were put to the test, and what code was not reached.
func (s Status) Coverage() []string {
	var lines []string
	for _, part := range []struct {
		title, none string
		tallies     []trace.Tally
	}{
		{"Faults that took effect", "No fault took effect, so this campaign shows nothing about faults.", s.Totals.Faults},
		{"Runs that put an invariant to the test", "No invariant was put to the test.", s.Totals.Invariants},
	} {
		var rows []string
		hits := 0
		for _, t := range part.tallies {
			row := fmt.Sprintf("  %-20s %7d of %d", t.Name, t.Hits, t.Of)
			if hits += t.Hits; t.Hits == 0 {
				row += " (never)"
			}
			rows = append(rows, row)
		}
		if hits == 0 {
			lines = append(lines, part.none)
		} else {
			lines = append(append(lines, part.title+":"), rows...)
		}
	}
	if lines = append(lines, unreachedLines(s.Totals.Code)...); s.coverageErr != nil {
		lines = append(lines, "Some of the operator's coverage could not be read: "+s.coverageErr.Error())
	}
	return append(lines, s.excused.lines()...)
}

// Heading names the cause and says how often it came up.
func (f Finding) Heading() string {
	return fmt.Sprintf("%s (runs: %d, first: %d)", f.Title(), f.Runs, f.Run+1)
}

// Explain gives the details, with files under dir. The last line is the command that replays it.
func (f Finding) Explain(dir string) []string {
	lines := slices.DeleteFunc(suite.Describe(dir, &f.Result, f.violationIn(&f.Result)), func(line string) bool { return "No verdict: "+line == f.Title() })
	if f.Result.Reproducer != "" {
		lines = append(lines, fmt.Sprintf("reproducer: %s (steps: %d)", filepath.Join(dir, f.Result.Reproducer), f.Steps), "replay: "+f.Result.Replay)
	}
	return lines
}
