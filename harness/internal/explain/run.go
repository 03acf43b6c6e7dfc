// Package explain prints a trace as text: what led to a violation, the timeline, and objects at any moment.
package explain

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"sort"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// document is a decoded object, and nil for one that does not exist.
type document = map[string]any

// none is used in place of an index into the trace's events when there is no such event.
const none = -1

// Run is a trace, indexed.
type Run struct {
	*trace.Trace
	named map[string]trace.KeyRef
	// history holds the indexes of each object's changes, and reconciles holds the indexes of each reconcile's events.
	history    map[trace.KeyRef][]int
	reconciles map[int64][]int
	commits    map[uint64]int
	// faults records, for each step that injected a fault, whether the fault took effect.
	faults map[int]bool
	states map[trace.ObjectRef]document
}

// New indexes a trace.
func New(t *trace.Trace) *Run {
	r := &Run{
		Trace: t, named: map[string]trace.KeyRef{}, history: map[trace.KeyRef][]int{}, reconciles: map[int64][]int{},
		commits: map[uint64]int{}, faults: map[int]bool{}, states: map[trace.ObjectRef]document{0: nil},
	}
	for n := range t.Events {
		e := &t.Events[n]
		if c := e.Change; c != nil {
			r.history[c.Key], r.commits[c.Revision], r.named[r.name(c.Key)] = append(r.history[c.Key], n), n, c.Key
		}
		if f := e.Fault; f != nil {
			r.faults[f.ID] = r.faults[f.ID] || f.Phase == string(kube.FaultTookEffect)
		}
		if e.Reconcile != 0 {
			r.reconciles[e.Reconcile] = append(r.reconciles[e.Reconcile], n)
		}
	}
	return r
}

func (r *Run) key(ref trace.KeyRef) kube.Key {
	if ref < 1 || int(ref) > len(r.Keys) {
		return kube.Key{}
	}
	k := r.Keys[ref-1]
	return kube.Key{Kind: schema.GroupKind{Group: k.Group, Kind: k.Kind}, Namespace: k.Namespace, Name: k.Name}
}

func (r *Run) name(ref trace.KeyRef) string { return r.key(ref).String() }

func (r *Run) isChatter(ref trace.KeyRef) bool { return kube.IsEventOrLease(r.key(ref).Kind) }

// object returns a state. States share what did not change between them, so it must not be edited.
func (r *Run) object(ref trace.ObjectRef) document {
	var chain []trace.ObjectRef
	for at := ref; at != 0 && r.states[at] == nil; at = r.Objects[at-1].Base {
		chain = append(chain, at)
	}
	for _, at := range slices.Backward(chain) {
		var patch document
		decoder := json.NewDecoder(bytes.NewReader(r.Objects[at-1].Body))
		decoder.UseNumber()
		if decoder.Decode(&patch) != nil {
			patch = document{"error": "this state is damaged in the trace"}
		}
		r.states[at] = patched(r.states[r.Objects[at-1].Base], patch)
	}
	return r.states[ref]
}

// patched applies a merge patch to a decoded object. The libraries would parse the whole object again for each state.
func patched(base, patch document) document {
	result := make(document, len(base))
	maps.Copy(result, base)
	for name, value := range patch {
		if inner, ok := value.(document); ok {
			old, _ := base[name].(document)
			result[name] = patched(old, inner)
		} else if result[name] = value; value == nil {
			delete(result, name)
		}
	}
	return result
}

// after returns the index of the first event that is later than a time, in seconds.
func (r *Run) after(seconds float64) int {
	return sort.Search(len(r.Events), func(n int) bool { return r.Events[n].At > seconds+1e-7 })
}

// changesBefore lists the indexes of an object's changes before an index.
func (r *Run) changesBefore(key trace.KeyRef, index int) []int {
	return r.history[key][:sort.SearchInts(r.history[key], index)]
}

// stateBefore returns an object's true state just before an index.
func (r *Run) stateBefore(key trace.KeyRef, index int) trace.ObjectRef {
	if changes := r.changesBefore(key, index); len(changes) > 0 {
		return r.Events[changes[len(changes)-1]].Change.New
	}
	return 0
}

// last returns the highest index below end whose event passes a test, or none.
func (r *Run) last(end int, test func(*trace.Event) bool) int {
	for n := end - 1; n >= 0; n-- {
		if test(&r.Events[n]) {
			return n
		}
	}
	return none
}

// lastOf is like last, but looks only at the given indexes.
func (r *Run) lastOf(indexes []int, test func(*trace.Event) bool) int {
	for _, n := range slices.Backward(indexes) {
		if test(&r.Events[n]) {
			return n
		}
	}
	return none
}

// finding is a violation with its position among the events.
type finding struct {
	*trace.Violation
	// write is the index of the offending write, or none. end is the index of the first event after the violation.
	write, end int
	concerned  []trace.KeyRef
}

func (r *Run) locate(v *trace.Violation) finding {
	// A violation's time is rounded to a millisecond.
	f := finding{Violation: v, write: none, end: r.after(v.AtSeconds + 0.0005)}
	if n, ok := r.commits[v.Revision]; ok && v.Revision != 0 {
		if f.write = n; r.Events[n].At > v.AtSeconds-0.001 {
			f.end = n + 1
		}
	}
	for _, name := range v.Objects {
		if key := r.named[name]; key != 0 {
			f.concerned = append(f.concerned, key)
		}
	}
	// If a pod did something to its machine, the offending write is the creation of that pod.
	if effect := r.last(f.end, func(e *trace.Event) bool { return e.Effect != nil && slices.Contains(f.concerned, e.Effect.Pod) }); f.write == none &&
		effect != none && r.Events[effect].At > v.AtSeconds-0.001 {
		f.write = r.lastOf(r.changesBefore(r.Events[effect].Effect.Pod, effect), func(e *trace.Event) bool { return e.Change.Old == 0 && e.Reconcile != 0 })
	}
	return f
}
