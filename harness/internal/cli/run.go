package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/suite"
	"github.com/quorate-dev/quorate/reports"
	"github.com/quorate-dev/quorate/reports/trace"
)

type runFlags struct {
	backend, controller, out string
	seed                     int64
	seeds                    int
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [FILE|DIR|NAME...]",
		Short: "Run scenarios; with no argument, the built-in library",
		Long: `Run each scenario with its controller, and then with each known-bad controller
that the scenario must catch. NAME is a built-in scenario, as 'quorate list' shows them.`,
		Example: "  quorate run\n  quorate run my-scenarios/ --seeds 200\n  quorate run restart-during-reboot --controller no-precondition\n  quorate run scale.yaml --operator quorate.yaml",
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.seeds < 1 {
				return fmt.Errorf("--seeds is %d, and must be at least 1", f.seeds)
			}
			jobs, err := a.plan(cmd, &f, args)
			if err == nil {
				err = a.build(cmd.Context(), cmd.ErrOrStderr(), f.backend)
			}
			if err != nil {
				return err
			}
			return a.runJobs(cmd.Context(), newPrinter(cmd.OutOrStdout()), jobs, f.out, reports.ReplayFolder)
		},
	}
	a.selectionFlags(cmd, &f)
	cmd.Flags().Int64Var(&f.seed, "seed", 1, "first seed, in place of the scenario's")
	cmd.Flags().IntVar(&f.seeds, "seeds", 1, "how many seeds to run: seed, seed+1, ...")
	cmd.Flags().StringVar(&f.out, "out", "out", "folder for index.html, results.json, junit.xml, reports and traces")
	return cmd
}

func (a *app) selectionFlags(cmd *cobra.Command, f *runFlags) {
	cmd.Flags().StringVar(&f.backend, "backend", simulated.Name, "cluster to run on: "+strings.Join(suite.BackendNames(), ", "))
	_ = cmd.RegisterFlagCompletionFunc("backend", cobra.FixedCompletions(suite.BackendNames(), cobra.ShellCompDirectiveNoFileComp))
	a.controllerFlag(cmd, &f.controller)
}

func (a *app) plan(cmd *cobra.Command, f *runFlags, args []string) ([]suite.Job, error) {
	return suite.Plan(a.registry, args, suite.Options{Backend: f.backend, Controller: f.controller, Seed: givenSeed(cmd, &f.seed), Seeds: f.seeds})
}

// givenSeed is nil unless --seed was given, so that each scenario otherwise keeps its own seed.
func givenSeed(cmd *cobra.Command, seed *int64) *int64 {
	if !cmd.Flags().Changed("seed") {
		return nil
	}
	return seed
}

// runJobs writes results to dir. Their replay commands write to the folder replays inside it, and so never replace them.
func (a *app) runJobs(ctx context.Context, p *printer, jobs []suite.Job, dir, replays string) error {
	replayLine := func(job *suite.Job, seed int64) string {
		return a.commandLine(append(a.runArgs(job, seed), "--out", filepath.Join(dir, replays))...)
	}
	var err error
	out := a.out
	began := time.Now()
	table := a.newRunTable(p, jobs, dir)
	var totals trace.Totals
	for i := 0; i < len(jobs) && err == nil; i++ {
		var results []*trace.Result
		if results, err = jobs[i].Run(ctx, out, replayLine); len(results) > 0 {
			totals.Merge(trace.TotalsOf(results))
			table.row(results)
		}
	}
	// The results so far are saved, whatever ended the command.
	totals.Interrupted = err != nil
	out.SetTotals(&totals)
	if interrupted(ctx, err) {
		err = nil
	}
	if err = errors.Join(err, jobs[0].Backend.Close()); err != nil {
		return err
	}
	if err = out.Flush(); err != nil {
		return err
	}
	p.line("")
	if totals.Interrupted {
		p.line("%s", interruptedLine)
	}
	p.line("%s in %s. Report: %s", reports.TallyLine(&totals), time.Since(began).Round(10*time.Millisecond), filepath.Join(dir, "index.html"))
	return statusOf(totals.Verdict())
}

func (a *app) runArgs(job *suite.Job, seed int64) []string {
	args := []string{"run", asArgument(job.Argument), "--controller", job.Subject.Plugin.Name, "--seed", strconv.FormatInt(seed, 10)}
	if a.isPackaged() {
		copy(args[2:], a.operatorArgs())
	} else {
		args = append(args, a.operatorArgs()...)
	}
	if name := job.Backend.Name(); name != simulated.Name {
		args = append(args, "--backend", name)
	}
	return args
}
