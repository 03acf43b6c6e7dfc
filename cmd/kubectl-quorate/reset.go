package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/quorate-dev/quorate/core/admin"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
)

func resetCommand(c cluster) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reset [ROLLOUT] [--node NODE]... | --all",
		Short: "Release the nodes that rollouts hold, and remove leftover or malformed metadata",
		Long: "Release the nodes that rollouts hold, lift the operator's own cordons, and remove leftover or malformed metadata.\n" +
			"A node that still needs the change then starts from the beginning, unless its rollout is paused.",
		Example: "  kubectl quorate reset kernel --dry-run\n  kubectl quorate reset --node worker-3 --confirm",
		Args:    cobra.MaximumNArgs(1),
	}
	var reset admin.Reset
	flags := cmd.Flags()
	flags.StringSliceVar(&reset.Nodes, "node", nil, "Reset only these nodes")
	flags.BoolVar(&reset.Forget, "forget", false, "Also forget what is installed, so that the nodes are installed and interrupted again")
	flags.BoolVar(&reset.Force, "force", false, "Use only when no operator runs: release nodes that may be rebooting, and remove the finalizers of deleted rollouts")
	all := flags.Bool("all", false, "Reset every rollout on every node")
	dryRun := flags.Bool("dry-run", false, "Only say what would be done")
	confirm := flags.Bool("confirm", false, "Do not ask first")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			reset.Rollout = args[0]
		}
		if narrowed := reset.Rollout != "" || len(reset.Nodes) > 0; narrowed == *all {
			return errors.New("name a rollout, or nodes with --node, or both; or else pass --all alone")
		}
		reset.Namespace = cmp.Or(*c.Namespace, v1alpha1.DefaultNamespace)
		api, _, err := c.connect()
		if err != nil {
			return err
		}
		if *dryRun || !*confirm {
			plan, err := reset.Plan(cmd.Context(), api)
			if err = show(cmd, "A reset would do this:", plan, err); err != nil || *dryRun || len(plan) == 0 {
				return err
			}
			if err := ask(cmd); err != nil {
				return err
			}
		}
		done, err := reset.Apply(cmd.Context(), api)
		return show(cmd, "The reset did this:", done, err)
	}
	return cmd
}

func show(cmd *cobra.Command, heading string, changes []admin.Change, err error) error {
	switch {
	case len(changes) > 0:
		fmt.Fprintln(cmd.OutOrStdout(), heading)
	case err == nil:
		fmt.Fprintln(cmd.OutOrStdout(), "Nothing to reset.")
	}
	for _, change := range changes {
		fmt.Fprintf(cmd.OutOrStdout(), "  %s\n", change)
	}
	return err
}

func ask(cmd *cobra.Command) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return errors.New("nothing was changed: pass --confirm to go ahead")
	}
	fmt.Fprint(cmd.OutOrStdout(), "Go ahead? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // The end of input is a no.
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-cmd.Context().Done():
	}
	return errors.New("nothing was changed")
}
