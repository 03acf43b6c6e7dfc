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
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/reports"
	"github.com/quorate-dev/quorate/sim/lockstep"
)

// Status is an exit status. As an error, it is one whose cause has been printed.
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
	// described is the operator that --operator names. The registry then holds no other.
	described *description.Description
	scratch   string
	// program is how the user invoked it, for commands that they can paste.
	program []string
	// out is the folder of a command that has one, and planning is set if that command is plan.
	out      *reports.Output
	planning bool
	// outDir is the path of out.
	outDir string
}

// Execute runs a command line, program name first. An error that is no Status is bad usage or input.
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

// addCompletion adds cobra's own command, which keeps the output that root has by then.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  source <(quorate completion bash)\n  quorate completion zsh --help"
}

// invocation replaces the temporary binary of `go run`, which is gone by the time a command is pasted.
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

// commandLine quotes a command of this program for a shell.
func (a *app) commandLine(args ...string) string {
	return shellescape.QuoteCommand(slices.Concat(a.program, args))
}
