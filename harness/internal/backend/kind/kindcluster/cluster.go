// Package kindcluster makes a kind cluster whose Nodes are exactly those asked
// for, and lets them be powered off and on. It never touches the user's kubeconfig.
package kindcluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/quorate-dev/quorate/internal/child"
)

// Options describe a cluster.
type Options struct {
	// Nodes give the workers their names, labels and taints.
	Nodes []*corev1.Node
	// Images are the paths of image archives to load into every worker.
	Images []string
	// PodStop is how long a placeholder container takes to stop.
	PodStop time.Duration
}

// Cluster is a running cluster.
type Cluster struct {
	// Config is an administrator's, and Kubeconfig the path of a file that says the same.
	Config     *rest.Config
	Kubeconfig string
	// Dir is a private directory that is removed with the cluster.
	Dir     string
	Workers []*Node

	name         string
	engine       engine
	controlPlane *Node
}

// Create returns once every worker is Ready. After an error nothing is left behind.
func Create(ctx context.Context, opts Options) (*Cluster, error) {
	definition, err := loadDefinition(opts.Nodes)
	if err != nil {
		return nil, err
	}
	for _, path := range opts.Images {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("finding an image archive: %w", err)
		}
	}
	c := &Cluster{name: "quorate-" + strings.ToLower(rand.Text()[:8])}
	if c.engine, err = findEngine(ctx); err != nil {
		return nil, err
	}
	if c.Dir, err = os.MkdirTemp("", c.name+"-"); err != nil {
		return nil, fmt.Errorf("making a folder for the cluster: %w", err)
	}
	c.Kubeconfig = filepath.Join(c.Dir, "kubeconfig")
	c.controlPlane = c.node("", "control-plane")
	for i, node := range opts.Nodes {
		// kind numbers its workers from the second on.
		role := "worker"
		if i > 0 {
			role += strconv.Itoa(i + 1)
		}
		c.Workers = append(c.Workers, c.node(node.Name, role))
	}
	if err = c.launch(ctx, definition); err == nil {
		err = c.setUpNodes(ctx, opts)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("creating kind cluster %s: %w", c.name, err), c.Delete())
	}
	return c, nil
}

func (c *Cluster) node(name, role string) *Node {
	return &Node{Name: name, Hostname: c.name + "-" + role, engine: c.engine}
}

func (c *Cluster) launch(ctx context.Context, definition *v1alpha4.Cluster) error {
	provider := c.engine.provider()
	created := make(chan error, 1)
	go func() {
		created <- provider.Create(c.name, cluster.CreateWithV1Alpha4Config(definition), cluster.CreateWithKubeconfigPath(c.Kubeconfig))
	}()
	var err error
	select {
	case err = <-created:
	case <-ctx.Done():
		// kind takes no context, but gives up when its containers go. It may not have made them yet.
		for len(created) == 0 {
			_ = provider.Delete(c.name, c.Kubeconfig)
			time.Sleep(time.Second)
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		if failed := kindexec.RunErrorForError(err); failed != nil {
			err = fmt.Errorf("%w\n%s", err, child.LastLines(failed.Output, 12))
		}
		if strings.Contains(err.Error(), "failed to pull image") {
			err = fmt.Errorf("%w\n%s", err, offlineHint)
		}
		return err
	}
	kubeconfig, err := os.ReadFile(c.Kubeconfig)
	if err != nil {
		return err
	}
	if c.Config, err = clientcmd.RESTConfigFromKubeConfig(kubeconfig); err != nil {
		return fmt.Errorf("reading %s: %w", c.Kubeconfig, err)
	}
	c.Config.QPS = -1
	return nil
}

// Gateway is the address at which the control plane reaches this machine, where the engine runs on it.
func (c *Cluster) Gateway(ctx context.Context) (string, error) {
	route, err := c.controlPlane.Shell(ctx, nil, `ip -4 route show default | cut -d' ' -f3`)
	return strings.TrimSpace(string(route)), err
}

// Delete removes the cluster's containers, volumes and files.
func (c *Cluster) Delete() error {
	// kind would wait for each node to shut down in good order.
	_ = each(append([]*Node{c.controlPlane}, c.Workers...), func(n *Node) error { return n.PowerOff(context.Background()) })
	err := c.engine.provider().Delete(c.name, c.Kubeconfig)
	if err != nil {
		err = fmt.Errorf("deleting kind cluster %s: %w", c.name, err)
	}
	return errors.Join(err, os.RemoveAll(c.Dir))
}
