package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quorate-dev/quorate/reports"
)

// openOutput opens a command's --out folder before anything else can fail. Opening it removes the previous command's
// verdict, which could otherwise be read as this command's.
func (a *app) openOutput(root *cobra.Command, args []string) (err error) {
	cmd, rest, unknown := root.Find(args)
	if unknown != nil || cmd.Flags().Lookup("out") == nil {
		return nil //nolint:nilerr // Cobra reports an unknown command.
	}
	dir, help := scanFlags(cmd, rest)
	switch {
	case help:
	case cmd.Name() == "report":
		a.out, err = reports.OpenForMerge(dir)
	default:
		a.out, err = reports.Open(dir)
	}
	if a.planning = a.out != nil && cmd.Name() == "plan"; a.planning {
		return writeNoPlan(a.out, "The command has not finished.")
	}
	return err
}

// scanFlags finds --out and --help on a command line, even if the rest of the line is invalid.
func scanFlags(cmd *cobra.Command, args []string) (dir string, help bool) {
	cmd.InitDefaultHelpFlag()
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.AddFlagSet(cmd.Flags())
	flags.ParseErrorsAllowlist.UnknownFlags = true
	args = slices.Clone(args)
	for i, arg := range args {
		// These would end the scan, unless they are a flag's value.
		if (strings.HasPrefix(arg, "---") || strings.HasPrefix(arg, "--=")) && (i == 0 || args[i-1] != "--out") {
			args[i] = "malformed"
		}
	}
	dir = flags.Lookup("out").DefValue
	// The only error left is a last flag without its value, which cobra reports.
	_ = flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		switch flag.Name {
		case "out":
			dir = value
		case "help":
			help, _ = strconv.ParseBool(value)
		}
		return nil
	})
	return dir, help
}

// fail says in the output folder, if there is one, why the command did not pass.
func (a *app) fail(cause error) error {
	if a.out == nil {
		return nil
	}
	err := a.out.Fail(cause)
	if a.planning {
		err = cmp.Or(err, writeNoPlan(a.out, cause.Error()))
	}
	return err
}

// noVerdict ends a command that has printed why it could not judge anything.
func (a *app) noVerdict(cause error) error { return cmp.Or[error](a.fail(cause), NoVerdict) }
