package decision

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// New reports whether a node has never had the rollout, and either has a start-up taint or joined after the revision was made.
// The latter counts only once the revision is under way, since a change that waits for its first window may not be wanted sooner.
func New(spec *v1alpha1.NodeRolloutSpec, node *corev1.Node, record nodestate.Record, made time.Time, underWay bool) bool {
	return record.Revision == 0 && record.UpToDate().IsZero() &&
		(nodestate.Tainted(node, spec.StartupTaints...) || (underWay && node.CreationTimestamp.After(made)))
}

// Occupied reports whether any of a node's pods does more than serve that node.
func Occupied(pods []*corev1.Pod) bool {
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		return !kube.Finished(pod) && !kube.Mirror(pod) && kube.DaemonSet(pod) == "" && !OwnPod(pod)
	})
}
