package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/plan"
	"github.com/quorate-dev/quorate/reports"
)

const (
	// tracedPods is the largest number of pods for which a timeline is written by default.
	tracedPods = 1000
	// shownLines is how much of a long list is printed. The report has the whole list.
	shownLines = 20
)

type planFlags struct {
	plan.Options
	controller, out, start string
}

func (a *app) planCommand() *cobra.Command {
	var f planFlags
	cmd := &cobra.Command{
		Use:   "plan FILE|DIR|-...",
		Short: "Rehearse rollouts on a dump of a cluster",
		Long: `Load a dump of a cluster into the simulator, run the operator on it, and say what the
rollouts would run into. No cluster is contacted. Take the dump with

  ` + plan.DumpCommand + `

or with

  ` + plan.KubectlCommand + `

Exit status: 0 the rollouts would finish, 1 they would not or are not safe, 2 bad input,
3 no verdict, as when the dump may be incomplete.`,
		Example: "  quorate plan dump.yaml rollout.yaml\n  quorate plan dump.yaml quorums.yaml rollout.yaml --reboot 8m --pod-run 3m\n  kubectl quorate dump | quorate plan - rollout.yaml",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.check(); err != nil {
				return err
			}
			subject, err := a.registry.Subject(f.controller)
			if err != nil {
				return err
			}
			status := newPrinter(cmd.ErrOrStderr())
			status.line("Reading %s", strings.Join(args, ", "))
			in, err := plan.Read(subject, cmd.InOrStdin(), args...)
			if err != nil {
				return err
			}
			defer limitMemory(in.Bytes)()
			nodes, pods := in.Size()
			status.line("Rehearsing on %s and %s", reports.Plural(nodes, "node"), reports.Plural(pods, "pod"))
			if f.Progress = planProgress(status); !cmd.Flags().Changed("timeline") {
				f.Trace = pods <= tracedPods
			}
			return a.rehearse(cmd.Context(), newPrinter(cmd.OutOrStdout()), in, &f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.controller, "controller", "", "the operator to rehearse")
	flags.StringVar(&f.out, "out", "out", "folder for plan.html, plan.json, index.html and results.json")
	flags.Int64Var(&f.Seed, "seed", 1, "seed, which varies timings and the scheduler's choices")
	flags.StringVar(&f.start, "start", "", "when the rollouts would be applied, in RFC 3339, for maintenance windows (default: when the dump was taken)")
	flags.BoolVar(&f.NoBudgets, "no-budgets", false, "the cluster has no PodDisruptionBudgets, so a dump without any is complete")
	flags.BoolVar(&f.NoPods, "no-pods", false, "the cluster has no pods, so a dump without any is complete")
	flags.BoolVar(&f.Trace, "timeline", false, fmt.Sprintf("also write a report of every step (default: up to %d pods)", tracedPods))
	flags.DurationVar(&f.Timing.Reboot, "reboot", time.Minute, "how long a node takes to reboot")
	flags.DurationVar(&f.Timing.PodRun, "pod-run", 10*time.Second, "how long an installer, or any pod that finishes, runs")
	flags.DurationVar(&f.Timing.PodStart, "pod-start", 2*time.Second, "how long a pod takes to start")
	flags.DurationVar(&f.Timing.PodStop, "pod-stop", 5*time.Second, "how long a pod takes to stop")
	return cmd
}

func (f *planFlags) check() (err error) {
	t := f.Timing
	if min(t.Reboot, t.PodRun, t.PodStart, t.PodStop) <= 0 || max(t.Reboot, t.PodRun, t.PodStart, t.PodStop) > 24*time.Hour {
		return errors.New("--reboot, --pod-run, --pod-start and --pod-stop must each be above zero and at most 24h")
	}
	if f.start != "" {
		if f.Start, err = time.Parse(time.RFC3339, f.start); err != nil || f.Start.Year() >= 2200 {
			return fmt.Errorf("--start is %q, and must be a time before 2200, such as 2030-01-31T22:00:00Z", f.start)
		}
	}
	return nil
}

// limitMemory makes the collector work harder as the heap nears 1 GiB, or what a larger dump needs.
func limitMemory(size int64) (restore func()) {
	before := debug.SetMemoryLimit(-1)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(min(before, max(850<<20, 10*size)))
	}
	return func() { debug.SetMemoryLimit(before) }
}

// planProgress prints a line for each tenth of the nodes.
func planProgress(p *printer) func([]plan.Rollout) {
	shown := 0
	return func(rollouts []plan.Rollout) {
		var finished, nodes int
		for _, r := range rollouts {
			finished, nodes = finished+r.Finished, nodes+r.Nodes
		}
		if tenths := 10 * finished / max(nodes, 1); tenths > shown {
			shown = tenths
			p.line("  %s done", plan.Standing(rollouts))
		}
	}
}

func (a *app) rehearse(ctx context.Context, p *printer, in *plan.Input, f *planFlags) error {
	result, outcome, err := plan.Rehearse(ctx, in, f.Options)
	if none, ok := errors.AsType[*plan.NoVerdictError](err); ok {
		p.tagged(yellow, "NO VERDICT", " %s", none.Reason)
		return a.noVerdict(err)
	} else if err != nil {
		return err
	}
	for _, section := range result.Sections() {
		p.line("\n%s", section.Heading)
		if section.Heading == plan.ProtectionHeading {
			// Indented, it could not be pasted into a file.
			for text := range strings.Lines(result.Protections) {
				p.line("%s", strings.TrimSuffix(text, "\n"))
			}
			continue
		}
		for i, text := range section.Lines {
			if i == shownLines && section.Heading != plan.OrderHeading {
				p.line("  and %d more, in the report", len(section.Lines)-i)
				break
			}
			p.line("  %s", text)
		}
	}
	p.line("\n%s", result.Verdict())
	page, err := writePlan(a.out, result, outcome)
	if err != nil {
		return err
	}
	p.line("Report: %s", filepath.Join(f.out, page))
	return statusOf(outcome.Result.Verdict)
}

func writePlan(out *reports.Output, result *plan.Plan, outcome *engine.Outcome) (page string, err error) {
	recorded, err := outcome.Trace()
	if err != nil {
		return "", err
	}
	outcome.Result.Plan = "plan.html"
	if err := out.Add(&outcome.Result, recorded); err != nil {
		return "", err
	}
	if err := writePlanFiles(out, result, outcome.Result.Report); err != nil {
		return "", err
	}
	return outcome.Result.Plan, out.Flush()
}

// writeNoPlan replaces an earlier plan with a page that says why there is no plan.
func writeNoPlan(out *reports.Output, reason string) error {
	return writePlanFiles(out, plan.None(reason), "")
}

func writePlanFiles(out *reports.Output, result *plan.Plan, timeline string) error {
	html, err := result.HTML(timeline)
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(result, "", "  ")
	if err != nil {
		return fmt.Errorf("encoding the plan: %w", err)
	}
	return errors.Join(out.Replace("plan.json", plan.JSONMark, append(data, '\n')), out.Replace("plan.html", plan.HTMLMark, html))
}
