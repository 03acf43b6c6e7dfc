// Package cli is the quorate command line, around any set of operators.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/quorate-dev/quorate/harness/internal/description"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/explain"
	"github.com/quorate-dev/quorate/harness/internal/heap"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/reports"
	"github.com/quorate-dev/quorate/sim/lockstep"
)

// Status is an exit status. When it is returned as an error, its cause has already been printed.
type Status int

// The exit statuses.
const (
	Held Status = iota
	Violated
	BadInput
	NoVerdict
)

func (s Status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// app is what the commands share.
type app struct {
	registry *engine.Registry
	// described is the operator that --operator names. If it is set, the registry holds no other operator.
	described *description.Description
	scratch   string
	// program is how the user started this program. Printed commands begin with it.
	program []string
	// out is the output folder, for commands that have one. planning is true if the command is plan.
	out      *reports.Output
	planning bool
}

// Execute runs a command line, whose first word is the program's name. An error that is not a Status counts as bad usage or
// input.
func Execute(ctx context.Context, args []string, stdout, stderr io.Writer, operators ...plugin.Operator) Status {
	registry, err := engine.NewRegistry(operators...)
	a := &app{registry: cmp.Or(registry, &engine.Registry{}), program: invocation(args[0])}
	defer a.removeScratch()
	root := a.root()
	root.SetArgs(args[1:])
	root.SetOut(stdout)
	root.SetErr(stderr)
	addCompletion(root)
	if err = errors.Join(err, a.openOutput(root, args[1:])); err == nil {
		err = root.ExecuteContext(ctx)
	}
	if status, ok := errors.AsType[Status](err); ok || err == nil {
		return status
	}
	status := BadInput
	if interrupted(ctx, err) {
		status, err = NoVerdict, errors.New("interrupted")
	} else if _, limited := errors.AsType[*lockstep.LimitError](err); limited {
		status = NoVerdict
	}
	_, _ = fmt.Fprintf(stderr, "quorate: %s\n", explain.Printable(err.Error()))
	if failure := a.fail(err); failure != nil && !strings.Contains(err.Error(), failure.Error()) {
		_, _ = fmt.Fprintf(stderr, "quorate: %s\n", explain.Printable(failure.Error()))
	}
	return status
}

func interrupted(ctx context.Context, err error) bool {
	return ctx.Err() != nil && errors.Is(err, context.Cause(ctx))
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "quorate",
		Short: "Test a Kubernetes operator under faults, on a deterministic simulated cluster",
		Long: `Quorate runs a Kubernetes operator through scenarios of faults, checks invariants,
and explains each failure in an HTML report.

Exit status: 0 everything held, 1 something was violated, 2 bad usage or input,
3 no verdict.`,
		Example:       "  quorate init\n  quorate run\n  quorate run pdb-stall --seeds 200",
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) {
			// Pacing trades memory for speed, which pays only in commands that simulate.
			if slices.Contains([]string{"run", "replay", "fuzz", "sweep", "plan", workerCommand}, cmd.Name()) {
				heap.Pace()
			}
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.AddCommand(
		a.initCommand(),
		a.runCommand(),
		a.fuzzCommand(),
		a.sweepCommand(),
		a.replayCommand(),
		explainCommand(),
		a.workerCommand(),
		a.reportCommand(),
		a.planCommand(),
		a.validateCommand(),
		a.listCommand(),
		versionCommand(),
	)
	return root
}

// addCompletion adds cobra's completion command. Set root's output first, since the command keeps the writer that it finds.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  source <(quorate completion bash)\n  quorate completion zsh --help"
}

// invocation returns the words that start this program. The temporary binary of `go run` will be gone when the user pastes a
// command, so it is not used.
func invocation(arg0 string) []string {
	if !strings.Contains(arg0, string(os.PathSeparator)+"go-build") {
		return []string{arg0}
	}
	// An installed quorate would not know this program's operators.
	if info, ok := debug.ReadBuildInfo(); ok && info.Path != "command-line-arguments" && !strings.HasSuffix(info.Path, ".test") {
		return []string{"go", "run", info.Path}
	}
	return []string{"quorate"}
}

// asArgument keeps a path in a printed command from being read as a flag.
func asArgument(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

// commandLine quotes a command of this program for a shell.
func (a *app) commandLine(args ...string) string {
	return shellescape.QuoteCommand(slices.Concat(a.program, args))
}
