// Command kubectl-quorate is the kubectl plug-in for NodeRollouts.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/quorate-dev/quorate/core/admin"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
)

func main() {
	log.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the program even while it waits for an answer.
	context.AfterFunc(ctx, stop)
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		if meta.IsNoMatchError(err) {
			fmt.Fprintln(os.Stderr, "Quorate does not seem to be installed in this cluster.")
		}
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-quorate",
		Short:         "Show, pause, resume and reset NodeRollouts",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl quorate"},
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	c := cluster{genericclioptions.NewConfigFlags(true)}
	c.AddFlags(root.PersistentFlags())
	root.PersistentFlags().Lookup("namespace").Usage = "The operator's namespace (default " + v1alpha1.DefaultNamespace + ")"
	root.AddCommand(statusCommand(c), pauseCommand(c), resumeCommand(c), archiveCommand(c), resetCommand(c), dumpCommand(c))
	return root
}

// cluster is the one that kubectl's usual flags select.
type cluster struct{ *genericclioptions.ConfigFlags }

func (c cluster) connect() (client.Client, *rest.Config, error) {
	config, err := c.ToRESTConfig()
	if err != nil {
		return nil, nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	// The server's own fairness is limit enough, and a reset may touch every node.
	config.QPS = -1
	api, err := admin.Connect(config)
	if err != nil {
		return nil, nil, err
	}
	return client.WithFieldOwner(api, "kubectl-quorate"), config, nil
}
