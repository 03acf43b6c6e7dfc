package cli

import (
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/quorate-dev/quorate/harness/internal/suite"
)

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the built-in scenarios and controllers",
		Example: "  quorate list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			library, err := suite.Library(a.registry)
			if err != nil {
				return err
			}
			w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			p := newPrinter(w)
			p.line("SCENARIO\tDESCRIPTION")
			for _, s := range library {
				p.line("%s\t%s", s.Name(), firstSentence(s.Description))
			}
			p.line("\nCONTROLLER\tDESCRIPTION")
			for _, op := range a.registry.Operators() {
				p.line("%s\t%s", op.Name, firstSentence(op.Description))
			}
			return w.Flush()
		},
	}
	a.operatorFlag(cmd, nil)
	return cmd
}

func firstSentence(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if i := strings.Index(text, ". "); i >= 0 {
		return text[:i+1]
	}
	return text
}
