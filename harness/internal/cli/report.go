package cli

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/quorate-dev/quorate/reports"
)

func (a *app) reportCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "report TRACE|DIR...",
		Short: "Make reports from saved traces, and merge the output of shards",
		Long: `Make the report of each trace, with one index, results.json, junit.xml and
summary.md for all. A folder is searched for the output of runs, whose results,
totals and reproducers are merged. The exit status is that of the runs, and is
never 0 if a shard is missing or was stopped early.`,
		Example: "  quorate report out/pdb-stall/core-1.trace.json.gz --out again\n  quorate report shard-*/ --out merged",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name at least one trace, or an output folder of an earlier run")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return mergeReports(newPrinter(cmd.OutOrStdout()), a.out, args, dir)
		},
	}
	cmd.Flags().StringVar(&dir, "out", "out", "folder to write to")
	return cmd
}

func mergeReports(p *printer, out *reports.Output, paths []string, dir string) error {
	totals, unread := out.Merge(paths...)
	if totals.Runs == 0 && unread != nil {
		return unread
	}
	if err := out.Flush(); err != nil {
		return errors.Join(unread, err)
	}
	if unread != nil {
		// This one is printed last, as the command's error.
		totals.Errors = totals.Errors[:len(totals.Errors)-1]
	}
	for _, gap := range totals.Gaps() {
		p.line("%s", gap)
	}
	p.line("%s. Report: %s", reports.TallyLine(&totals), filepath.Join(dir, "index.html"))
	if unread != nil {
		return unread
	}
	return statusOf(totals.Verdict())
}
