package fleet

import (
	"cmp"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// upkeep indexes the nodes that may need a change which takes no slot, such as a taint or
// a recheck. It saves looking at every node in each reconcile.
type upkeep struct {
	// Tainted has the nodes with the rollout's pending taint. WronglyTainted has those of them that are not waiting for
	// a drain. MissingTaint has the nodes that are waiting for a drain and lack the taint.
	Tainted, WronglyTainted, MissingTaint map[string]bool
	// StartupTainted has the finished nodes that still have a start-up taint. NeverUsed has
	// the nodes that the rollout has never finished or drained.
	StartupTainted, NeverUsed map[string]bool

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

func newUpkeep() upkeep {
	return upkeep{
		Tainted: map[string]bool{}, WronglyTainted: map[string]bool{}, MissingTaint: map[string]bool{},
		StartupTainted: map[string]bool{}, NeverUsed: map[string]bool{}, upToDate: map[string]time.Time{},
	}
}

func (v *View) addUpkeep(n *Node, record nodestate.Record, updated bool) {
	name, readable := n.Meta.Name, !nodestate.RecordByNewerRelease(n.Meta, v.Rollout)
	v.noteTaint(n, readable && !updated && n.Holder() != v.Rollout && decision.InterruptFor(v.Spec, record.Content, v.Target.Content).Drains())
	switch {
	case n.HeldByNewerRelease || !readable:
		return
	case !updated && record.NeverUsed():
		v.NeverUsed[name] = true
	case updated && nodestate.Tainted(n.Meta, v.Spec.StartupTaints...):
		v.StartupTainted[name] = true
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
	case n.HeldByNewerRelease:
	case has && !awaitsDrain:
		v.Tainted[name], v.WronglyTainted[name] = true, true
	case has:
		v.Tainted[name] = true
	case awaitsDrain:
		v.MissingTaint[name] = true
	}
}

func (c *upkeep) removeUpkeep(name string) {
	for _, set := range []map[string]bool{c.Tainted, c.WronglyTainted, c.MissingTaint, c.StartupTainted, c.NeverUsed} {
		delete(set, name)
	}
	if at, ok := c.upToDate[name]; ok {
		i, _ := slices.BinarySearchFunc(c.repeats, Repeat{name, at}, compareRepeats)
		c.repeats = slices.Delete(c.repeats, i, i+1)
		delete(c.upToDate, name)
	}
}

// Repeat returns a node, if it is finished and the rollout repeats.
func (c *upkeep) Repeat(name string) (Repeat, bool) {
	at, ok := c.upToDate[name]
	return Repeat{name, at}, ok
}

// Repeats returns, oldest first, at most most nodes that pass fit and were last up to date no later than by. If
// it reaches a node that was up to date later than that, next is that node's time.
func (c *upkeep) Repeats(by time.Time, most int, fit func(name string) bool) (due []Repeat, next time.Time) {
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
