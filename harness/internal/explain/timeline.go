package explain

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/reports/leadup"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// View chooses events for a timeline.
type View struct {
	// From and Until are in seconds from time zero, and include their ends.
	From, Until float64
	// All asks for every event, and Logs for log lines beside the main ones.
	All, Logs bool
	// Reconcile, if set, selects all the events of that reconcile and no others.
	Reconcile int64
	// Objects, if set, selects only the changes to these objects and the failed calls about them.
	Objects []trace.KeyRef
}

// HasReconcile reports whether the trace holds a reconcile, or a burst of calls, of that number.
func (r *Run) HasReconcile(id int64) bool { return len(r.Reconciles[id]) > 0 }

// Timeline returns events and findings in order. With All, Reconcile or Objects, it also lists every field of each change.
func (r *Run) Timeline(v View) iter.Seq[string] {
	detailed, objects := v.All || v.Reconcile != 0 || len(v.Objects) > 0, map[trace.KeyRef]bool{}
	for _, key := range v.Objects {
		objects[key] = true
	}
	return func(yield func(string) bool) {
		findings := r.findingLines(v)
		for n := 0; n <= len(r.Events); n++ {
			lines := findings[n]
			if n < len(r.Events) && r.shows(v, objects, &r.Events[n]) {
				if lines = append(lines, r.line(n, 0)); detailed {
					lines = append(lines, r.eventDetails(&r.Events[n])...)
				}
			}
			for _, line := range lines {
				if !yield(line) {
					return
				}
			}
		}
	}
}

// findingLines returns the violations and losses in view, keyed by the index of the event that follows them.
func (r *Run) findingLines(v View) map[int][]string {
	lines := map[int][]string{}
	for i, found := range slices.Concat(r.Result.Violations, r.Result.Losses) {
		f := r.Locate(&found)
		if f.AtSeconds < v.From || f.AtSeconds > v.Until || v.Reconcile != 0 && v.Reconcile != f.Reconcile ||
			len(v.Objects) > 0 && !slices.ContainsFunc(f.Concerned, func(key trace.KeyRef) bool { return slices.Contains(v.Objects, key) }) {
			continue
		}
		line := r.violationLine(f, f.Message)
		if i >= len(r.Result.Violations) {
			tag, text := findingWords("loss", f.Invariant, f.Message)
			line = Line(f.AtSeconds, tag, text)
		}
		lines[f.End] = append(lines[f.End], line)
	}
	return lines
}

func (r *Run) shows(v View, objects map[trace.KeyRef]bool, e *trace.Event) bool {
	switch {
	case e.At < v.From || e.At > v.Until+1e-7, v.Reconcile != 0 && e.Reconcile != v.Reconcile:
		return false
	case len(objects) > 0:
		return e.Change != nil && objects[e.Change.Key] || leadup.IsFailure(e.Call) && objects[e.Call.Key]
	case e.Call != nil && e.Call.Committed && e.Call.Error == "":
		// The call's changes are shown instead.
		return false
	case v.All || v.Reconcile != 0:
		return true
	case e.Log != nil:
		return v.Logs || e.Log.IsError && e.At >= 0
	}
	// A binary may fail before time zero.
	return e.At >= 0 && r.isMain(e) || e.Denial != nil || leadup.HasPanicked(e)
}

// isMain selects what the scenario did, what the controller did or failed to do, and what happened to nodes, pods and
// quorums.
func (r *Run) isMain(e *trace.Event) bool {
	switch {
	case e.Change != nil && e.Change.Actor == kube.ActorController:
		return r.key(e.Change.Key).Kind != kube.LeaseKind
	case e.Change != nil:
		kind := r.key(e.Change.Key).Kind
		return (kind == kube.PodKind || kind == kube.NodeKind) && r.Summary(e.Change.Old) != r.Summary(e.Change.New)
	case e.Step != nil:
		return r.IsEdit(e)
	case e.End != nil:
		return e.End.Error != "" && !r.Result.Bursts
	case e.Lane != nil:
		return e.Lane.Group != "member" && e.Lane.Group != "stage"
	case e.Operation != nil:
		return e.Operation.Outcome != "ok"
	}
	return leadup.IsFailure(e.Call) || cmp.Or(e.Replica, e.Workload) != nil || e.Controller != nil || e.Effect != nil || e.Fault != nil
}

// eventDetails returns the lines under an event: both values of each changed or stale field, the body that was sent, or a
// stack.
func (r *Run) eventDetails(e *trace.Event) (lines []string) {
	add := func(text string) {
		for line := range strings.Lines(text) {
			lines = append(lines, fmt.Sprintf("%28s%s", "", flat(strings.TrimRight(line, "\n"))))
		}
	}
	switch {
	case e.Change != nil && e.Change.Old != 0 && e.Change.New != 0:
		for _, d := range differences(r.Object(e.Change.Old), r.Object(e.Change.New)) {
			add(d.text(fullValue))
		}
	case e.Read != nil:
		for _, s := range e.Read.Stale {
			if s.Seen == 0 || s.True == 0 {
				add(r.name(s.Key) + map[bool]string{true: " was missing from the cache", false: " should not have been in the cache"}[s.Seen == 0])
				continue
			}
			for _, d := range differences(r.Object(s.Seen), r.Object(s.True)) {
				seen, truth := d.values(fullValue)
				add(fmt.Sprintf("%s %s  seen: %s; true: %s", r.name(s.Key), d.path, seen, truth))
			}
		}
	case e.Call != nil && e.Call.Body != "":
		add("sent: " + clip(e.Call.Body, fullValue))
	case e.Denial != nil:
		add(e.Denial.Message)
	case e.End != nil:
		add(e.End.Stack)
	case e.Controller != nil:
		add(e.Controller.Stack)
	case e.Replica != nil:
		add(e.Replica.Stack)
	}
	return lines
}
