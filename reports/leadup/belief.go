package leadup

import (
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/reports/trace"
)

// Belief is what a reconcile knew of an object, beside the object's true state.
type Belief struct {
	Key   trace.KeyRef    `json:"key"`
	Seen  trace.ObjectRef `json:"seen"`
	Truth trace.ObjectRef `json:"truth"`
	// Read is the index of the read or write that showed it the object, Later is that of a read after a stale one, and Missed
	// is that of the change that it did not see. Each may be -1.
	Read   int `json:"read"`
	Later  int `json:"later"`
	Missed int `json:"missed"`
	// Differs is true if Seen was out of date. Own is true if only the reconcile's own writes had made it so.
	Differs bool `json:"differs"`
	Own     bool `json:"own"`
	Stale   bool `json:"stale"`
	// Unknown is true if the object may have been in the part of a long list that the trace leaves out.
	Unknown bool `json:"unknown"`
}

// IsFailure reports whether a call failed. A read that finds nothing is not a failure.
func IsFailure(c *trace.Call) bool {
	return c != nil && c.Error != "" && (c.Verb != "get" && c.Verb != "list" || c.Code != http.StatusNotFound)
}

// answered gives the state of each object that a reconcile's read returned, or found to be absent. A whole list also
// shows which objects concerned are absent. perhaps is true if the part of a list that the trace leaves out may hold one.
func (r *Run) answered(e *trace.Event, concerned []trace.KeyRef) (seen map[trace.KeyRef]trace.ObjectRef, perhaps bool) {
	read := e.Read
	if c := e.Call; c != nil && (c.Verb == "get" || c.Verb == "list") && !IsFailure(c) && c.Subresource == "" {
		read = &trace.CacheRead{Verb: c.Verb, Key: c.Key, Answer: c.Answer}
	}
	if read == nil || e.Reconcile == 0 {
		return nil, false
	}
	seen = map[trace.KeyRef]trace.ObjectRef{}
	if read.Verb == "get" {
		seen[read.Key] = 0
	}
	for _, key := range concerned {
		if in := r.Keys[read.Key-1].Namespace; read.Verb == "list" && r.kind(read.Key) == r.kind(key) && (in == "" || in == r.Keys[key-1].Namespace) {
			if perhaps = read.Count > len(read.Items); read.Selector == "" && !perhaps {
				seen[key] = 0
			}
		}
	}
	for _, ref := range read.Items {
		if ref != 0 {
			seen[r.Objects[ref-1].Key] = ref
		}
	}
	for _, s := range read.Stale {
		seen[s.Key] = s.Seen
	}
	return seen, perhaps
}

func (r *Run) looksAt(e *trace.Event, keys []trace.KeyRef) bool {
	seen, perhaps := r.answered(e, keys)
	return perhaps || slices.ContainsFunc(keys, func(key trace.KeyRef) bool { _, ok := seen[key]; return ok })
}

// lastSeen returns what a reconcile last knew of each object before an index. A stale read is not overridden by a later read,
// since the reconcile may have used the stale copy.
func (r *Run) lastSeen(reconcile int64, end int, concerned []trace.KeyRef) map[trace.KeyRef]Belief {
	seen, commits := map[trace.KeyRef]Belief{}, map[int64][]int{}
	for _, n := range before(r.Reconciles[reconcile], end) {
		e := &r.Events[n]
		if e.Change != nil && e.Change.Call != 0 {
			commits[e.Change.Call] = append(commits[e.Change.Call], n)
		} else if call := e.Call; call != nil && call.Error == "" {
			for _, own := range commits[call.ID] {
				// The reply to a write is the new object. After an eviction or a deletion, it knows only what it did itself.
				c := r.Events[own].Change
				if b, known := seen[c.Key]; !known || b.Seen == c.Old || c.Key == call.Key && call.Subresource != "eviction" && !strings.HasPrefix(call.Verb, "delete") {
					seen[c.Key] = Belief{Seen: c.New, Read: own, Later: none}
				}
			}
		}
		states, _ := r.answered(e, concerned)
		for key, ref := range states {
			b := Belief{Seen: ref, Read: n, Later: none}
			if b.Stale = e.Read != nil && slices.ContainsFunc(e.Read.Stale, func(s trace.Staleness) bool { return s.Key == key }); !b.Stale && seen[key].Stale {
				b = seen[key]
				b.Later = n
			}
			seen[key] = b
		}
	}
	return seen
}

// beliefs lists the objects concerned, their nodes if those are not ready or cordoned, and any other object that a decision had
// wrong. The most relevant come first.
func (r *Run) beliefs(d *Decision, concerned []trace.KeyRef) (found []Belief) {
	seen := r.lastSeen(d.Reconcile, d.End, concerned)
	// No single reconcile is to blame for something left undone, so earlier reconciles' reads count too.
	unread := slices.DeleteFunc(slices.Clone(concerned), func(key trace.KeyRef) bool { _, known := seen[key]; return known || !d.Undone })
	for only := range slices.Chunk(unread[:min(len(unread), 8)], 1) {
		if n := r.last(d.End, func(e *trace.Event) bool {
			return e.Reconcile != 0 && e.Change != nil && e.Change.Key == only[0] || r.looksAt(e, only)
		}); n != none {
			if b, known := r.lastSeen(r.Events[n].Reconcile, d.End, only)[only[0]]; known {
				seen[only[0]] = b
			}
		}
	}
	near, weights := r.withNodes(concerned, d.End), map[trace.KeyRef]int{}
	for _, key := range slices.Concat(near, slices.Sorted(maps.Keys(seen))) {
		if _, listed := weights[key]; listed || r.isEventOrLease(key) {
			continue
		}
		b, known := seen[key]
		b.Key, b.Truth, b.Missed = key, r.StateBefore(key, d.End), none
		changes, isNear := r.ChangesBefore(key, d.End), slices.Contains(near, key)
		// A pod can look healthy although its node is not.
		troubled := isNear && r.kind(key) == "Node" && b.Truth != 0 && r.Summary(b.Truth) != "ready"
		// The trace has no history of what was there from the start, such as a CRD.
		if known && b.Seen != b.Truth && len(changes) > 0 {
			r.findMissed(&b, changes)
		} else if !known {
			b.Read, b.Unknown = none, r.lastOf(before(r.Reconciles[d.Reconcile], d.End), func(e *trace.Event) bool { return r.looksAt(e, []trace.KeyRef{key}) }) != none
		}
		if b.Differs || troubled || slices.Contains(concerned, key) && (known || b.Truth != 0) {
			// A node that someone else cordoned or broke explains more than the controller's own cordon.
			harmed := troubled && r.Events[changes[len(changes)-1]].Change.Actor != "controller"
			weights[key] = weigh(4, b.Differs && r.isNotable(b.Seen, b.Truth)) + weigh(2, isNear) + weigh(1, b.Differs || harmed)
			found = append(found, b)
		}
	}
	slices.SortStableFunc(found, func(a, b Belief) int { return weights[b.Key] - weights[a.Key] })
	return found
}

func weigh(weight int, applies bool) int { return map[bool]int{true: weight}[applies] }

// withNodes returns the objects, and then the nodes that they ran on before an index.
func (r *Run) withNodes(keys []trace.KeyRef, end int) []trace.KeyRef {
	all := slices.Clone(keys)
	for _, key := range keys {
		if node := r.named["Node "+TextAt(r.Object(r.StateBefore(key, end)), "spec", "nodeName")]; node != 0 {
			all = append(all, node)
		}
	}
	return all
}

// findMissed decides whether a belief was out of date, and finds the change that made the true state what it is.
func (r *Run) findMissed(b *Belief, changes []int) {
	known := slices.Max(append(slices.DeleteFunc(slices.Clone(changes), func(n int) bool { return r.Events[n].Change.New != b.Seen || b.Seen == 0 && n > b.Read }), none))
	// A cache may leave out objects or fields, so a copy that matches no stored state is not necessarily out of date.
	unseen := slices.DeleteFunc(slices.Clone(changes), func(n int) bool {
		return n <= known || !b.Stale && (n < b.Read && (known == none || b.Seen == 0) || r.isCordonTaint(r.Events[n].Change))
	})
	if b.Differs = b.Stale || len(unseen) > 0; len(unseen) == 0 {
		return
	}
	others := slices.DeleteFunc(slices.Clone(unseen), func(n int) bool { return !b.Stale && r.Events[n].Reconcile == r.Events[b.Read].Reconcile })
	if b.Own = len(others) == 0; !b.Own {
		unseen = others
	}
	b.Missed = r.lastOf(unseen, func(e *trace.Event) bool { return b.Seen != 0 && b.Truth != 0 && e.Change.Old == 0 })
	if b.Missed == none {
		b.Missed = max(unseen[0], r.lastOf(unseen, func(e *trace.Event) bool {
			return r.isNotable(b.Seen, b.Truth) && r.isNotable(e.Change.Old, e.Change.New)
		}))
	}
}

// isCordonTaint reports whether a change only concerns the taint that Kubernetes adds after a cordon. That taint tells the
// controller nothing new.
func (r *Run) isCordonTaint(c *trace.Change) bool {
	rest := func(ref trace.ObjectRef) document {
		taints, _ := valueAt(r.Object(ref), "spec", "taints").([]any)
		others := slices.DeleteFunc(append([]any{}, taints...), func(taint any) bool { return TextAt(taint, "key") == "node.kubernetes.io/unschedulable" })
		return patched(r.Object(ref), document{"metadata": document{"resourceVersion": nil, "generation": nil}, "spec": document{"taints": others}})
	}
	return r.kind(c.Key) == "Node" && c.Old != 0 && c.New != 0 && reflect.DeepEqual(rest(c.Old), rest(c.New))
}
