package control

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

// These are the defaults by which kube-controller-manager slows evictions when many nodes fail
// at once, since the control plane's own network is then the likelier cause.
const (
	evictionInterval     = 10 * time.Second
	slowEvictionInterval = 100 * time.Second
	unhealthyShare       = 0.55
	largeZone            = 50
)

// zones decides when an unready node gets its NoExecute taint.
type zones struct {
	byName  map[string]*zone
	nodes   int
	unready model.Set[string, string]
}

type zone struct {
	nodes, unready int
	lastEviction   time.Time
}

func (z *zones) of(node *corev1.Node) *zone {
	name := node.Labels[corev1.LabelTopologyRegion] + "/" + node.Labels[corev1.LabelTopologyZone]
	if z.byName[name] == nil {
		if z.byName == nil {
			z.byName = map[string]*zone{}
		}
		z.byName[name] = &zone{}
	}
	return z.byName[name]
}

// interval is the time between the evictions of two nodes. Zero means that none is evicted.
func (z *zone) interval() time.Duration {
	switch {
	case z.unready <= 2 || z.unready == z.nodes || float64(z.unready) < unhealthyShare*float64(z.nodes):
		return evictionInterval
	case z.nodes > largeZone:
		return slowEvictionInterval
	}
	return 0
}

func (z *zones) allDown() bool { return z.unready.Len() == z.nodes }

// recount records a change to a node, and returns the nodes whose eviction it may affect.
func (z *zones) recount(before, after *corev1.Node) []string {
	own := z.of(cmp.Or(after, before))
	interval, allDown := own.interval(), z.allDown()
	if before != nil {
		z.count(before, -1)
	}
	if after != nil {
		z.count(after, +1)
	}
	if own.interval() == interval && z.allDown() == allDown {
		return nil
	}
	return z.unready.Values()
}

func (z *zones) count(node *corev1.Node, sign int) {
	own := z.of(node)
	z.nodes, own.nodes = z.nodes+sign, own.nodes+sign
	if !isUnready(node) {
		return
	}
	if own.unready += sign; sign > 0 {
		z.unready.Put(node.Name, node.Name)
	} else {
		z.unready.Remove(node.Name)
	}
}

// mayEvict reports whether an unready node should have its NoExecute taint, and if not, when to ask again.
func (z *zones) mayEvict(node *corev1.Node, now time.Time) (bool, time.Time) {
	if z.allDown() {
		return false, time.Time{}
	}
	if slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return t.Effect == corev1.TaintEffectNoExecute && (t.Key == corev1.TaintNodeUnreachable || t.Key == corev1.TaintNodeNotReady)
	}) {
		return true, time.Time{}
	}
	own := z.of(node)
	if own.interval() == 0 {
		return false, time.Time{}
	}
	if next := own.lastEviction.Add(own.interval()); next.After(now) {
		return false, next
	}
	own.lastEviction = now
	return true, time.Time{}
}
