package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Reset gives held nodes back, lifts the operator's own cordons, and removes
// metadata that is malformed or whose rollout is gone.
type Reset struct {
	// Rollout and Nodes narrow it; the zero value resets everything.
	Rollout string
	Nodes   []string
	// Namespace is where the operator's pods run.
	Namespace string
	// Forget also removes sound records, so that the nodes are installed and interrupted again.
	Forget bool
	// Force is for when no operator runs. It lets go of nodes whose interrupt may
	// be under way, and removes the finalizer of rollouts that are being deleted.
	Force bool
}

// Change is what a reset does to one object, in words.
type Change struct {
	Object  string
	Actions []string
}

func (c Change) String() string { return c.Object + ": " + strings.Join(c.Actions, "; ") }

// Plan says what Apply would do now. It writes nothing.
func (r Reset) Plan(ctx context.Context, c client.Client) ([]Change, error) {
	return r.run(ctx, c, func(client.Object, client.Patch) error { return nil })
}

// Apply resets, and says what it did. A failure on one node does not stop the others.
func (r Reset) Apply(ctx context.Context, c client.Client) ([]Change, error) {
	return r.run(ctx, c, func(object client.Object, patch client.Patch) error { return c.Patch(ctx, object, patch) })
}

type writer func(client.Object, client.Patch) error

func (r Reset) run(ctx context.Context, c client.Reader, write writer) ([]Change, error) {
	// Nodes come first: a rollout that a node names is then either listed or truly gone.
	nodes, err := listNodes(ctx, c)
	if err != nil {
		return nil, err
	}
	rollouts, err := existingRollouts(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := r.checkNames(nodes, rollouts); err != nil {
		return nil, err
	}
	live := map[string]bool{}
	for i := range rollouts {
		live[rollouts[i].Name] = !r.Force || rollouts[i].DeletionTimestamp == nil
	}

	var changes []Change
	var errs []error
	for i := range nodes {
		if len(r.Nodes) > 0 && !slices.Contains(r.Nodes, nodes[i].Name) {
			continue
		}
		actions, err := r.resetNode(ctx, c, write, &nodes[i], live)
		if err != nil {
			errs = append(errs, fmt.Errorf("resetting node %s: %w", nodes[i].Name, err))
		} else if len(actions) > 0 {
			changes = append(changes, Change{Object: "node/" + nodes[i].Name, Actions: actions})
		}
	}
	// A finalizer goes only once every node has been given back.
	if len(errs) > 0 || !r.Force || len(r.Nodes) > 0 {
		return changes, errors.Join(errs...)
	}
	finalized, err := r.finalize(write, rollouts)
	return append(changes, finalized...), err
}

// noSuchKind recognizes the error that follows the removal of the CRDs. Nodes may still need a reset then.
func noSuchKind(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }

func (r Reset) covers(rollout string) bool { return r.Rollout == "" || r.Rollout == rollout }

func (r Reset) checkNames(nodes []corev1.Node, rollouts []v1alpha1.NodeRollout) error {
	for _, name := range r.Nodes {
		if !slices.ContainsFunc(nodes, func(n corev1.Node) bool { return n.Name == name }) {
			return fmt.Errorf("there is no node %s", name)
		}
	}
	if r.Rollout == "" ||
		slices.ContainsFunc(rollouts, func(o v1alpha1.NodeRollout) bool { return o.Name == r.Rollout }) ||
		slices.ContainsFunc(nodes, func(n corev1.Node) bool { return slices.Contains(nodestate.Rollouts(&n), r.Rollout) }) {
		return nil
	}
	return fmt.Errorf("there is no rollout %s, and no node has a trace of one", r.Rollout)
}

func (r Reset) resetNode(ctx context.Context, c client.Reader, write writer, node *corev1.Node, live map[string]bool) (actions []string, err error) {
	stale := false
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if stale {
			fresh := &corev1.Node{}
			if err := c.Get(ctx, client.ObjectKeyFromObject(node), fresh); err != nil {
				return err
			}
			node = fresh
		}
		stale = true
		hasPods, err := r.hasPods(ctx, c, node)
		if err != nil {
			return err
		}
		edited := node.DeepCopy()
		if actions = r.edit(edited, hasPods, live); len(actions) == 0 {
			return nil
		}
		return write(edited, client.MergeFromWithOptions(node, client.MergeFromWithOptimisticLock{}))
	})
	return actions, client.IgnoreNotFound(err)
}

func (r Reset) hasPods(ctx context.Context, c client.Reader, node *corev1.Node) (bool, error) {
	if !nodestate.Held(node) {
		return false, nil
	}
	var pods corev1.PodList
	if err := c.List(ctx, &pods, client.InNamespace(r.Namespace), client.HasLabels{v1alpha1.LabelStage},
		client.MatchingFields{"spec.nodeName": node.Name}); err != nil {
		return false, fmt.Errorf("listing the operator's pods: %w", err)
	}
	return len(pods.Items) > 0, nil
}

func (r Reset) finalize(write writer, rollouts []v1alpha1.NodeRollout) ([]Change, error) {
	var changes []Change
	for i := range rollouts {
		rollout := rollouts[i].DeepCopy()
		if rollout.DeletionTimestamp == nil || !r.covers(rollout.Name) || !controllerutil.RemoveFinalizer(rollout, v1alpha1.Finalizer) {
			continue
		}
		err := write(rollout, client.MergeFromWithOptions(&rollouts[i], client.MergeFromWithOptimisticLock{}))
		if client.IgnoreNotFound(err) != nil {
			return changes, fmt.Errorf("removing the finalizer of rollout %s: %w", rollout.Name, err)
		}
		changes = append(changes, Change{Object: "noderollout/" + rollout.Name, Actions: []string{"remove the finalizer"}})
	}
	return changes, nil
}
