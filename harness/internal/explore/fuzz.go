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
	surveys, targets, editors := make([]*survey, len(bases)), make([]draw.Targets, len(bases)), make([]*editor, len(bases))
	for i, base := range bases {
		var err error
		if surveys[i], err = newSurvey(ctx, subject, base, base.FirstSeed()); err != nil {
			return nil, err
		}
		if surveys[i].passed {
			targets[i], editors[i] = surveys[i].targets(), surveys[i].editor()
		}
	}
	if plan := failingStories(title, surveys); plan != nil {
		return plan, nil
	}
	plan := drawn(title, seed, func(t *rapid.T, run int) Case {
		i := run % len(bases)
		stream := kube.NewStream(seed, fmt.Sprintf("story %d %d", i, run/len(bases)/runsPerStory))
		story, aims := *surveys[i].story, targets[i]
		story.Seed = new(1 + stream.Int64N(maxSeed))
		edited := editors[i] != nil && stream.IntN(4) > 0
		if edited {
			aims.Edits = editors[i].retell(stream, &story)
			aims.Span = slices.Max(aims.Edits) + time.Minute
		}
		c := surveys[i].with(&story, around(t, op, aims)...)
		if edited {
			c.Drawn, c.EditOrder = true, ""
		}
		return c
	})
	for _, v := range surveys {
		plan.Notes = append(plan.Notes, v.notes...)
	}
	return plan, nil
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
