package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/explore"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports"
	"github.com/quorate-dev/quorate/reports/trace"
)

const maxWorkers = 1024

var errTimeout = errors.New("there is no verdict")

type planner func(ctx context.Context, subject *engine.Subject, bases []*scenario.Scenario) (*explore.Plan, error)

type campaignFlags struct {
	controller, out, shard string
	seed                   int64
	runs, workers          int
	time, runTimeout       time.Duration
	failFast               bool
}

func (a *app) controllerFlag(cmd *cobra.Command, controller *string) {
	cmd.Flags().StringVar(controller, "controller", "", "test only this controller, instead of the scenario's or the default one")
	_ = cmd.RegisterFlagCompletionFunc("controller", cobra.FixedCompletions(a.registry.Names(), cobra.ShellCompDirectiveNoFileComp))
	a.operatorFlag(cmd, controller)
}

func (a *app) campaignFlags(cmd *cobra.Command, f *campaignFlags) {
	a.controllerFlag(cmd, &f.controller)
	flags := cmd.Flags()
	flags.IntVar(&f.workers, "workers", 0, "worker processes (default one per core)")
	flags.StringVar(&f.shard, "shard", "", "run only part I of N of the campaign, written I/N; I may count from 0 or from 1")
	flags.BoolVar(&f.failFast, "fail-fast", false, "stop at the first failure")
	flags.DurationVar(&f.runTimeout, "run-timeout", 2*time.Minute, "give up on a run that takes longer than this; 10m with --operator")
	flags.StringVar(&f.out, "out", "out", "folder for results, reports and the reproducers in failures/")
}

func (a *app) campaign(cmd *cobra.Command, f *campaignFlags, args []string, plan planner) error {
	// A binary's runs are slower, and a worker's first task also makes the runs without faults. The simulator itself notices
	// a binary that hangs.
	if a.described != nil && !cmd.Flags().Changed("run-timeout") {
		f.runTimeout = 10 * time.Minute
	}
	c, err := a.newCampaign(f)
	if err != nil {
		return err
	}
	p := newPrinter(cmd.OutOrStdout())
	subject, bases, err := explore.Bases(a.registry, f.controller, args)
	if err != nil {
		return err
	}
	if err := a.build(cmd.Context(), cmd.ErrOrStderr(), simulated.Name); err != nil {
		return err
	}
	if c.Coverage, err = a.collector(); err != nil {
		return err
	}
	command, err := a.workers(c.Coverage)
	if err != nil {
		return err
	}
	// GOMAXPROCS, unlike the number of CPUs, follows a container's limit.
	for range cmp.Or(f.workers, runtime.GOMAXPROCS(0)) {
		c.Workers = append(c.Workers, explore.Process(command, f.runTimeout))
	}
	// Planning runs each scenario once without faults, in this process.
	late := fmt.Errorf("%w: a scenario's clean run took longer than --run-timeout, which is %s", errTimeout, f.runTimeout)
	ctx, cancel := context.WithTimeoutCause(cmd.Context(), time.Duration(min(float64(f.runTimeout)*float64(max(len(bases), 1)), math.MaxInt64/2)), late)
	defer cancel()
	if c.Plan, err = plan(ctx, subject, bases); errors.Is(err, explore.ErrNothingToSweep) || errors.Is(err, errTimeout) {
		p.line("%v", err)
		return a.noVerdict(err)
	} else if err != nil {
		return err
	}
	p.line("%s, on %s", c.Plan.Title, reports.Plural(len(c.Workers), "worker"))
	for _, note := range c.Plan.Notes {
		p.line("%s", note)
	}
	stop := showProgress(p, c)
	err = c.Run(cmd.Context())
	stop()
	return cmp.Or(err, a.summariseCampaign(p, c.Status(), f.out))
}

func (a *app) newCampaign(f *campaignFlags) (*explore.Campaign, error) {
	c := &explore.Campaign{Out: a.out, Runs: f.runs, Time: f.time, FailFast: f.failFast, Replay: func(reproducer string) string {
		return a.commandLine(slices.Concat([]string{"replay", asArgument(filepath.Join(f.out, reproducer))}, a.operatorArgs(), []string{"--out", filepath.Join(f.out, reports.ReplayFolder)})...)
	}}
	var err error
	switch {
	case f.workers < 0 || f.workers > maxWorkers:
		return nil, fmt.Errorf("--workers is %d, and must be from 1 to %d", f.workers, maxWorkers)
	case f.runTimeout <= 0:
		return nil, fmt.Errorf("--run-timeout is %s, and must be above zero", f.runTimeout)
	case f.shard != "":
		if c.Shard, err = explore.ParseShard(f.shard); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// showProgress keeps a line up to date on a terminal, and prints one now and then to a log.
func showProgress(p *printer, c *explore.Campaign) (stop func()) {
	interval := 10 * time.Second
	if p.terminal {
		interval = 200 * time.Millisecond
	}
	found, done := make(chan explore.Finding, maxWorkers), make(chan struct{})
	c.Found = func(f explore.Finding) { found <- f }
	go func() {
		defer close(done)
		for tick := time.Tick(interval); ; {
			select {
			case f, more := <-found:
				if p.eraseProgress(); !more {
					return
				}
				p.tagged(red, "found", " in run %d, after %s: %s", f.Run+1, f.After.Round(100*time.Millisecond), f.Title())
			case <-tick:
				p.progress(c.Status().Progress(), 0)
			}
		}
	}()
	return func() {
		close(found)
		<-done
	}
}

// summariseCampaign ends with the failures, so that the last line is a command to paste.
func (a *app) summariseCampaign(p *printer, s explore.Status, dir string) error {
	p.line("\n%s\n", strings.Join(s.Coverage(), "\n"))
	status := Held
	if s.Totals.Interrupted {
		p.line("%s", interruptedLine)
		status = NoVerdict
	}
	p.line("%s. Report: %s", s.Progress(), filepath.Join(dir, "index.html"))
	for _, f := range s.Findings {
		p.line("")
		if f.Result.Verdict == trace.Fail {
			status = Violated
			p.tagged(red, "FAIL", " %s", f.Heading())
		} else {
			status = cmp.Or(status, NoVerdict)
			p.tagged(yellow, strings.ToUpper(string(f.Result.Verdict)), " %s", f.Heading())
		}
		lines := f.Explain(dir)
		if f.Result.Report != "" {
			lines = slices.Insert(lines, len(lines)-1, a.explainLine(dir, &f.Result))
		}
		p.lines("    ", lines)
	}
	if status == Held {
		return nil
	}
	return status
}
