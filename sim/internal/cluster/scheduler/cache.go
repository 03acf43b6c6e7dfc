package scheduler

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

// node is a Node and the sum of the pods on it. Its object is nil while pods
// are bound to a node that does not exist.
type node struct {
	object            *corev1.Node
	allocatable, used model.Amounts
	// These save most placements from reading the object of each node, which is slow in a large fleet. A node
	// is tainted by NoSchedule or NoExecute, and avoided by PreferNoSchedule.
	cordoned, tainted, avoided bool
	ports                      map[model.HostPort]int
}

type label struct{ key, value string }

// cache is kept up to date by each change, so that placing a pod scans nothing.
type cache struct {
	byName       map[string]*node
	all          model.Set[*node, *node]
	byLabel      map[label]*model.Set[*node, *node]
	antiAffinity antiAffinityIndex
	// owned counts each controller's pods by node.
	owned map[types.UID]map[*node]int
	// lowestPriority is at most that of any pod ever placed.
	lowestPriority int32
}

func newCache() cache {
	return cache{byName: map[string]*node{}, byLabel: map[label]*model.Set[*node, *node]{}, owned: map[types.UID]map[*node]int{}}
}

func (c *cache) node(name string) *node {
	n := c.byName[name]
	if n == nil {
		n = &node{}
		c.byName[name] = n
	}
	return n
}

func (c *cache) putNode(before, after *corev1.Node) *node {
	relabelled := before == nil || after == nil || !maps.Equal(before.Labels, after.Labels)
	var n *node
	if before != nil {
		if n = c.node(before.Name); relabelled {
			for key, value := range before.Labels {
				model.RemoveFrom(c.byLabel, label{key, value}, n)
			}
		}
	}
	if after == nil {
		n.object = nil
		c.all.Remove(n)
		return n
	}
	n = c.node(after.Name)
	n.object, n.allocatable = after, model.AmountsOf(after.Status.Allocatable)
	n.cordoned = after.Spec.Unschedulable
	n.tainted = model.Untolerated(nil, after, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute) != nil
	n.avoided = model.Untolerated(nil, after, corev1.TaintEffectPreferNoSchedule) != nil
	c.all.Put(n, n)
	if relabelled {
		for key, value := range after.Labels {
			model.PutIn(c.byLabel, label{key, value}, n, n)
		}
	}
	return n
}

// count adds a pod to its node's sums, or with a sign of -1 takes it away.
func (c *cache) count(pod *corev1.Pod, sign int) *node {
	n := c.node(pod.Spec.NodeName)
	n.used.Add(model.RequestsOf(pod), int64(sign))
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		siblings := c.owned[owner.UID]
		tally(&siblings, n, sign)
		if c.owned[owner.UID] = siblings; len(siblings) == 0 {
			delete(c.owned, owner.UID)
		}
	}
	for _, p := range model.HostPortsOf(pod) {
		tally(&n.ports, p, sign)
	}
	c.antiAffinity.count(pod, n, sign)
	c.lowestPriority = min(c.lowestPriority, helpers.PodPriority(pod))
	return n
}

func tally[K comparable](counts *map[K]int, key K, sign int) {
	if *counts == nil {
		*counts = map[K]int{}
	}
	if (*counts)[key] += sign; (*counts)[key] <= 0 {
		delete(*counts, key)
	}
}

// candidates returns a set of nodes outside which the pod cannot fit.
func (c *cache) candidates(p *placement) []*node {
	best := c.all.Values()
	narrow := func(nodes []*node) {
		if len(nodes) < len(best) {
			best = nodes
		}
	}
	require := func(selector *corev1.NodeSelector) {
		if selector == nil || len(selector.NodeSelectorTerms) != 1 {
			return
		}
		for _, r := range selector.NodeSelectorTerms[0].MatchExpressions {
			if r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 {
				narrow(c.byLabel[label{r.Key, r.Values[0]}].Values())
			}
		}
		for _, r := range selector.NodeSelectorTerms[0].MatchFields {
			if r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 {
				if n := c.byName[r.Values[0]]; n != nil && n.object != nil {
					narrow([]*node{n})
				}
			}
		}
	}
	for _, key := range sortedKeys(p.pod.Spec.NodeSelector) {
		narrow(c.byLabel[label{key, p.pod.Spec.NodeSelector[key]}].Values())
	}
	if a := p.pod.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		require(a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	for _, volume := range p.volumes {
		require(volume.Spec.NodeAffinity.Required)
	}
	return best
}
