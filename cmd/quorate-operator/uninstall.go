package main

import (
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/quorate-dev/quorate/core/admin"
)

func uninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall --namespace NAMESPACE",
		Short: "Delete every rollout, and wait until the operator's labels, annotations, taints and cordons are gone from all nodes; the chart's hook runs this",
		Args:  cobra.NoArgs,
	}
	uninstall := admin.Uninstall{Poll: time.Second}
	flags := cmd.Flags()
	flags.AddGoFlag(flag.Lookup(config.KubeconfigFlagName))
	flags.StringVar(&uninstall.Namespace, "namespace", "", "The operator's namespace")
	flags.DurationVar(&uninstall.Timeout, "timeout", 4*time.Minute, "How long to wait for the operator to give its nodes back")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// With no default, a bare command that is tried out deletes nothing.
		if uninstall.Namespace == "" {
			return errors.New("this deletes every rollout: name the operator's --namespace to go ahead")
		}
		log.SetLogger(logr.Discard())
		server, err := config.GetConfig()
		if err != nil {
			return fmt.Errorf("finding the cluster: %w", err)
		}
		// A call to a server that has gone silent must not use up the whole wait.
		server.Timeout = 30 * time.Second
		api, err := admin.Connect(server)
		if err != nil {
			return err
		}
		changes, err := uninstall.Apply(cmd.Context(), api)
		for _, change := range changes {
			fmt.Fprintln(cmd.OutOrStdout(), change)
		}
		if err != nil {
			return fmt.Errorf("%w\nThe operator stays installed. See what it waits for with 'kubectl quorate status', and uninstall again", err)
		}
		fmt.Fprintln(cmd.OutOrStdout(), "Every node has been given back.")
		return nil
	}
	return cmd
}
