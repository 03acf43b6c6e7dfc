package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/clock"
	"github.com/quorate-dev/quorate/core/internal/fleet"
	"github.com/quorate-dev/quorate/core/internal/spec"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// dependency is a rollout that goes first. Its view is nil if it is missing, or its present spec has yet to be through a pass.
type dependency struct {
	v1alpha1.Dependency
	missing bool
	view    *fleet.View
	// recorded are the failures that its latest revision remembers.
	recorded []v1alpha1.FailedNode
}

// readDependencies reads them live, so that one which was edited together with its dependant is not taken for finished.
func (c *Controller) readDependencies(ctx context.Context, rollout *v1alpha1.NodeRollout) ([]dependency, error) {
	all := make([]dependency, len(rollout.Spec.DependsOn))
	for i, ref := range rollout.Spec.DependsOn {
		other := &v1alpha1.NodeRollout{}
		err := c.Live.Get(ctx, client.ObjectKey{Name: ref.Name}, other)
		if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading rollout %s, which %s depends on: %w", ref.Name, rollout.Name, err)
		}
		all[i] = dependency{Dependency: ref, missing: err != nil || other.DeletionTimestamp != nil}
		switch m := c.rollouts[ref.Name]; {
		case all[i].missing:
		case !m.matches(other) || m.view == nil:
			c.inbox.wakeRollout(ref.Name, batchDelay)
		default:
			latest, name := &v1alpha1.NodeRolloutRevision{}, v1alpha1.RevisionName(ref.Name, m.view.Target.Revision)
			if err := c.Live.Get(ctx, client.ObjectKey{Name: name}, latest); client.IgnoreNotFound(err) != nil {
				return nil, fmt.Errorf("reading revision %s: %w", name, err)
			}
			all[i].view, all[i].recorded = m.view, latest.Status.FailedNodes
		}
	}
	return all, nil
}

func anyUnreconciled(all []dependency) bool {
	return slices.ContainsFunc(all, func(d dependency) bool { return !d.missing && d.view == nil })
}

// blockingDependency says which dependency holds a node back or, with no name, every node.
func (c *Controller) blockingDependency(all []dependency, node string) nodestate.Cause {
	for _, d := range all {
		cause := nodestate.Cause{Reason: v1alpha1.ReasonDependencyNotReady, Message: "waiting for rollout " + d.Name + " to finish"}
		switch {
		case d.missing:
			return nodestate.Cause{Reason: v1alpha1.ReasonDependencyNotFound, Message: "spec.dependsOn names rollout " + d.Name + ", which does not exist"}
		case d.view == nil || d.view.Target.Revision == 0:
			return cause
		case d.Scope != v1alpha1.ScopeSameNode:
			if c.hasFailures(d) {
				cause.Message = "rollout " + d.Name + ", which it depends on, has failed nodes"
				return cause
			}
			// A rollout that repeats may never be without a node that is due again.
			if d.view.Updated()+d.view.Repeating < d.view.Nodes() {
				return cause
			}
		default:
			if n, pending := d.view.Candidate(node); pending && (!n.Repeats || n.InstallerRan) {
				cause.Message += " the node"
				return cause
			}
		}
	}
	return nodestate.Cause{}
}

// hasFailures reports whether a dependency has a failed node that is still there, or so many that were deleted as to stop it.
func (c *Controller) hasFailures(d dependency) bool {
	failures := c.failures(d.view, d.recorded)
	return slices.ContainsFunc(failures, c.exists) || len(failures) >= decision.MaxFailures(d.view.Spec, spec.Budget(d.view.Spec.MaxUnavailable, d.view.Nodes()))
}

// awaitSurvival names a dependency whose first finished node has not yet stayed up
// for decision.SurvivalPeriod, and returns the time left.
func awaitSurvival(all []dependency) (nodestate.Cause, time.Duration) {
	for _, d := range all {
		if d.view == nil || d.Scope == v1alpha1.ScopeSameNode || !decision.InterruptFor(d.view.Spec, nodestate.Content{}, d.view.Target.Content).Needed() {
			continue
		}
		if left := clock.Until(d.view.FirstFinished.Add(decision.SurvivalPeriod)); left > 0 && left <= decision.SurvivalPeriod {
			return nodestate.Cause{Reason: v1alpha1.ReasonDependencyNotReady, Message: "waiting to see that the nodes of rollout " + d.Name + " stay up"}, left
		}
	}
	return nodestate.Cause{}, 0
}

// cycle says how a rollout comes to depend on itself, if it does.
func (c *Controller) cycle(name string) nodestate.Cause {
	seen := map[string]bool{}
	var search func(path []string) []string
	search = func(path []string) []string {
		last := path[len(path)-1]
		if last == name && len(path) > 1 {
			return path
		}
		if seen[last] || c.rollouts[last] == nil {
			return nil
		}
		seen[last] = true
		for _, d := range c.rollouts[last].spec.Source.DependsOn {
			if found := search(append(path, d.Name)); found != nil {
				return found
			}
		}
		return nil
	}
	if path := search([]string{name}); path != nil {
		return nodestate.Cause{Reason: v1alpha1.ReasonDependencyCycle, Message: clip("spec.dependsOn has a cycle: " + strings.Join(path, ", "))}
	}
	return nodestate.Cause{}
}

// wakeOthers queues the other rollouts after a change to this one, which can affect their budgets and their dependencies.
func (c *Controller) wakeOthers(name string) {
	for _, other := range sorted(c.rollouts) {
		if other == name {
			continue
		}
		c.inbox.wakeRollout(other, batchDelay)
		if slices.ContainsFunc(c.rollouts[other].spec.Source.DependsOn, func(d v1alpha1.Dependency) bool { return d.Name == name }) {
			c.wakeHeld(other)
		}
	}
}
