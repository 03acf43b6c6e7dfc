package reports

import (
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/quorate-dev/quorate/reports/trace"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Out     string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

func (c *junitCounts) add(test *junitCase) {
	c.Tests++
	if test.Failure != nil {
		c.Failures++
	}
	if test.Error != nil {
		c.Errors++
	}
}

// renderJUnit makes a suite of each scenario and a case of each run. A run
// without a verdict is an error, and a caught variant a pass.
func renderJUnit(results *storedResults) ([]byte, error) {
	all := junitSuites{junitCounts: junitCounts{Name: "quorate"}}
	suites := map[string]*junitSuite{}
	seen := map[[2]string]int{}
	add := func(test junitCase) {
		// CI systems fold cases of one name together, which could hide a failure.
		id := [2]string{test.Class, test.Name}
		if seen[id]++; seen[id] > 1 {
			test.Name += fmt.Sprintf(" (%d)", seen[id])
		}
		suite := suites[test.Class]
		if suite == nil {
			suite = &junitSuite{junitCounts: junitCounts{Name: test.Class}}
			suites[test.Class] = suite
			all.Suites = append(all.Suites, suite)
		}
		suite.Cases = append(suite.Cases, test)
		suite.add(&test)
		all.add(&test)
	}
	for i := range results.Runs {
		add(caseOf(&results.Runs[i]))
	}
	for _, test := range campaignCases(&results.Totals, all.junitCounts) {
		test.Class, test.Time = "campaign", "0"
		add(test)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	return []byte(xml.Header + string(text) + "\n"), err
}

// campaignCases returns extra cases for the runs that were not listed or not made.
func campaignCases(t *trace.Totals, listed junitCounts) []junitCase {
	var cases []junitCase
	if unlisted := t.Runs - listed.Tests; unlisted > 0 {
		test := junitCase{Name: "runs not listed", Out: fmt.Sprintf("%s more. In all: %s.", Plural(unlisted, "run"), TallyLine(t))}
		if t.WithLosses > 0 {
			test.Out += fmt.Sprintf(" %s had losses that were not the controller’s.", Plural(t.WithLosses, "run"))
		}
		if t.Failed > 0 && listed.Failures == 0 {
			test.Failure = &junitProblem{Type: "unlisted", Message: Plural(t.Failed, "run") + " failed."}
		} else if t.NoVerdict > 0 && listed.Failures+listed.Errors == 0 {
			test.Error = &junitProblem{Type: "unlisted", Message: Plural(t.NoVerdict, "run") + " reached no verdict."}
		}
		cases = append(cases, test)
	}
	var gaps []string
	if t.Incomplete() {
		gaps = t.Gaps()
	} else if t.Runs == 0 && (t.Merged || len(t.Campaigns) == 0) {
		// A shard of a small campaign may have no runs. Anything else must have some.
		gaps = []string{"Nothing was run."}
	}
	kind := "incomplete"
	if t.Interrupted {
		kind = "interrupted"
	}
	if len(gaps) > 0 {
		cases = append(cases, junitCase{Name: "runs not made", Error: &junitProblem{Type: kind, Message: gaps[0], Text: strings.Join(gaps, "\n")}})
	}
	return cases
}

func caseOf(r *trace.Result) junitCase {
	test := junitCase{
		Name:  fmt.Sprintf("%s, seed %d, on %s", r.Controller, r.Seed, r.Backend),
		Class: r.Scenario,
		Time:  fmt.Sprintf("%.3f", r.WallSeconds),
	}
	problem := &junitProblem{Message: strings.TrimSuffix(headline(r)+": "+explanation(r), ": "), Text: account(r)}
	switch r.Outcome() {
	case trace.Failed:
		problem.Type, _, _ = strings.Cut(cause(r), ":")
		test.Failure = problem
	case trace.Uncaught:
		problem.Type, test.Failure = "uncaught", problem
	case trace.Undecided:
		problem.Type, test.Error = string(r.Verdict), problem
	case trace.Caught:
		test.Out = "This known-bad controller was caught, as intended.\n" + problem.Text
	case trace.Passed:
		test.Out = problem.Text
	}
	return test
}

// account describes a run fully, in plain text.
func account(r *trace.Result) string {
	var lines []string
	for i := range r.Violations {
		v := &r.Violations[i]
		lines = append(append(lines, violated(v)+": "+v.Message), v.Details...)
		for _, m := range v.Mismatches {
			lines = append(lines, m.String())
		}
	}
	for i := range r.Losses {
		lines = append(lines, "A loss that was not the controller’s: "+lost(&r.Losses[i]))
	}
	lines = append(lines, r.Notes...)
	for _, line := range [][2]string{{"Reason", r.Reason}, {"Report", r.Report}, {"Plan", r.Plan}, {"Reproducer", r.Reproducer}, {"Replay", r.Replay}} {
		if line[1] != "" {
			lines = append(lines, line[0]+": "+line[1])
		}
	}
	return strings.Join(lines, "\n")
}
