package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/harness/draw"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/turn"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// runsPerVariation is how many runs share their edits and their seed. They also share the fault-free runs with which
	// they are compared.
	runsPerVariation = 8
	maxSeed          = 1e12
)

// Fuzz plans an endless series of runs. It adds random edits and faults to each base scenario in turn. With no base
// scenarios, it uses the operator's own generator.
func Fuzz(ctx context.Context, subject *engine.Subject, bases []*scenario.Scenario, seed int64) (*Plan, error) {
	op := subject.Plugin
	title := titleOf("fuzz", op.Name, bases, &seed)
	if len(bases) == 0 {
		if op.Workloads != nil {
			return nil, errors.New("scenarios cannot be generated for these workloads, so name a scenario to add faults to")
		} else if op.Generate == nil {
			return nil, fmt.Errorf("%s has no generator of scenarios, so name a scenario to add faults to", op.Name)
		}
		return drawn(title, seed, func(t *rapid.T, _ int) Case {
			s := *op.Generate(t)
			if op.Packaged != nil {
				s = *withReplicaFaults(t, &s, op.Packaged)
			}
			s.Metadata.Name, s.Controller = cmp.Or(s.Name(), "fuzz"), op.Name
			return Case{Scenario: &s}
		}), nil
	}
	surveys := make([]*survey, len(bases))
	for i, base := range bases {
		var err error
		if surveys[i], err = newSurvey(ctx, subject, base, base.FirstSeed()); err != nil {
			return nil, err
		}
	}
	if plan := planForFailing(title, surveys); plan != nil {
		return plan, nil
	}
	var (
		fuzzBases []fuzzBase
		notes     []string
	)
	for _, v := range surveys {
		sweeps := slices.DeleteFunc(v.sweeps(), func(s sweep) bool { return len(s.runs) == 0 })
		fuzzBases, notes = append(fuzzBases, fuzzBase{v, v.targets(), v.editor(), sweeps}), append(notes, v.notes...)
	}
	plan := drawn(title, seed, func(t *rapid.T, run int) Case {
		i, n := run%len(bases), run/len(bases)
		c := fuzzBases[i].draw(t, kube.NewStream(seed, fmt.Sprint("base ", i)).Int64(), n)
		// Most of a run is idle, so runs may end early. One run of each variation goes to the end, to catch what happens
		// late.
		c.StopWhenIdle = n%runsPerVariation > 0
		return c
	})
	plan.Notes = notes
	return plan, nil
}

// fuzzBase holds what is needed to generate runs from one base scenario.
type fuzzBase struct {
	*survey
	aims   draw.Targets
	editor *editor
	points []sweep
}

type variation int

const (
	sweepPoint variation = iota
	manyCopies
	deleteAll
	randomEdits
	asWritten
)

// variationOrder is the order in which the variations take turns, so that even a short campaign has all of them.
var variationOrder = []variation{sweepPoint, sweepPoint, manyCopies, deleteAll, randomEdits, asWritten, randomEdits, randomEdits}

// variationOf returns the nth run's variation, and how many earlier runs had the same variation.
func variationOf(n int) (category variation, earlier int) {
	rounds, place := n/runsPerVariation/len(variationOrder), n/runsPerVariation%len(variationOrder)
	for i, other := range variationOrder {
		if other == variationOrder[place] {
			if earlier += rounds; i < place {
				earlier++
			}
		}
	}
	return variationOrder[place], earlier*runsPerVariation + n%runsPerVariation
}

// draw generates the nth run from the base scenario. The edits come from a random stream that several runs share.
func (g *fuzzBase) draw(t *rapid.T, seed int64, n int) Case {
	base, targets := *g.base, g.aims
	category, inCategory := variationOf(n)
	if category == sweepPoint && len(g.points) > 0 {
		// Random faults are seldom as well timed as a sweep's. A sweep's times fit only the scenario's own seed, so the seed
		// is kept.
		return g.with(&base, g.point(seed, inCategory)...)
	}
	// Renaming the stream would change the runs of every seed.
	stream := kube.NewStream(seed, fmt.Sprint("story ", n/runsPerVariation))
	base.Seed = new(1 + stream.Int64N(maxSeed))
	switch {
	case category == asWritten || g.editor == nil:
		return g.with(&base, g.around(t, targets)...)
	case category == manyCopies && g.editor.addCopies(seed, inCategory, &base):
		c := g.with(&base)
		c.Drawn, c.Strict, c.EditOrder = true, false, ""
		return c
	case category == deleteAll:
		targets.Edits = g.editor.tearDown(stream, &base, inCategory/runsPerVariation%2 == 0)
	default:
		targets.Edits = g.editor.editRandomly(stream, &base)
	}
	targets.Span = slices.Max(targets.Edits) + time.Minute
	c := g.with(&base, g.around(t, targets)...)
	c.Drawn, c.EditOrder = true, ""
	return c
}

// point returns the faults of the nth run that is taken from the sweep. The categories of fault take turns. Each category
// begins with its last point, since no later reconcile repairs what that fault breaks.
func (g *fuzzBase) point(seed int64, n int) []scenario.Step {
	category, visit := g.points[n%len(g.points)], n/len(g.points)
	last := len(category.runs) - 1
	order := append([]int{last}, kube.NewStream(seed, category.name).Perm(last)...)
	return category.runs[order[visit%len(order)]]
}

func drawn(title string, seed int64, generate func(t *rapid.T, run int) Case) *Plan {
	return &Plan{Title: title, Case: func(run int) (c Case, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the generator panicked in run %d: %v", run, cause)
			}
		}()
		// rapid gives similar runs for neighbouring seeds, so the seed is hashed.
		stream := kube.NewStream(seed, "run "+strconv.Itoa(run))
		c = rapid.Custom(func(t *rapid.T) Case {
			// rapid refuses a generator that draws nothing.
			rapid.Bool().Draw(t, "")
			defer turn.Begin(t, seed, run)()
			return generate(t, run)
		}).Example(stream.Int())
		// A run with faults added to a base scenario already has its seed.
		if c.Added == 0 {
			c.Scenario.Seed = new(1 + stream.Int64N(maxSeed))
		}
		return c, nil
	}}
}

func (g *fuzzBase) around(t *rapid.T, targets draw.Targets) []scenario.Step {
	// Faults on nodes and pods prevent the comparison of final states. They are kept more often if workloads run, since they
	// then find the most.
	if rapid.Bool().Draw(t, "spare the cluster") || !targets.Network && rapid.Bool().Draw(t, "so that the endings can be compared") {
		targets.Nodes, targets.Pods, targets.Budgets = nil, nil, nil
	}
	faults := draw.Faults(t, targets)
	if packaged := g.subject.Plugin.Packaged; packaged != nil {
		avoidOperatorPods(faults, packaged)
	}
	avoidPausingController(faults, g.base.Cluster.ControllerOn)
	return faults
}
