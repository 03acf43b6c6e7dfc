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
)

// clearance is what it would take to fit a pod on a node.
type clearance struct {
	node    string
	victims []*corev1.Pod
	// breaches counts the victims that a budget protects, and highest is their highest priority.
	breaches int
	highest  int32
}

func (c *clearance) cheaperThan(other *clearance) bool {
	return cmp.Or(cmp.Compare(c.breaches, other.breaches), cmp.Compare(c.highest, other.highest), cmp.Compare(len(c.victims), len(other.victims))) < 0
}

// preempt deletes pods of lower priority from the node where that does least harm, and names that node.
func (s *scheduler) preempt(p *placement) (nominated string, err error) {
	priority := helpers.PodPriority(p.pod)
	if policy := p.pod.Spec.PreemptionPolicy; p.obstacle != "" || priority <= s.lowestPriority || policy != nil && *policy == corev1.PreemptNever {
		return "", nil
	}
	var best *clearance
	for _, n := range s.candidates(p) {
		if p.suits(n) != "" || p.storage.refusal(n) != "" {
			continue
		}
		c := s.clearanceOf(n, p)
		if c != nil && (best == nil || c.cheaperThan(best) || c.node == nominee(p.pod) && !best.cheaperThan(c)) {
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

// clearanceOf imagines a node without its lesser pods, and puts back as many as leave room. It is nil
// if there is no room even so. Those that are terminating stay out, so that waiting for them costs no others.
func (s *scheduler) clearanceOf(n *node, p *placement) *clearance {
	lesser := slices.DeleteFunc(slices.Clone(s.PodsOn(n.object.Name)), func(pod *corev1.Pod) bool {
		return !occupies(pod) || helpers.PodPriority(pod) >= helpers.PodPriority(p.pod)
	})
	// Working a placement out again is costly, and needed only where a pod's neighbours are in its way.
	crowded := p.neighbours(n) != ""
	if len(lesser) == 0 || crowded && !slices.ContainsFunc(lesser, p.minds) {
		return nil
	}
	fits := func() bool { return p.room(n) == "" && (!crowded || s.place(p.pod).neighbours(n) == "") }
	for _, pod := range lesser {
		s.imagineGone(pod, true)
	}
	defer func() {
		for _, pod := range lesser {
			s.imagineGone(pod, false)
		}
	}()
	if !fits() {
		return nil
	}
	c := &clearance{node: n.object.Name, highest: math.MinInt32}
	protected, others := s.byBudget(lesser)
	for i, pod := range slices.Concat(protected, others) {
		if s.imagineGone(pod, false); fits() {
			continue
		}
		s.imagineGone(pod, true)
		c.victims, c.highest = append(c.victims, pod), max(c.highest, helpers.PodPriority(pod))
		if i < len(protected) {
			c.breaches++
		}
	}
	return c
}

func (s *scheduler) imagineGone(pod *corev1.Pod, gone bool) {
	switch {
	case gone == s.imaginedGone[pod.UID]:
	case gone:
		s.imaginedGone[pod.UID] = true
		s.count(pod, -1)
	default:
		delete(s.imaginedGone, pod.UID)
		s.count(pod, +1)
	}
}

// present reports whether a pod takes room on a node, and is not imagined gone.
func (s *scheduler) present(pod *corev1.Pod) bool { return occupies(pod) && !s.imaginedGone[pod.UID] }

// byBudget parts the pods that are not terminating by whether a budget would
// refuse to let them go, each part with the highest priority first.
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
			if selector := model.Selector(budget.Spec.Selector); !selector.Empty() && selector.Matches(labels.Set(pod.Labels)) {
				if spent[budget]++; spent[budget] > budget.Status.DisruptionsAllowed {
					part = &protected
				}
			}
		}
		*part = append(*part, pod)
	}
	return protected, others
}
