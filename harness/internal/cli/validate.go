package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func (a *app) validateCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "validate FILE|DIR...",
		Short: "Check scenario files without running them",
		Long: `Check scenario files without running them, and print every problem with its file
and line. What only an API server can refuse in a manifest shows when it is run.
With --operator, the description and its manifests are checked too, and nothing is built.`,
		Example: "  quorate validate my-scenarios/\n  quorate validate --operator quorate.yaml",
		RunE: func(cmd *cobra.Command, args []string) error {
			p := newPrinter(cmd.OutOrStdout())
			if len(args) == 0 && a.described != nil {
				p.tagged(green, "ok", "  %s (%s)", a.described.File.Metadata.Name, a.described.Path)
				return nil
			} else if len(args) == 0 {
				return errors.New("name a scenario to validate; see 'quorate validate --help'")
			}
			jobs, err := a.plan(cmd, &f, args)
			if err != nil {
				return err
			}
			for i := range jobs {
				if jobs[i].Catches == "" {
					p.tagged(green, "ok", "  %s (%s)", jobs[i].Name(), jobs[i].Argument)
				}
			}
			return nil
		},
	}
	a.selectionFlags(cmd, &f)
	return cmd
}
