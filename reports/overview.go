package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/reports/trace"
)

// overview is a suite or campaign, arranged for the index and the summary.
type overview struct {
	Totals  *trace.Totals
	Outcome trace.Outcome
	Title   string
	// Problems are grouped by cause; Caught and Passed by scenario and controller.
	Problems, Caught, Passed []*group
	Losses                   []*loss
	// Plans are the runs that were rehearsals.
	Plans    []*trace.Result
	Unlisted int
	Warnings []string
}

// Unreached sums up the operator's coverage, if that was measured.
func (v *overview) Unreached() string { return v.Totals.Code.Summary() }

// loss groups the losses that share a cause, a scenario and a controller. A loss is harm that was not the controller's
// doing.
type loss struct {
	Run   *trace.Result
	First *trace.Violation
	// Place is the index of First among the run's losses. Times is the size of the group.
	Place, Times int
}

func groupLosses(runs []trace.Result) []*loss {
	var losses []*loss
	known := map[[4]string]*loss{}
	for i := range runs {
		r := &runs[i]
		for j := range r.Losses {
			id := [4]string{r.Scenario, r.Controller, r.Losses[j].Invariant, r.Losses[j].Cause}
			if known[id] == nil {
				known[id] = &loss{Run: r, First: &r.Losses[j], Place: j}
				losses = append(losses, known[id])
			}
			known[id].Times++
		}
	}
	return losses
}

// group holds runs with the same outcome and cause. Runs with a report come first.
type group struct {
	Outcome trace.Outcome
	Cause   string
	Runs    []*trace.Result
}

// First returns the run that represents the group.
func (g *group) First() *trace.Result { return g.Runs[0] }

// Count includes the runs that a campaign did not list.
func (g *group) Count() int {
	n := len(g.Runs)
	for _, r := range g.Runs {
		n += r.Unlisted
	}
	return n
}

// Tested lists the invariants that some run put to the test.
func (g *group) Tested() []string { return names(trace.TotalsOf(g.Runs).Invariants, true) }

// EffectiveFaults lists the faults that took effect in some run, and IneffectiveFaults lists the others.
func (g *group) EffectiveFaults() []string   { return names(trace.TotalsOf(g.Runs).Faults, true) }
func (g *group) IneffectiveFaults() []string { return names(trace.TotalsOf(g.Runs).Faults, false) }

func names(tallies []trace.Tally, hit bool) []string {
	var found []string
	for _, t := range tallies {
		if (t.Hits > 0) == hit {
			found = append(found, t.Name)
		}
	}
	return found
}

func overviewOf(results *trace.Results) *overview {
	v := &overview{Totals: &results.Totals, Unlisted: max(0, results.Totals.Runs-len(results.Runs))}
	for _, g := range groupRuns(results.Runs) {
		switch g.Outcome {
		case trace.Caught:
			v.Caught = append(v.Caught, g)
		case trace.Passed:
			v.Passed = append(v.Passed, g)
		default:
			v.Problems = append(v.Problems, g)
		}
	}
	slices.SortStableFunc(v.Problems, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.Outcome, b.Outcome), cmp.Compare(b.Count(), a.Count()))
	})
	v.Losses = groupLosses(results.Runs)
	for i := range results.Runs {
		if results.Runs[i].Plan != "" {
			v.Plans = append(v.Plans, &results.Runs[i])
		}
	}
	v.judge()
	return v
}

func groupRuns(runs []trace.Result) []*group {
	type identity struct {
		outcome                              trace.Outcome
		cause, scenario, controller, backend string
	}
	var groups []*group
	known := map[identity]*group{}
	for _, shown := range []bool{true, false} {
		for i := range runs {
			r := &runs[i]
			if (r.Report != "") != shown {
				continue
			}
			id := identity{outcome: r.Outcome(), cause: cause(r)}
			if r.AsExpected() {
				id = identity{id.outcome, r.Catches, r.Scenario, r.Controller, r.Backend}
			}
			if known[id] == nil {
				known[id] = &group{Outcome: id.outcome, Cause: id.cause}
				groups = append(groups, known[id])
			}
			known[id].Runs = append(known[id].Runs, r)
		}
	}
	return groups
}

func (v *overview) judge() {
	t := v.Totals
	switch {
	case t.Failed > 0:
		v.Outcome, v.Title = trace.Failed, fmt.Sprintf("%d of %s failed", t.Failed, Plural(t.Runs, "run"))
	case t.NoVerdict > 0:
		v.Outcome, v.Title = trace.Undecided, fmt.Sprintf("%d of %s reached no verdict", t.NoVerdict, Plural(t.Runs, "run"))
	case len(v.Problems) > 0:
		v.Outcome, v.Title = v.Problems[0].Outcome, Plural(len(v.Problems), "problem")+" in "+Plural(t.Runs, "run")
	case t.Runs == 0 && len(t.Errors) > 0:
		v.Outcome, v.Title = trace.Undecided, "The command ended with an error"
	case t.Runs == 0 && t.Interrupted:
		v.Outcome, v.Title = trace.Undecided, "The command has not finished"
	case t.Runs == 0:
		v.Outcome, v.Title = trace.Undecided, "Nothing was run"
	case t.Interrupted:
		v.Outcome, v.Title = trace.Undecided, "Stopped after "+Plural(t.Runs, "run")+", none of which failed"
	case t.Verdict() != trace.Pass:
		v.Outcome, v.Title = trace.Undecided, "Incomplete, with results for "+Plural(t.Runs, "run")
	default:
		v.Outcome, v.Title = trace.Passed, Plural(t.Runs, "run")+", no failures"
	}
	v.Warnings = t.Gaps()
	if t.WithLosses > 0 {
		v.Warnings = append(v.Warnings, Plural(t.WithLosses, "run")+" had losses that were not the controller’s. A loss is harm that the controller could not have prevented, and does not fail a run.")
	}
	if idle := names(t.Invariants, false); len(idle) > 0 {
		v.Warnings = append(v.Warnings, "Never put to the test: "+strings.Join(idle, ", ")+".")
	}
	if idle := names(t.Faults, false); len(idle) > 0 {
		v.Warnings = append(v.Warnings, "Injected, but had no effect: "+strings.Join(idle, ", ")+".")
	}
}

// TallyLine gives "3 runs passed, 1 failed".
func TallyLine(t *trace.Totals) string {
	parts := []string{Plural(t.Passed, "run") + " passed"}
	if t.Caught > 0 {
		parts = append(parts, Plural(t.Caught, "known-bad controller")+" caught")
	}
	if t.Failed > 0 {
		parts = append(parts, fmt.Sprintf("%d failed", t.Failed))
	}
	if t.NoVerdict > 0 {
		parts = append(parts, fmt.Sprintf("%d without a verdict", t.NoVerdict))
	}
	line := strings.Join(parts, ", ")
	if t.WithLosses > 0 {
		line += "; " + Plural(t.WithLosses, "run") + " had losses"
	}
	return line
}
