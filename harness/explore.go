package harness

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/explore"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports"
)

// testFuzzRuns keeps Fuzz to a few seconds of an ordinary `go test`.
const testFuzzRuns = 200

// Fuzz adds random edits and faults to the scenarios in some files or folders. With no paths, it runs random scenarios from
// the operator's Generate. Each cause of failure fails the test once, and is shrunk and saved as a file that Run accepts.
//
// It makes 200 runs from seed 1. QUORATE_RUNS, QUORATE_TIME and QUORATE_SEED change that.
func Fuzz(t T, op Operator, paths ...string) {
	t.Helper()
	runs, runsErr := envInt("QUORATE_RUNS")
	limit, timeErr := time.ParseDuration(envOr("QUORATE_TIME", "0"))
	if runs != nil && *runs < 1 {
		runsErr = fmt.Errorf("QUORATE_RUNS is %d, and must be at least 1", *runs)
	}
	if timeErr != nil || limit < 0 {
		timeErr = fmt.Errorf("QUORATE_TIME is %q, and must be a duration such as 10m", envOr("QUORATE_TIME", ""))
	}
	c := &explore.Campaign{Time: limit}
	if runs != nil || limit == 0 {
		c.Runs = int(*cmp.Or(runs, new(int64(testFuzzRuns))))
	}
	campaign(t, c, op, paths, func(subject *engine.Subject, bases []*scenario.Scenario, seed *int64) (*explore.Plan, error) {
		if err := errors.Join(runsErr, timeErr); err != nil {
			return nil, err
		}
		return explore.Fuzz(t.Context(), subject, bases, *cmp.Or(seed, new(int64(1))))
	})
}

// Sweep runs each scenario once, and then once for each point at which a fault could happen, such as a crash after each
// write or a restart with each stale cache. It fails the test unless every run keeps the invariants and ends in the same
// state as the first.
func Sweep(t T, op Operator, paths ...string) {
	t.Helper()
	campaign(t, &explore.Campaign{}, op, paths, func(subject *engine.Subject, bases []*scenario.Scenario, seed *int64) (*explore.Plan, error) {
		if len(paths) == 0 {
			return nil, errors.New("name a scenario to sweep")
		}
		return explore.Sweep(t.Context(), subject, bases, seed)
	})
}

type planner func(subject *engine.Subject, bases []*scenario.Scenario, seed *int64) (*explore.Plan, error)

func campaign(t T, c *explore.Campaign, op Operator, paths []string, plan planner) {
	t.Helper()
	if saved := envOr("QUORATE_REPLAY", ""); saved != "" {
		Run(t, op, saved)
		return
	}
	withOutput(t, func(t T, out *reports.Output, dir string) error {
		t.Helper()
		c.Out, c.Replay = out, func(reproducer string) string {
			return replayOutput(dir) + " QUORATE_REPLAY=" + shellescape.Quote(filepath.Join(dir, reproducer)) + " " + goTestCommand(t)
		}
		if err := prepare(c, op, paths, plan); err != nil {
			return err
		}
		err := c.Run(t.Context())
		status := c.Status()
		t.Logf("%s: %s\n%s", c.Plan.Title, status.Progress(), strings.Join(append(status.Coverage(), c.Plan.Notes...), "\n"))
		for _, f := range status.Findings {
			t.Errorf("%s\n%s", f.Heading(), strings.Join(f.Explain(dir), "\n"))
		}
		return err
	})
}

func prepare(c *explore.Campaign, op Operator, paths []string, plan planner) error {
	registry, err := engine.NewRegistry(op)
	if err != nil {
		return err
	}
	seed, seedErr := envInt("QUORATE_SEED")
	subject, bases, err := explore.Bases(registry, op.Name, paths)
	if err := errors.Join(seedErr, err); err != nil {
		return err
	}
	if c.Plan, err = plan(subject, bases, seed); err != nil {
		return err
	}
	c.Workers = []explore.Worker{explore.InProcess(registry)}
	return nil
}
