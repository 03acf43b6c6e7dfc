package scheduler

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// spread is one topology spread constraint.
type spread struct {
	domains
	hard bool
	// most is the highest count to which the pod may be added.
	most int
}

func (s spread) allows(n *node) bool {
	count, labelled := s.at(n)
	return labelled && count <= s.most
}

func (s *scheduler) spreadOf(p *placement, c *corev1.TopologySpreadConstraint) spread {
	result := spread{domains: domains{c.TopologyKey, map[string]int{}}, hard: c.WhenUnsatisfiable == corev1.DoNotSchedule}
	selector := kube.Selector(c.LabelSelector)
	for _, key := range c.MatchLabelKeys {
		if value, ok := p.pod.Labels[key]; ok {
			same, _ := labels.SelectorFromValidatedSet(labels.Set{key: value}).Requirements()
			selector = selector.Add(same...)
		}
	}
	if selector.Empty() {
		selector = labels.Nothing()
	}
	p.conflicting = append(p.conflicting, selector)
	for _, obj := range s.List(kube.PodKind, p.pod.Namespace, selector) {
		if pod := obj.(*corev1.Pod); s.present(pod) && pod.DeletionTimestamp == nil {
			if n := s.byName[pod.Spec.NodeName]; n.object != nil && p.eligible(c, n) {
				result.add(n)
			}
		}
	}
	if !result.hard {
		return result
	}
	result.most = s.emptiest(p, c, result.domains) + int(c.MaxSkew)
	if selector.Matches(labels.Set(p.pod.Labels)) {
		result.most--
	}
	return result
}

// emptiest is the lowest count of any eligible domain. A cordoned node's domain counts unless
// nodeTaintsPolicy is Honor, which is how a drain can leave a pod pending.
func (s *scheduler) emptiest(p *placement, c *corev1.TopologySpreadConstraint, d domains) int {
	if len(d.counts) < int(ptr.Deref(c.MinDomains, 1)) {
		return 0
	}
	least := math.MaxInt
	for _, count := range d.counts {
		least = min(least, count)
	}
	for _, n := range s.all.Values() {
		if count, labelled := d.at(n); labelled && count == 0 && p.eligible(c, n) {
			return 0
		}
	}
	return least
}

// eligible reports whether a node counts for a constraint. It must have the
// topology labels of all constraints with the same whenUnsatisfiable.
func (p *placement) eligible(c *corev1.TopologySpreadConstraint, n *node) bool {
	for i := range p.pod.Spec.TopologySpreadConstraints {
		other := &p.pod.Spec.TopologySpreadConstraints[i]
		if _, labelled := n.object.Labels[other.TopologyKey]; !labelled && other.WhenUnsatisfiable == c.WhenUnsatisfiable {
			return false
		}
	}
	if ptr.Deref(c.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor {
		if ok, _ := p.required.Match(n.object); !ok {
			return false
		}
	}
	return ptr.Deref(c.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyIgnore ||
		model.Untolerated(p.pod.Spec.Tolerations, n.object, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute) == nil
}
