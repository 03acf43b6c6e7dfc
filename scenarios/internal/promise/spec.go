package promise

import (
	"maps"
	"path"
	"slices"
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

// validSpec makes the checks that the CRD's schema cannot. Few promises apply to a rollout that fails them.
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
	if invalidContainer(&s.Installer) || invalidContainer(s.SkipIf) || invalidContainer(s.Verify) || invalidContainer(s.Gate) || slices.ContainsFunc(s.StartupTaints, reservedTaintKey) {
		return false
	}
	_, nodes := metav1.LabelSelectorAsSelector(&s.NodeSelector)
	_, pods := metav1.LabelSelectorAsSelector(s.ProtectedPods)
	return nodes == nil && pods == nil && (s.TopologyKey == "" || len(validation.IsQualifiedName(s.TopologyKey)) == 0)
}

// reservedTaintKey reports whether a key is not a valid taint key, or names a taint that a rollout may not remove.
func reservedTaintKey(key string) bool {
	return len(validation.IsQualifiedName(key)) > 0 || strings.HasPrefix(key, "node.kubernetes.io/") || ownTaint(key) || slices.Contains(removalTaints(), key)
}

// activeRevision returns the revision that a rollout is rolling
// out now, or nil if it is deleted, paused, invalid or archived.
func activeRevision(world view, r *v1alpha1.NodeRollout) *v1alpha1.NodeRolloutRevision {
	if goneOrDeleting(r) || r.Spec.Paused || !valid(world, r) || archived(latestRevision(world, r)) {
		return nil
	}
	return latestRevision(world, r)
}

func complete(r *v1alpha1.NodeRollout) bool {
	return r.Status.Phase == v1alpha1.PhaseComplete && r.Status.ObservedGeneration == r.Generation
}

func selects(selector labels.Selector, node *corev1.Node) bool {
	return node != nil && selector.Matches(labels.Set(node.Labels)) && !v1alpha1.Excluded(node.Labels)
}

func selectedNodes(world view, r *v1alpha1.NodeRollout) []*corev1.Node {
	return slices.DeleteFunc(list[*corev1.Node](world, kube.NodeKind, "", selectorOf(world, &r.Spec.NodeSelector)),
		func(n *corev1.Node) bool { return v1alpha1.Excluded(n.Labels) })
}

func durationOf(d *metav1.Duration) time.Duration {
	if d == nil {
		return 0
	}
	return d.Duration
}

func sameProgram(a, b *v1alpha1.Program) bool {
	return a.Image == b.Image && slices.Equal(a.Command, b.Command) && slices.Equal(a.Args, b.Args) &&
		(len(a.Env)+len(b.Env) == 0 || equality.Semantic.DeepEqual(a.Env, b.Env))
}

// latestRevision returns a rollout's newest revision, or nil if that revision does not match the spec.
func latestRevision(world view, r *v1alpha1.NodeRollout) *v1alpha1.NodeRolloutRevision {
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

// callsFor reports whether a change needs an interrupt for which wanted is true.
func callsFor(spec *v1alpha1.NodeRolloutSpec, d *revisionDiff, wanted func(v1alpha1.Interrupt) bool) bool {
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

// pendingNodes lists the nodes that lack a rollout's latest revision.
func pendingNodes(world view, r *v1alpha1.NodeRollout) []*corev1.Node {
	rev := latestRevision(world, r)
	if rev == nil {
		return nil
	}
	return slices.DeleteFunc(selectedNodes(world, r), func(n *corev1.Node) bool { return !lacksRevision(n, rev) })
}

// lacksRevision reports whether a node has yet to finish a revision, as far as this release can tell.
func lacksRevision(node *corev1.Node, rev *v1alpha1.NodeRolloutRevision) bool {
	return finishedRevision(node, rev.Spec.Rollout) != rev.Spec.Revision || recordFromNewerRelease(node, rev.Spec.Rollout)
}

// whyMustNotProceed says why a rollout may not go on working on a node, or returns "".
func whyMustNotProceed(world view, rn rolloutNode, revision int64) string {
	if why := whyMustRelease(world, rn, revision); why != "" {
		return why
	}
	if r := getRollout(world, rn.rollout); r != nil && r.Spec.Paused {
		return "the rollout was paused"
	}
	return ""
}

// whyMustRelease says why a rollout must release a node, or returns "".
func whyMustRelease(world view, rn rolloutNode, revision int64) string {
	r, node := getRollout(world, rn.rollout), getNode(world, rn.node)
	if node == nil {
		return ""
	}
	switch _, reset := node.Annotations[nodestate.AnnotationReset]; {
	case goneOrDeleting(r):
		return "the rollout was deleted"
	case archived(getRevision(world, rn.rollout, revision)):
		return "its revision was archived"
	case v1alpha1.Excluded(node.Labels):
		return "the node was excluded"
	case !selects(selectorOf(world, &r.Spec.NodeSelector), node):
		return "the node was not selected"
	case reset:
		return "the node was reset"
	default:
		return ""
	}
}
