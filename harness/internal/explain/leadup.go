// Package explain prints a trace as text: what led to a violation, the timeline, and objects at any moment.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/reports/leadup"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/reports/words"
)

const (
	leadUpWidth = 200
	// detailLines is how many lines of a violation's details are printed.
	detailLines = 12
)

// Run is a trace, indexed.
type Run struct{ *leadup.Run }

// New indexes a trace.
func New(t *trace.Trace) *Run { return &Run{leadup.New(t)} }

// Details gives the beginning of a violation's details: values found and wanted, a stack, or what differs from a clean run.
func Details(v *trace.Violation) []string {
	var lines []string
	for _, m := range v.Mismatches {
		lines = append(lines, "  "+flat(m.String()))
	}
	for _, detail := range v.Details {
		for line := range strings.Lines(detail) {
			lines = append(lines, "  "+flat(strings.TrimRight(line, "\n")))
		}
	}
	if len(lines) > detailLines {
		lines = append(lines[:detailLines], "  ...")
	}
	if len(lines) == 0 {
		return nil
	}
	// The heading names the invariant, since a run may have violated several.
	heading := "details of " + flat(v.Invariant)
	if v.Invariant == "SameEndState" {
		heading += " (- without the faults, + with them)"
	}
	return append([]string{heading + ":"}, lines...)
}

// LeadUp returns the few events that led to a violation, and then the objects that the controller had wrong.
func (r *Run) LeadUp(v *trace.Violation) []string {
	f := r.Explain(v)
	lines := []string{"what led there:"}
	for _, n := range f.Picked {
		lines = append(lines, r.line(n, leadUpWidth))
	}
	earlier, _ := slices.BinarySearch(f.Picked, f.End)
	lines = slices.Insert(lines, 1+earlier, r.violationLine(f, v.Cause))
	return append(lines, r.beliefLines(slices.DeleteFunc(f.Beliefs, func(b leadup.Belief) bool { return !b.Differs }))...)
}

func (r *Run) violationLine(f leadup.Finding, message string) string {
	at := f.AtSeconds
	if f.End > 0 {
		at = max(at, r.Events[f.End-1].At)
	}
	tag, text := findingWords("violation", f.Invariant, message)
	return Line(at, strings.ToUpper(tag), text)
}

func findingWords(phrase, invariant, message string) (tag, text string) {
	tag, text = words.Say(phrase, words.Facts{"finding": words.Facts{"invariant": invariant, "message": message}})
	return tag, flat(text)
}

// beliefLines compares what a reconcile saw with the true state.
func (r *Run) beliefLines(wrong []leadup.Belief) []string {
	const objects, fields = 3, 3
	var lines []string
	for _, m := range wrong[:min(len(wrong), objects)] {
		how := "changed after #%d saw it %s"
		if m.Stale {
			how = "was stale in the cache when #%d read it %s"
			// The true values printed below are from after the read.
			if r.StateBefore(m.Key, m.Read) != m.Truth {
				how += ", and changed again after that"
			}
		}
		lines = append(lines, fmt.Sprintf("%s "+how+":", flat(r.name(m.Key)), r.Events[m.Read].Reconcile, when(r.Events[m.Read].At)))
		seen, truth := r.Object(m.Seen), r.Object(m.Truth)
		if seen == nil || truth == nil {
			exists := func(ref trace.ObjectRef) string { return flat(cmp.Or(r.Summary(ref), "present")) }
			lines = append(lines, fmt.Sprintf("  seen: %s; true: %s", exists(m.Seen), exists(m.Truth)))
			continue
		}
		found := differences(seen, truth)
		if len(found) == 0 {
			found = compare(seen["metadata"], truth["metadata"], "metadata")
		}
		for _, f := range found[:min(len(found), fields)] {
			before, after := f.values(briefValue)
			lines = append(lines, fmt.Sprintf("  %s  seen: %s; true: %s", flat(f.path), before, after))
		}
		if extra := len(found) - fields; extra > 0 {
			lines[len(lines)-1] += fmt.Sprintf(" (and %d more)", extra)
		}
	}
	if extra := len(wrong) - objects; extra > 0 {
		lines = append(lines, fmt.Sprintf("... and %d more objects that were out of date", extra))
	}
	return lines
}
