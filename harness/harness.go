package harness

import (
	"os"

	"github.com/quorate-dev/quorate/harness/internal/cli"
	"github.com/quorate-dev/quorate/harness/plugin"
)

type (
	// Operator describes an operator under test.
	Operator = plugin.Operator
	// Invariant is something that must hold in every run.
	Invariant = plugin.Invariant
	// Fault injects a fault of the operator's own.
	Fault = plugin.Fault
)

// Main runs the quorate command line for some operators. The first operator is the default. Main does not return.
func Main(operators ...Operator) {
	ctx, stop := interruptible()
	os.Exit(int(cli.Execute(ctx, os.Args, watchedOutput{os.Stdout, stop}, watchedOutput{os.Stderr, stop}, operators...)))
}
