package judge

import (
	"fmt"
	"slices"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

const maxUnjudgedNotes = 5

// goals enforces the deadlines of liveness goals. A goal's timer runs only while no fault blocks the goal.
type goals struct {
	faults
	started bool
	pending []*goal
	// untimed names the properties that have no deadline, and that are judged only while no fault hinders the controller.
	untimed []string
}

type goal struct {
	plugin.Goal
	// obstacles are the active faults that have blocked the goal.
	obstacles []*kube.Fault
	// stop is set while the goal's timer runs.
	stop func()
}

func (g *goals) await(spec plugin.Goal) (met func()) {
	p := &goal{Goal: spec}
	g.pending = append(g.pending, p)
	g.updateTimer(p)
	return func() { g.drop(p) }
}

func (g *goals) drop(p *goal) {
	if i := slices.Index(g.pending, p); i >= 0 {
		g.pending = slices.Delete(g.pending, i, i+1)
		p.stopTimer()
	}
}

func (p *goal) stopTimer() {
	if p.stop != nil {
		p.stop()
		p.stop = nil
	}
}

// updateTimer starts or stops a goal's timer, depending on the active faults.
func (g *goals) updateTimer(p *goal) {
	p.obstacles = slices.DeleteFunc(p.obstacles, func(f *kube.Fault) bool { return !slices.Contains(g.active, f) })
	for _, f := range g.active {
		if !slices.Contains(p.obstacles, f) && g.hinders(f, p) {
			p.obstacles = append(p.obstacles, f)
		}
	}
	switch {
	case !g.started || g.down || len(p.obstacles) > 0:
		p.stopTimer()
	case p.stop == nil:
		p.stop = g.timers.after(p.Within, func() {
			// The goal's needs may have changed to include something that a fault had already broken.
			if g.updateTimer(p); p.stop != nil {
				g.drop(p)
				p.Overdue()
			}
		})
	}
}

func (g *goals) hinders(f *kube.Fault, p *goal) bool {
	needs := p.Needs
	switch {
	case g.affectsOperator != nil && g.affectsOperator(f):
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
		// The fault names neither a node nor an object, so it may affect any node.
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
			// If a goal's needs have changed to include what this fault broke, its deadline starts again from now.
			for _, p := range g.pending {
				g.updateTimer(p)
			}
		}
		g.fault(e)
	default:
		return
	}
	for _, p := range g.pending {
		g.updateTimer(p)
	}
}

// met reports whether every pending goal is blocked by a permanent fault, so that there is nothing to wait for.
func (g *goals) met() bool {
	return !slices.ContainsFunc(g.pending, func(p *goal) bool { return g.firstPermanent(p.obstacles) == nil })
}

// unjudged returns notes on the goals that could not be judged, with the reasons.
func (g *goals) unjudged() []string {
	var notes []string
	suspended := func(name string, f *kube.Fault) string {
		return fmt.Sprintf("Whether %s was not judged, since the %s of step %d never heals.", name, f.Action, f.ID+1)
	}
	if f := g.firstPermanent(g.hinderingController()); f != nil {
		for _, name := range g.untimed {
			notes = append(notes, suspended(name, f))
		}
	}
	for i, p := range g.pending {
		if i == maxUnjudgedNotes {
			return append(notes, fmt.Sprintf("%d more goals were not judged.", len(g.pending)-i))
		}
		switch f := g.firstPermanent(p.obstacles); {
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
