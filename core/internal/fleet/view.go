package fleet

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Scope says which rollout and revision a View is for.
type Scope struct {
	Rollout  string
	Selector labels.Selector
	Spec     *v1alpha1.NodeRolloutSpec
	Target   decision.Target
}

// Candidate is a selected node that has not finished the target.
type Candidate struct {
	Name string
	Zone string
	// First is true if the node goes before others, because it was released unfinished or a start-up taint keeps workloads off it.
	First bool
	// Revision is the last one that it has had. If it is due again, UpToDate is when it last needed nothing.
	Revision int64
	UpToDate time.Time
	// Repeats is true if it has finished the target before. InstallerRan is true if an installer has run there since it last finished.
	Repeats, InstallerRan bool
	// PostponedAt is when it was postponed, or zero. Postponed nodes go after all others.
	PostponedAt time.Time
	NotBefore   time.Time
}

func compare(a, b Candidate) int {
	if a.First != b.First {
		if a.First {
			return -1
		}
		return 1
	}
	return cmp.Or(a.PostponedAt.Compare(b.PostponedAt), cmp.Compare(a.Revision, b.Revision), a.UpToDate.Compare(b.UpToDate), cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Name, b.Name))
}

type entry struct {
	Candidate
	updated, skipped, spare bool
}

// View is the fleet as one rollout sees it.
type View struct {
	Scope
	upkeep
	// Skipped counts those of the updated nodes that needed nothing, and Spares those that were set up as spares.
	Skipped, Spares int
	// Repeating counts the unfinished nodes that have finished the target before.
	Repeating int
	// FirstFinished and LastFinished are the earliest and latest times at which a node finished without being skipped.
	FirstFinished, LastFinished time.Time
	// Postponed has the postponements of the unfinished nodes.
	Postponed map[string]*nodestate.Postponement

	entries map[string]entry
	// pending is sorted, except while the view is being built.
	pending  []Candidate
	building bool
}

// Watch builds a rollout's view, which the index then keeps up to date in place of its last.
func (x *Index) Watch(scope Scope) *View {
	v := &View{Scope: scope, upkeep: newUpkeep(), Postponed: map[string]*nodestate.Postponement{}, entries: map[string]entry{}, building: true}
	for _, n := range x.nodes {
		v.add(n)
	}
	slices.SortFunc(v.pending, compare)
	v.building = false
	x.views[scope.Rollout] = v
	return v
}

// Unwatch drops a rollout's view.
func (x *Index) Unwatch(rollout string) { delete(x.views, rollout) }

// Nodes is the number of selected nodes.
func (v *View) Nodes() int { return len(v.entries) }

// Updated is how many of them have finished the target.
func (v *View) Updated() int { return len(v.entries) - len(v.pending) }

// Done reports whether every selected node has finished the target.
func (v *View) Done() bool { return v.Target.Revision > 0 && len(v.pending) == 0 }

func (v *View) add(n *Node) {
	if !Selects(v.Selector, n.Meta.Labels) {
		v.noteTaint(n, false)
		return
	}
	record := n.Record(v.Rollout, v.Target)
	e := entry{Candidate: Candidate{Name: n.Meta.Name, Zone: n.Meta.Labels[v.Spec.TopologyKey], Revision: max(record.Revision, 0), NotBefore: record.NotBefore}}
	e.updated = v.Target.Revision > 0 && record.Has(v.Target.Revision, v.Target.Content)
	e.skipped = e.updated && record.Skipped
	if e.spare = e.updated && record.Spare && !e.skipped; e.spare {
		v.Spares++
	}
	if s := record.Postponed; s != nil && s.Revision == v.Target.Revision && !e.updated {
		e.PostponedAt, v.Postponed[e.Name] = s.At, s
	} else {
		e.First = record.Unfinished || nodestate.Tainted(n.Meta, v.Spec.StartupTaints...)
	}
	if record.Revision == 0 {
		e.UpToDate = record.UpToDate()
	}
	if e.InstallerRan, e.Repeats = record.Unfinished, !e.updated && record.RepeatedRevision > 0 && record.RepeatedRevision == v.Target.Revision; e.Repeats {
		v.Repeating++
	}
	v.addUpkeep(n, record, e.updated)
	v.entries[e.Name] = e
	switch {
	case e.skipped:
		v.Skipped++
	case e.updated:
		// A record with no time counts as the oldest. In a rollout that repeats, all the nodes that finished
		// earlier may be due again. The survival period then starts again from this node, as it would in a rebuilt view.
		finished, anew := cmp.Or(record.Finished, time.Unix(0, 0)), v.Spec.RepeatInterval != nil && v.Updated()-v.Skipped == 1
		if v.FirstFinished.IsZero() || finished.Before(v.FirstFinished) || (anew && !v.building) {
			v.FirstFinished = finished
		}
		if finished.After(v.LastFinished) {
			v.LastFinished = finished
		}
	case v.building:
		v.pending = append(v.pending, e.Candidate)
	default:
		i, _ := slices.BinarySearchFunc(v.pending, e.Candidate, compare)
		v.pending = slices.Insert(v.pending, i, e.Candidate)
	}
}

func (v *View) remove(name string) {
	v.removeUpkeep(name)
	delete(v.Postponed, name)
	e, ok := v.entries[name]
	if !ok {
		return
	}
	delete(v.entries, name)
	if e.skipped {
		v.Skipped--
	}
	if e.spare {
		v.Spares--
	}
	if e.Repeats {
		v.Repeating--
	}
	if i, found := slices.BinarySearchFunc(v.pending, e.Candidate, compare); found {
		// Nodes finish near the front, so closing the gap from there moves few.
		copy(v.pending[1:i+1], v.pending[:i])
		v.pending = v.pending[1:]
	}
}

// Candidate returns a node, if it is selected and unfinished.
func (v *View) Candidate(name string) (Candidate, bool) {
	e, ok := v.entries[name]
	return e.Candidate, ok && !e.updated
}

// Canaries counts the finished nodes that count as canaries, and may stop counting at enough. A rollout that repeats can
// install something different each time, so there a node counts only for half of repeatInterval.
func (v *View) Canaries(now time.Time, enough int) int {
	if v.Spec.RepeatInterval == nil {
		return v.Updated() - v.Skipped - v.Spares
	}
	count := 0
	for _, r := range slices.Backward(v.repeats) {
		if count >= enough || now.Sub(r.UpToDate) > v.Spec.RepeatInterval.Duration/2 {
			break
		}
		if e := v.entries[r.Name]; !e.skipped && !e.spare {
			count++
		}
	}
	return count
}

// DrainTimeout returns a node's postponement if its last drain timed out under that generation of the spec, and otherwise nil.
func (v *View) DrainTimeout(name string, generation int64) *nodestate.Postponement {
	if s := v.Postponed[name]; s != nil && s.Reason == v1alpha1.ReasonDrainTimeout && s.Generation == generation {
		return s
	}
	return nil
}

// PostponedAt is when a node was postponed, or zero.
func (v *View) PostponedAt(name string) time.Time { return v.entries[name].PostponedAt }

// Candidates yields the unfinished nodes in the order in which to start them: those marked First,
// the urgent ones, the rest by revision, zone and name, and last the postponed ones. The urgent
// names must be sorted. The view may change during the iteration.
func (v *View) Candidates(urgent []string) iter.Seq[Candidate] {
	return func(yield func(Candidate) bool) {
		for c, ok := v.after(Candidate{First: true}); ok && c.First; c, ok = v.after(c) {
			if !yield(c) {
				return
			}
		}
		for _, name := range urgent {
			if e, ok := v.entries[name]; ok && !e.updated && !e.First && e.PostponedAt.IsZero() && !yield(e.Candidate) {
				return
			}
		}
		for c, ok := v.after(Candidate{}); ok; c, ok = v.after(c) {
			if _, done := slices.BinarySearch(urgent, c.Name); (!done || !c.PostponedAt.IsZero()) && !yield(c) {
				return
			}
		}
	}
}

func (v *View) after(c Candidate) (Candidate, bool) {
	i, found := slices.BinarySearchFunc(v.pending, c, compare)
	if found {
		i++
	}
	if i == len(v.pending) {
		return Candidate{}, false
	}
	return v.pending[i], true
}
