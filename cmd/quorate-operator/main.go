// Command quorate-operator is the NodeRollout operator, and the agent that its pods run on nodes.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/agent/nodehost"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/daemon"
)

// version is set by the linker.
var version = "dev"

func main() {
	root := operatorCommand()
	root.AddCommand(agentCommand(), uninstallCommand())
	if err := root.ExecuteContext(signals.SetupSignalHandler()); err != nil {
		fmt.Fprintln(os.Stderr, "quorate-operator:", err)
		os.Exit(agent.ExitCode(err))
	}
}

func operatorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "quorate-operator",
		Short:             "Roll changes across nodes without breaking a quorum",
		Version:           version,
		Args:              cobra.NoArgs,
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	opts := daemon.Options{Pod: os.Getenv("POD_NAME")}
	flags := cmd.Flags()
	flags.AddGoFlag(flag.Lookup(config.KubeconfigFlagName))
	flags.StringVar(&opts.Namespace, "namespace", cmp.Or(os.Getenv("POD_NAMESPACE"), v1alpha1.DefaultNamespace), "Namespace for the operator's pods, ConfigMaps and Lease")
	flags.StringVar(&opts.AgentImage, "agent-image", "", "This program's image, for its pods on nodes; by default that of the pod $POD_NAME")
	flags.StringSliceVar(&opts.AgentPullSecrets, "agent-pull-secret", nil, "Secrets needed to pull the agent's image")
	flags.StringVar(&opts.MetricsAddress, "metrics-bind-address", ":8080", "Where to serve /metrics; 0 turns it off")
	flags.StringVar(&opts.ProbeAddress, "health-probe-bind-address", ":8081", "Where to serve /healthz and /readyz; 0 turns them off")
	flags.BoolVar(&opts.LeaderElect, "leader-elect", true, "Work only while holding the Lease")
	flags.DurationVar(&opts.LeaseDuration, "leader-elect-lease-duration", 25*time.Second, "How long a standby waits after the leader last renewed the Lease")
	format := flags.String("log-format", "json", "json or text")
	verbosity := flags.UintP("verbosity", "v", 0, "How much to log; 1 adds detail")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := setLogger(*format, *verbosity); err != nil {
			return err
		}
		server, err := config.GetConfig()
		if err != nil {
			return fmt.Errorf("finding the cluster: %w", err)
		}
		server.UserAgent = "quorate-operator/" + version
		return daemon.Run(cmd.Context(), server, opts)
	}
	return cmd
}

func setLogger(format string, verbosity uint) error {
	opts := &slog.HandlerOptions{Level: -slog.Level(min(verbosity, 127))}
	var logger logr.Logger
	switch format {
	case "json":
		logger = logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, opts))
	case "text":
		logger = logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, opts))
	default:
		return fmt.Errorf("unknown log format %q: use json or text", format)
	}
	log.SetLogger(logger)
	klog.SetLogger(logger)
	return nil
}

func agentCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "agent",
		Short: "Carry out the order in $" + agent.OrderEnv + "; only the operator's pods run this",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			order, err := agent.ParseOrder(os.Getenv(agent.OrderEnv))
			if err != nil {
				return err
			}
			return nodehost.Run(cmd.Context(), os.Getenv(agent.NodeEnv), order)
		},
	}
}
