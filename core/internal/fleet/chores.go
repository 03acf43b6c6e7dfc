package fleet

import (
	"cmp"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Chores sorts a rollout's nodes by what it may have to do to them without a slot, so that no pass looks at them all.
type Chores struct {
	// Tainted has the nodes with the rollout's pending taint, and Mistainted those of them that await no drain.
	// Untainted has those that await one, and lack it.
	Tainted, Mistainted, Untainted map[string]bool
	// Started has the finished nodes that still have a start-up taint, and Unknown those that it has never finished or emptied.
	Started, Unknown map[string]bool

	// repeats has the finished nodes of a rollout that repeats, oldest first, and upToDate their times.
	repeats  []Repeat
	upToDate map[string]time.Time
}

// Repeat is a finished node, and when it was last known to need nothing.
type Repeat struct {
	Name     string
	UpToDate time.Time
}

func compareRepeats(a, b Repeat) int {
	return cmp.Or(a.UpToDate.Compare(b.UpToDate), cmp.Compare(a.Name, b.Name))
}

func newChores() Chores {
	return Chores{
		Tainted: map[string]bool{}, Mistainted: map[string]bool{}, Untainted: map[string]bool{},
		Started: map[string]bool{}, Unknown: map[string]bool{}, upToDate: map[string]time.Time{},
	}
}

func (v *View) noteChores(n *Node, record nodestate.Record, updated bool) {
	name, readable := n.Meta.Name, !nodestate.NewerRecord(n.Meta, v.Rollout)
	v.noteTaint(n, readable && !updated && n.Holder() != v.Rollout && decision.InterruptFor(v.Spec, record.Content, v.Target.Content).Drains())
	switch {
	case n.Newer || !readable:
		return
	case !updated && record.Unused():
		v.Unknown[name] = true
	case updated && nodestate.Tainted(n.Meta, v.Spec.StartupTaints...):
		v.Started[name] = true
	}
	if updated && v.Spec.RepeatInterval != nil {
		r := Repeat{name, record.UpToDate()}
		i, _ := slices.BinarySearchFunc(v.repeats, r, compareRepeats)
		v.repeats, v.upToDate[name] = slices.Insert(v.repeats, i, r), r.UpToDate
	}
}

// noteTaint passes over a node that a later release holds, which is left exactly as it is.
func (v *View) noteTaint(n *Node, awaitsDrain bool) {
	switch name, has := n.Meta.Name, nodestate.Tainted(n.Meta, nodestate.PendingTaint(v.Rollout).Key); {
	case n.Newer:
	case has && !awaitsDrain:
		v.Tainted[name], v.Mistainted[name] = true, true
	case has:
		v.Tainted[name] = true
	case awaitsDrain:
		v.Untainted[name] = true
	}
}

func (c *Chores) dropChores(name string) {
	for _, set := range []map[string]bool{c.Tainted, c.Mistainted, c.Untainted, c.Started, c.Unknown} {
		delete(set, name)
	}
	if at, ok := c.upToDate[name]; ok {
		i, _ := slices.BinarySearchFunc(c.repeats, Repeat{name, at}, compareRepeats)
		c.repeats = slices.Delete(c.repeats, i, i+1)
		delete(c.upToDate, name)
	}
}

// Repeat returns a node, if it is finished and the rollout repeats.
func (c *Chores) Repeat(name string) (Repeat, bool) {
	at, ok := c.upToDate[name]
	return Repeat{name, at}, ok
}

// Repeats returns, oldest first, up to so many of the nodes that pass a test and were last up to date by the given time.
// Next is the time of the first that was so later, or zero.
func (c *Chores) Repeats(by time.Time, most int, fit func(name string) bool) (due []Repeat, next time.Time) {
	for _, r := range c.repeats {
		switch {
		case r.UpToDate.After(by):
			return due, r.UpToDate
		case len(due) >= most:
			return due, time.Time{}
		case fit(r.Name):
			due = append(due, r)
		}
	}
	return due, time.Time{}
}
