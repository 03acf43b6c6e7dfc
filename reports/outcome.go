package reports

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/reports/words"
)

// label names an outcome. It begins with a sign, for readers who cannot see its colour.
func label(o trace.Outcome) string {
	return [...]string{"✕ Failed", "✕ Not caught", "? No verdict", "✓ Caught, as intended", "✓ Passed"}[o]
}

// class is an outcome's CSS class.
func class(o trace.Outcome) string { return [...]string{"bad", "bad", "warn", "info", "good"}[o] }

// mainViolation returns the index of the violation to explain first, or -1. It prefers the violation under which a campaign
// counted the run, then the one that a known-bad controller should cause, then the first violation of an invariant. A missed
// expectation comes last, since it is usually a consequence.
func mainViolation(r *trace.Result) int {
	best, bestRank := -1, 0
	for i := range r.Violations {
		if r.Violations[i].Chief {
			return i
		}
		rank := 2
		switch r.Violations[i].Invariant {
		case r.Catches:
			rank = 3
		case trace.Expect:
			rank = 1
		}
		if rank > bestRank {
			best, bestRank = i, rank
		}
	}
	return best
}

// headline says in a few words how a run ended.
func headline(r *trace.Result) string {
	i := mainViolation(r)
	switch o := r.Outcome(); {
	case r.Verdict == trace.Nondeterministic:
		return "The run did not repeat itself"
	case o == trace.Undecided:
		return "The run reached no verdict"
	case o == trace.Uncaught:
		return fmt.Sprintf("%s should have violated %s, and did not", r.Controller, r.Catches)
	case o == trace.Passed && len(r.Losses) > 0:
		return "The controller did no harm in " + words.Span(r.SimulatedSeconds) + ", but there were losses"
	case o == trace.Passed:
		return "Everything held for " + words.Span(r.SimulatedSeconds)
	case i < 0:
		return "The run failed"
	}
	return violated(&r.Violations[i])
}

func violated(v *trace.Violation) string {
	if v.Invariant == trace.Expect {
		return "An expectation of the scenario was missed at " + words.Span(v.AtSeconds)
	}
	return v.Invariant + " was violated at " + words.Span(v.AtSeconds)
}

func lost(v *trace.Violation) string {
	return v.Invariant + " at " + words.Span(v.AtSeconds) + ": " + v.Message
}

// explanation is the sentence that follows the headline, if there is one.
func explanation(r *trace.Result) string {
	if i := mainViolation(r); i >= 0 && (r.Reason == "" || r.Outcome() != trace.Undecided) {
		return r.Violations[i].Message
	}
	return r.Reason
}

// cause is what runs that went wrong in the same way have in common.
func cause(r *trace.Result) string {
	i := mainViolation(r)
	switch o := r.Outcome(); {
	case o == trace.Undecided:
		reason, _, _ := strings.Cut(r.Reason, "\n")
		return cmp.Or(reason, headline(r))
	case o == trace.Uncaught:
		return headline(r)
	case i < 0:
		return ""
	case r.Violations[i].Cause == "":
		return r.Violations[i].Invariant
	}
	return r.Violations[i].Invariant + ": " + r.Violations[i].Cause
}

// Plural gives "1 run" or "2 runs".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
