package suite

import (
	"context"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/trace"
	"github.com/quorate-dev/quorate/reports"
)

// maxSurprises is how many of a job's unexpected runs get a report, beside its first run.
const maxSurprises = 3

// Run runs each seed and adds it to out. Replay gives the command that repeats a
// run. The results so far are returned with an error too.
func (j *Job) Run(ctx context.Context, out *reports.Output, replay func(*Job, int64) string) ([]*trace.Result, error) {
	var (
		results   []*trace.Result
		surprises int
	)
	for i := range j.Seeds {
		req := engine.Request{Scenario: j.Scenario, Subject: j.Subject, Backend: j.Backend, Private: j.Private, Seed: j.FirstSeed + int64(i), Trace: i == 0, Watch: j.Watch}
		outcome, err := j.runSeed(ctx, req)
		if err != nil {
			return results, err
		}
		outcome.Result.Catches, outcome.Result.Replay = j.Catches, replay(j, req.Seed)
		// Building the trace redacts the result, so it is done even if it is not shown.
		shown, err := outcome.Trace()
		if err != nil {
			return results, err
		}
		// A copy, so that the list of results does not keep every run's objects.
		result := new(outcome.Result)
		if !result.AsExpected() {
			surprises++
		}
		if i > 0 && (result.AsExpected() || surprises > maxSurprises) {
			shown = nil
		}
		if err := out.Add(result, shown); err != nil {
			return results, err
		}
		results = append(results, result)
	}
	return results, nil
}

func (j *Job) runSeed(ctx context.Context, req engine.Request) (*engine.Outcome, error) {
	outcome, err := engine.Run(ctx, req)
	if err != nil || outcome.Result.Verdict == trace.Pass && j.Catches == "" {
		return outcome, err
	}
	return engine.Confirm(ctx, req, outcome)
}
