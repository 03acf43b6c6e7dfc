package promise

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

// validSpec covers what the schema cannot. Nothing is promised for a rollout that is not.
func validSpec(s *v1alpha1.NodeRolloutSpec) bool {
	size := 0
	for key, value := range s.Config {
		if size += len(value); len(validation.IsConfigMapKey(key)) > 0 || size > corev1.MaxSecretSize {
			return false
		}
	}
	for glob := range s.ConfigInterrupts {
		if _, err := path.Match(glob, ""); err != nil {
			return false
		}
	}
	for _, w := range s.Windows {
		if _, err := time.LoadLocation(w.TimeZone); err != nil || w.TimeZone == "Local" {
			return false
		}
	}
	if makesNoPod(&s.Installer) || makesNoPod(s.SkipIf) || makesNoPod(s.Verify) || makesNoPod(s.Gate) || slices.ContainsFunc(s.StartupTaints, reserved) {
		return false
	}
	_, nodes := metav1.LabelSelectorAsSelector(&s.NodeSelector)
	_, pods := metav1.LabelSelectorAsSelector(s.ProtectedPods)
	return nodes == nil && pods == nil && (s.TopologyKey == "" || len(validation.IsQualifiedName(s.TopologyKey)) == 0)
}

// reserved reports whether a key is no taint's, or is that of one which a rollout may not lift.
func reserved(key string) bool {
	return len(validation.IsQualifiedName(key)) > 0 || strings.HasPrefix(key, "node.kubernetes.io/") || ownTaint(key) || slices.Contains(removalTaints(), key)
}

// active returns the revision that a rollout wants nodes to get now, or nil.
func active(world view, r *v1alpha1.NodeRollout) *v1alpha1.NodeRolloutRevision {
	if retired(r) || r.Spec.Paused || !valid(world, r) || archived(latest(world, r)) {
		return nil
	}
	return latest(world, r)
}

func complete(r *v1alpha1.NodeRollout) bool {
	return r.Status.Phase == v1alpha1.PhaseComplete && r.Status.ObservedGeneration == r.Generation
}

func selects(selector labels.Selector, node *corev1.Node) bool {
	return node != nil && selector.Matches(labels.Set(node.Labels)) && !v1alpha1.Excluded(node.Labels)
}

func selected(world view, r *v1alpha1.NodeRollout) []*corev1.Node {
	return slices.DeleteFunc(list[*corev1.Node](world, kube.NodeKind, "", selectorOf(world, &r.Spec.NodeSelector)),
		func(n *corev1.Node) bool { return v1alpha1.Excluded(n.Labels) })
}

func length(d *metav1.Duration) time.Duration {
	if d == nil {
		return 0
	}
	return d.Duration
}

func sameProgram(a, b *v1alpha1.Program) bool {
	return a.Image == b.Image && slices.Equal(a.Command, b.Command) && slices.Equal(a.Args, b.Args) &&
		(len(a.Env)+len(b.Env) == 0 || equality.Semantic.DeepEqual(a.Env, b.Env))
}

// latest returns the revision that holds a rollout's spec, or nil while its newest does not.
func latest(world view, r *v1alpha1.NodeRollout) *v1alpha1.NodeRolloutRevision {
	var newest *v1alpha1.NodeRolloutRevision
	for _, obj := range world.List(revisionKind, "", nil) {
		if rev := obj.(*v1alpha1.NodeRolloutRevision); rev.Spec.Rollout == r.Name && (newest == nil || rev.Spec.Revision > newest.Spec.Revision) {
			newest = rev
		}
	}
	if newest == nil || !sameProgram(&newest.Spec.Installer, &r.Spec.Installer.Program) || !maps.Equal(newest.Spec.Config, r.Spec.Config) {
		return nil
	}
	return newest
}

func archived(rev *v1alpha1.NodeRolloutRevision) bool {
	return rev != nil && rev.Spec.LifecycleState == v1alpha1.LifecycleArchived
}

// callsFor reports whether a change needs an interrupt that wanted picks.
func callsFor(spec *v1alpha1.NodeRolloutSpec, d *delta, wanted func(v1alpha1.Interrupt) bool) bool {
	if d.installer && spec.Interrupt != nil && wanted(*spec.Interrupt) {
		return true
	}
	for glob, interrupt := range spec.ConfigInterrupts {
		for key := range d.keys {
			if matched, _ := path.Match(glob, key); matched && wanted(interrupt) {
				return true
			}
		}
	}
	return false
}

func isReboot(i v1alpha1.Interrupt) bool { return i.Type == v1alpha1.InterruptReboot }

// census counts the nodes of one rollout as they change, so that no commit costs a scan.
type census struct {
	selector labels.Selector
	nodes    int
	// having counts them by the revision that they have finished.
	having map[int64]int
}

func (c *census) count(rollout string, node *corev1.Node, by int) {
	if selects(c.selector, node) {
		c.nodes += by
		c.having[finishedRevision(node, rollout)] += by
	}
}

// takeCensus returns a map, by rollout, that it keeps current.
func takeCensus(run *observer) map[string]*census {
	all := map[string]*census{}
	on(run, rolloutKind, func(c *kube.Change, before, after *v1alpha1.NodeRollout) {
		if after == nil {
			delete(all, c.Key.Name)
		} else if before == nil || before.Generation != after.Generation {
			fresh := &census{selector: selectorOf(run, &after.Spec.NodeSelector), having: map[int64]int{}}
			for _, node := range allNodes(run) {
				fresh.count(after.Name, node, 1)
			}
			all[after.Name] = fresh
		}
	})
	on(run, kube.NodeKind, func(change *kube.Change, before, after *corev1.Node) {
		if diffOf(run, change).sameLabels {
			return
		}
		for name, c := range all {
			c.count(name, before, -1)
			c.count(name, after, 1)
		}
	})
	return all
}

// having lists the nodes that are labelled as having finished a revision.
func having(world view, rev *v1alpha1.NodeRolloutRevision) []*corev1.Node {
	return list[*corev1.Node](world, kube.NodeKind, "", labelled(nodestate.LabelRevisionPrefix+rev.Spec.Rollout, strconv.FormatInt(rev.Spec.Revision, 10)))
}
