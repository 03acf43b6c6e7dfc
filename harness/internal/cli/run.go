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
	"github.com/quorate-dev/quorate/harness/trace"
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
that it must catch. NAME is a built-in scenario, as 'quorate list' shows them.`,
		Example: "  quorate run\n  quorate run my-scenarios/ --seeds 200\n  quorate run restart-during-reboot --controller no-precondition\n  quorate run scale.yaml --operator quorate.yaml",
		RunE: func(cmd *cobra.Command, args []string) error {
			opts := suite.Options{Controller: f.controller, Seeds: f.seeds}
			if cmd.Flags().Changed("seed") {
				opts.Seed = &f.seed
			}
			if f.seeds < 1 {
				return fmt.Errorf("--seeds is %d, and must be at least 1", f.seeds)
			}
			jobs, err := a.plan(args, f.backend, opts)
			if err == nil {
				err = a.build(cmd.Context(), cmd.ErrOrStderr(), f.backend)
			}
			if err != nil {
				return err
			}
			return a.runJobs(cmd.Context(), newPrinter(cmd.OutOrStdout()), jobs, f.out)
		},
	}
	a.selectionFlags(cmd, &f)
	cmd.Flags().Int64Var(&f.seed, "seed", 1, "first seed, in place of the scenario's")
	cmd.Flags().IntVar(&f.seeds, "seeds", 1, "how many seeds to run: seed, seed+1, ...")
	cmd.Flags().StringVar(&f.out, "out", "out", "folder for index.html, results.json, junit.xml, reports and traces")
	return cmd
}

func (a *app) selectionFlags(cmd *cobra.Command, f *runFlags) {
	cmd.Flags().StringVar(&f.backend, "backend", simulated.Name, "cluster to run on: "+strings.Join(backendNames(), ", "))
	_ = cmd.RegisterFlagCompletionFunc("backend", cobra.FixedCompletions(backendNames(), cobra.ShellCompDirectiveNoFileComp))
	a.controllerFlag(cmd, &f.controller)
}

func (a *app) plan(args []string, backendName string, opts suite.Options) (jobs []suite.Job, err error) {
	if opts.Backend, err = NewBackend(backendName); err != nil {
		return nil, err
	}
	sources, loadErr := suite.Load(a.registry, args...)
	jobs, err = suite.Plan(a.registry, sources, opts)
	if err = errors.Join(loadErr, err); err == nil && len(jobs) == 0 {
		err = fmt.Errorf("there is no scenario in %s", strings.Join(args, ", "))
	}
	return jobs, err
}

func (a *app) runJobs(ctx context.Context, p *printer, jobs []suite.Job, dir string) error {
	var err error
	out := a.out
	began := time.Now()
	table := a.newRunTable(p, jobs, dir)
	var totals trace.Totals
	for i := 0; i < len(jobs) && err == nil; i++ {
		var results []*trace.Result
		if results, err = jobs[i].Run(ctx, out, a.replayLine(dir)); len(results) > 0 {
			totals.Merge(totalsOf(results))
			table.row(results)
		}
	}
	// What was found is kept, whatever ended the run.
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
	p.line("%s in %s. Report: %s", summarise(&totals), time.Since(began).Round(10*time.Millisecond), filepath.Join(dir, "index.html"))
	return statusOf(&totals)
}

// replayLine gives a replay a folder of its own, or it would replace the results that it came from.
func (a *app) replayLine(dir string) func(*suite.Job, int64) string {
	return func(job *suite.Job, seed int64) string {
		return a.commandLine(append(a.runArgs(job, seed), "--out", filepath.Join(dir, "replay"))...)
	}
}

func (a *app) runArgs(job *suite.Job, seed int64) []string {
	args := []string{"run", job.Argument, "--controller", job.Subject.Plugin.Name, "--seed", strconv.FormatInt(seed, 10)}
	if a.isPackaged() {
		copy(args[2:], a.operatorArgs())
	} else {
		args = append(args, a.operatorArgs()...)
	}
	if strings.HasPrefix(job.Argument, "-") {
		args[1] = "./" + job.Argument
	}
	if name := job.Backend.Name(); name != simulated.Name {
		args = append(args, "--backend", name)
	}
	return args
}
