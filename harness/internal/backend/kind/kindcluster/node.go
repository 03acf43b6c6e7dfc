package kindcluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
)

// Node is the container behind a Kubernetes Node. Any goroutine may use it.
type Node struct {
	// Name is the Node's. Hostname is the container's, which other nodes can
	// resolve: its address may change at each start.
	Name, Hostname string
	engine         engine
}

// Exec runs a program in the node, and returns its standard output.
func (n *Node) Exec(ctx context.Context, stdin io.Reader, command ...string) ([]byte, error) {
	args := []string{"exec"}
	if stdin != nil {
		args = append(args, "--interactive")
	}
	output, err := n.engine.run(ctx, stdin, append(append(args, n.Hostname), command...)...)
	if err != nil {
		return output, fmt.Errorf("running %s in %s: %w", command[0], n.Hostname, err)
	}
	return output, nil
}

// Shell runs a fixed script. Values that vary must be passed as arguments.
func (n *Node) Shell(ctx context.Context, stdin io.Reader, script string, args ...string) ([]byte, error) {
	return n.Exec(ctx, stdin, append([]string{"sh", "-ec", script, "sh"}, args...)...)
}

// WriteFile replaces a file atomically, by renaming a hidden file, so that the kubelet never reads half of a manifest.
func (n *Node) WriteFile(ctx context.Context, path string, content []byte) error {
	const script = `dir=$(dirname -- "$1"); mkdir -p -- "$dir"; cat >"$dir/.partial"; mv -- "$dir/.partial" "$1"`
	_, err := n.Shell(ctx, bytes.NewReader(content), script, path)
	return err
}

// AddPlaceholder gives the placeholder image another name.
func (n *Node) AddPlaceholder(ctx context.Context, image string) error {
	_, err := n.Exec(ctx, nil, "ctr", "--connect-timeout", "2m", "--namespace", "k8s.io", "images", "tag", "--force", placeholderImage, image)
	return err
}

// PowerOff kills everything in the node at once.
func (n *Node) PowerOff(ctx context.Context) error {
	_, err := n.engine.run(ctx, nil, "stop", "-t", "0", n.Hostname)
	return err
}

// PowerOn starts a node that is off. It boots after this returns.
func (n *Node) PowerOn(ctx context.Context) error {
	_, err := n.engine.run(ctx, nil, "start", n.Hostname)
	return err
}

// AwaitReboot returns when the node has shut itself down to reboot, and an
// error if it stopped in any other way. It then stays off until PowerOn.
func (n *Node) AwaitReboot(ctx context.Context) error {
	// In a PID namespace, the kernel answers a reboot by ending the first process with SIGHUP.
	const rebooted = "129"
	output, err := n.engine.run(ctx, nil, "wait", n.Hostname)
	if status := strings.TrimSpace(string(output)); err == nil && status != rebooted {
		return fmt.Errorf("node %s stopped with status %s instead of rebooting", n.Name, status)
	}
	return err
}

func each(nodes []*Node, f func(*Node) error) error {
	errs := make([]error, len(nodes))
	var running sync.WaitGroup
	for i, n := range nodes {
		running.Go(func() { errs[i] = f(n) })
	}
	running.Wait()
	return errors.Join(errs...)
}
