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
	"github.com/quorate-dev/quorate/harness/trace"
	"github.com/quorate-dev/quorate/reports"
)

const (
	// maxListed bounds the passing runs that results.json lists; its totals count all.
	maxListed = 1000
	// maxFindings ends a campaign in which too much is wrong to learn more.
	maxFindings = 30
)

// Campaign carries a plan out.
type Campaign struct {
	Plan  *Plan
	Shard Shard
	// Runs bounds the runs of all shards together, and Time this one's. Zero is no bound.
	Runs int
	Time time.Duration
	// FailFast ends it at the first finding.
	FailFast bool
	Workers  []Worker
	Out      *reports.Output
	// Replay gives the command that replays a reproducer, from its path under Out.
	Replay func(reproducer string) string
	// Found, if set, hears of each new cause at once, before it is shrunk.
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
	// uncovered is why some coverage could not be read.
	uncovered error
	excused   excuses
}

// Status is how far a campaign has come.
type Status struct {
	Totals trace.Totals
	// Of is how many runs there will be, or 0 if that is not known.
	Of       int
	Elapsed  time.Duration
	Findings []Finding

	uncovered error
	excused   excuses
}

// Status may be called at any time.
func (c *Campaign) Status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := Status{Of: c.Shard.size(c.bound()), uncovered: c.uncovered, excused: slices.Clone(c.excused)}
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

// Run returns when all is done or ctx ends, which is no error. Whatever was
// found by then is in the output folder.
func (c *Campaign) Run(ctx context.Context) error {
	c.mu.Lock()
	c.settled.L, c.began = &c.mu, time.Now()
	c.totals.Campaigns = []string{c.Plan.Title}
	if c.Shard.Of > 1 {
		c.totals.Campaigns[0] += fmt.Sprintf(", shard %d/%d", c.Shard.Index, c.Shard.Of)
	}
	// The folder says so until the end, in case this process is killed.
	c.totals.Interrupted = true
	c.mu.Unlock()
	if err := c.flush(); err != nil {
		return err
	}
	stopCollecting := c.collectCoverage(ctx)
	var lanes sync.WaitGroup
	for _, w := range c.Workers {
		lanes.Go(func() {
			defer w.close()
			if err := c.lane(ctx, w); err != nil && !errors.Is(err, errStuck) && (ctx.Err() == nil || !errors.Is(err, context.Cause(ctx))) {
				c.mu.Lock()
				defer c.mu.Unlock()
				c.err = cmp.Or(c.err, err)
			}
		})
	}
	lanes.Wait()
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

// lane keeps one worker busy.
func (c *Campaign) lane(ctx context.Context, w Worker) error {
	for ctx.Err() == nil {
		run, ok := c.next()
		if !ok {
			break
		}
		var r *reply
		one, err := c.Plan.Case(run)
		if err == nil {
			r, err = ask(ctx, w, one, run == c.Shard.run(0))
		}
		finding, listed := c.record(run, r)
		if listed {
			err = c.list(r)
		} else if finding != nil {
			err = c.investigate(ctx, w, finding, one, r)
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

// record counts a run, which has no reply if it was cut short, and returns its finding if that is new.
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
		c.uncovered = errors.New("a worker was lost, and with it what its runs had reached")
	}
	if r.Result.Verdict == trace.Pass {
		return nil, c.totals.Passed <= maxListed
	}
	// The earliest run with a cause stands for it, however many workers there are.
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
		// Later violations are mostly the first one's wake, unless no finding has shown their invariant.
		fresh := slices.IndexFunc(causes, func(later Cause) bool {
			return later.Invariant != trace.Expect && !slices.ContainsFunc(c.findings, func(f *Finding) bool {
				return slices.ContainsFunc(f.along, func(shown Cause) bool { return shown.Invariant == later.Invariant })
			})
		})
		if fresh < 0 {
			c.findings[known].Runs++
			return nil
		}
		cause = causes[fresh]
	}
	f := &Finding{Cause: cause, Run: run, Runs: 1, After: time.Since(c.began), Result: *result, along: causes}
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

func ask(ctx context.Context, w Worker, one Case, show bool) (*reply, error) {
	s := one.Scenario
	text, err := scenario.Marshal(s)
	if err != nil {
		return nil, err
	}
	r, err := w.do(ctx, task{Scenario: string(text), Added: one.Added, Strict: one.Strict, Brisk: one.Brisk, EditOrder: one.EditOrder, Private: one.Private, Show: show})
	if err != nil {
		return nil, err
	}
	if r.Stuck {
		// These are the last words of a process, which hid nothing.
		r.Result = record.Hide(one.Private, r.Result)
	}
	r.Result.Scenario, r.Result.Controller, r.Result.Backend, r.Result.Seed = s.Name(), s.Controller, simulated.Name, s.FirstSeed()
	if one.WentWrong && r.Result.Verdict == trace.Pass {
		r.Result.Verdict = trace.Nondeterministic
		r.Result.Reason = "the scenario as written went wrong and then passed with the same seed, so no faults were added"
	}
	return r, nil
}
