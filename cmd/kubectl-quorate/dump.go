package main

import (
	"bufio"
	"cmp"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/core/admin"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/internal/scrub"
)

func dumpCommand(c cluster) *cobra.Command {
	return &cobra.Command{
		Use:   "dump",
		Short: "Print the cluster's objects for quorate plan, without the fields that may hold secrets",
		Long: "Print the nodes, pods, workloads, budgets, volumes and rollouts of every namespace, and which kinds were listed.\n" +
			"Variables, arguments, config, messages and most annotations are replaced. It reads no Secret, and the operator need not be installed.",
		Example: "  kubectl quorate dump > dump.yaml\n  kubectl quorate dump | quorate plan - rollout.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			api, _, err := c.connect()
			if err != nil {
				return err
			}
			var scrubber scrub.Scrubber
			dump := admin.Dump{Namespace: cmp.Or(*c.Namespace, v1alpha1.DefaultNamespace), Scrub: func(obj *unstructured.Unstructured) {
				scrubber.Object(obj)
				scrubber.Notes(obj)
			}}
			out := bufio.NewWriter(cmd.OutOrStdout())
			return errors.Join(dump.Write(cmd.Context(), api, out), out.Flush())
		},
	}
}
