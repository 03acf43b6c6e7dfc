package leadup

import (
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/reports/trace"
)

// Finding is a violation with its position among the events. The page's script reads it as JSON.
type Finding struct {
	*trace.Violation `json:"-"`
	// Write is the index of the offending write, or -1. End is the index of the first event after the violation.
	Write     int            `json:"write"`
	End       int            `json:"end"`
	Concerned []trace.KeyRef `json:"concerned,omitempty"`
	// Picked holds the indexes of the few events that explain the violation, in order. One that shows the harm, such as the loss
	// of a quorum, may come after the violation.
	Picked   []int     `json:"picked,omitempty"`
	Decision *Decision `json:"decision,omitempty"`
	Beliefs  []Belief  `json:"beliefs,omitempty"`
}

// Decision is the reconcile that is held responsible for a finding.
type Decision struct {
	Reconcile int64 `json:"reconcile"`
	// Write is the index of the reconcile's write, or -1. End is the index at which its view is compared with the true state.
	Write int `json:"write"`
	End   int `json:"end"`
	// Undone is true if the violation is something left undone. Looked is then true if the reconcile read an object
	// concerned, and Next is the index of the first such read after the violation, or -1.
	Undone bool `json:"undone"`
	Looked bool `json:"looked"`
	Next   int  `json:"next"`
}

// Locate finds only a violation's position, its objects and the write that caused it.
func (r *Run) Locate(v *trace.Violation) Finding {
	f := Finding{Violation: v, End: r.After(v.AtSeconds + 1e-6)}
	for _, name := range v.Objects {
		if key := r.named[name]; key != 0 {
			f.Concerned = append(f.Concerned, key)
		}
	}
	f.Write = r.first(0, func(e *trace.Event) bool {
		return e.Change != nil && v.Revision != 0 && e.Change.Revision == v.Revision
	})
	if f.Write == none {
		f.Write = r.indirectWrite(f)
	} else if write := r.Events[f.Write]; write.At > v.AtSeconds-0.001 {
		f.End = 1 + max(f.Write, r.last(f.End, func(e *trace.Event) bool { return e.Call != nil && e.Call.ID != 0 && e.Call.ID == write.Change.Call }))
	}
	return f
}

// indirectWrite finds the write behind a violation that names no revision.
func (r *Run) indirectWrite(f Finding) int {
	// The violation names last the object whose creation or deletion took a member down before an outage.
	if f.Invariant == "ClientsServed" && f.Cause != "outage" && len(f.Objects) > 0 {
		return r.lastOf(r.ChangesBefore(r.named[f.Objects[len(f.Objects)-1]], r.After(f.AtSeconds+1)), func(e *trace.Event) bool {
			deleted := TextAt(r.Object(e.Change.Old), "metadata", "deletionTimestamp") == "" && TextAt(r.Object(e.Change.New), "metadata", "deletionTimestamp") != ""
			return e.Reconcile != 0 && (e.Change.Old == 0 || deleted && strings.Contains(f.Cause, "member"))
		})
	}
	// If a pod did something to its machine, the offending write is the creation of that pod.
	effect := r.last(f.End, func(e *trace.Event) bool { return e.Effect != nil && slices.Contains(f.Concerned, e.Effect.Pod) })
	if effect == none || r.Events[effect].At <= f.AtSeconds-0.001 || f.Invariant == "ClientsServed" {
		return none
	}
	return r.lastOf(r.ChangesBefore(r.Events[effect].Effect.Pod, effect), func(e *trace.Event) bool { return e.Change.Old == 0 && e.Reconcile != 0 })
}

// decisionBehind returns the reconcile that made the offending write. If the violation is something left undone, it returns
// the last reconcile that read the objects concerned. It returns nil if no reconcile can be blamed.
func (r *Run) decisionBehind(f Finding) *Decision {
	switch events := r.Reconciles[f.Reconcile]; {
	case f.Invariant == "Linearizable" || f.Invariant == "WritesKept":
		// These invariants are about a store's data.
		return nil
	case f.Write != none && r.Events[f.Write].Reconcile != 0:
		return r.decisionToWrite(f.Write)
	case len(events) > 0:
		return &Decision{Reconcile: f.Reconcile, Write: none, End: min(f.End, events[len(events)-1]+1)}
	case r.Result.Bursts:
		// A binary may have read its cache since its last call, and such reads are not recorded.
		return nil
	case f.Invariant == "SameEndState":
		if n := r.writeOnStaleRead(f); n != none {
			return r.decisionToWrite(n)
		}
	}
	looks := func(e *trace.Event) bool { return r.looksAt(e, f.Concerned) }
	look := r.last(f.End, looks)
	d := &Decision{Write: none, End: f.End, Undone: true, Looked: look != none}
	if !d.Looked {
		if look = r.last(f.End, isStart); look == none {
			return nil
		}
	}
	d.Reconcile, d.Next = r.Events[look].Reconcile, r.first(f.End, func(e *trace.Event) bool { return looks(e) || len(f.Concerned) == 0 && isStart(e) })
	return d
}

func isStart(e *trace.Event) bool { return e.Start != nil && e.Reconcile != 0 }

// decisionToWrite ends at the first commit of a write's call. An eviction makes several, and none came before the decision.
func (r *Run) decisionToWrite(n int) *Decision {
	write := r.Events[n]
	end := r.first(0, func(e *trace.Event) bool {
		return e.Change == write.Change || e.Change != nil && e.Change.Call != 0 && e.Change.Call == write.Change.Call
	})
	return &Decision{Reconcile: write.Reconcile, Write: n, End: end}
}

// writeOnStaleRead finds the first write to an object concerned that followed a stale read, after a fault had taken effect.
func (r *Run) writeOnStaleRead(f Finding) int {
	tookEffect, stale := false, map[int64]bool{}
	for n, e := range r.Events[:f.End] {
		switch {
		case e.Fault != nil && e.Fault.Phase == "bit":
			tookEffect = true
		case tookEffect && e.Read != nil && len(e.Read.Stale) > 0 && e.Reconcile != 0:
			stale[e.Reconcile] = true
		case e.Change != nil && stale[e.Reconcile] && slices.Contains(f.Concerned, e.Change.Key):
			return n
		}
	}
	return none
}
