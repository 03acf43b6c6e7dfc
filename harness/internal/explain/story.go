package explain

import (
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	storyLength = 8
	storyWidth  = 200
	// detailLines is how many lines of a violation's details come with its story.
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
	// A run may have violated more than this.
	heading := "details of " + flat(v.Invariant)
	if v.Invariant == "SameEndState" {
		heading += " (- without the faults, + with them)"
	}
	return append([]string{heading + ":"}, lines...)
}

// Story gives the few events that led to a violation, and then what the controller had wrong.
func (r *Run) Story(v *trace.Violation) []string {
	f := r.locate(v)
	d, decided := r.decisionBehind(f)
	var wrong []mistake
	if decided {
		wrong = r.mistakes(d, f.concerned)
	}
	s := &story{Run: r, finding: f}
	s.pick(f.write)
	s.pickEvidence()
	if decided {
		s.pickDecision(d, wrong)
	}
	s.pickCauses()
	s.pickFates()
	slices.Sort(s.places)

	lines := []string{"what led there:"}
	for _, n := range s.places {
		lines = append(lines, r.line(n, storyWidth))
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

// story picks events by how much they explain, until it is full.
type story struct {
	*Run
	finding
	places []int
}

func (s *story) pick(places ...int) {
	for _, n := range places {
		if n != none && n < s.end && len(s.places) < storyLength && !slices.Contains(s.places, n) {
			s.places = append(s.places, n)
		}
	}
}

// pickLast picks the latest events since time zero that pass a test.
func (s *story) pickLast(count int, test func(*trace.Event) bool) {
	for n := s.end; count > 0; count-- {
		if n = s.last(n, test); n == none || s.Events[n].At < 0 {
			return
		}
		s.pick(n)
	}
}

// pickEvidence takes the events that some invariants are about.
func (s *story) pickEvidence() {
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

func (s *story) pickDecision(d decision, wrong []mistake) {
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

// pickCauses takes what the scenario did, and what that cost the controller.
func (s *story) pickCauses() {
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

// pickFates takes what last befell the objects concerned, and the nodes that they were on.
func (s *story) pickFates() {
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
		telling := s.lastOf(changes, func(e *trace.Event) bool {
			return (e.Change.Old != 0 || e.Change.Actor != kube.ActorScenario) && s.isTelling(e.Change)
		})
		if telling == none {
			telling = s.lastOf(changes, s.isWrite)
		}
		s.pick(telling)
	}
	s.pickLast(1, func(e *trace.Event) bool {
		return e.Change != nil && e.Change.Actor == kube.ActorController && s.isChatter(e.Change.Key) && textAt(s.object(e.Change.New), "type") == "Warning"
	})
	s.pickLast(storyLength/2-len(s.places), s.isWrite)
	s.pickLast(2, s.isEdit)
}

// isEdit picks a step that is no fault. One that is gets told as the fault.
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
