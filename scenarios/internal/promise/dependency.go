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

// watchDependencies is DependenciesFirst: no node is started, cordoned or installed ahead
// of a rollout that has to go first, and status names one that is missing or goes round in a circle.
func watchDependencies(run *observer) {
	seen, counts, failures := run.sight(), takeCensus(run), trackCasualties(run)
	// owing is since when each rollout has had nodes to finish. Core learns of other nodes from its cache.
	owing := map[string]time.Time{}
	// witness names a node that each rollout was last found to owe. Checking it first saves a scan of the fleet at each change.
	witness := map[string]string{}
	owesSome := func(r *v1alpha1.NodeRollout, rev *v1alpha1.NodeRolloutRevision) bool {
		if node := getNode(run, witness[r.Name]); selects(selectorOf(run, &r.Spec.NodeSelector), node) && lacks(node, rev) && !dueAgain(run, r, node) {
			return true
		}
		// Nodes mostly finish in the order of their names, so the last is owed for longest.
		for _, node := range slices.Backward(pending(run, r)) {
			if !dueAgain(run, r, node) {
				witness[r.Name] = node.Name
				return true
			}
		}
		return false
	}
	review := func(*kube.Change) {
		for name, count := range counts {
			r := getRollout(run, name)
			if rev := latest(run, r); rev != nil && (count.having[rev.Spec.Revision] == count.nodes || !owesSome(r, rev)) {
				delete(owing, name)
			} else if owing[name].IsZero() {
				owing[name] = run.Now()
			}
		}
	}
	dependent := false
	on(run, rolloutKind, func(c *kube.Change, _, after *v1alpha1.NodeRollout) {
		if dependent = dependent || after != nil && len(after.Spec.DependsOn) > 0; after == nil {
			delete(owing, c.Key.Name)
		}
	})
	for _, kind := range []schema.GroupKind{rolloutKind, revisionKind, kube.NodeKind} {
		run.OnChange(kind, func(c *kube.Change) {
			if dependent {
				review(c)
			}
		})
	}
	// rebooted is when the first node finished each revision, skipped ones aside. A restart forgets it if that node has gone.
	rebooted := map[types.UID]time.Time{}
	var restarted time.Time
	onFinish(run, func(j job, n int64, node *corev1.Node) {
		if record := recordOn(run, node, j.rollout); !record.Skipped && getRevision(run, j.rollout, n) != nil {
			rebooted[getRevision(run, j.rollout, n).UID] = cmp.Or(rebooted[getRevision(run, j.rollout, n).UID], run.Now())
		}
	})
	onEvent(run, func(*kube.ControllerState) { restarted = run.Now() })
	ahead := func(world view, r *v1alpha1.NodeRollout, node *corev1.Node, reconcile int64) string {
		for _, d := range r.Spec.DependsOn {
			run.Tested()
			switch other := getRollout(world, d.Name); {
			case retired(other):
				return "rollout " + d.Name + ", which it depends on, did not exist"
			case latest(world, other) == nil:
				return "rollout " + d.Name + " had yet to begin its latest revision"
			case d.Scope == v1alpha1.ScopeSameNode:
				if owes(world, other, node) && !dueAgain(world, other, node) {
					return "rollout " + d.Name + " had yet to finish that node"
				}
			case !owing[d.Name].IsZero() && seen.knew(reconcile, owing[d.Name]) && firstOwed(world, other) != nil:
				return fmt.Sprintf("rollout %s had yet to finish node %s", d.Name, firstOwed(world, other).Name)
			default:
				if lost, _ := failures.count(world, other, reconcile); lost >= tolerated(other, len(selected(world, other))) && len(heldBy(world, d.Name)) == 0 {
					return fmt.Sprintf("rollout %s had cost %d nodes", d.Name, lost)
				}
			}
		}
		return ""
	}
	gate{
		cause:   "started ahead of a dependency",
		applies: func(s *v1alpha1.NodeRolloutSpec) bool { return len(s.DependsOn) > 0 },
		objects: func(s start) string {
			for _, d := range s.rollout.Spec.DependsOn {
				if other := getRollout(s.world, d.Name); d.Scope != v1alpha1.ScopeSameNode && other != nil && latest(s.world, other) != nil {
					first, ok := rebooted[latest(s.world, other).UID]
					if ok && run.Now().Sub(first) < trialTime-watchDelay && other.Spec.Interrupt != nil && isReboot(*other.Spec.Interrupt) && other.Generation == 1 && !restarted.After(first) {
						return fmt.Sprintf("no node of rollout %s had been finished for %s", d.Name, trialTime)
					}
				}
			}
			return ahead(s.world, s.rollout, s.node, s.reconcile)
		},
	}.watch(run)
	onMove(run, func(m move) {
		now := getNode(run, m.node)
		if !dependent || now == nil {
			return
		}
		if record := recordOn(run, now, m.rollout); record.Staged == nil && !broken(workOn(run, now).Failure) {
			m.blame(run, "went on ahead of a dependency", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
				return ahead(world, r, node, m.reconcile)
			})
		}
	})
	seen.atRest(shortRest, func() {
		for _, r := range allRollouts(run) {
			if why := unexplained(run, r); why != "" {
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("With the cluster at rest, rollout %s has the reason %s, though %s.", r.Name, progressReason(r.Status.Conditions), why),
					Cause:   "dependency not explained", Objects: []kube.Key{rolloutKey(r.Name)},
				})
			}
		}
	})
}

func unexplained(world view, r *v1alpha1.NodeRollout) string {
	if len(r.Spec.DependsOn) == 0 || active(world, r) == nil || r.Status.Phase == v1alpha1.PhaseFailed || !synced(world, r) || len(pending(world, r)) == 0 || len(heldBy(world, r.Name)) > 0 {
		return ""
	}
	if circular(world, r) {
		return when(progressReason(r.Status.Conditions) != v1alpha1.ReasonDependencyCycle, "it depends on itself")
	}
	return when(retired(getRollout(world, r.Spec.DependsOn[0].Name)) && progressReason(r.Status.Conditions) != v1alpha1.ReasonDependencyNotFound, "what it depends on does not exist")
}

// owes reports whether a rollout has yet to finish a node.
func owes(world view, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	rev := latest(world, r)
	return selects(selectorOf(world, &r.Spec.NodeSelector), node) && (rev == nil || finishedRevision(node, r.Name) != rev.Spec.Revision)
}

// dueAgain reports whether a node has finished a rollout's latest revision before, which is all that a dependant asks.
func dueAgain(world view, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	record := recordOn(world, node, r.Name)
	return record.RepeatedRevision > 0 && record.RepeatedRevision == latest(world, r).Spec.Revision
}

// firstOwed returns a node that has never finished a rollout's latest revision, or nil.
func firstOwed(world view, r *v1alpha1.NodeRollout) *corev1.Node {
	for _, node := range pending(world, r) {
		if !dueAgain(world, r, node) {
			return node
		}
	}
	return nil
}

// onTrial reports whether a dependency has a node that finished too lately to have shown that it survives.
func onTrial(world view, r *v1alpha1.NodeRollout, now time.Time) bool {
	return slices.ContainsFunc(r.Spec.DependsOn, func(d v1alpha1.Dependency) bool {
		other := getRollout(world, d.Name)
		return other != nil && d.Scope != v1alpha1.ScopeSameNode && (len(selected(world, other)) == 0 || slices.ContainsFunc(allNodes(world), func(node *corev1.Node) bool {
			record := recordOn(world, node, d.Name)
			return now.Sub(record.Finished) < trialTime+watchDelay
		}))
	})
}

func circular(world view, r *v1alpha1.NodeRollout) bool {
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

// mayAwait reports whether a dependency may be what keeps a rollout from starting a node.
func mayAwait(world view, r *v1alpha1.NodeRollout, node *corev1.Node) bool {
	return dependencyMayBlockAll(world, r) || dependencyMayBlockNode(world, r, node.Name)
}

// dependencyMayBlockAll reports whether a dependency may be holding back every node of a rollout.
// A dependency with a node that is down may have failed.
func dependencyMayBlockAll(world view, r *v1alpha1.NodeRollout) bool {
	return circular(world, r) || slices.ContainsFunc(r.Spec.DependsOn, func(d v1alpha1.Dependency) bool {
		other := getRollout(world, d.Name)
		if retired(other) || !valid(world, other) || latest(world, other) == nil {
			return true
		}
		return d.Scope != v1alpha1.ScopeSameNode && (len(latest(world, other).Status.FailedNodes) > 0 || slices.ContainsFunc(heldBy(world, other.Name), hasFailure) ||
			slices.ContainsFunc(selected(world, other), func(n *corev1.Node) bool {
				return owes(world, other, n) && !dueAgain(world, other, n) || recordFromLater(n, other.Name) || !kube.NodeReady(n)
			}))
	})
}

// dependencyMayBlockNode reports whether a dependency with the scope SameNode has yet to finish a node.
// Ask only if dependencyMayBlockAll is false, since it assumes that every dependency has a latest revision.
func dependencyMayBlockNode(world view, r *v1alpha1.NodeRollout, name string) bool {
	return slices.ContainsFunc(r.Spec.DependsOn, func(d v1alpha1.Dependency) bool {
		other, n := getRollout(world, d.Name), getNode(world, name)
		return d.Scope == v1alpha1.ScopeSameNode && selects(selectorOf(world, &other.Spec.NodeSelector), n) &&
			(owes(world, other, n) && (!dueAgain(world, other, n) || recordOn(world, n, other.Name).Unfinished) || recordFromLater(n, other.Name))
	})
}
