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
	// Zero, if set, takes the place of Start. It is time zero, and the controller is started WarmUp before it.
	Zero   time.Time
	WarmUp time.Duration
	// Dump is loaded before the scenario's objects. By default it is those of them that came from a cluster.
	Dump *dump.Dump
	// Private is hidden in the result, the trace and any error.
	Private private.Values
	// Trace asks for a trace. It does not change the run.
	Trace bool
	// Lenient lets steps stay unfired, as generated ones may.
	Lenient bool
	// Observe, if set, gets the ordered events. A run that falls back to the
	// inline mode begins again, and Restart is then called first.
	Observe func(kube.Event)
	Restart func()
	// Done, if set, ends the run early when it holds. It is asked very often.
	Done func() bool
	// Brisk ends a simulated run once it has come to rest with nothing wrong. Any other runs its full length.
	Brisk bool
	// Watch, if set, follows the run.
	Watch *Watch

	// restsWell, if set, is a further condition of that, on the true state.
	restsWell func(*kube.Store) bool
}

// Run carries a run out. The error is for bad input, as scenario.Problems, or for
// a cancelled context; whatever else goes wrong is an inconclusive verdict.
func Run(ctx context.Context, req Request) (*Outcome, error) {
	if req.Backend == nil {
		req.Backend = simulated.New()
	}
	req.Private = slices.Concat(req.Private, req.Subject.private)
	carryOut, whole := runOnce, req.Watch == nil || req.Watch.Until == nil
	if whole && req.Scenario.Sweep.SameEndState {
		carryOut = runAndCompare
	}
	outcome, err := carryOut(ctx, req)
	if err == nil && whole {
		err = excuse(ctx, req, outcome)
	}
	if err == nil {
		outcome.Result = record.Hide(req.Private, outcome.Result)
	}
	// A server's refusal quotes what it refuses.
	problems, _ := errors.AsType[scenario.Problems](err)
	for i := range problems {
		problems[i].Message = record.HideText(req.Private, problems[i].Message)
	}
	return outcome, err
}

func runOnce(ctx context.Context, req Request) (*Outcome, error) {
	began := time.Now()
	r, err := attemptEitherMode(ctx, req)
	if err != nil {
		return nil, err
	}
	if problems, bad := errors.AsType[scenario.Problems](r.err); bad {
		return nil, problems
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if !r.hung.Load() && r.still != nil {
		r.follower.handOver(r.still)
	}
	outcome := r.outcome()
	outcome.Result.WallSeconds = time.Since(began).Round(10 * time.Microsecond).Seconds()
	return outcome, nil
}

// run is the state of one attempt.
type run struct {
	Request
	cluster  backend.Cluster
	stage    *fault.Executor
	steps    *director
	activity activity

	judge *judge.Judge
	// liveJudge tells a real run when to stop: there the judge only hears of it afterwards.
	liveJudge *judge.Judge
	work      work
	recorder  *record.Recorder
	digest    *digest
	tally     tally
	// follower is nil unless the run is watched, and still unless its cluster is to be kept.
	follower *follower
	still    *sim.Still

	zero, end time.Time
	notes     []string
	// stepErr is a step's failure, and err the attempt's.
	stepErr, err error
	// unproven is why the operator's latest version was not up at the end.
	unproven error
	// hung is set while drive has not returned, when its state cannot be read.
	hung atomic.Bool
}

func attempt(ctx context.Context, req Request, inline bool) (r *run, err error) {
	r = &run{Request: req, digest: newDigest(), tally: tally{reboots: map[string]int{}, futile: futile{}}}
	s, catalog := req.Scenario, req.Subject.Loaded.Catalog
	if r.Dump == nil {
		if r.Dump, err = r.dumpOf(s); err != nil {
			return nil, err
		}
	}
	if !r.Zero.IsZero() {
		r.countBack()
	} else if r.Dump != nil && r.Start.Before(r.Dump.Taken) {
		r.Start = r.Dump.Taken
	}
	s = r.completed()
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
	if r.steps, err = newDirector(s, named, req.Subject.Plugin.Packaged); err != nil {
		return nil, err
	}
	spec := &backend.Spec{
		Operator: req.Subject.Loaded, Seed: req.Seed, Start: r.Start, Timing: kube.Timing(s.Timing.WithDefaults()),
		Nodes: nodesOf(&s.Cluster), StaticPods: staticPodsOf(&s.Cluster),
		Inline: inline, Detailed: r.Trace, Live: r.live, Ordered: r.ordered, Note: r.note,
		Rewinds: slices.ContainsFunc(s.Steps, func(step scenario.Step) bool {
			return step.Outline().Mode == scenario.ModeStaleBy || step.Custom != nil
		}),
	}
	if r.Watch != nil {
		r.follower = newFollower(&req)
		defer r.follower.close()
		spec.Logged, spec.HeldUp = r.follower.logged, r.follower.writing.Load
	}
	r.err = req.Backend.Run(ctx, spec, r.drive)
	return r, nil
}

func (r *run) drive(c backend.Cluster) error {
	r.hung.Store(true)
	r.cluster = c
	r.stage = fault.NewExecutor(c, r.Scenario, r.Subject.Plugin, func(step *scenario.Step, err error) {
		r.stepErr = cmp.Or(r.stepErr, blame(step.Pos, "the "+step.Action()+" step failed", err))
	})
	err := r.setUp()
	if r.zero = c.Now(); err == nil {
		zero := &kube.TimeZero{}
		c.Emit(zero)
		r.zero = cmp.Or(zero.At, r.zero)
		r.steps.start(c, r.stage)
		err = r.play()
		r.unproven = r.stage.Unproven()
	}
	r.end = c.Now()
	if r.follower != nil {
		// What the operator says as it is torn down is no part of the run.
		if r.follower.close(); r.Watch.Keep != nil {
			r.still = r.takeStill()
		}
	}
	r.hung.Store(false)
	return err
}

// advance lets time pass.
func (r *run) advance(until time.Time) error {
	if r.follower != nil && r.Watch.Printed != nil {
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
		if r.follower != nil {
			r.follower.at(r.cluster.Now(), func() { r.follower.show("", "") })
		}
		return r.stepErr != nil || r.pastLimit(work) != nil || r.Done != nil && !r.zero.IsZero() && r.Done()
	})
	return cmp.Or(err, r.pastLimit(work), r.stepErr)
}

func (r *run) live(e kube.Event) {
	if r.activity.observe(e); r.follower != nil {
		r.follower.observe(e)
	}
	if r.liveJudge != nil {
		r.liveJudge.Observe(e)
		r.work.observe(e)
	}
	if r.stage != nil {
		// The stage goes first, so that a fault which this write triggers does not also count it.
		r.stage.Observe(e)
		r.steps.observe(e)
	}
}

func (r *run) ordered(e kube.Event) {
	r.digest.observe(e)
	r.tally.observe(e)
	// The judge goes first, since its timers may draw lanes that precede the event.
	r.judge.Observe(e)
	if l := &r.tally.demand; l.failedAt == 0 && (r.Lenient || r.Scenario.Sweep.Settles) && r.judge.Violated() {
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
