package explain

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/harness/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// decision is the reconcile that is held responsible for a finding.
type decision struct {
	reconcile int64
	// write is the index of the reconcile's write, or none. end is the index at which its view is compared with the true
	// state.
	write, end int
}

// decisionBehind returns the reconcile that made the offending write. If the violation is something left undone, it returns
// the last reconcile that read the objects concerned.
func (r *Run) decisionBehind(f finding) (decision, bool) {
	if f.write != none && r.Events[f.write].Reconcile != 0 {
		return decision{r.Events[f.write].Reconcile, f.write, f.write}, true
	}
	if events := r.reconciles[f.Reconcile]; len(events) > 0 {
		return decision{f.Reconcile, none, min(f.end, events[len(events)-1]+1)}, true
	}
	// A binary may have read its cache since, and such reads are not recorded.
	if r.Result.Bursts {
		return decision{}, false
	}
	if f.Invariant == "SameEndState" {
		if d, ok := r.actOnStaleView(f); ok {
			return d, true
		}
	}
	look := r.last(f.end, func(e *trace.Event) bool { return e.Reconcile != 0 && r.reads(e, f.concerned) })
	if look == none {
		look = r.last(f.end, func(e *trace.Event) bool { return e.Start != nil })
	}
	if look == none {
		return decision{}, false
	}
	return decision{r.Events[look].Reconcile, none, f.end}, true
}

// actOnStaleView finds the first write to an object concerned that followed a stale read, after a fault had taken effect.
func (r *Run) actOnStaleView(f finding) (decision, bool) {
	tookEffect, stale := false, map[int64]bool{}
	for n, e := range r.Events[:f.end] {
		switch {
		case e.Fault != nil && e.Fault.Phase == string(kube.FaultTookEffect):
			tookEffect = true
		case tookEffect && e.Read != nil && len(e.Read.Stale) > 0 && e.Reconcile != 0:
			stale[e.Reconcile] = true
		case e.Change != nil && stale[e.Reconcile] && slices.Contains(f.concerned, e.Change.Key):
			return decision{e.Reconcile, n, n}, true
		}
	}
	return decision{}, false
}

// answered gives the state of each object that a read returned, or found to be absent.
func (r *Run) answered(e *trace.Event) map[trace.KeyRef]trace.ObjectRef {
	var (
		key    trace.KeyRef
		answer trace.Answer
	)
	switch {
	case e.Read != nil:
		key, answer = e.Read.Key, e.Read.Answer
	case e.Call != nil && !kube.Verb(e.Call.Verb).IsWrite() && !isFailure(e.Call) && e.Call.Subresource == "":
		key, answer = e.Call.Key, e.Call.Answer
	default:
		return nil
	}
	seen := map[trace.KeyRef]trace.ObjectRef{}
	if r.key(key).Name != "" {
		seen[key] = 0
	}
	for _, ref := range answer.Items {
		if ref != 0 {
			seen[r.Objects[ref-1].Key] = ref
		}
	}
	if e.Read != nil {
		for _, s := range e.Read.Stale {
			seen[s.Key] = s.Seen
		}
	}
	return seen
}

func (r *Run) reads(e *trace.Event, keys []trace.KeyRef) bool {
	seen := r.answered(e)
	return slices.ContainsFunc(keys, func(key trace.KeyRef) bool {
		_, ok := seen[key]
		return ok
	})
}

// mistake is an object whose true state differed from what a reconcile had read.
type mistake struct {
	key         trace.KeyRef
	seen, truth trace.ObjectRef
	// read is the index of the read. missed is the index of the change that the reconcile did not see, or none.
	read, missed int
	stale        bool
	weight       int
}

// lastSeen returns what a reconcile last knew of each object. A stale read is not overridden by a later read, since the
// reconcile may have used the stale copy.
func (r *Run) lastSeen(d decision) map[trace.KeyRef]mistake {
	seen := map[trace.KeyRef]mistake{}
	for _, n := range r.reconciles[d.reconcile] {
		e := &r.Events[n]
		if n >= d.end {
			break
		}
		if _, known := seen[changed(e)]; known {
			seen[e.Change.Key] = mistake{key: e.Change.Key, seen: e.Change.New, read: n}
		}
		for key, ref := range r.answered(e) {
			if !seen[key].stale {
				seen[key] = mistake{key: key, seen: ref, read: n}
			}
		}
		if e.Read != nil {
			for _, s := range e.Read.Stale {
				seen[s.Key] = mistake{key: s.Key, seen: s.Seen, read: n, stale: true}
			}
		}
	}
	return seen
}

func changed(e *trace.Event) trace.KeyRef {
	if e.Change == nil {
		return 0
	}
	return e.Change.Key
}

// mistakes lists the objects that a decision had wrong, the most relevant first.
func (r *Run) mistakes(d decision, concerned []trace.KeyRef) []mistake {
	var found []mistake
	seen := r.lastSeen(d)
	for _, key := range slices.Sorted(maps.Keys(seen)) {
		m, changes := seen[key], r.changesBefore(key, d.end)
		// The trace has no history of what was there from the start, such as a CRD.
		if m.truth = r.stateBefore(key, d.end); m.truth == m.seen || len(changes) == 0 || r.isChatter(key) {
			continue
		}
		known := r.lastOf(changes, func(e *trace.Event) bool { return e.Change.New == m.seen })
		unseen := slices.DeleteFunc(slices.Clone(changes), func(n int) bool { return n <= known })
		if !m.stale {
			// A cache may leave out objects or fields, so a copy that matches no stored state is not necessarily out of
			// date.
			unseen = slices.DeleteFunc(unseen, func(n int) bool {
				return n < m.read && (known == none || m.seen == 0) || r.isCordonTaint(r.Events[n].Change)
			})
			if len(unseen) == 0 {
				continue
			}
		}
		if m.missed = r.lastOf(unseen, func(e *trace.Event) bool { return r.isNotable(e.Change) }); m.missed == none && len(unseen) > 0 {
			m.missed = unseen[0]
		}
		if stateSummary(r.key(key), r.object(m.seen)) != stateSummary(r.key(key), r.object(m.truth)) {
			m.weight += 2
		}
		if slices.Contains(concerned, key) {
			m.weight += 3
		}
		found = append(found, m)
	}
	slices.SortStableFunc(found, func(a, b mistake) int { return cmp.Compare(b.weight, a.weight) })
	return found
}

// isCordonTaint reports whether a change only concerns the taint that Kubernetes adds after a cordon. That taint tells the
// controller nothing new.
func (r *Run) isCordonTaint(c *trace.Change) bool {
	if r.key(c.Key).Kind != kube.NodeKind || c.Old == 0 || c.New == 0 {
		return false
	}
	others := func(node document) []any {
		taints, _ := valueAt(node, "spec", "taints").([]any)
		return slices.DeleteFunc(slices.Clone(taints), func(taint any) bool {
			fields, _ := taint.(document)
			return textAt(fields, "key") == corev1.TaintNodeUnschedulable
		})
	}
	before, after := r.object(c.Old), r.object(c.New)
	return slices.EqualFunc(others(before), others(after), reflect.DeepEqual) &&
		!slices.ContainsFunc(differences(before, after), func(d difference) bool { return !strings.HasPrefix(d.path, "spec.taints") })
}

// beliefLines compares what a reconcile saw with the true state.
func (r *Run) beliefLines(d decision, wrong []mistake) []string {
	const objects, fields = 3, 3
	var lines []string
	for _, m := range wrong[:min(len(wrong), objects)] {
		how := "changed after #%d saw it %s"
		if m.stale {
			how = "was stale in the cache when #%d read it %s"
			// The true values printed below are from after the read.
			if r.stateBefore(m.key, m.read) != m.truth {
				how += ", and changed again after that"
			}
		}
		lines = append(lines, fmt.Sprintf("%s "+how+":", flat(r.name(m.key)), d.reconcile, when(r.Events[m.read].At)))
		seen, truth := r.object(m.seen), r.object(m.truth)
		if seen == nil || truth == nil {
			exists := func(obj document) string { return flat(cmp.Or(stateSummary(r.key(m.key), obj), "present")) }
			lines = append(lines, fmt.Sprintf("  seen: %s; true: %s", exists(seen), exists(truth)))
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
