package scheduler

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// preemption is what it would take to fit a pod on one node.
type preemption struct {
	node    string
	victims []*corev1.Pod
	// violations counts the victims that a budget protects, and highest is the highest priority of any victim.
	violations int
	highest    int32
}

func (c *preemption) cheaperThan(other *preemption) bool {
	return cmp.Or(cmp.Compare(c.violations, other.violations), cmp.Compare(c.highest, other.highest), cmp.Compare(len(c.victims), len(other.victims))) < 0
}

// preempt deletes pods of lower priority from the node where that does least harm, and names that node.
func (s *scheduler) preempt(p *placement) (nominated string, err error) {
	priority := helpers.PodPriority(p.pod)
	if policy := p.pod.Spec.PreemptionPolicy; p.obstacle != "" || priority <= s.lowestPriority || policy != nil && *policy == corev1.PreemptNever {
		return "", nil
	}
	var best *preemption
	for _, n := range s.candidates(p) {
		if p.nodeRefusal(n) != "" || p.storage.refusal(n) != "" {
			continue
		}
		c := s.preemptionOn(n, p)
		if c != nil && (best == nil || c.cheaperThan(best) || c.node == nominatedNode(p.pod) && !best.cheaperThan(c)) {
			best = c
		}
	}
	if best == nil {
		return "", nil
	}
	for _, victim := range best.victims {
		if err := s.Disrupt(victim, corev1.PodReasonPreemptionByScheduler, "default-scheduler: preempting to accommodate a higher priority pod"); err != nil {
			return "", err
		}
	}
	return best.node, nil
}

// preemptionOn assumes that all pods of lower priority have left a node, and then puts back as
// many as leave room. It returns nil if there is no room even without them. Terminating pods
// are never put back, so that waiting for them needs no more victims.
func (s *scheduler) preemptionOn(n *node, p *placement) *preemption {
	lowerPriority := slices.DeleteFunc(slices.Clone(s.PodsOn(n.object.Name)), func(pod *corev1.Pod) bool {
		return !occupies(pod) || helpers.PodPriority(pod) >= helpers.PodPriority(p.pod)
	})
	// Computing a placement again is costly, and is needed only where other pods are in the way.
	crowded := p.podRefusal(n) != ""
	if len(lowerPriority) == 0 || crowded && !slices.ContainsFunc(lowerPriority, p.mayConflictWith) {
		return nil
	}
	fits := func() bool { return p.resourceRefusal(n) == "" && (!crowded || s.place(p.pod).podRefusal(n) == "") }
	for _, pod := range lowerPriority {
		s.assumeRemoved(pod, true)
	}
	defer func() {
		for _, pod := range lowerPriority {
			s.assumeRemoved(pod, false)
		}
	}()
	if !fits() {
		return nil
	}
	c := &preemption{node: n.object.Name, highest: math.MinInt32}
	protected, others := s.byBudget(lowerPriority)
	for i, pod := range slices.Concat(protected, others) {
		if s.assumeRemoved(pod, false); fits() {
			continue
		}
		s.assumeRemoved(pod, true)
		c.victims, c.highest = append(c.victims, pod), max(c.highest, helpers.PodPriority(pod))
		if i < len(protected) {
			c.violations++
		}
	}
	return c
}

func (s *scheduler) assumeRemoved(pod *corev1.Pod, gone bool) {
	switch {
	case gone == s.assumedRemoved[pod.UID]:
	case gone:
		s.assumedRemoved[pod.UID] = true
		s.count(pod, -1)
	default:
		delete(s.assumedRemoved, pod.UID)
		s.count(pod, +1)
	}
}

// present reports whether a pod takes room on a node, and is not assumed to be removed.
func (s *scheduler) present(pod *corev1.Pod) bool { return occupies(pod) && !s.assumedRemoved[pod.UID] }

// byBudget splits the pods that are not terminating by whether a budget
// protects them. Each list has the highest priority first.
func (s *scheduler) byBudget(pods []*corev1.Pod) (protected, others []*corev1.Pod) {
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return cmp.Compare(helpers.PodPriority(b), helpers.PodPriority(a)) })
	spent := map[*policyv1.PodDisruptionBudget]int32{}
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			continue
		}
		part := &others
		for _, obj := range s.List(model.Budget.GroupKind(), pod.Namespace, nil) {
			budget := obj.(*policyv1.PodDisruptionBudget)
			if selector := kube.Selector(budget.Spec.Selector); !selector.Empty() && selector.Matches(labels.Set(pod.Labels)) {
				if spent[budget]++; spent[budget] > budget.Status.DisruptionsAllowed {
					part = &protected
				}
			}
		}
		*part = append(*part, pod)
	}
	return protected, others
}
