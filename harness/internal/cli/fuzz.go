package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/explore"
	"github.com/quorate-dev/quorate/harness/scenario"
)

const defaultFuzzRuns = 1000

func (a *app) fuzzCommand() *cobra.Command {
	var f campaignFlags
	cmd := &cobra.Command{
		Use:   "fuzz [FILE|DIR|NAME...]",
		Short: "Run random scenarios, and shrink and save the ones that fail",
		Long: `Run random scenarios from the operator's generator. If you name scenarios, add random
edits and faults to those instead. Failures are grouped by cause. The first failure of each
group is shrunk, and saved under --out as an ordinary scenario file.`,
		Example: "  quorate fuzz --time 10m\n  quorate fuzz --controller forgets-reboot --fail-fast\n  quorate fuzz scale.yaml --runs 100000 --shard 2/8",
		RunE: func(cmd *cobra.Command, args []string) error {
			switch changed := cmd.Flags().Changed; {
			case changed("runs") && f.runs < 1:
				return fmt.Errorf("--runs is %d, and must be at least 1", f.runs)
			case changed("time") && f.time <= 0:
				return fmt.Errorf("--time is %s, and must be above zero", f.time)
			case changed("time") && !changed("runs"):
				f.runs = 0
			}
			return a.campaign(cmd, &f, args, func(ctx context.Context, subject *engine.Subject, bases []*scenario.Scenario) (*explore.Plan, error) {
				return explore.Fuzz(ctx, subject, bases, f.seed)
			})
		},
	}
	a.campaignFlags(cmd, &f)
	cmd.Flags().Int64Var(&f.seed, "seed", 1, "seed of the campaign, from which each run's seed is derived")
	cmd.Flags().IntVar(&f.runs, "runs", defaultFuzzRuns, "how many runs, in all shards together; no limit if only --time is given")
	cmd.Flags().DurationVar(&f.time, "time", 0, "start no run after this long, such as 90s or 8h")
	return cmd
}
