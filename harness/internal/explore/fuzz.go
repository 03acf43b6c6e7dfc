package explore

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/harness/draw"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Fuzz plans runs without end: with faults drawn around the bases in turn, or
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
	surveys, targets := make([]*survey, len(bases)), make([]draw.Targets, len(bases))
	for i, base := range bases {
		var err error
		if surveys[i], err = newSurvey(ctx, subject, base, base.FirstSeed()); err != nil {
			return nil, err
		}
		if surveys[i].passed {
			targets[i] = surveys[i].targets()
		}
	}
	if plan := failingStories(title, surveys); plan != nil {
		return plan, nil
	}
	plan := drawn(title, seed, func(t *rapid.T, run int) Case { return around(t, surveys[run%len(bases)], targets[run%len(bases)]) })
	for _, v := range surveys {
		plan.Notes = append(plan.Notes, v.gaps...)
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
		c.Scenario.Seed = new(1 + stream.Int64N(1e12))
		return c, nil
	}}
}

func around(t *rapid.T, v *survey, targets draw.Targets) Case {
	if rapid.Bool().Draw(t, "spare the cluster") {
		targets.Nodes, targets.Pods, targets.Budgets = nil, nil, nil
	}
	faults := draw.Faults(t, targets)
	if packaged := v.subject.Plugin.Packaged; packaged != nil {
		spareOperator(faults, packaged)
	}
	return v.with(faults...)
}
