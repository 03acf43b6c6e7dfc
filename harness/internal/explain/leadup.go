package explain

import (
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	leadUpLength = 8
	leadUpWidth  = 200
	// detailLines is how many lines of a violation's details are printed.
	detailLines = 12
)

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
	f := r.locate(v)
	d, decided := r.decisionBehind(f)
	var wrong []mistake
	if decided {
		wrong = r.mistakes(d, f.concerned)
	}
	s := &leadUp{Run: r, finding: f}
	s.pick(f.write)
	s.pickEvidence()
	if decided {
		s.pickDecision(d, wrong)
	}
	s.pickCauses()
	s.pickLastChanges()
	slices.Sort(s.indexes)

	lines := []string{"what led there:"}
	for _, n := range s.indexes {
		lines = append(lines, r.line(n, leadUpWidth))
	}
	lines = append(lines, r.violationLine(f, strings.TrimSuffix(v.Invariant+": "+v.Cause, ": ")))
	return append(lines, r.beliefLines(d, wrong)...)
}

func (r *Run) violationLine(f finding, text string) string {
	at := f.AtSeconds
	if f.end > 0 {
		at = max(at, r.Events[f.end-1].At)
	}
	return Line(at, "VIOLATION", flat(text))
}

// leadUp collects up to leadUpLength events. The most informative are offered first.
type leadUp struct {
	*Run
	finding
	indexes []int
}

func (s *leadUp) pick(indexes ...int) {
	for _, n := range indexes {
		if n != none && n < s.end && len(s.indexes) < leadUpLength && !slices.Contains(s.indexes, n) {
			s.indexes = append(s.indexes, n)
		}
	}
}

// pickLast picks the latest events since time zero that pass a test.
func (s *leadUp) pickLast(count int, test func(*trace.Event) bool) {
	for n := s.end; count > 0; count-- {
		if n = s.last(n, test); n == none || s.Events[n].At < 0 {
			return
		}
		s.pick(n)
	}
}

// pickEvidence takes the events that some invariants are about.
func (s *leadUp) pickEvidence() {
	switch s.Invariant {
	case "Permissions":
		s.pick(s.last(s.end, func(e *trace.Event) bool { return e.Denial != nil }))
	case "NoPanic":
		s.pick(s.last(s.end, hasPanicked))
	case "Linearizable", "WritesKept":
		read := s.last(s.end, func(e *trace.Event) bool {
			return e.Operation != nil && e.Operation.Outcome == "ok" && !e.Operation.Write
		})
		s.pick(read, s.last(read, func(e *trace.Event) bool {
			return e.Operation != nil && e.Operation.Outcome == "ok" && e.Operation.Write && e.Operation.Key == s.Events[read].Operation.Key
		}))
	case "ClientsServed":
		s.pickLast(2, func(e *trace.Event) bool { return e.Workload != nil && e.Workload.Phase != "started" })
	}
	// An old leader's write is explained by who had taken over.
	s.pickLast(1, func(e *trace.Event) bool { return e.Replica != nil && e.Replica.Phase == string(kube.ProcessLeads) })
}

func hasPanicked(e *trace.Event) bool {
	return e.End != nil && e.End.Panic != "" || e.Controller != nil && e.Controller.Panic != "" || e.Replica != nil && e.Replica.Phase == string(kube.ProcessPanicked)
}

func (s *leadUp) pickDecision(d decision, wrong []mistake) {
	s.pick(d.write)
	if len(wrong) > 0 {
		if s.pick(wrong[0].missed); wrong[0].stale {
			s.pick(wrong[0].read)
		}
	}
	if events := s.reconciles[d.reconcile]; d.write == none {
		s.pick(s.lastOf(events, func(e *trace.Event) bool { return e.End != nil }), s.lastOf(events, func(e *trace.Event) bool { return isFailure(e.Call) }))
	}
}

// pickCauses takes the scenario's faults and edits, and the failed calls and crashes that they caused.
func (s *leadUp) pickCauses() {
	s.pickLast(3, func(e *trace.Event) bool {
		return e.Fault != nil && e.Fault.Phase == string(kube.FaultBegan) && s.faults[e.Fault.ID]
	})
	s.pickLast(1, s.isEdit)
	s.pickLast(1, func(e *trace.Event) bool { return e.Call != nil && (e.Call.LostReply || e.Call.Injected) })
	if crash := s.last(s.end, func(e *trace.Event) bool { return e.Controller != nil && !e.Controller.Up }); crash != none && s.Events[crash].At >= 0 {
		s.pick(crash)
		write := s.last(crash, s.isWrite)
		if write != none && s.Events[write].At >= s.Events[crash].At-0.1 {
			s.pick(write)
		}
	}
}

// pickLastChanges takes the last notable change to each object concerned, and to its node.
func (s *leadUp) pickLastChanges() {
	keys := slices.Clone(s.concerned)
	for _, key := range s.concerned {
		if node := s.named["Node "+textAt(s.object(s.stateBefore(key, s.end)), "spec", "nodeName")]; node != 0 {
			keys = append(keys, node)
		}
	}
	s.pickLast(2, func(e *trace.Event) bool {
		return e.Effect != nil && strings.HasPrefix(e.Effect.Type, "Re") && slices.Contains(s.Violation.Objects, "Node "+e.Effect.Node)
	})
	for _, key := range keys {
		changes := slices.DeleteFunc(slices.Clone(s.changesBefore(key, s.end)), func(n int) bool { return s.Events[n].At < 0 || n == s.write })
		notable := s.lastOf(changes, func(e *trace.Event) bool {
			return (e.Change.Old != 0 || e.Change.Actor != kube.ActorScenario) && s.isNotable(e.Change)
		})
		if notable == none {
			notable = s.lastOf(changes, s.isWrite)
		}
		s.pick(notable)
	}
	s.pickLast(1, func(e *trace.Event) bool {
		return e.Change != nil && e.Change.Actor == kube.ActorController && s.isChatter(e.Change.Key) && textAt(s.object(e.Change.New), "type") == "Warning"
	})
	s.pickLast(leadUpLength/2-len(s.indexes), s.isWrite)
	s.pickLast(2, s.isEdit)
}

// isEdit reports whether an event is a step that injects no fault. A step that injects one is shown as that fault.
func (r *Run) isEdit(e *trace.Event) bool {
	if e.Step == nil {
		return false
	}
	_, injects := r.faults[e.Step.ID]
	return !injects
}

func (r *Run) isWrite(e *trace.Event) bool {
	return e.Change != nil && e.Change.Actor == kube.ActorController && !r.isChatter(e.Change.Key)
}
