// Package leadup picks, from a trace alone, the events that led to a violation and the reconcile that is behind it. The
// terminal and the report's page both show this choice.
package leadup

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"sort"
	"strings"

	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/reports/words"
)

// document is a decoded object, and nil for one that does not exist.
type document = map[string]any

// none is used in place of an index into the trace's events when there is no such event.
const none = -1

// Run is a trace, indexed.
type Run struct {
	*trace.Trace
	// History holds the indexes of each object's changes, and Reconciles holds the indexes of each reconcile's events.
	History    map[trace.KeyRef][]int
	Reconciles map[int64][]int
	// TookEffect records, for each step that injected a fault, whether the fault took effect.
	TookEffect map[int]bool
	named      map[string]trace.KeyRef
	states     map[trace.ObjectRef]document
}

// New indexes a trace.
func New(t *trace.Trace) *Run {
	r := &Run{
		Trace: t, History: map[trace.KeyRef][]int{}, Reconciles: map[int64][]int{}, TookEffect: map[int]bool{},
		named: map[string]trace.KeyRef{}, states: map[trace.ObjectRef]document{0: nil},
	}
	for i, k := range t.Keys {
		if k.Name != "" {
			r.named[nameOf(k)] = trace.KeyRef(i + 1)
		}
	}
	for n, e := range t.Events {
		if c := e.Change; c != nil {
			r.History[c.Key] = append(r.History[c.Key], n)
		}
		if f := e.Fault; f != nil {
			r.TookEffect[f.ID] = r.TookEffect[f.ID] || f.Phase == "bit"
		}
		if e.Reconcile != 0 {
			r.Reconciles[e.Reconcile] = append(r.Reconciles[e.Reconcile], n)
		}
	}
	return r
}

// nameOf names an object as violations and steps do.
func nameOf(k trace.Key) string {
	return k.Kind + " " + strings.TrimPrefix(k.Namespace+"/"+k.Name, "/")
}

// kind gives an object's kind with its group, as "Pod" or "Lease.coordination.k8s.io".
func (r *Run) kind(key trace.KeyRef) string {
	return strings.TrimSuffix(r.Keys[key-1].Kind+"."+r.Keys[key-1].Group, ".")
}

func (r *Run) isEventOrLease(key trace.KeyRef) bool {
	return slices.Contains([]string{"Event", "Event.events.k8s.io", "Lease.coordination.k8s.io"}, r.kind(key))
}

// Object returns a state. States share what did not change between them, so it must not be edited.
func (r *Run) Object(ref trace.ObjectRef) document {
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

// valueAt returns a field of a decoded object, or nil.
func valueAt(value any, path ...string) any {
	for _, name := range path {
		fields, _ := value.(document)
		value = fields[name]
	}
	return value
}

// TextAt returns a field of a decoded object, if the field is a string.
func TextAt(value any, path ...string) string {
	text, _ := valueAt(value, path...).(string)
	return text
}

// Summary describes a state in a few words. It may be empty.
func (r *Run) Summary(ref trace.ObjectRef) string {
	facts := words.Facts{"object": r.Object(ref)}
	if ref != 0 {
		conditions, _ := valueAt(facts, "object", "status", "conditions").([]any)
		i := slices.IndexFunc(conditions, func(c any) bool { return TextAt(c, "type") == "Ready" })
		facts["kind"], facts["hasReady"], facts["ready"] = r.kind(r.Objects[ref-1].Key), i >= 0, i >= 0 && TextAt(conditions[i], "status") == "True"
	}
	_, text := words.Say("state", facts)
	return text
}

// isNotable reports whether two states of an object differ in their summary, their data or their UID.
func (r *Run) isNotable(from, to trace.ObjectRef) bool {
	a, b := r.Object(from), r.Object(to)
	return r.Summary(from) != r.Summary(to) || !reflect.DeepEqual(a["data"], b["data"]) || TextAt(a, "metadata", "uid") != TextAt(b, "metadata", "uid")
}

// After returns the index of the first event that is later than a time, in seconds.
func (r *Run) After(seconds float64) int {
	return sort.Search(len(r.Events), func(n int) bool { return r.Events[n].At > seconds+1e-7 })
}

// ChangesBefore lists the indexes of an object's changes before an index.
func (r *Run) ChangesBefore(key trace.KeyRef, index int) []int {
	return before(r.History[key], index)
}

func before(indexes []int, end int) []int { return indexes[:sort.SearchInts(indexes, end)] }

// StateBefore returns an object's true state just before an index.
func (r *Run) StateBefore(key trace.KeyRef, index int) trace.ObjectRef {
	if changes := r.ChangesBefore(key, index); len(changes) > 0 {
		return r.Events[changes[len(changes)-1]].Change.New
	}
	return 0
}

// first returns the lowest index from start on whose event passes a test, or none.
func (r *Run) first(start int, test func(*trace.Event) bool) int {
	for n := start; n < len(r.Events); n++ {
		if test(&r.Events[n]) {
			return n
		}
	}
	return none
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
