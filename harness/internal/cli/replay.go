package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/quorate-dev/quorate/harness/internal/backend/envtest"
	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/suite"
	"github.com/quorate-dev/quorate/reports"
	"github.com/quorate-dev/quorate/sim"
)

// repeatFolder is where a replay is repeated, inside its own output folder.
const repeatFolder = "again"

type replayFlags struct {
	runFlags
	until             moment
	logs, serve, hold bool
}

func (a *app) replayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay FILE|DIR|NAME...",
		Short: "Repeat saved failures exactly, and inspect their logs or their clusters",
		Long: `Run each saved failure with the controller and seed that it names, and write its report.
The exit status is 1 while it still fails, 0 once it is fixed, and 3 if one of its
steps no longer fires, or --until stopped it. With --backend envtest, it is tried on a
real API server. --logs, --until, --serve and --hold take one scenario.`,
		Example: `  quorate replay out/failures/core-quorumsafety-3fa9c1.yaml
  quorate replay scenarios/failures
  quorate replay pdb-stall --seed 7 --logs
  quorate replay pdb-stall --until 75s --serve`,
		RunE: func(cmd *cobra.Command, args []string) error {
			jobs, err := a.planReplay(cmd, &f, args)
			if err == nil {
				err = a.build(cmd.Context(), cmd.ErrOrStderr(), f.backend)
			}
			if err != nil {
				return err
			} else if f.watches() {
				return a.watch(cmd, &f, jobs[0])
			}
			return a.runJobs(cmd.Context(), newPrinter(cmd.OutOrStdout()), jobs, f.out, repeatFolder)
		},
	}
	a.selectionFlags(cmd, &f.runFlags)
	flags := cmd.Flags()
	// A replay must not replace the summaries of the run that found the failure.
	flags.StringVar(&f.out, "out", "out/"+reports.ReplayFolder, "folder for the reports")
	flags.Int64Var(&f.seed, "seed", 1, "seed, in place of the scenario's")
	flags.BoolVar(&f.logs, "logs", false, "stream what the operator logs and prints, with the cluster's times")
	flags.Var(&f.until, "until", "stop at this time after set-up, such as 75s, with no verdict")
	flags.BoolVar(&f.serve, "serve", false, "after the run, serve the simulated cluster to kubectl, read-only, until interrupted")
	flags.BoolVar(&f.hold, "hold", false, "like --serve, but run on envtest")
	cmd.MarkFlagsMutuallyExclusive("serve", "hold")
	// Set the backend first, since the operator's description is checked against it.
	loadOperator := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if f.hold && !flags.Changed("backend") {
			f.backend = envtest.Name
		}
		return loadOperator(cmd, args)
	}
	return cmd
}

func (f *replayFlags) watches() bool { return f.logs || f.serve || f.hold || f.until.Duration != nil }

func (a *app) planReplay(cmd *cobra.Command, f *replayFlags, args []string) ([]suite.Job, error) {
	switch {
	case len(args) == 0:
		return nil, errors.New("name a saved failure to replay; see 'quorate replay --help'")
	case f.serve && f.backend != simulated.Name:
		return nil, errors.New("--serve is for the simulator; on envtest, use --hold")
	case f.hold && f.backend != envtest.Name:
		return nil, errors.New("--hold is for envtest; in the simulator, use --serve")
	}
	jobs, err := a.plan(cmd, &f.runFlags, args)
	if err != nil || !f.watches() {
		return jobs, err
	}
	if jobs = slices.DeleteFunc(jobs, func(j suite.Job) bool { return j.Catches != "" }); len(jobs) != 1 {
		return nil, fmt.Errorf("--logs, --until, --serve and --hold follow one scenario, and these are %d", len(jobs))
	}
	if length := jobs[0].RunFor(); f.until.Duration != nil && *f.until.Duration > length {
		return nil, fmt.Errorf("--until is %s, and %s ends at %s", &f.until, jobs[0].Name(), length)
	}
	return jobs, nil
}

// watch runs one job with --logs, --until, --serve or --hold.
func (a *app) watch(cmd *cobra.Command, f *replayFlags, job suite.Job) error {
	p := newPrinter(cmd.OutOrStdout())
	var still *sim.Snapshot
	job.Watch = &engine.Watch{Until: f.until.Duration}
	if f.logs {
		job.Watch.Line = func(line string) { p.line("%s", line) }
	}
	if f.serve || f.hold {
		job.Watch.Keep = func(s *sim.Snapshot) { still = s }
	}
	if !a.isPackaged() && (f.logs || job.Watch.Keep != nil) {
		caught, err := catchPrints()
		if err != nil {
			return err
		}
		defer caught.close()
		job.Watch.Printed = caught.take
	}
	err := a.runJobs(cmd.Context(), p, []suite.Job{job}, f.out, repeatFolder)
	if _, ran := errors.AsType[Status](err); job.Watch.Keep == nil || err != nil && !ran || cmd.Context().Err() != nil {
		return err
	} else if still == nil {
		p.line("There is no cluster to serve, since the run hung or never began.")
		return err
	}
	if failure := serveStill(cmd.Context(), p, job.Subject.Loaded.Catalog, still); failure != nil {
		return failure
	}
	return err
}
