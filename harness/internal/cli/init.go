package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quorate-dev/quorate/harness/internal/description"
	"github.com/quorate-dev/quorate/harness/internal/scaffold"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Describe a kubebuilder project, and write its first scenario",
		Long: `Write ` + description.FileName + ` from a kubebuilder project's config/default and main package, and
` + scaffold.ScenarioFile + ` from its config/samples. Nothing is overwritten.`,
		Example: "  quorate init\n  quorate init ../widgets",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := filepath.Clean(strings.Join(args, ""))
			report, err := scaffold.Write(dir)
			if err != nil {
				return err
			}
			p := newPrinter(cmd.OutOrStdout())
			for _, path := range report.Written {
				p.tagged(green, "wrote", " %s", path)
			}
			for _, path := range report.Kept {
				p.tagged(yellow, "kept", "  %s, which exists already", path)
			}
			for _, note := range report.Notes {
				p.line("note: %s", note)
			}
			p.line("\nRun the samples, and then try a fault at every point of them. The first build takes minutes.")
			for _, command := range []string{"run", "sweep"} {
				p.line("  %s", a.commandLine(command, asArgument(filepath.Join(dir, scaffold.ScenarioFile)), "--operator", asArgument(filepath.Join(dir, description.FileName))))
			}
			return nil
		},
	}
}
