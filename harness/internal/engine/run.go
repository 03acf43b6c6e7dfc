package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/definition"
	"github.com/quorate-dev/quorate/harness/internal/dump"
	"github.com/quorate-dev/quorate/harness/internal/fault"
	"github.com/quorate-dev/quorate/harness/internal/heap"
	"github.com/quorate-dev/quorate/harness/internal/judge"
	"github.com/quorate-dev/quorate/harness/internal/private"
	"github.com/quorate-dev/quorate/harness/internal/record"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Request describes a run.
type Request struct {
	Scenario *scenario.Scenario
	Subject  *Subject
	// Backend is the simulator if nil.
	Backend backend.Backend
	Seed    int64
	// Start is the virtual time at which a simulated run begins.
	Start time.Time
	// Zero, if set, fixes time zero and overrides Start. The controller is started WarmUp before Zero.
	Zero   time.Time
	WarmUp time.Duration
	// Dump is loaded before the scenario's objects. By default it holds those of the scenario's objects that came from a real cluster.
	Dump *dump.Dump
	// Private is hidden in the result, the trace and any error.
	Private private.Values
	// Trace asks for a trace. It does not change the run.
	Trace bool
	// Lenient allows steps that never fire, which is normal in a generated scenario.
	Lenient bool
	// Observe, if set, gets the ordered events. A run that falls back to the
	// inline mode begins again, and Restart is then called first.
	Observe func(kube.Event)
	Restart func()
	// Done, if set, ends the run as soon as it returns true. It is called very often.
	Done func() bool
	// StopWhenIdle ends a simulated run once nothing is changing and nothing is wrong. Otherwise a simulated run lasts its full duration.
	StopWhenIdle bool
	// Watch, if set, follows the run.
	Watch *Watch

	// mayStopAt, if set, must also accept the cluster's state before StopWhenIdle ends the run.
	mayStopAt func(*kube.Store) bool
}

// Run runs a scenario. It returns an error only for bad input, as scenario.Problems, or for a cancelled context.
// Anything else that goes wrong gives an inconclusive verdict.
func Run(ctx context.Context, req Request) (*Outcome, error) {
	if req.Backend == nil {
		req.Backend = simulated.New()
	}
	req.Private = slices.Concat(req.Private, req.Subject.private)
	execute, runsToEnd := runOnce, req.Watch == nil || req.Watch.Until == nil
	if runsToEnd && req.Scenario.Sweep.SameEndState {
		execute = runAndCompare
	}
	outcome, err := execute(ctx, req)
	if err == nil && runsToEnd {
		err = excuseViolations(ctx, req, outcome)
	}
	if err == nil {
		outcome.Result = record.Hide(req.Private, outcome.Result)
	}
	// The server's error may quote a private value.
	problems, _ := errors.AsType[scenario.Problems](err)
	for i := range problems {
		problems[i].Message = record.HideText(req.Private, problems[i].Message)
	}
	return outcome, err
}

func runOnce(ctx context.Context, req Request) (*Outcome, error) {
	began := time.Now()
	r, err := attemptWithInlineFallback(ctx, req)
	if err != nil {
		return nil, err
	}
	if problems, bad := errors.AsType[scenario.Problems](r.err); bad {
		return nil, problems
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if !r.hung.Load() && r.snapshot != nil {
		r.watcher.deliverSnapshot(r.snapshot)
	}
	outcome := r.outcome()
	outcome.Result.WallSeconds = time.Since(began).Round(10 * time.Microsecond).Seconds()
	return outcome, nil
}

// run is the state of one attempt.
type run struct {
	Request
	cluster  backend.Cluster
	executor *fault.Executor
	steps    *stepRunner
	activity activity

	judge *judge.Judge
	// liveJudge tells a real run when to stop. On a real backend, judge gets the events only after the run.
	liveJudge *judge.Judge
	work      controllerWork
	recorder  *record.Recorder
	digest    *digest
	counters  counters
	// watcher is nil unless the request has a Watch. snapshot is nil unless that Watch has Keep.
	watcher  *watcher
	snapshot *sim.Snapshot

	zero, end time.Time
	notes     []string
	// stepErr is the first error of a step, and err is the error that ended the attempt.
	stepErr, err error
	// upgradeErr says why the operator's latest version was not ready at the end.
	upgradeErr error
	// hung is set until drive returns. Until then, no other goroutine may read the run's state.
	hung atomic.Bool
}

func attempt(ctx context.Context, req Request, inline bool) (r *run, err error) {
	r = &run{Request: req, digest: newDigest(), counters: counters{reboots: map[string]int{}, rejectedWrites: rejectedWrites{}}}
	s, catalog := req.Scenario, req.Subject.Loaded.Catalog
	if r.Dump == nil {
		if r.Dump, err = r.dumpOf(s); err != nil {
			return nil, err
		}
	}
	if !r.Zero.IsZero() {
		r.setStartFromZero()
	} else if r.Dump != nil && r.Start.Before(r.Dump.Taken) {
		r.Start = r.Dump.Taken
	}
	s = r.withOperatorDefaults()
	named := definition.Foresee(catalog, s)
	cfg := judge.Config{Scenario: s, Operator: req.Subject.Plugin, Catalog: named}
	if req.Backend.Name() != simulated.Name {
		if r.liveJudge, err = judge.New(cfg); err != nil {
			return nil, err
		}
		// A real run cannot be repeated to trace it.
		r.Trace = true
	}
	if r.Trace {
		r.recorder = record.New(req.Private...)
		cfg.Lanes = r.recorder.Lane
	}
	if r.judge, err = judge.New(cfg); err != nil {
		return nil, err
	}
	if r.steps, err = newStepRunner(s, named, req.Subject.Plugin.Packaged); err != nil {
		return nil, err
	}
	spec := &backend.Spec{
		Operator: req.Subject.Loaded, Nodes: nodesOf(&s.Cluster), StaticPods: staticPodsOf(&s.Cluster), Live: r.live, Ordered: r.ordered,
		Config: sim.Config{
			Seed: req.Seed, Start: r.Start, Timing: kube.Timing(s.Timing.WithDefaults()), Inline: inline, Detailed: r.Trace, Note: r.note,
			KeepHistory: slices.ContainsFunc(s.Steps, func(step scenario.Step) bool {
				return step.Outline().Mode == scenario.ModeStaleBy || step.Custom != nil
			}),
		},
	}
	if r.Watch != nil {
		r.watcher = newWatcher(&req)
		defer r.watcher.close()
		spec.Logged, spec.WaitingForUser = r.watcher.logged, r.watcher.writing.Load
	}
	r.err = req.Backend.Run(ctx, spec, r.drive)
	return r, nil
}

func (r *run) drive(c backend.Cluster) error {
	r.hung.Store(true)
	r.cluster = c
	r.executor = fault.NewExecutor(c, r.Scenario, r.Subject.Plugin, func(step *scenario.Step, err error) {
		r.stepErr = cmp.Or(r.stepErr, writeError(step.Pos, "the "+step.Action()+" step failed", err))
	})
	err := r.setUp()
	if r.zero = c.Now(); err == nil {
		zero := &kube.TimeZero{}
		c.Emit(zero)
		r.zero = cmp.Or(zero.At, r.zero)
		r.steps.start(c, r.executor)
		err = r.play()
		r.upgradeErr = r.executor.Unproven()
	}
	r.end = c.Now()
	if r.watcher != nil {
		// What the operator logs during teardown is not part of the run.
		if r.watcher.close(); r.Watch.Keep != nil {
			r.snapshot = r.takeSnapshot()
		}
	}
	r.hung.Store(false)
	return err
}

// advance lets time pass.
func (r *run) advance(until time.Time) error {
	if r.watcher != nil && r.Watch.Printed != nil {
		for now := r.cluster.Now(); until.Sub(now) > printPoll; now = r.cluster.Now() {
			if err := r.advanceAtOnce(now.Add(printPoll)); err != nil {
				return err
			}
		}
	}
	return r.advanceAtOnce(until)
}

func (r *run) advanceAtOnce(until time.Time) error {
	work := r.workLimit()
	err := r.cluster.RunUntil(until, func() bool {
		if r.watcher != nil {
			r.watcher.at(r.cluster.Now(), func() { r.watcher.show("", "") })
		}
		return r.stepErr != nil || r.exceededLimit(work) != nil || r.Done != nil && !r.zero.IsZero() && r.Done()
	})
	return cmp.Or(err, r.exceededLimit(work), r.stepErr)
}

func (r *run) live(e kube.Event) {
	if r.activity.observe(e); r.watcher != nil {
		r.watcher.observe(e)
	}
	if r.liveJudge != nil {
		r.liveJudge.Observe(e)
		r.work.observe(e)
	}
	if r.executor != nil {
		// The faults see the event first, so that a fault which this write triggers does not also count the write.
		r.executor.Observe(e)
		r.steps.observe(e)
	}
}

func (r *run) ordered(e kube.Event) {
	heap.Yield()
	r.digest.observe(e)
	r.counters.observe(e)
	// The judge goes first, since its timers may draw lanes that precede the event.
	r.judge.Observe(e)
	if l := &r.counters.load; l.failedAt == 0 && (r.Lenient || r.Scenario.Sweep.Settles) && r.judge.Violated() {
		l.failedAt = l.commits
	}
	if r.recorder != nil {
		r.recorder.Observe(e)
	}
	if r.Observe != nil {
		r.Observe(e)
	}
}

func (r *run) note(text string) {
	if !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}
