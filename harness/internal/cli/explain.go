package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/quorate-dev/quorate/harness/internal/explain"
	"github.com/quorate-dev/quorate/harness/internal/suite"
	"github.com/quorate-dev/quorate/reports"
	"github.com/quorate-dev/quorate/reports/trace"
)

// moment is a flag that takes a time, counted from the end of set-up. Its duration is nil until the flag is set.
type moment struct{ *time.Duration }

func (*moment) Type() string { return "time" }

func (m *moment) String() string {
	if m.Duration == nil {
		return ""
	}
	return m.Duration.String()
}

func (m *moment) Set(text string) error {
	d, err := explain.ParseMoment(text)
	m.Duration = &d
	return err
}

func (m *moment) secondsOr(unset float64) float64 {
	if m.Duration == nil {
		return unset
	}
	return m.Seconds()
}

type explainFlags struct {
	at, from, until moment
	view            explain.View
}

func explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain REPORT|TRACE [KIND [[NAMESPACE/]NAME]]",
		Short: "Print a run's timeline as text, or any object at any moment",
		Long: `Print how a run ended, what led to that, and its timeline. Given an object, print each
change to it with the old and new value of each field. With --at, print the object as it was then.
Nothing is run. Times count from the end of set-up, and #40 is a reconcile's number.`,
		Example: `  quorate explain out/pdb-stall/core-1.html
  quorate explain out/pdb-stall/core-1.html --from 70s --until 75s --all
  quorate explain out/pdb-stall/core-1.html --reconcile 40
  quorate explain out/pdb-stall/core-1.html pod data/zk-0 --at 75s`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) > 3 {
				return errors.New("name one report or trace, and at most one kind and name; see 'quorate explain --help'")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			tr, err := reports.ReadRun(args[0])
			if err != nil {
				return err
			}
			return f.print(cmd, explain.New(tr), strings.Join(args[1:], " "))
		},
	}
	flags := cmd.Flags()
	flags.Var(&f.at, "at", "print the object as it was at this time, or with no object list them all")
	flags.Var(&f.from, "from", "leave out what came before this time")
	flags.Var(&f.until, "until", "leave out what came after this time")
	flags.BoolVar(&f.view.All, "all", false, "print every event, with set-up, reads, logs and each field that changed")
	flags.BoolVar(&f.view.Logs, "logs", false, "print the operator's log among the events")
	flags.Int64Var(&f.view.Reconcile, "reconcile", 0, "print everything that this reconcile read, wrote and logged")
	for _, other := range []string{"from", "until", "all", "logs", "reconcile"} {
		cmd.MarkFlagsMutuallyExclusive("at", other)
	}
	return cmd
}

func (f *explainFlags) print(cmd *cobra.Command, run *explain.Run, object string) (err error) {
	p, view := newPrinter(cmd.OutOrStdout()), f.view
	view.From, view.Until = f.from.secondsOr(math.Inf(-1)), f.until.secondsOr(math.Inf(1))
	if object != "" {
		if view.Objects, err = run.Find(object); err != nil {
			return err
		}
	}
	// The run's recorded length is rounded, hence the margin.
	switch end := run.Result.SimulatedSeconds; {
	case max(view.From, f.at.secondsOr(0)) > end+0.002:
		return fmt.Errorf("the run ended before that, at %s", explain.Moment(end))
	case view.From > view.Until:
		return fmt.Errorf("--from is %s, which is after --until", &f.from)
	case cmd.Flags().Changed("reconcile") && !run.HasReconcile(view.Reconcile):
		return fmt.Errorf("the trace has no reconcile #%d", view.Reconcile)
	case f.at.Duration != nil && object == "":
		p.lines("", run.Inventory(f.at.Seconds()))
		return nil
	case f.at.Duration != nil:
		text, err := run.Manifests(view.Objects, f.at.Seconds())
		if err == nil {
			p.line("%s", strings.TrimSuffix(text, "\n"))
		}
		return err
	case object == "" && view.Reconcile == 0 && cmp.Or(f.from.Duration, f.until.Duration) == nil:
		printOpening(p, run)
	}
	for line := range run.Timeline(view) {
		// A pager that has quit ends the command.
		if cmd.Context().Err() != nil {
			return NoVerdict
		}
		p.line("%s", line)
	}
	return nil
}

func printOpening(p *printer, run *explain.Run) {
	r := &run.Result
	p.line("%s with %s, seed %d, on %s: %s after %s", r.Scenario, r.Controller, r.Seed, r.Backend, r.Verdict, explain.Moment(r.SimulatedSeconds))
	p.lines("", append(suite.Explain(r), suite.Losses(r)...))
	if v := reports.MainViolation(r); v != nil {
		p.lines("", append(explain.Details(v), run.LeadUp(v)...))
	}
	p.lines("note: ", r.Notes)
	if r.Replay != "" {
		p.line("replay: %s", r.Replay)
	}
	p.line("\ntimeline:")
}

// explainLine returns the command that prints a run's timeline. The run must have a report.
func (a *app) explainLine(dir string, r *trace.Result) string {
	return "explain: " + a.commandLine("explain", asArgument(filepath.Join(dir, r.Report)))
}
