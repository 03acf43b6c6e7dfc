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
	// runsPerStory is how many runs share their edits and their seed, and so their clean runs.
	runsPerStory = 8
	maxSeed      = 1e12
)

// Fuzz plans runs without end: with edits and faults drawn around the bases in turn, or
// else from the operator's own generator.
func Fuzz(ctx context.Context, subject *engine.Subject, bases []*scenario.Scenario, seed int64) (*Plan, error) {
	op := subject.Plugin
	title := titleOf("fuzz", op.Name, bases, &seed)
	if len(bases) == 0 {
		if op.Workloads != nil {
			return nil, errors.New("no generator knows these workloads, so name a scenario to draw faults around")
		} else if op.Generate == nil {
			return nil, fmt.Errorf("%s has no generator of scenarios, so name a scenario to draw faults around", op.Name)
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
	if plan := failingStories(title, surveys); plan != nil {
		return plan, nil
	}
	var (
		grounds []ground
		notes   []string
	)
	for _, v := range surveys {
		sweeps := slices.DeleteFunc(v.sweeps(), func(s sweep) bool { return len(s.runs) == 0 })
		grounds, notes = append(grounds, ground{v, v.targets(), v.editor(), sweeps}), append(notes, v.notes...)
	}
	plan := drawn(title, seed, func(t *rapid.T, run int) Case {
		i, n := run%len(bases), run/len(bases)
		c := grounds[i].draw(t, kube.NewStream(seed, fmt.Sprint("base ", i)).Int64(), n)
		// Most of a run would be spent idle. One for each story still shows what comes late.
		c.Brisk = n%runsPerStory > 0
		return c
	})
	plan.Notes = notes
	return plan, nil
}

// ground is what runs are drawn from around one scenario.
type ground struct {
	*survey
	aims   draw.Targets
	editor *editor
	points []sweep
}

type storySort int

const (
	swept storySort = iota
	crowded
	tornDown
	retold
	asWritten
)

// round is the order in which the sorts of story take turns, so that a short campaign has them all.
var round = []storySort{swept, swept, crowded, tornDown, retold, asWritten, retold, retold}

// sortOf returns the sort of the nth run's story, and how many runs of that sort came before it.
func sortOf(n int) (sort storySort, earlier int) {
	rounds, place := n/runsPerStory/len(round), n/runsPerStory%len(round)
	for i, other := range round {
		if other == round[place] {
			if earlier += rounds; i < place {
				earlier++
			}
		}
	}
	return round[place], earlier*runsPerStory + n%runsPerStory
}

// draw makes the nth run around the scenario. Its story comes from a stream that several runs share.
func (g *ground) draw(t *rapid.T, seed int64, n int) Case {
	story, aims := *g.story, g.aims
	sort, ofSort := sortOf(n)
	if sort == swept && len(g.points) > 0 {
		// Chance seldom aims as well as a sweep does, whose times fit only the scenario's own seed.
		return g.with(&story, g.point(seed, ofSort)...)
	}
	stream := kube.NewStream(seed, fmt.Sprint("story ", n/runsPerStory))
	story.Seed = new(1 + stream.Int64N(maxSeed))
	switch {
	case sort == asWritten || g.editor == nil:
		return g.with(&story, g.around(t, aims)...)
	case sort == crowded && g.editor.crowd(seed, ofSort, &story):
		c := g.with(&story)
		c.Drawn, c.Strict, c.EditOrder = true, false, ""
		return c
	case sort == tornDown:
		aims.Edits = g.editor.tearDown(stream, &story, ofSort/runsPerStory%2 == 0)
	default:
		aims.Edits = g.editor.retell(stream, &story)
	}
	aims.Span = slices.Max(aims.Edits) + time.Minute
	c := g.with(&story, g.around(t, aims)...)
	c.Drawn, c.EditOrder = true, ""
	return c
}

// point picks the nth run from the sweep, whose sorts take turns. Each begins with its
// last point, since nothing comes after that to mend what the fault has broken.
func (g *ground) point(seed int64, n int) []scenario.Step {
	sort, visit := g.points[n%len(g.points)], n/len(g.points)
	last := len(sort.runs) - 1
	order := append([]int{last}, kube.NewStream(seed, sort.name).Perm(last)...)
	return sort.runs[order[visit%len(order)]]
}

func drawn(title string, seed int64, generate func(t *rapid.T, run int) Case) *Plan {
	return &Plan{Title: title, Case: func(run int) (c Case, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the generator panicked in run %d: %v", run, cause)
			}
		}()
		// Hashing keeps the runs of neighbouring seeds apart, which rapid does not.
		stream := kube.NewStream(seed, "run "+strconv.Itoa(run))
		c = rapid.Custom(func(t *rapid.T) Case {
			// rapid refuses a generator that draws nothing.
			rapid.Bool().Draw(t, "")
			defer turn.Begin(t, seed, run)()
			return generate(t, run)
		}).Example(stream.Int())
		// Around a story, the seed is that story's.
		if c.Added == 0 {
			c.Scenario.Seed = new(1 + stream.Int64N(maxSeed))
		}
		return c, nil
	}}
}

func (g *ground) around(t *rapid.T, targets draw.Targets) []scenario.Step {
	// Where workloads run, it is their troubles that say most.
	if rapid.Bool().Draw(t, "spare the cluster") || !targets.Network && rapid.Bool().Draw(t, "so that the endings can be compared") {
		targets.Nodes, targets.Pods, targets.Budgets = nil, nil, nil
	}
	faults := draw.Faults(t, targets)
	if packaged := g.subject.Plugin.Packaged; packaged != nil {
		spareOperator(faults, packaged)
	}
	spareController(faults, g.story.Cluster.ControllerOn)
	return faults
}
