package suite

import (
	"context"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/reports"
	"github.com/quorate-dev/quorate/reports/trace"
)

// maxReports is how many of a job's unexpected runs get a report. The job's first run always gets one.
const maxReports = 3

// Run runs each seed and adds the result to out. The replay function gives the command that repeats a run. After an error,
// Run still returns the results so far.
func (j *Job) Run(ctx context.Context, out *reports.Output, replay func(*Job, int64) string) ([]*trace.Result, error) {
	var (
		results    []*trace.Result
		unexpected int
	)
	for i := range j.Seeds {
		req := engine.Request{Scenario: j.Scenario, Subject: j.Subject, Backend: j.Backend, Private: j.Private, Seed: j.FirstSeed + int64(i), Trace: i == 0 || j.Catches != "", Watch: j.Watch}
		outcome, err := RunAndConfirm(ctx, req)
		if err != nil {
			return results, err
		}
		outcome.Result.Catches, outcome.Result.Replay = j.Catches, replay(j, req.Seed)
		// Building the trace redacts the result, so it is done even if it is not shown.
		shown, err := outcome.Trace()
		if err != nil {
			return results, err
		}
		// The result is copied, so that the list does not keep every run's objects in memory.
		result := new(outcome.Result)
		if !result.AsExpected() {
			unexpected++
		}
		if i > 0 && (result.AsExpected() || unexpected > maxReports) {
			shown = nil
		}
		if err := out.Add(result, shown); err != nil {
			return results, err
		}
		results = append(results, result)
	}
	return results, nil
}

// RunAndConfirm makes one run. A run that does not pass is replayed, which confirms its verdict and records a trace.
func RunAndConfirm(ctx context.Context, req engine.Request) (*engine.Outcome, error) {
	outcome, err := engine.Run(ctx, req)
	if err != nil || outcome.Result.Verdict == trace.Pass {
		return outcome, err
	}
	return engine.Confirm(ctx, req, outcome)
}
