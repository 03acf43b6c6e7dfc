package reports

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/reports/words"
)

// These keep a summary well under the 1 MiB at which GitHub drops it.
const (
	summaryProblems = 25
	summaryRows     = 100
	summaryText     = 600
)

type markdown struct{ bytes.Buffer }

func (m *markdown) line(format string, args ...any) { fmt.Fprintf(m, format+"\n", args...) }

func renderMarkdown(results *storedResults) ([]byte, error) {
	v := overviewOf(&results.Results)
	sign, _, _ := strings.Cut(label(v.Outcome), " ")
	m := &markdown{}
	m.line("%s\n## %s Quorate: %s\n", markdownMark, sign, v.Title)
	m.line("%s. %s of cluster time.\n", TallyLine(v.Totals), words.Span(v.Totals.SimulatedSeconds))
	if len(v.Totals.Campaigns) > 0 {
		m.line("%s\n", literal(strings.Join(v.Totals.Campaigns, "; ")))
	}
	for _, warning := range v.Warnings {
		m.line("> %s\n", literal(warning))
	}
	for _, g := range v.Problems[:min(len(v.Problems), summaryProblems)] {
		m.problem(g)
	}
	m.more(len(v.Problems) - summaryProblems)
	m.losses(v.Losses)
	m.groups("Known-bad variants caught, as intended", "Caught by", v.Caught, func(g *group) string { return g.Cause })
	m.groups("Passed", "Put to the test", v.Passed, func(g *group) string {
		return fmt.Sprintf("%d of %s", len(g.Tested()), Plural(len(g.First().Invariants), "invariant"))
	})
	m.tallies("Faults", "Fault | Took effect | Injected", v.Totals.Faults)
	m.tallies("Invariants", "Invariant | Put to the test | Checked", v.Totals.Invariants)
	if text := v.Unreached(); text != "" {
		m.line("%s %s lists them.", text, indexFile)
	}
	return m.Bytes(), nil
}

func (m *markdown) problem(g *group) {
	r := g.First()
	m.line("### %s: %s\n", label(g.Outcome), literal(g.Cause))
	m.line("%s, such as **%s** with %s, seed %d, on %s. %s. %s\n", Plural(g.Count(), "run"),
		literal(r.Scenario), literal(r.Controller), r.Seed, literal(r.Backend), literal(headline(r)), literal(explanation(r)))
	if r.Report != "" {
		m.line("Report: %s\n", literal(r.Report))
	}
	if r.Plan != "" {
		m.line("Plan: %s\n", literal(r.Plan))
	}
	if r.Replay != "" {
		fence := "```"
		for strings.Contains(r.Replay, fence) {
			fence += "`"
		}
		m.line("%ssh\n%s\n%s\n", fence, r.Replay, fence)
	}
}

func (m *markdown) losses(losses []*loss) {
	if len(losses) == 0 {
		return
	}
	m.line("### Losses that were not the controller’s\n\n| Scenario | Controller | Seed | Times | First loss |\n|---|---|--:|--:|---|")
	for _, l := range losses[:min(len(losses), summaryRows)] {
		m.line("| %s | %s | %d | %d | %s |", literal(l.Run.Scenario), literal(l.Run.Controller), l.Run.Seed, l.Times, literal(lost(l.First)))
	}
	m.line("")
	m.more(len(losses) - summaryRows)
}

func (m *markdown) groups(title, column string, groups []*group, cell func(*group) string) {
	if len(groups) == 0 {
		return
	}
	m.line("<details><summary>%s (%d)</summary>\n\n| Scenario | Controller | Runs | %s |\n|---|---|--:|---|", title, len(groups), column)
	for _, g := range groups[:min(len(groups), summaryRows)] {
		m.line("| %s | %s | %d | %s |", literal(g.First().Scenario), literal(g.First().Controller), len(g.Runs), literal(cell(g)))
	}
	m.line("")
	m.more(len(groups) - summaryRows)
	m.line("</details>\n")
}

func (m *markdown) tallies(title, columns string, tallies []trace.Tally) {
	if len(tallies) == 0 {
		return
	}
	m.line("<details><summary>%s</summary>\n\n| %s |\n|---|--:|--:|", title, columns)
	for _, t := range tallies {
		m.line("| %s | %d | %d |", literal(t.Name), t.Hits, t.Of)
	}
	m.line("\n</details>\n")
}

func (m *markdown) more(n int) {
	if n > 0 {
		m.line("%d more are in %s.\n", n, indexFile)
	}
}

// literal makes text one line that Markdown shows as it is.
func literal(text string) string {
	var out strings.Builder
	for i, r := range []rune(strings.TrimSpace(text)) {
		switch {
		case i == summaryText:
			return out.String() + "…"
		case unicode.IsControl(r):
			r = ' '
		case strings.ContainsRune("\\`*_[]<>&|~#!$@", r), i == 0 && strings.ContainsRune("-+=", r):
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
