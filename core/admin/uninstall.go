package admin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Uninstall makes it safe to remove the operator. It deletes every rollout, waits for the
// operator to give their nodes back, and then removes whatever is left on nodes.
type Uninstall struct {
	// Namespace is where the operator's pods run.
	Namespace string
	// Timeout bounds the wait for the operator, and Poll is the time between looks.
	Timeout, Poll time.Duration
}

// errRecreated ends the wait at once, since whatever made a rollout would make it again.
var errRecreated = errors.New("was created during the uninstall: stop whatever applies it, and try again")

// Apply says what it removed after the operator had finished. It takes no node from a rollout
// that still exists, so after an error the operator can carry on.
func (u Uninstall) Apply(ctx context.Context, c client.Client) ([]Change, error) {
	// An API server may be away for a while, as when its own node is the one that reboots.
	deadline := time.Now().Add(u.Timeout)
	if err := u.until(ctx, deadline, func() error { return deleteRollouts(ctx, c) }); err != nil {
		return nil, err
	}
	if err := u.until(ctx, deadline, func() error { return rolloutsAreGone(ctx, c) }); err != nil {
		return nil, errors.Join(err, heldNodes(ctx, c))
	}
	changes, err := Reset{Namespace: u.Namespace, Force: true}.Apply(ctx, c)
	if err != nil {
		return changes, err
	}
	return changes, rolloutsAreGone(ctx, c)
}

func (u Uninstall) until(ctx context.Context, deadline time.Time, try func() error) error {
	for {
		err := try()
		if err == nil || errors.Is(err, errRecreated) {
			return err
		}
		if !time.Now().Before(deadline) {
			return fmt.Errorf("after %s: %w", u.Timeout, err)
		}
		select {
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), err)
		case <-time.After(u.Poll):
		}
	}
}

func existingRollouts(ctx context.Context, c client.Reader) ([]v1alpha1.NodeRollout, error) {
	var rollouts v1alpha1.NodeRolloutList
	if err := c.List(ctx, &rollouts); err != nil && !noSuchKind(err) {
		return nil, fmt.Errorf("listing rollouts: %w", err)
	}
	return rollouts.Items, nil
}

func deleteRollouts(ctx context.Context, c client.Client) error {
	rollouts, err := existingRollouts(ctx, c)
	if err != nil {
		return err
	}
	for i := range rollouts {
		if err := c.Delete(ctx, &rollouts[i]); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting rollout %s: %w", rollouts[i].Name, err)
		}
	}
	return nil
}

func rolloutsAreGone(ctx context.Context, c client.Reader) error {
	rollouts, err := existingRollouts(ctx, c)
	if err != nil || len(rollouts) == 0 {
		return err
	}
	var names []string
	for i := range rollouts {
		if rollouts[i].DeletionTimestamp == nil {
			return fmt.Errorf("rollout %s %w", rollouts[i].Name, errRecreated)
		}
		names = append(names, rollouts[i].Name)
	}
	return fmt.Errorf("these rollouts are still being deleted: %s", strings.Join(names, ", "))
}

// heldNodes has an error for each node that has not been given back.
func heldNodes(ctx context.Context, c client.Reader) error {
	nodes, err := listNodes(ctx, c)
	errs := []error{err}
	for i := range nodes {
		if nodestate.Held(&nodes[i]) {
			errs = append(errs, fmt.Errorf("node %s is still held by rollout %s", nodes[i].Name, printable(nodestate.Holder(&nodes[i]))))
		}
	}
	return errors.Join(errs...)
}
