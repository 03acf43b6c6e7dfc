package promise

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/sim/kube"
)

// outsideEdits records when anyone but the controller last edited something that the work on a node depends on.
type outsideEdits struct {
	// shared is the last edit to an object that affects every node. anyNode is the last edit to any Node.
	shared, anyNode time.Time
	nodes           map[string]time.Time
}

func trackOutsideEdits(run *observer) *outsideEdits {
	m := &outsideEdits{nodes: map[string]time.Time{}}
	for _, kind := range []schema.GroupKind{rolloutKind, revisionKind, quorumKind, kube.ConfigMapKind} {
		run.OnChange(kind, func(c *kube.Change) {
			if !byController(c) {
				m.shared = run.Now()
			}
		})
	}
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !byController(c) && before != nil && after != nil && (cordoned(before) != cordoned(after) || !diffOf(run, c).sameLabels ||
			!diffOf(run, c).sameAnnotations || announcedTakedown(before) != announcedTakedown(after)) {
			m.nodes[after.Name], m.anyNode = run.Now(), run.Now()
		}
	})
	return m
}

func (m *outsideEdits) since(node string, t time.Time) bool {
	return !m.shared.Before(t) || !m.nodes[node].Before(t)
}
