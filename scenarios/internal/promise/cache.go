package promise

import (
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/scenarios/internal/machine"
	"github.com/quorate-dev/quorate/sim/kube"
)

// cache remembers what has been parsed or compiled, so that thirty invariants do not each repeat it.
// Every value depends on its key alone, and stored objects are immutable, so a cache never changes a verdict.
// Callers must not edit the values.
type cache struct {
	works       memo[string, *nodestate.Work]
	records     memo[string, *nodeRecord]
	zones       memo[string, *time.Location]
	orders      memo[*corev1.Pod, agent.Order]
	selectors   memo[*metav1.LabelSelector, labels.Selector]
	validity    memo[*v1alpha1.NodeRollout, bool]
	contents    memo[*v1alpha1.NodeRolloutRevisionSpec, nodestate.Content]
	nodeDiffs   memo[*kube.Change, *nodeDiff]
	slotChanges memo[*kube.Change, []string]
}

// A memo is emptied when it reaches one of these sizes.
const (
	// maxTexts has room for the annotations of a large fleet.
	maxTexts = 1 << 14
	// maxWorks has room for every held node. Works are large, and each step of a node makes a new one.
	maxWorks = 2 * nodestate.MaxSlots
	// maxPointers is small, because each key keeps an old object in memory.
	maxPointers = 64
)

// memo has a lock because concurrent runs of one scenario may share a cache.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

func (m *memo[K, V]) get(key K, limit int, compute func() V) V {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, known := m.values[key]
	if !known {
		if m.values == nil {
			m.values = map[K]V{}
		} else if len(m.values) >= limit {
			clear(m.values)
		}
		value = compute()
		m.values[key] = value
	}
	return value
}

// workOn returns the zero Work if the node is nil, has no work, or has work that cannot be parsed.
func workOn(world view, node *corev1.Node) *nodestate.Work {
	return world.cached().works.get(annotation(node, nodestate.AnnotationWork), maxWorks, func() *nodestate.Work { return parseWork(node) })
}

func parseWork(node *corev1.Node) *nodestate.Work {
	if node != nil {
		if work, _ := nodestate.ReadWork(node); work != nil {
			return work
		}
	}
	return &nodestate.Work{}
}

// nodeRecord is a node's record of one rollout. It is zero if the node has none.
type nodeRecord struct {
	nodestate.Record
	// unreadable is true if the annotation is malformed or is from a newer release. Record is then zero.
	unreadable bool
}

func recordOn(world view, node *corev1.Node, rollout string) *nodeRecord {
	text, present := node.Annotations[nodestate.AnnotationRecordPrefix+rollout]
	if present && text == "" {
		// The empty key stands for a node that has no such annotation.
		return &nodeRecord{unreadable: true}
	}
	return world.cached().records.get(text, maxTexts, func() *nodeRecord {
		record, err := nodestate.ReadRecord(node, rollout)
		return &nodeRecord{Record: record, unreadable: err != nil}
	})
}

// agentOrder returns what one of core's pods tells the node agent to do, or the zero Order.
func agentOrder(world view, pod *corev1.Pod) agent.Order {
	return world.cached().orders.get(pod, maxPointers, func() agent.Order {
		order, _ := machine.Order(pod)
		return order
	})
}

// selectorOf compiles a selector. An invalid selector matches nothing.
func selectorOf(world view, s *metav1.LabelSelector) labels.Selector {
	return world.cached().selectors.get(s, maxPointers, func() labels.Selector {
		selector, err := metav1.LabelSelectorAsSelector(s)
		if err != nil {
			return labels.Nothing()
		}
		return selector
	})
}

// timeZone returns nil for an unknown zone.
func timeZone(world view, name string) *time.Location {
	return world.cached().zones.get(name, maxTexts, func() *time.Location {
		zone, _ := time.LoadLocation(name)
		return zone
	})
}

func valid(world view, r *v1alpha1.NodeRollout) bool {
	return world.cached().validity.get(r, maxPointers, func() bool { return validSpec(&r.Spec) })
}

func contentOf(world view, rev *v1alpha1.NodeRolloutRevisionSpec) nodestate.Content {
	return world.cached().contents.get(rev, maxPointers, func() nodestate.Content { return digestContent(&rev.Installer, rev.Config) })
}

// nodeDiff is how one commit changed a node's labels and annotations.
type nodeDiff struct {
	// records names the rollouts whose record changed, and revisions those whose revision label changed.
	records, revisions []string
	// Both are false if the node was created or deleted.
	sameLabels, sameAnnotations bool
}

func diffOf(world view, c *kube.Change) *nodeDiff {
	return world.cached().nodeDiffs.get(c, maxPointers, func() *nodeDiff {
		var before, after metav1.Object = &metav1.ObjectMeta{}, &metav1.ObjectMeta{}
		if c.Old != nil {
			before = c.Old
		}
		if c.New != nil {
			after = c.New
		}
		d, updated := &nodeDiff{}, c.Old != nil && c.New != nil
		if d.sameLabels = updated && maps.Equal(before.GetLabels(), after.GetLabels()); !d.sameLabels {
			d.revisions = changedKeys(nodestate.LabelRevisionPrefix, before.GetLabels(), after.GetLabels())
		}
		if d.sameAnnotations = updated && maps.Equal(before.GetAnnotations(), after.GetAnnotations()); !d.sameAnnotations {
			d.records = changedKeys(nodestate.AnnotationRecordPrefix, before.GetAnnotations(), after.GetAnnotations())
		}
		return d
	})
}
