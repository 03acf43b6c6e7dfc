package kindcluster

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kindconfigs "github.com/quorate-dev/quorate/kind-configs"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// placeholderImage is made in each node by prepare-node.sh.
	placeholderImage = "localhost/quorate/placeholder:v1"
	readyTimeout     = 5 * time.Minute
)

func (c *Cluster) setUpNodes(ctx context.Context, opts Options) error {
	// With no logger at all, controller-runtime prints a warning.
	api, err := client.New(c.Config, client.Options{Log: kube.NewLogger(func(*kube.Log) {})})
	if err != nil {
		return fmt.Errorf("connecting: %w", err)
	}
	if err := each(c.Workers, func(n *Node) error { return n.prepare(ctx, opts) }); err != nil {
		return err
	}
	for _, node := range opts.Nodes {
		if err := applyLabelsAndTaints(ctx, api, node); err != nil {
			return fmt.Errorf("setting up node %s: %w", node.Name, err)
		}
	}
	if err := c.hideControlPlane(ctx, api); err != nil {
		return fmt.Errorf("hiding the control plane's node: %w", err)
	}
	return nil
}

func (n *Node) prepare(ctx context.Context, opts Options) error {
	const dir = "/kind/quorate/"
	for _, name := range []string{"pack-image.sh", "placeholder.sh", "prepare-node.sh"} {
		script, err := kindconfigs.Files().ReadFile(name)
		if err != nil {
			return err
		}
		if err := n.WriteFile(ctx, dir+name, script); err != nil {
			return err
		}
	}
	if n.engine == docker {
		// kind has Docker restart a node that exits, and here the harness decides when.
		if _, err := n.engine.run(ctx, nil, "update", "--restart=no", n.Hostname); err != nil {
			return err
		}
	}
	seconds := strconv.FormatFloat(opts.PodStop.Seconds(), 'f', 3, 64)
	if _, err := n.Exec(ctx, nil, "bash", dir+"prepare-node.sh", placeholderImage, seconds); err != nil {
		return err
	}
	for _, path := range opts.Images {
		if err := n.load(ctx, path); err != nil {
			return fmt.Errorf("loading %s: %w", path, err)
		}
	}
	return nil
}

func (n *Node) load(ctx context.Context, path string) error {
	archive, err := os.Open(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	_, err = n.Exec(ctx, archive, "ctr", "--namespace", "k8s.io", "images", "import", "-")
	return err
}

// applyLabelsAndTaints waits for a node to be ready, and then edits it through
// the API, because a kubelet may not set every label itself.
func applyLabelsAndTaints(ctx context.Context, api client.Client, want *corev1.Node) error {
	node := &corev1.Node{}
	err := wait.PollUntilContextTimeout(ctx, time.Second/2, readyTimeout, true, func(ctx context.Context) (bool, error) {
		err := api.Get(ctx, client.ObjectKeyFromObject(want), node)
		return err == nil && ready(node), client.IgnoreNotFound(err)
	})
	if err != nil {
		return fmt.Errorf("waiting for it to be Ready: %w", err)
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if err := api.Get(ctx, client.ObjectKeyFromObject(want), node); err != nil {
			return err
		}
		maps.Copy(node.Labels, want.Labels)
		node.Spec.Taints = append(node.Spec.Taints, want.Spec.Taints...)
		return api.Update(ctx, node)
	})
}

func ready(node *corev1.Node) bool {
	return kube.NodeReady(node) && !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady })
}

// hideControlPlane leaves its containers running but removes its Node, as a
// managed cluster does. No selector can then lead an operator to reboot it.
func (c *Cluster) hideControlPlane(ctx context.Context, api client.Client) error {
	name := c.controlPlane.Hostname
	if _, err := c.controlPlane.Exec(ctx, nil, "systemctl", "stop", "kubelet"); err != nil {
		return err
	}
	node := &corev1.Node{}
	node.Name = name
	if err := api.Delete(ctx, node); err != nil {
		return err
	}
	var pods corev1.PodList
	if err := api.List(ctx, &pods, client.MatchingFields{"spec.nodeName": name}); err != nil {
		return err
	}
	for i := range pods.Items {
		if err := api.Delete(ctx, &pods.Items[i], client.GracePeriodSeconds(0)); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
