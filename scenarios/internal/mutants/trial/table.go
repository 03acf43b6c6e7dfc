package trial

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// goal is the percentage of mutants that must be killed.
const goal = 85

// Score sums outcomes up.
type Score map[Class]int

// ScoreOf counts the outcomes by class.
func ScoreOf(outcomes []Outcome) Score {
	s := Score{}
	for i := range outcomes {
		s[outcomes[i].Class]++
	}
	return s
}

func (s Score) killed() int  { return s[Killed] + s[Panicked] }
func (s Score) counted() int { return s.killed() + s[Survived] + s[NoVerdict] + s[Unreached] }

// Passes reports whether enough were killed.
func (s Score) Passes() bool { return s.counted() > 0 && 100*s.killed() >= goal*s.counted() }

func (s Score) String() string {
	// Rounding down keeps a near miss from reading as the goal.
	percent := func(n, of int) float64 { return float64(1000*n/max(of, 1)) / 10 }
	return fmt.Sprintf("Killed %d of %d: %.1f%%, where %d%% are needed. Leaving out the %d killed by NoPanic, %.1f%%. "+
		"Not killed: %d survived, %d had no verdict, %d were never reached. Not counted: %d made no difference.",
		s.killed(), s.counted(), percent(s.killed(), s.counted()), goal, s[Panicked], percent(s[Killed], s.counted()-s[Panicked]),
		s[Survived], s[NoVerdict], s[Unreached], s[NoDifference])
}

// Table gives the score, and each mutant that no invariant but NoPanic killed, in Markdown.
func Table(outcomes []Outcome) string {
	outcomes = slices.SortedFunc(slices.Values(outcomes), func(a, b Outcome) int { return cmp.Compare(a.Number, b.Number) })
	var out strings.Builder
	fmt.Fprintln(&out, ScoreOf(outcomes))
	for _, class := range []Class{Survived, NoVerdict, Unreached, NoDifference, Panicked} {
		fmt.Fprintf(&out, "\n## Class: %s\n\n| Mutant | Function | Change | Runs that differed | Such as |\n|---|---|---|--:|---|\n", class)
		for _, o := range outcomes {
			if o.MissedExpectation {
				o.Run += "; an `expect` noticed it"
			}
			if o.Class == class {
				fmt.Fprintf(&out, "| %s | %s | `` %.200s `` | %d of %d | %s |\n", o.Name, o.Function, strings.ReplaceAll(o.Change, "|", `\|`), o.Differed, o.Tried, o.Run)
			}
		}
	}
	kills := map[string]int{}
	for _, o := range outcomes {
		if o.Invariant != "" {
			kills[o.Invariant]++
		}
	}
	fmt.Fprint(&out, "\n## Kills\n\n| Invariant | Mutants that it failed first |\n|---|--:|\n")
	for _, name := range slices.Sorted(maps.Keys(kills)) {
		fmt.Fprintf(&out, "| %s | %d |\n", name, kills[name])
	}
	return out.String()
}
