package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/explore"
	"github.com/quorate-dev/quorate/harness/scenario"
)

func (a *app) sweepCommand() *cobra.Command {
	var f campaignFlags
	cmd := &cobra.Command{
		Use:   "sweep FILE|DIR|NAME...",
		Short: "Try a fault at every point of a scenario, and compare the final states",
		Long: `Run a scenario once without faults, and then once for each point at which a fault could
happen: a crash after each write, each write failing or losing its reply, a restart with
each stale cache, a cache that lags, and more. Every run must keep the invariants and end
in the same state as the first, so the scenario needs no expectations.`,
		Example: "  quorate sweep scale.yaml\n  quorate sweep pdb-stall --controller forgets-reboot",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a scenario to sweep; see 'quorate sweep --help'")
			}
			return a.campaign(cmd, &f, args, func(ctx context.Context, subject *engine.Subject, bases []*scenario.Scenario) (*explore.Plan, error) {
				return explore.Sweep(ctx, subject, bases, givenSeed(cmd, &f.seed))
			})
		},
	}
	a.campaignFlags(cmd, &f)
	cmd.Flags().Int64Var(&f.seed, "seed", 1, "seed of every run, in place of the scenario's")
	return cmd
}
