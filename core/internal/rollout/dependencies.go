package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/fleet"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// dependency is a rollout that goes first. Its view is nil if it is missing, or its present spec has yet to be through a pass.
type dependency struct {
	v1alpha1.Dependency
	missing bool
	view    *fleet.View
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
		if m := c.rollouts[ref.Name]; !all[i].missing && m.describes(other) && m.view != nil {
			all[i].view = m.view
		} else if !all[i].missing {
			c.inbox.wakeRollout(ref.Name, gather)
		}
	}
	return all, nil
}

func undecided(all []dependency) bool {
	return slices.ContainsFunc(all, func(d dependency) bool { return !d.missing && d.view == nil })
}

// awaited says which dependency holds a node back or, with no name, every node.
func (c *Controller) awaited(all []dependency, node string) nodestate.Cause {
	for _, d := range all {
		cause := nodestate.Cause{Reason: v1alpha1.ReasonDependencyNotReady, Message: "waiting for rollout " + d.Name + " to finish"}
		switch {
		case d.missing:
			return nodestate.Cause{Reason: v1alpha1.ReasonDependencyNotFound, Message: "spec.dependsOn names rollout " + d.Name + ", which does not exist"}
		case d.view == nil || d.view.Target.Revision == 0:
			return cause
		case d.Scope != v1alpha1.ScopeSameNode:
			if !d.view.Done() || len(c.failures(d.view, nil)) > 0 {
				return cause
			}
		default:
			if _, pending := d.view.Candidate(node); pending {
				cause.Message += " the node"
				return cause
			}
		}
	}
	return nodestate.Cause{}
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
		for _, d := range c.rollouts[last].dependsOn {
			if found := search(append(path, d.Name)); found != nil {
				return found
			}
		}
		return nil
	}
	if path := search([]string{name}); path != nil {
		return nodestate.Cause{Reason: v1alpha1.ReasonDependencyCycle, Message: clip("spec.dependsOn goes round in a circle: " + strings.Join(path, ", "))}
	}
	return nodestate.Cause{}
}

// wakeOthers follows a change to what a rollout wants, which bears on the others' budgets and on those that depend on it.
func (c *Controller) wakeOthers(name string) {
	for _, other := range sorted(c.rollouts) {
		if other == name {
			continue
		}
		c.inbox.wakeRollout(other, gather)
		if slices.ContainsFunc(c.rollouts[other].dependsOn, func(d v1alpha1.Dependency) bool { return d.Name == name }) {
			c.wakeHeld(other)
		}
	}
}
