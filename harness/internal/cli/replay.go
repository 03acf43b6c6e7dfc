package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/quorate-dev/quorate/harness/internal/suite"
)

func (a *app) replayCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "replay FILE|DIR...",
		Short: "Run saved failures again, exactly",
		Long: `Run each saved failure with the controller and seed that it names, and write its report.
The exit status is 1 while it still fails, 0 once it is fixed, and 3 if one of its
steps no longer fires. With --backend envtest, it is tried on a real API server.`,
		Example: "  quorate replay out/failures/core-quorumsafety-3fa9c1.yaml\n  quorate replay scenarios/failures",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a saved failure to replay; see 'quorate replay --help'")
			}
			jobs, err := a.plan(args, f.backend, suite.Options{Controller: f.controller})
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
	cmd.Flags().StringVar(&f.out, "out", "out", "folder for the reports")
	return cmd
}
