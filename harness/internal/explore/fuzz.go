package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/harness/draw"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/vary"
	"github.com/quorate-dev/quorate/harness/plugin"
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
		if op.Generate == nil {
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
		i, turn := run%len(bases), run/len(bases)
		c := grounds[i].draw(t, kube.NewStream(seed, fmt.Sprint("base ", i)).Int64(), turn)
		// Most of a run would be spent idle. One for each story still shows what comes late.
		c.Brisk = turn%runsPerStory > 0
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

// The sorts of story take turns, so that a short campaign has them all. The rest of each round has drawn edits.
const (
	asWritten = iota + 1
	crowded
	tornDown
	swept
	storiesPerRound = 8
)

// draw makes the nth run around the scenario. Its story comes from a stream that several runs share.
func (g *ground) draw(t *rapid.T, seed int64, n int) Case {
	story, aims, number := *g.story, g.aims, n/runsPerStory
	sort, round := number%storiesPerRound, number/storiesPerRound
	if sort == swept && len(g.points) > 0 {
		// Chance seldom aims as well as a sweep does, whose times fit only the scenario's own seed.
		own := kube.NewStream(seed, fmt.Sprint("point ", n))
		return g.with(&story, vary.Pick(own, vary.Pick(own, g.points...).runs...)...)
	}
	stream := kube.NewStream(seed, fmt.Sprint("story ", number))
	story.Seed = new(1 + stream.Int64N(maxSeed))
	switch {
	case sort == asWritten || g.editor == nil:
		return g.with(&story, around(t, g.subject.Plugin, aims)...)
	case sort == crowded && g.editor.crowd(seed, round*runsPerStory+n%runsPerStory, &story):
		c := g.with(&story)
		c.Drawn, c.Strict, c.EditOrder = true, false, ""
		return c
	case sort == tornDown:
		aims.Edits = g.editor.tearDown(stream, &story, round%2 == 0)
	default:
		aims.Edits = g.editor.retell(stream, &story)
	}
	aims.Span = slices.Max(aims.Edits) + time.Minute
	c := g.with(&story, around(t, g.subject.Plugin, aims)...)
	c.Drawn, c.EditOrder = true, ""
	return c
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
			return generate(t, run)
		}).Example(stream.Int())
		// Around a story, the seed is that story's.
		if c.Added == 0 {
			c.Scenario.Seed = new(1 + stream.Int64N(maxSeed))
		}
		return c, nil
	}}
}

func around(t *rapid.T, op *plugin.Operator, targets draw.Targets) []scenario.Step {
	if rapid.Bool().Draw(t, "spare the cluster") || rapid.Bool().Draw(t, "so that the endings can be compared") {
		targets.Nodes, targets.Pods, targets.Budgets = nil, nil, nil
	}
	faults := draw.Faults(t, targets)
	if op.Packaged != nil {
		spareOperator(faults, op.Packaged)
	}
	return faults
}
