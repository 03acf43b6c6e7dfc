package explore

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/private"
	"github.com/quorate-dev/quorate/harness/internal/suite"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
)

// task asks for one run.
type task struct {
	// Scenario is the text of a scenario file.
	Scenario     string
	Added        int
	Strict       bool
	StopWhenIdle bool
	EditOrder    string
	Private      private.Values
	// Confirm asks for a trace, and for a failure to be confirmed by a second run.
	Confirm bool
}

// reply answers a task.
type reply struct {
	Result  trace.Result
	Unfired []int
	// Trace is in the format of a trace file.
	Trace []byte
	// Stuck is set when the run hung or killed its process.
	Stuck bool
	// repeated is true if the run was made again because its worker died or hung.
	repeated bool
}

// Worker carries out one run at a time.
type Worker interface {
	// do fails only if ctx ends or the worker can do no more.
	do(ctx context.Context, t task) (*reply, error)
	Close()
}

// InProcess returns a worker that runs in this process. After a run hangs, it can make no more.
func InProcess(registry *engine.Registry) Worker { return &local{registry: registry} }

type local struct {
	registry *engine.Registry
	stuck    bool
}

var errStuck = errors.New("a run hung, and no more can follow it in this process")

func (l *local) Close() {}

func (l *local) do(ctx context.Context, t task) (*reply, error) {
	if l.stuck {
		return nil, errStuck
	}
	r, err := l.run(ctx, t)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return noVerdict("the scenario cannot be run: " + err.Error()), nil
	}
	l.stuck = r.Stuck
	return r, nil
}

func noVerdict(reason string) *reply {
	return &reply{Result: trace.Result{Verdict: trace.Inconclusive, Reason: reason}}
}

func (l *local) run(ctx context.Context, t task) (*reply, error) {
	scenarios, err := scenario.Parse("", []byte(t.Scenario))
	if err != nil {
		return nil, err
	}
	s := scenarios[0]
	req := engine.Request{Scenario: s, Seed: s.FirstSeed(), Private: t.Private, Lenient: !t.Strict, StopWhenIdle: t.StopWhenIdle, Trace: t.Confirm}
	if req.Subject, err = l.registry.Subject(s.Controller); err != nil {
		return nil, err
	}
	run := engine.Run
	if t.Confirm {
		run = suite.RunAndConfirm
	}
	outcome, err := run(ctx, req)
	if err != nil {
		return nil, err
	}
	skipped := slices.ContainsFunc(outcome.Unfired, func(i int) bool { return i >= t.Added && !s.Steps[i].Outline().OnController })
	if reordered := t.EditOrder != "" && t.EditOrder != outcome.EditOrder; !t.Strict && (skipped || reordered) {
		excuseExpectations(&outcome.Result)
	}
	tr, err := outcome.Trace()
	var packed bytes.Buffer
	if tr != nil {
		err = trace.Write(&packed, tr)
	}
	return &reply{Result: outcome.Result, Unfired: outcome.Unfired, Trace: packed.Bytes(), Stuck: outcome.World == nil}, err
}

// excuseExpectations drops missed expectations from a result. It is used when faults skipped or reordered the scenario's own
// steps, since the expectations assume those steps.
func excuseExpectations(r *trace.Result) {
	r.Violations = slices.DeleteFunc(r.Violations, func(v trace.Violation) bool { return v.Invariant == trace.Expect })
	if r.Verdict == trace.Fail && len(r.Violations) == 0 {
		r.Verdict = trace.Pass
	}
	for i, c := range r.Invariants {
		r.Invariants[i].Tested = c.Tested && c.Name != trace.Expect
	}
}
