package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/internal/suite"
	"github.com/quorate-dev/quorate/harness/trace"
	"github.com/quorate-dev/quorate/reports"
)

// runTable prints a line for each job, and the details of what went wrong.
type runTable struct {
	*printer
	explainLine          func(dir string, r *trace.Result) string
	dir                  string
	scenario, controller int
	// noted holds the notes printed so far, which a pass does not repeat.
	noted map[string]bool
}

func (a *app) newRunTable(p *printer, jobs []suite.Job, dir string) *runTable {
	t := &runTable{printer: p, explainLine: a.explainLine, dir: dir, noted: map[string]bool{}}
	for i := range jobs {
		t.scenario, t.controller = max(t.scenario, len(jobs[i].Name())), max(t.controller, len(jobs[i].Subject.Plugin.Name))
	}
	return t
}

func (t *runTable) row(results []*trace.Result) {
	totals, first := totalsOf(results), results[0]
	c, tag, detail := green, "ok", ""
	lossy := slices.IndexFunc(results, func(r *trace.Result) bool { return len(r.Losses) > 0 })
	switch {
	case totals.Failed > 0 && first.Catches != "":
		c, tag = red, "UNCAUGHT"
	case totals.Failed > 0:
		c, tag = red, "FAIL"
	case totals.NoVerdict > 0:
		c, tag = yellow, "NO VERDICT"
	case first.Catches != "":
		tag, detail = "caught", "by "+first.Catches
	case lossy >= 0:
		c, tag, detail = yellow, "ok, LOSS", describePass(results)
	default:
		detail = describePass(results)
	}
	if len(results) > 1 {
		detail = strings.TrimSuffix(fmt.Sprintf("%d of %d seeds as expected; %s", totals.Passed+totals.Caught, len(results), detail), "; ")
	}
	t.tagged(c, fmt.Sprintf("%-10s", tag), " %-*s  %-*s  %s", t.scenario, first.Scenario, t.controller, first.Controller, detail)

	shown := first
	if i := slices.IndexFunc(results, func(r *trace.Result) bool { return !r.AsExpected() }); i >= 0 {
		shown = results[i]
		t.lines("    ", append(suite.Explain(shown), suite.Story(t.dir, shown, reports.MainViolation(shown))...))
	}
	if lossy >= 0 && first.Catches == "" {
		for _, text := range suite.Losses(results[lossy]) {
			t.line("    %s", text)
		}
	}
	for _, note := range shown.Notes {
		if !shown.AsExpected() || shown.Catches == "" && !t.noted[note] {
			t.noted[note] = true
			t.line("    note: %s", note)
		}
	}
	if !shown.AsExpected() {
		if shown.Report != "" {
			t.line("    report: %s", filepath.Join(t.dir, shown.Report))
			t.line("    %s", t.explainLine(t.dir, shown))
		}
		t.line("    replay: %s", shown.Replay)
	}
}

// describePass says how much a pass tested, over all its seeds.
func describePass(results []*trace.Result) string {
	tested, faults, bit := map[string]bool{}, 0, 0
	for _, r := range results {
		for _, c := range r.Invariants {
			if c.Tested {
				tested[c.Name] = true
			}
		}
		for _, f := range r.Faults {
			if faults++; f.TookEffect {
				bit++
			}
		}
	}
	text := fmt.Sprintf("%d of %d invariants tested", len(tested), len(results[0].Invariants))
	if faults > 0 {
		text += fmt.Sprintf(", %d of %s bit", bit, count(faults, "fault"))
	}
	return text
}
