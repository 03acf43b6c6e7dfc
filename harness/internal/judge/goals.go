package judge

import (
	"fmt"
	"slices"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

const maxUnjudgedNotes = 5

// goals times each promise of liveness while nothing stands in its way.
type goals struct {
	faults
	started bool
	pending []*goal
	// standing names the promises that have no clock, and are judged unless the controller is blinded.
	standing []string
}

type goal struct {
	plugin.Goal
	// obstacles are the active faults that have stood in its way.
	obstacles []*kube.Fault
	// stop is set while its clock runs.
	stop func()
}

func (g *goals) await(spec plugin.Goal) (met func()) {
	p := &goal{Goal: spec}
	g.pending = append(g.pending, p)
	g.time(p)
	return func() { g.drop(p) }
}

func (g *goals) drop(p *goal) {
	if i := slices.Index(g.pending, p); i >= 0 {
		g.pending = slices.Delete(g.pending, i, i+1)
		p.halt()
	}
}

func (p *goal) halt() {
	if p.stop != nil {
		p.stop()
		p.stop = nil
	}
}

// time starts or stops a goal's clock, as the faults require.
func (g *goals) time(p *goal) {
	p.obstacles = slices.DeleteFunc(p.obstacles, func(f *kube.Fault) bool { return !slices.Contains(g.active, f) })
	for _, f := range g.active {
		if !slices.Contains(p.obstacles, f) && g.hinders(f, p) {
			p.obstacles = append(p.obstacles, f)
		}
	}
	switch {
	case !g.started || g.down || len(p.obstacles) > 0:
		p.halt()
	case p.stop == nil:
		p.stop = g.timers.after(p.Within, func() {
			// The goal may have come to need something that was already broken.
			if g.time(p); p.stop != nil {
				g.drop(p)
				p.Overdue()
			}
		})
	}
}

func (g *goals) hinders(f *kube.Fault, p *goal) bool {
	needs := p.Needs
	switch {
	case g.touchesOperator != nil && g.touchesOperator(f):
		return true
	case p.Despite != nil && p.Despite(f), f.Action == scenario.ActionClockSkew:
		return false
	case needs == nil:
		return true
	case f.HindersController:
		return needs.Kinds == nil || f.Kind.Empty() || slices.Contains(needs.Kinds, f.Kind)
	case needs.Object != nil && !f.Object.Kind.Empty() && needs.Object(f.Object):
		return true
	case needs.Node == nil:
		return false
	case f.Node != "":
		return needs.Node(f.Node)
	default:
		// It names neither a node nor one object, so it may strike any node.
		return f.Object.Name == ""
	}
}

func (g *goals) observe(event kube.Event) {
	switch e := event.(type) {
	case *kube.TimeZero:
		g.started = true
	case *kube.ControllerState:
		g.down = !e.Up
	case *kube.Fault:
		if e.Phase == kube.FaultHealed {
			// A goal that has come to need what the fault broke gets its whole bound from now.
			for _, p := range g.pending {
				g.time(p)
			}
		}
		g.fault(e)
	default:
		return
	}
	for _, p := range g.pending {
		g.time(p)
	}
}

// met reports whether waiting longer could decide no goal.
func (g *goals) met() bool {
	return !slices.ContainsFunc(g.pending, func(p *goal) bool { return g.lasting(p.obstacles) == nil })
}

// unjudged says which promises the run left open, and why.
func (g *goals) unjudged() []string {
	var notes []string
	suspended := func(name string, f *kube.Fault) string {
		return fmt.Sprintf("Whether %s was not judged, since the %s of step %d never heals.", name, f.Action, f.ID+1)
	}
	if f := g.lasting(g.blinding()); f != nil {
		for _, name := range g.standing {
			notes = append(notes, suspended(name, f))
		}
	}
	for i, p := range g.pending {
		if i == maxUnjudgedNotes {
			return append(notes, fmt.Sprintf("%d more goals were not judged.", len(g.pending)-i))
		}
		switch f := g.lasting(p.obstacles); {
		case f != nil:
			notes = append(notes, suspended(p.Name, f))
		case g.down:
			notes = append(notes, fmt.Sprintf("Whether %s was not judged, since the run ended with the controller down.", p.Name))
		default:
			notes = append(notes, fmt.Sprintf("The run was too short to judge whether %s.", p.Name))
		}
	}
	return notes
}
