package leadup

import (
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/reports/trace"
)

// maxEvents is how many events fit on a report's first screen beside the violation.
const maxEvents = 7

// Explain locates a violation, and picks the decision and the events behind it.
func (r *Run) Explain(v *trace.Violation) Finding {
	s := &picker{Run: r, Finding: r.Locate(v)}
	s.pick(s.Write)
	s.pickEvidence()
	if s.Decision = r.decisionBehind(s.Finding); s.Decision != nil {
		s.Beliefs = r.beliefs(s.Decision, s.Concerned)
		s.pickDecision()
	}
	s.pickCauses()
	s.pickLastChanges()
	slices.Sort(s.Picked)
	return s.Finding
}

// picker collects up to maxEvents events. The most informative are offered first.
type picker struct {
	*Run
	Finding
}

func (s *picker) pick(indexes ...int) {
	for _, n := range indexes {
		if n != none && len(s.Picked) < maxEvents && !slices.Contains(s.Picked, n) {
			s.Picked = append(s.Picked, n)
		}
	}
}

// pickLast picks the latest events since time zero that pass a test.
func (s *picker) pickLast(count int, test func(*trace.Event) bool) {
	for n := s.End; count > 0; count-- {
		if n = s.last(n, test); n == none || s.Events[n].At < 0 {
			return
		}
		s.pick(n)
	}
}

// pickEvidence takes the events that some invariants are about.
func (s *picker) pickEvidence() {
	switch s.Invariant {
	case "Permissions":
		s.pick(s.last(s.End, func(e *trace.Event) bool { return e.Denial != nil }))
	case "NoPanic":
		s.pick(s.last(s.End, HasPanicked))
	case "Linearizable", "WritesKept":
		read := s.last(s.End, func(e *trace.Event) bool {
			return e.Operation != nil && e.Operation.Outcome == "ok" && !e.Operation.Write
		})
		s.pick(read, s.last(read, func(e *trace.Event) bool {
			return e.Operation != nil && e.Operation.Outcome == "ok" && e.Operation.Write && e.Operation.Key == s.Events[read].Operation.Key
		}))
	case "ClientsServed":
		s.pick(s.first(s.After(s.AtSeconds-0.001), func(e *trace.Event) bool { return isBadLane(e, "clients") }))
		s.pickLast(1, isRestart)
		for _, name := range s.Violation.Objects {
			s.pick(s.last(s.After(s.AtSeconds+1), func(e *trace.Event) bool {
				return e.Workload != nil && e.Workload.Phase != "started" && strings.HasSuffix(name, "/"+e.Process)
			}))
		}
	}
	// An old leader's write is explained by who had taken over.
	s.pickLast(1, func(e *trace.Event) bool { return e.Replica != nil && e.Replica.Phase == "leads" })
}

func (s *picker) pickDecision() {
	s.pick(s.Decision.Write)
	if i := slices.IndexFunc(s.Beliefs, func(b Belief) bool { return b.Differs }); i >= 0 {
		if s.pick(s.Beliefs[i].Missed); s.Beliefs[i].Stale {
			s.pick(s.Beliefs[i].Read)
		}
	}
	if events := before(s.Reconciles[s.Decision.Reconcile], s.End); s.Decision.Write == none {
		s.pick(s.lastOf(events, func(e *trace.Event) bool { return e.End != nil }), s.lastOf(events, func(e *trace.Event) bool { return IsFailure(e.Call) }))
	}
}

// pickCauses takes the scenario's faults and edits, the failed calls and crashes that they caused, and the harm that followed.
func (s *picker) pickCauses() {
	tookEffect := func(e *trace.Event) bool {
		return e.Fault != nil && e.Fault.Phase == "began" && s.TookEffect[e.Fault.ID]
	}
	s.pickLast(2, tookEffect)
	s.pickLast(1, s.IsEdit)
	s.pickLast(3, tookEffect)
	s.pickLast(1, func(e *trace.Event) bool { return e.Call != nil && (e.Call.LostReply || e.Call.Injected) })
	crash := s.last(s.End, isCrash)
	if write := s.last(crash, s.isWrite); write != none && s.Events[crash].At >= 0 && s.Events[write].At >= s.Events[crash].At-0.1 {
		s.pick(write)
	}
	// The quorum may be lost only some time after the offending write.
	if s.Invariant == "QuorumSafety" {
		s.pick(s.first(s.After(s.AtSeconds-0.001), func(e *trace.Event) bool { return isBadLane(e, "quorum") && e.At < s.AtSeconds+120 }))
	}
	s.pickLast(1, func(e *trace.Event) bool {
		return e.Lane != nil && e.Lane.Group == "config" && !e.Lane.Bad && slices.Contains(s.Violation.Objects, "ConfigMap "+e.Lane.Name)
	})
	s.pickLast(2, func(e *trace.Event) bool {
		return isRestart(e) && slices.Contains(s.Violation.Objects, "Node "+e.Effect.Node)
	})
	s.pickLast(1, isCrash)
}

// pickLastChanges takes the controller's last warning, and the last notable change to each object concerned and to its node.
func (s *picker) pickLastChanges() {
	s.pickLast(1, func(e *trace.Event) bool {
		return e.Change != nil && e.Change.Actor == "controller" && s.isEventOrLease(e.Change.Key) && TextAt(s.Object(e.Change.New), "type") == "Warning"
	})
	notable := func(e *trace.Event) bool {
		return e.At >= 0 && (e.Change.Old != 0 || e.Change.Actor != "scenario") && s.isNotable(e.Change.Old, e.Change.New)
	}
	keys := slices.Clone(s.Concerned)
	for _, b := range s.Beliefs[:min(len(s.Beliefs), 4)] {
		// A peer's cordon or death is often the whole reason, whether or not the controller looked.
		if keys = append(keys, b.Key); s.Invariant == "QuorumSafety" && s.kind(b.Key) == "Node" {
			s.pick(s.lastOf(s.ChangesBefore(b.Key, s.End), func(e *trace.Event) bool { return e.Change.Actor != "controller" && notable(e) }))
		}
	}
	// What happened to pods and nodes explains more than the status of what owns them.
	rank := func(key trace.KeyRef) int { return slices.Index([]string{"Node", "Pod"}, s.kind(key)) }
	slices.SortStableFunc(keys, func(a, b trace.KeyRef) int { return rank(b) - rank(a) })
	for _, key := range s.withNodes(keys, s.End) {
		changes := slices.DeleteFunc(slices.Clone(s.ChangesBefore(key, s.End)), func(n int) bool { return s.Events[n].At < 0 || s.Write != none && n >= s.Write })
		n := s.lastOf(changes, notable)
		if n == none {
			n = s.lastOf(changes, s.isWrite)
		}
		s.pick(n)
	}
	s.pickLast(4-len(s.Picked), s.isWrite)
	s.pickLast(2, s.IsEdit)
}

// HasPanicked reports whether an event records a panic.
func HasPanicked(e *trace.Event) bool {
	return e.End != nil && e.End.Panic != "" || e.Controller != nil && e.Controller.Panic != "" || e.Replica != nil && e.Replica.Phase == "panicked"
}

func isCrash(e *trace.Event) bool { return e.Controller != nil && !e.Controller.Up }

func isRestart(e *trace.Event) bool {
	return e.Effect != nil && (e.Effect.Type == "Reboot" || strings.HasPrefix(e.Effect.Type, "Restart"))
}

func isBadLane(e *trace.Event, group string) bool {
	return e.Lane != nil && e.Lane.Group == group && e.Lane.Bad
}

// IsEdit reports whether an event is a step that injects no fault. A step that injects one is shown as that fault.
func (r *Run) IsEdit(e *trace.Event) bool {
	if e.Step == nil {
		return false
	}
	_, injects := r.TookEffect[e.Step.ID]
	return !injects
}

func (r *Run) isWrite(e *trace.Event) bool {
	return e.Change != nil && e.Change.Actor == "controller" && !r.isEventOrLease(e.Change.Key)
}
