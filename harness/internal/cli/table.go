package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/internal/suite"
	"github.com/quorate-dev/quorate/reports"
	"github.com/quorate-dev/quorate/reports/trace"
)

// runTable prints a line for each job, and the details of what went wrong.
type runTable struct {
	*printer
	explainLine          func(dir string, r *trace.Result) string
	dir                  string
	scenario, controller int
	// noted holds the notes printed so far. They are not repeated for runs that pass.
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
	totals, first := trace.TotalsOf(results), results[0]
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

	unexpected := slices.IndexFunc(results, func(r *trace.Result) bool { return !r.AsExpected() })
	if lossy >= 0 && lossy != unexpected && first.Catches == "" {
		t.lines("    ", suite.Losses(results[lossy]))
	}
	if unexpected >= 0 {
		t.details(results[unexpected])
		return
	}
	for _, note := range first.Notes {
		if first.Catches == "" && !t.noted[note] {
			t.noted[note] = true
			t.line("    note: %s", note)
		}
	}
}

func (t *runTable) details(r *trace.Result) {
	t.lines("    ", suite.Describe(t.dir, r, reports.MainViolation(r)))
	for _, note := range r.Notes {
		t.noted[note] = true
	}
	if r.Report != "" {
		t.line("    %s", t.explainLine(t.dir, r))
	}
	t.line("    replay: %s", r.Replay)
}

// describePass says how much a pass tested, over all its seeds.
func describePass(results []*trace.Result) string {
	totals := trace.TotalsOf(results)
	tested, faults, effective := 0, 0, 0
	for _, invariant := range totals.Invariants {
		tested += min(invariant.Hits, 1)
	}
	for _, fault := range totals.Faults {
		faults, effective = faults+fault.Of, effective+fault.Hits
	}
	text := fmt.Sprintf("%d of %d invariants tested", tested, len(results[0].Invariants))
	if faults > 0 {
		text += fmt.Sprintf(", %d of %d faults took effect", effective, faults)
	}
	return text
}
