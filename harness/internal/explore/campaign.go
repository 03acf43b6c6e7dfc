package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/coverage"
	"github.com/quorate-dev/quorate/harness/internal/record"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports"
	"github.com/quorate-dev/quorate/reports/trace"
)

const (
	// maxListed bounds the passing runs that results.json lists; its totals count all.
	maxListed = 1000
	// maxFindings ends a campaign early. With that many causes of failure, further runs add little.
	maxFindings = 30
)

// Campaign makes the runs of a plan.
type Campaign struct {
	Plan  *Plan
	Shard Shard
	// Runs limits the number of runs in all shards together. Time limits the duration of this shard. Zero means no limit.
	Runs int
	Time time.Duration
	// FailFast ends it at the first finding.
	FailFast bool
	Workers  []Worker
	Out      *reports.Output
	// Replay gives the command that replays a reproducer, from its path under Out.
	Replay func(reproducer string) string
	// Found, if set, is called for each new cause of failure, before the failure is shrunk.
	Found func(Finding)
	// Coverage, if set, is where the workers leave the operator's coverage.
	Coverage *coverage.Collector

	mu       sync.Mutex
	settled  sync.Cond
	began    time.Time
	started  int
	running  []int
	totals   trace.Totals
	findings []*Finding
	err      error
	// coverageErr says why some coverage could not be read.
	coverageErr error
	excused     excuses
}

// Status is a campaign's progress.
type Status struct {
	Totals trace.Totals
	// Of is how many runs there will be, or 0 if that is not known.
	Of       int
	Elapsed  time.Duration
	Findings []Finding

	coverageErr error
	excused     excuses
}

// Status may be called at any time.
func (c *Campaign) Status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := Status{Of: c.Shard.size(c.bound()), coverageErr: c.coverageErr, excused: slices.Clone(c.excused)}
	if s.Totals.Merge(&c.totals); !c.began.IsZero() {
		s.Elapsed = time.Since(c.began)
	}
	for _, f := range c.findings {
		s.Findings = append(s.Findings, *f)
	}
	return s
}

func (c *Campaign) bound() int {
	if c.Runs > 0 && c.Plan.Runs > 0 {
		return min(c.Runs, c.Plan.Runs)
	}
	return max(c.Runs, c.Plan.Runs)
}

// Run returns when all runs are done or ctx ends. The end of ctx is not an error. The results so far are then in the output
// folder.
func (c *Campaign) Run(ctx context.Context) error {
	c.mu.Lock()
	c.settled.L, c.began = &c.mu, time.Now()
	c.totals.Campaigns = []string{c.Plan.Title}
	if c.Shard.Of > 1 {
		c.totals.Campaigns[0] += fmt.Sprintf(", shard %d/%d", c.Shard.Index, c.Shard.Of)
	}
	// The output is marked as interrupted until the end, in case this process is killed.
	c.totals.Interrupted = true
	c.mu.Unlock()
	if err := c.flush(); err != nil {
		return err
	}
	stopCollecting := c.collectCoverage(ctx)
	var workers sync.WaitGroup
	for _, w := range c.Workers {
		workers.Go(func() {
			defer w.Close()
			if err := c.keepBusy(ctx, w); err != nil && !errors.Is(err, errStuck) && (ctx.Err() == nil || !errors.Is(err, context.Cause(ctx))) {
				c.mu.Lock()
				defer c.mu.Unlock()
				c.err = cmp.Or(c.err, err)
			}
		})
	}
	workers.Wait()
	stopCollecting()
	c.mu.Lock()
	c.totals.Interrupted = ctx.Err() != nil || c.err != nil
	c.mu.Unlock()
	return errors.Join(c.err, c.flush())
}

func (c *Campaign) flush() error {
	status := c.Status()
	c.Out.SetTotals(&status.Totals)
	for _, f := range status.Findings {
		c.Out.SetUnlisted(f.Result.Reproducer, f.Runs-1)
	}
	return c.Out.Flush()
}

// keepBusy gives one worker run after run.
func (c *Campaign) keepBusy(ctx context.Context, w Worker) error {
	for ctx.Err() == nil {
		run, ok := c.next()
		if !ok {
			break
		}
		var r *reply
		one, err := c.Plan.Case(run)
		if err == nil {
			r, err = runCase(ctx, w, one, run == c.Shard.run(0))
		}
		finding, listed := c.record(run, r)
		if listed {
			err = c.list(r)
		} else if finding != nil {
			err = c.shrinkAndSave(ctx, w, finding, one, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Campaign) next() (run int, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	run = c.Shard.run(c.started)
	if c.err != nil || c.bound() > 0 && run >= c.bound() || c.Time > 0 && c.started > 0 && time.Since(c.began) >= c.Time ||
		len(c.findings) >= maxFindings || c.FailFast && len(c.findings) > 0 {
		return 0, false
	}
	c.started, c.running = c.started+1, append(c.running, run)
	return run, true
}

// record counts a run, and returns its finding if the cause is new. The reply is nil for a run that was cut short.
func (c *Campaign) record(run int, r *reply) (finding *Finding, listed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer func() {
		c.running = slices.DeleteFunc(c.running, func(other int) bool { return other == run })
		c.settled.Broadcast()
	}()
	if r == nil {
		return nil, false
	}
	c.totals.Count(&r.Result)
	if c.excused.note(run, &r.Result); (r.repeated || r.Stuck) && coverage.Built() {
		c.coverageErr = errors.New("a worker died or hung, so the coverage of its runs is missing")
	}
	if r.Result.Verdict == trace.Pass {
		return nil, c.totals.Passed <= maxListed
	}
	// Wait for earlier runs, so that the same run represents a cause however many workers there are.
	for c.running[0] != run {
		c.settled.Wait()
	}
	return c.group(run, &r.Result), false
}

// group counts a run under its first cause, and returns a finding if it shows something new.
func (c *Campaign) group(run int, result *trace.Result) *Finding {
	causes := causesOf(result)
	cause := causes[0]
	if known := slices.IndexFunc(c.findings, func(f *Finding) bool { return f.Cause == cause }); known >= 0 {
		// Later violations usually follow from the first. One counts as new only if no finding has shown its invariant.
		fresh := slices.IndexFunc(causes, func(later Cause) bool {
			return later.Invariant != trace.Expect && !slices.ContainsFunc(c.findings, func(f *Finding) bool {
				return slices.ContainsFunc(f.allCauses, func(shown Cause) bool { return shown.Invariant == later.Invariant })
			})
		})
		if fresh < 0 {
			c.findings[known].Runs++
			return nil
		}
		cause = causes[fresh]
	}
	f := &Finding{Cause: cause, Run: run, Runs: 1, After: time.Since(c.began), Result: *result, allCauses: causes}
	if c.findings = append(c.findings, f); c.Found != nil {
		c.Found(*f)
	}
	return f
}

// list adds a run to the output, with a report if it has a trace.
func (c *Campaign) list(r *reply) error {
	tr, err := r.trace()
	return errors.Join(err, c.Out.Add(&r.Result, tr))
}

func runCase(ctx context.Context, w Worker, one Case, show bool) (*reply, error) {
	s := one.Scenario
	text, err := scenario.Marshal(s)
	if err != nil {
		return nil, err
	}
	r, err := w.do(ctx, task{Scenario: string(text), Added: one.Added, Strict: one.Strict, StopWhenIdle: one.StopWhenIdle, EditOrder: one.EditOrder, Private: one.Private, Confirm: show})
	if err != nil {
		return nil, err
	}
	if r.Stuck {
		// The reason quotes the process's raw output, which has not been redacted.
		r.Result = record.Hide(one.Private, r.Result)
	}
	r.Result.Scenario, r.Result.Controller, r.Result.Backend, r.Result.Seed = s.Name(), s.Controller, simulated.Name, s.FirstSeed()
	if one.FailedBefore && r.Result.Verdict == trace.Pass {
		r.Result.Verdict = trace.Nondeterministic
		r.Result.Reason = "the scenario as written went wrong and then passed with the same seed, so no faults were added"
	}
	return r, nil
}
