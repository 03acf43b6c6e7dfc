// Package batch makes simulated runs and returns only their results: nothing is traced, confirmed, shrunk or written. It is
// for tools that need many runs for a measurement. To test an operator, use package harness.
package batch

import (
	"context"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/explore"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Runner runs one operator.
type Runner struct{ subject *engine.Subject }

// Case is one run, on the scenario's own seed.
type Case struct {
	Scenario *scenario.Scenario
	// Lenient allows steps that never fire, which generated scenarios often have.
	Lenient bool
	// Observe, if set, gets the events in order.
	Observe func(kube.Event)
	// Done, if set, ends the run as soon as it returns true.
	Done func() bool
}

// New loads the operator.
func New(op plugin.Operator) (*Runner, error) {
	registry, err := engine.NewRegistry(op)
	if err != nil {
		return nil, err
	}
	subject, err := registry.Subject(op.Name)
	if err != nil {
		return nil, err
	}
	return &Runner{subject}, nil
}

// Draw gives the case that `fuzz --seed seed` makes as its run n, counted from 0.
func (r *Runner) Draw(ctx context.Context, seed int64, n int) (Case, error) {
	plan, err := explore.Fuzz(ctx, r.subject, nil, seed)
	if err != nil {
		return Case{}, err
	}
	drawn, err := plan.Case(n)
	if err != nil {
		return Case{}, err
	}
	// A campaign's workers get the scenario as text, and reading it fills in defaults.
	text, err := scenario.Marshal(drawn.Scenario)
	if err != nil {
		return Case{}, err
	}
	parsed, err := scenario.Parse("", text)
	if err != nil {
		return Case{}, err
	}
	return Case{Scenario: parsed[0], Lenient: true}, nil
}

// Run runs a case. It returns an error for an invalid scenario or a cancelled context.
func (r *Runner) Run(ctx context.Context, c Case) (*trace.Result, error) {
	outcome, err := engine.Run(ctx, engine.Request{
		Scenario: c.Scenario, Subject: r.subject, Seed: c.Scenario.FirstSeed(), Lenient: c.Lenient, Observe: c.Observe, Done: c.Done,
	})
	if err != nil {
		return nil, err
	}
	return new(outcome.Result), nil
}
