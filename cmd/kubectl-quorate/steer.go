package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/admin"
)

func pauseCommand(c cluster) *cobra.Command {
	cmd := &cobra.Command{Use: "pause ROLLOUT...", Short: "Start no more nodes, and release those in progress as soon as that is safe"}
	return editing(cmd, c, "noderollout", "paused", func(ctx context.Context, api client.Client, name string) (bool, error) {
		return admin.SetPaused(ctx, api, name, true)
	})
}

func resumeCommand(c cluster) *cobra.Command {
	cmd := &cobra.Command{Use: "resume ROLLOUT...", Short: "Resume a paused rollout"}
	return editing(cmd, c, "noderollout", "resumed", func(ctx context.Context, api client.Client, name string) (bool, error) {
		return admin.SetPaused(ctx, api, name, false)
	})
}

func archiveCommand(c cluster) *cobra.Command {
	cmd := &cobra.Command{Use: "archive REVISION...", Short: "Stop all work on a revision; this cannot be undone"}
	return editing(cmd, c, "noderolloutrevision", "archived", admin.Archive)
}

// editing makes cmd apply an edit to each object named, and report as kubectl does.
func editing(cmd *cobra.Command, c cluster, resource, done string,
	edit func(context.Context, client.Client, string) (changed bool, err error),
) *cobra.Command {
	dryRun := cmd.Flags().Bool("dry-run", false, "Have the server check the change, and store nothing")
	cmd.Args = cobra.MinimumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		api, _, err := c.connect()
		if err != nil {
			return err
		}
		suffix := ""
		if *dryRun {
			api, suffix = client.NewDryRunClient(api), " (dry run)"
		}
		for _, name := range names {
			changed, err := edit(cmd.Context(), api, name)
			if err != nil {
				return err
			}
			outcome := "unchanged"
			if changed {
				outcome = done
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s.quorate.dev/%s %s%s\n", resource, name, outcome, suffix)
		}
		return nil
	}
	return cmd
}
