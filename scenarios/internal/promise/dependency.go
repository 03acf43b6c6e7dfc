package promise

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchDependencies checks DependenciesFirst: no node is started, cordoned or installed before the
// rollouts in dependsOn have finished. Status reports a dependency that is missing or circular.
func watchDependencies(run *observer) {
	seen, counts, failures := run.visibility(), trackNodeCounts(run), trackFailedNodes(run)
	// unfinishedSince is since when each rollout has had unfinished nodes.
	// Core reads other nodes from its cache, so it learns of them late.
	unfinishedSince := map[string]time.Time{}
	// lastUnfinished names the unfinished node that was last found for each
	// rollout. Checking it first saves a scan of the fleet at each change.
	lastUnfinished := map[string]string{}
	hasUnfinishedNode := func(r *v1alpha1.NodeRollout, rev *v1alpha1.NodeRolloutRevision) bool {
		if node := getNode(run, lastUnfinished[r.Name]); selects(selectorOf(run, &r.Spec.NodeSelector), node) && lacksRevision(node, rev) && !dueAgain(run, r, node) {
			return true
		}
		// Nodes mostly finish in the order of their names, so the last stays unfinished for longest.
		for _, node := range slices.Backward(pendingNodes(run, r)) {
			if !dueAgain(run, r, node) {
				lastUnfinished[r.Name] = node.Name
				return true
			}
		}
		return false
	}
	review := func(*kube.Change) {
		for name, count := range counts {
			r := getRollout(run, name)
			if rev := latestRevision(run, r); rev != nil && (count.atRevision[rev.Spec.Revision] == count.nodes || !hasUnfinishedNode(r, rev)) {
				delete(unfinishedSince, name)
			} else if unfinishedSince[name].IsZero() {
				unfinishedSince[name] = run.Now()
			}
		}
	}
	dependent := false
	on(run, rolloutKind, func(c *kube.Change, _, after *v1alpha1.NodeRollout) {
		if dependent = dependent || after != nil && len(after.Spec.DependsOn) > 0; after == nil {
			delete(unfinishedSince, c.Key.Name)
		}
	})
	for _, kind := range []schema.GroupKind{rolloutKind, revisionKind, kube.NodeKind} {
		run.OnChange(kind, func(c *kube.Change) {
			if dependent {
				review(c)
			}
		})
	}
	// firstFinished is when the first node finished each revision without being skipped.
	// If that node is deleted, a restarted controller no longer knows the time.
	firstFinished := map[types.UID]time.Time{}
	var restarted time.Time
	onFinish(run, func(rn rolloutNode, n int64, node *corev1.Node) {
		if record := recordOn(run, node, rn.rollout); !record.Skipped && getRevision(run, rn.rollout, n) != nil {
			firstFinished[getRevision(run, rn.rollout, n).UID] = cmp.Or(firstFinished[getRevision(run, rn.rollout, n).UID], run.Now())
		}
	})
	onEvent(run, func(*kube.ControllerState) { restarted = run.Now() })
	whyAhead := func(world view, r *v1alpha1.NodeRollout, node *corev1.Node, reconcile int64) string {
		for _, d := range r.Spec.DependsOn {
			run.Tested()
			switch other := getRollout(world, d.Name); {
			case goneOrDeleting(other):
				return "rollout " + d.Name + ", which it depends on, did not exist"
			case latestRevision(world, other) == nil:
				return "rollout " + d.Name + " had yet to begin its latest revision"
			case d.Scope == v1alpha1.ScopeSameNode:
				if hasYetToFinish(world, other, node) && !dueAgain(world, other, node) {
					return "rollout " + d.Name + " had yet to finish that node"
				}
			case !unfinishedSince[d.Name].IsZero() && seen.mustHaveSeen(reconcile, unfinishedSince[d.Name]) && firstUnfinished(world, other) != nil:
				return fmt.Sprintf("rollout %s had yet to finish node %s", d.Name, firstUnfinished(world, other).Name)
			default:
				if lost, _ := failures.countFailed(world, other, reconcile); lost >= maxFailuresOf(other, len(selectedNodes(world, other))) && len(heldBy(world, d.Name)) == 0 {
					return fmt.Sprintf("%d nodes of rollout %s had failed", lost, d.Name)
				}
			}
		}
		return ""
	}
	startRule{
		cause:   "started ahead of a dependency",
		applies: func(s *v1alpha1.NodeRolloutSpec) bool { return len(s.DependsOn) > 0 },
		objection: func(s nodeStart) string {
			for _, d := range s.rollout.Spec.DependsOn {
				if other := getRollout(s.world, d.Name); d.Scope != v1alpha1.ScopeSameNode && other != nil && latestRevision(s.world, other) != nil {
					first, ok := firstFinished[latestRevision(s.world, other).UID]
					if ok && run.Now().Sub(first) < survivalTime-watchDelay && other.Spec.Interrupt != nil && isReboot(*other.Spec.Interrupt) && other.Generation == 1 && !restarted.After(first) {
						return fmt.Sprintf("no node of rollout %s had been finished for %s", d.Name, survivalTime)
					}
				}
			}
			return whyAhead(s.world, s.rollout, s.node, s.reconcile)
		},
	}.watch(run)
	onAction(run, func(act action) {
		now := getNode(run, act.node)
		if !dependent || now == nil {
			return
		}
		if record := recordOn(run, now, act.rollout); record.Staged == nil && !mayLeaveNodeBroken(workOn(run, now).Failure) {
			act.blame(run, "went on ahead of a dependency", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
				return whyAhead(world, r, node, act.reconcile)
			})
		}
	})
	seen.whenQuiet(shortQuiet, func() {
		for _, r := range allRollouts(run) {
			if why := whyDependencyUnexplained(run, r); why != "" {
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("With the cluster at rest, rollout %s has the reason %s, though %s.", r.Name, progressReason(r.Status.Conditions), why),
					Cause:   "dependency not explained", Objects: []kube.Key{rolloutKey(r.Name)},
				})
			}
		}
	})
}

func whyDependencyUnexplained(world view, r *v1alpha1.NodeRollout) string {
	if len(r.Spec.DependsOn) == 0 || activeRevision(world, r) == nil || r.Status.Phase == v1alpha1.PhaseFailed || !configSynced(world, r) || len(pendingNodes(world, r)) == 0 || len(heldBy(world, r.Name)) > 0 {
		return ""
	}
	if dependsOnItself(world, r) {
		return objectIf(progressReason(r.Status.Conditions) != v1alpha1.ReasonDependencyCycle, "it depends on itself")
	}
	return objectIf(goneOrDeleting(getRollout(world, r.Spec.DependsOn[0].Name)) && progressReason(r.Status.Conditions) != v1alpha1.ReasonDependencyNotFound, "the rollout that it depends on does not exist")
}

// hasYetToFinish reports whether a rollout selects a node and has not finished its latest revision there.
func hasYetToFinish(world view, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	rev := latestRevision(world, r)
	return selects(selectorOf(world, &r.Spec.NodeSelector), node) && (rev == nil || finishedRevision(node, r.Name) != rev.Spec.Revision)
}

// dueAgain reports whether a node has finished a rollout's latest
// revision before and is due to repeat it. That satisfies a dependency.
func dueAgain(world view, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	record := recordOn(world, node, r.Name)
	return record.RepeatedRevision > 0 && record.RepeatedRevision == latestRevision(world, r).Spec.Revision
}

// firstUnfinished returns a node that has never finished a rollout's latest revision, or nil.
func firstUnfinished(world view, r *v1alpha1.NodeRollout) *corev1.Node {
	for _, node := range pendingNodes(world, r) {
		if !dueAgain(world, r, node) {
			return node
		}
	}
	return nil
}

// dependencyUnproven reports whether a node of a dependency finished too recently to show that it survives the change.
func dependencyUnproven(world view, r *v1alpha1.NodeRollout, now time.Time) bool {
	return slices.ContainsFunc(r.Spec.DependsOn, func(d v1alpha1.Dependency) bool {
		other := getRollout(world, d.Name)
		return other != nil && d.Scope != v1alpha1.ScopeSameNode && (len(selectedNodes(world, other)) == 0 || slices.ContainsFunc(allNodes(world), func(node *corev1.Node) bool {
			record := recordOn(world, node, d.Name)
			return now.Sub(record.Finished) < survivalTime+watchDelay
		}))
	})
}

func dependsOnItself(world view, r *v1alpha1.NodeRollout) bool {
	reached := slices.Clone(r.Spec.DependsOn)
	for i := 0; i < len(reached); i++ {
		if reached[i].Name == r.Name {
			return true
		}
		if other := getRollout(world, reached[i].Name); other != nil && !slices.ContainsFunc(reached[:i], func(d v1alpha1.Dependency) bool { return d.Name == other.Name }) {
			reached = append(reached, other.Spec.DependsOn...)
		}
	}
	return false
}

// dependencyMayBlock reports whether a dependency may be what keeps a rollout from starting a node.
func dependencyMayBlock(world view, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	return dependencyMayBlockAll(world, r) || dependencyMayBlockNode(world, r, node.Name)
}

// dependencyMayBlockAll reports whether a dependency may be holding back every node of a rollout.
// A dependency with a node that is down may have failed.
func dependencyMayBlockAll(world view, r *v1alpha1.NodeRollout) bool {
	return dependsOnItself(world, r) || slices.ContainsFunc(r.Spec.DependsOn, func(d v1alpha1.Dependency) bool {
		other := getRollout(world, d.Name)
		if goneOrDeleting(other) || !valid(world, other) || latestRevision(world, other) == nil {
			return true
		}
		return d.Scope != v1alpha1.ScopeSameNode && (len(latestRevision(world, other).Status.FailedNodes) > 0 || slices.ContainsFunc(heldBy(world, other.Name), hasFailure) ||
			slices.ContainsFunc(selectedNodes(world, other), func(n *corev1.Node) bool {
				return hasYetToFinish(world, other, n) && !dueAgain(world, other, n) || recordFromNewerRelease(n, other.Name) || !kube.NodeReady(n)
			}))
	})
}

// dependencyMayBlockNode reports whether a dependency with the scope SameNode has yet to finish a node.
// Ask only if dependencyMayBlockAll is false, since it assumes that every dependency has a latest revision.
func dependencyMayBlockNode(world view, r *v1alpha1.NodeRollout, name string) bool {
	return slices.ContainsFunc(r.Spec.DependsOn, func(d v1alpha1.Dependency) bool {
		other, n := getRollout(world, d.Name), getNode(world, name)
		return d.Scope == v1alpha1.ScopeSameNode && selects(selectorOf(world, &other.Spec.NodeSelector), n) &&
			(hasYetToFinish(world, other, n) && (!dueAgain(world, other, n) || recordOn(world, n, other.Name).Unfinished) || recordFromNewerRelease(n, other.Name))
	})
}
