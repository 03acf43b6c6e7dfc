package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// horizon is the longest rollout that is followed to its end.
	horizon = 5 * 365 * 24 * time.Hour
	// warmUp is enough time for the operator to update the statuses of the objects in the dump.
	warmUp = time.Minute
)

// Options adjust a rehearsal.
type Options struct {
	Timing scenario.Timing
	Seed   int64
	// Start is when the rollouts are applied.
	Start time.Time
	Trace bool
	// NoPods and NoBudgets state that the cluster has none, so that a dump without them counts as complete.
	NoPods, NoBudgets bool
	// Progress, if set, is told how far the rollouts are whenever a node is finished.
	Progress func(rollouts []Rollout)
}

// NoVerdictError means that the rehearsal showed neither that the rollouts finish nor that they get stuck.
type NoVerdictError struct{ Reason string }

func (e *NoVerdictError) Error() string { return "the rehearsal has no verdict: " + e.Reason }

// Rehearse runs the operator on the dump until its rollouts are done or stuck.
func Rehearse(ctx context.Context, in *Input, opts Options) (*Plan, *engine.Outcome, error) {
	opts.Timing = opts.Timing.WithDefaults()
	if opts.Start.IsZero() {
		opts.Start = in.dump.Taken
	} else if opts.Start.Before(in.dump.Taken) {
		return nil, nil, fmt.Errorf("the start is before the dump was taken, at %s", in.dump.Taken.Format(time.RFC3339))
	}
	w, outcome, err := simulate(ctx, in, &opts)
	if err != nil {
		return nil, nil, err
	}
	p := w.conclude()
	if err := in.requireNodes(p, w); err != nil {
		return nil, nil, err
	}
	if !p.Finishes {
		if reason := in.recovering(p, w); reason != "" {
			return nil, nil, &NoVerdictError{reason}
		}
		if err := tryRemainingDrains(ctx, in, &opts, w); err != nil {
			return nil, nil, &NoVerdictError{fmt.Sprint("trying the nodes that it did not reach: ", err)}
		}
	}
	// Violations after the rollouts got stuck only repeat that they are stuck, which the plan explains better.
	result := &outcome.Result
	stuckAt := max(w.lastProgress.Sub(w.runZero).Round(time.Second).Seconds(), 0)
	result.Violations = slices.DeleteFunc(result.Violations, func(v trace.Violation) bool { return !p.Finishes && v.AtSeconds > stuckAt+1 })
	for _, v := range result.Violations {
		w.hazards.add(Violation, v.Invariant+": "+v.Message)
	}
	if p.Finishes && len(result.Violations) == 0 {
		p.Missing = in.missing(&opts)
	}
	if p.Protections, err = w.protections(); err != nil {
		return nil, nil, err
	}
	p.Nodes, p.Pods = in.Size()
	p.PassedOver = in.skipped
	p.Hazards, p.IgnoredKinds = w.hazards.sorted(), append([]string{}, in.dump.IgnoredKinds()...)
	p.Remedies = remediesFor(p.Hazards, w.Remedies)
	p.Assumptions = slices.Concat([]string{
		fmt.Sprintf("A reboot takes %s, an installer or other pod that finishes runs for %s, a pod starts in %s and stops in %s; each varies by up to a quarter.",
			opts.Timing.Reboot, opts.Timing.PodRun, opts.Timing.PodStart, opts.Timing.PodStop),
		"Every node comes back, and nothing else changes: no autoscaler adds a node.",
		"Pods that are running in the dump never finish by themselves, and those that are unready stay so until they are replaced.",
	}, w.Assumes, in.dump.Assumptions(), outcome.Gaps())
	p.judge(result, stuckAt)
	return p, outcome, nil
}

// simulate runs the operator on the dump.
func simulate(ctx context.Context, in *Input, opts *Options) (*watcher, *engine.Outcome, error) {
	if err := in.validateOwnKinds(ctx); err != nil {
		return nil, nil, cmp.Or(context.Cause(ctx), err)
	}
	s := &scenario.Scenario{
		Metadata: scenario.Metadata{Name: "plan"}, Description: "A rehearsal on a dump of a cluster.",
		Duration: horizon, Timing: opts.Timing, Cluster: scenario.Cluster{Objects: in.others},
	}
	for i := range in.rollouts {
		s.Steps = append(s.Steps, scenario.Step{Pos: in.rollouts[i].Pos, Apply: &in.rollouts[i]})
	}
	w := newWatcher(in, opts)
	req := engine.Request{
		// A dump without any timestamp starts at the Unix epoch.
		Scenario: s, Subject: in.subject, Seed: opts.Seed, Zero: cmp.Or(opts.Start, time.Unix(0, 0)), Trace: opts.Trace, Dump: in.dump,
		Observe: func(e kube.Event) { w.observe(e) }, Restart: func() { w = newWatcher(in, opts) },
		Done: func() bool { return w.over },
	}
	if !in.resumes {
		req.WarmUp = warmUp
	}
	outcome, err := engine.Run(ctx, req)
	switch {
	case err != nil:
		return nil, nil, err
	case w.invalid != nil:
		return nil, nil, w.invalid
	case !w.over && outcome.Result.SimulatedSeconds < horizon.Seconds():
		return nil, nil, &NoVerdictError{outcome.Result.Reason}
	}
	return w, outcome, nil
}

// requireNodes refuses a rollout that selects no node. A rollout from the dump is exempt if another rollout selects some.
func (in *Input) requireNodes(p *Plan, w *watcher) error {
	anyNodes := slices.ContainsFunc(p.Rollouts, func(r Rollout) bool { return r.Nodes > 0 })
	var problems scenario.Problems
	for _, r := range p.Rollouts {
		key := kube.Key{Kind: w.Kind, Name: r.Name}
		candidates := slices.Concat(in.rollouts, in.others)
		if !anyNodes {
			candidates = append(candidates, in.dumped...)
		}
		i := slices.IndexFunc(candidates, func(m scenario.Manifest) bool { return m.GetKind() == key.Kind.Kind && m.GetName() == key.Name })
		if r.Done && r.Nodes == 0 && i >= 0 {
			problems.Add(candidates[i].Pos, "%s selects no node of the dump, so it would do nothing; check its nodeSelector against the nodes' labels", key)
		}
	}
	return problems.Err()
}

// judge gives the run the plan's verdict, so that results.json and the timeline agree with it.
func (p *Plan) judge(result *trace.Result, stuckAt float64) {
	if !p.Finishes {
		stuck := trace.Violation{Invariant: trace.Expect, AtSeconds: stuckAt, Message: p.Verdict(), Cause: "the rollout would not finish"}
		for _, r := range p.Rollouts {
			stuck.Details = append(stuck.Details, r.Waiting...)
		}
		result.Violations = append(result.Violations, stuck)
	}
	if result.Verdict, result.Reason = trace.Pass, ""; len(result.Violations) > 0 {
		result.Verdict = trace.Fail
	}
	if len(p.Missing) > 0 {
		p.Finishes, result.Verdict, result.Reason = false, trace.Inconclusive, strings.Join(p.Missing, "\n")
	}
	p.Passed = result.Verdict == trace.Pass
	result.Notes = []string{p.Verdict()}
}
