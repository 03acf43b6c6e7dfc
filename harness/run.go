package harness

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/suite"
	"github.com/quorate-dev/quorate/reports"
)

// Run runs the scenarios in some files or folders against an operator, and fails the test unless each passes. Under a
// *testing.T each scenario is a subtest. Run ignores a scenario's `controller` and `catches` fields, since they name
// operators that only Main knows.
func Run(t T, op Operator, paths ...string) {
	t.Helper()
	withOutput(t, func(t T, out *reports.Output, dir string) error {
		t.Helper()
		jobs, err := plan(op, paths)
		if err != nil {
			return err
		}
		defer func() {
			if err := jobs[0].Backend.Close(); err != nil {
				t.Errorf("%v", errors.Join(err, out.Fail(err)))
			}
		}()
		for i := range jobs {
			subtest(t, jobs[i].Name(), func(t T) {
				t.Helper()
				err = errors.Join(err, runJob(t, &jobs[i], out, dir))
			})
		}
		return err
	})
}

func plan(op Operator, paths []string) ([]suite.Job, error) {
	registry, err := engine.NewRegistry(op)
	if err != nil {
		return nil, err
	}
	seed, seedErr := envInt("QUORATE_SEED")
	seeds, seedsErr := envInt("QUORATE_SEEDS")
	if err := errors.Join(seedErr, seedsErr); err != nil {
		return nil, err
	}
	return suite.Plan(registry, paths, suite.Options{
		Backend: envOr("QUORATE_BACKEND", simulated.Name), Controller: op.Name, Seed: seed, Seeds: int(*cmp.Or(seeds, new(int64))),
	})
}

func runJob(t T, job *suite.Job, out *reports.Output, dir string) error {
	t.Helper()
	results, err := job.Run(t.Context(), out, func(job *suite.Job, seed int64) string {
		env := fmt.Sprintf("%s QUORATE_SEED=%d", replayOutput(dir), seed)
		if name := job.Backend.Name(); name != simulated.Name {
			env += " QUORATE_BACKEND=" + name
		}
		if saved := envOr("QUORATE_REPLAY", ""); saved != "" {
			env += " QUORATE_REPLAY=" + shellescape.Quote(saved)
		}
		return env + " " + goTestCommand(t)
	})
	for i, r := range results {
		if !r.AsExpected() {
			lines := suite.Describe(dir, r, reports.MainViolation(r))
			t.Errorf("%s, seed %d: %s\n%s\nreplay: %s", r.Scenario, r.Seed, r.Verdict, strings.Join(lines, "\n"), r.Replay)
		} else if i == 0 || len(r.Losses) > 0 {
			t.Logf("%s", strings.Join(suite.Describe(dir, r, nil), "\n"))
		}
	}
	return err
}
