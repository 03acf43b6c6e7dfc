// Package judge decides whether a run passed. It reads the run's events in their
// true order and keeps its own copy of the cluster, so it gives the same answer
// during a simulated run and after a real one.
package judge

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/internal/invariant"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Config says what to judge.
type Config struct {
	Scenario *scenario.Scenario
	Operator *plugin.Operator
	// Catalog resolves the kinds that expectations name.
	Catalog kube.Catalog
	// Lanes, if set, gets the rows of a report's timeline, from time zero.
	Lanes func(*Lane)
}

// Findings are the result of judging a run.
type Findings struct {
	Violations, Losses []trace.Violation
	Coverage           []trace.Coverage
	// Inconclusive says why the run cannot pass even if nothing was violated.
	Inconclusive string
	Notes        []string
}

// Judge judges one run.
type Judge struct {
	config Config
	world  kube.Store
	now    time.Time
	// zero is when the set-up ended. It is valid once started is set.
	zero    time.Time
	started bool
	// write is the commit being observed, if any. reconcile is the ID of the reconcile that the current event belongs to, or 0.
	write     *kube.Change
	reconcile int64

	runs               []*run
	onKind             map[schema.GroupKind][]func(*kube.Change)
	onChange           []func(*kube.Change)
	onEvent            []func(kube.Event)
	atEnd              []func()
	inconclusiveChecks []func() string

	timers  timers
	history history
	goals   goals
	expect  *expectations
	lanes   map[laneKey]Lane

	findings Findings
	// broken is set once an invariant has panicked, since the invariant's state can no longer be trusted.
	broken bool
}

// Names lists the invariants that an operator's runs may violate.
func Names(op *plugin.Operator) []string {
	var names []string
	for _, inv := range invariant.For(op, true) {
		names = append(names, inv.Name)
	}
	for _, inv := range op.Invariants {
		names = append(names, inv.Name)
	}
	return append(names, trace.Expect)
}

// New returns a judge that has seen nothing yet.
func New(config Config) (*Judge, error) {
	if err := validate(config.Operator); err != nil {
		return nil, fmt.Errorf("operator %s: %w", config.Operator.Name, err)
	}
	j := &Judge{config: config, onKind: map[schema.GroupKind][]func(*kube.Change){}}
	j.goals.timers, j.goals.scenario = &j.timers, config.Scenario
	if config.Operator.Packaged != nil {
		j.goals.affectsOperator = j.affectsOperator
	}
	j.onChange = append(j.onChange, j.goals.committed)
	for _, inv := range invariant.For(config.Operator, config.Scenario.Sweep.Settles) {
		inv.Watch(j.newRun(inv.Name))
	}
	var err error
	if j.expect, err = newExpectations(j); err != nil {
		return nil, err
	}
	j.watch(config.Operator.Invariants)
	j.drawStages()
	return j, nil
}

func (j *Judge) watch(invariants []plugin.Invariant) {
	defer j.recoverPanic()
	for _, inv := range invariants {
		inv.Watch(j.newRun(inv.Name))
	}
}

func validate(op *plugin.Operator) error {
	names := Names(op)
	for i, name := range names {
		if name == "" {
			return errors.New("an invariant has no Name")
		}
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("two invariants are named %s", name)
		}
	}
	for _, inv := range op.Invariants {
		if inv.Watch == nil {
			return fmt.Errorf("invariant %s has no Watch function", inv.Name)
		}
	}
	for _, r := range op.Renewals {
		if r.Kind.Empty() || r.Annotation == "" || r.Every <= 0 || r.While == nil {
			return errors.New("each of Renewals needs a Kind, an Annotation, a positive Every and a While function")
		}
	}
	for _, c := range op.Configs {
		if c.Owner.Empty() || c.Desired == nil {
			return errors.New("each of Configs needs an Owner and a Desired function")
		}
	}
	return nil
}

// World returns the cluster's state after the last event. Callers must not change it.
func (j *Judge) World() *kube.Store { return &j.world }

// Observe takes the next event of the ordered stream.
func (j *Judge) Observe(event kube.Event) {
	defer j.recoverPanic()
	// A timer that is due at exactly the time of an event runs after the event, which may be what the timer waits for.
	j.advance(event.When().At, false)
	if change, ok := event.(*kube.Change); ok {
		j.commit(change)
		return
	}
	if j.broken {
		return
	}
	j.history.observe(event)
	j.goals.observe(event)
	switch e := event.(type) {
	case *kube.TimeZero:
		j.zero, j.started = j.now, true
		j.drawAll()
	case *kube.ReconcileStart:
		j.reconcile = e.ID
	case *kube.ReconcileEnd:
		j.reconcile = e.ID
	}
	for _, f := range j.onEvent {
		f(event)
	}
	j.reconcile = 0
}

func (j *Judge) commit(change *kube.Change) {
	j.world.Put(change.Key, change.New)
	if j.broken {
		return
	}
	j.write, j.reconcile = change, change.Reconcile
	for _, f := range j.onKind[change.Key.Kind] {
		f(change)
	}
	for _, f := range j.onChange {
		f(change)
	}
	j.write, j.reconcile = nil, 0
	j.history.record(change)
}

func (j *Judge) advance(to time.Time, inclusive bool) {
	for !j.broken {
		t := j.timers.pop(to, inclusive)
		if t == nil {
			break
		}
		j.now, j.timers.now = t.at, t.at
		t.f()
	}
	if to.After(j.now) {
		j.now, j.timers.now = to, to
	}
}

// recoverPanic turns a panic in an invariant into a run without a verdict.
func (j *Judge) recoverPanic() {
	if r := recover(); r != nil {
		j.broken = true
		j.findings.Inconclusive = fmt.Sprintf("an invariant or a function of the plug-in panicked: %v", r)
		j.findings.Notes = append(j.findings.Notes, string(debug.Stack()))
	}
}

// Met reports whether every expectation and every goal that can be judged holds now.
func (j *Judge) Met(now time.Time) (met bool) {
	defer j.recoverPanic()
	j.advance(now, false)
	return j.started && j.goals.met() && j.expect.met()
}

// Violated reports whether anything has been violated so far.
func (j *Judge) Violated() bool { return len(j.findings.Violations) > 0 }

// SoFar returns the violations up to a time. It is for a run that is stopped early, and skips the checks at the end.
func (j *Judge) SoFar(now time.Time) []trace.Violation {
	defer j.recoverPanic()
	j.advance(now, true)
	return j.findings.Violations
}

// RefusalsAndPanics returns the violations that count even in a run that ended with an error: RBAC refusals and panics.
func (j *Judge) RefusalsAndPanics() []trace.Violation {
	return slices.DeleteFunc(slices.Clone(j.findings.Violations), func(v trace.Violation) bool {
		return v.Invariant != invariant.Permissions && v.Invariant != invariant.NoPanic
	})
}

// Finish ends the run. A deadline that had not yet passed gives a note, and no violation.
func (j *Judge) Finish(end time.Time) Findings {
	j.conclude(end)
	for _, r := range j.runs {
		j.findings.Coverage = append(j.findings.Coverage, trace.Coverage{Name: r.name, Tested: r.tested})
		if r.dropped > 0 {
			j.findings.Notes = append(j.findings.Notes, fmt.Sprintf("%d more findings of %s are left out, since they are like those shown.", r.dropped, r.name))
		}
	}
	return j.findings
}

func (j *Judge) conclude(end time.Time) {
	defer j.recoverPanic()
	j.advance(end, true)
	if j.started && !j.broken {
		j.findings.Inconclusive = j.expect.finish()
		for _, f := range j.atEnd {
			f()
		}
		for _, doubt := range j.inconclusiveChecks {
			j.findings.Inconclusive = cmp.Or(j.findings.Inconclusive, doubt())
		}
		j.findings.Notes = append(j.findings.Notes, j.goals.unjudged()...)
	}
}
