package rollout

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/fleet"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// DefaultFilters let through every creation and deletion, and the updates that could change a decision.
func DefaultFilters() Filters {
	return Filters{
		Rollout: updates(func(old, r *v1alpha1.NodeRollout) bool {
			lostFinalizer := slices.Contains(old.Finalizers, v1alpha1.Finalizer) && !slices.Contains(r.Finalizers, v1alpha1.Finalizer)
			return old.Generation != r.Generation || lostFinalizer
		}),
		Revision:  updates(func(old, r *v1alpha1.NodeRolloutRevision) bool { return old.Generation != r.Generation }),
		Node:      updates(nodeChanged),
		Pod:       updates(podChanged),
		ConfigMap: predicate.ResourceVersionChangedPredicate{},
	}
}

// updates also lets through an object that was replaced, or began to be deleted: after a relist both look like updates.
func updates[T client.Object](matters func(old, latest T) bool) predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		old, okOld := e.ObjectOld.(T)
		latest, okNew := e.ObjectNew.(T)
		return okOld && okNew && (old.GetUID() != latest.GetUID() ||
			(old.GetDeletionTimestamp() == nil) != (latest.GetDeletionTimestamp() == nil) || matters(old, latest))
	}}
}

// nodeChanged is false for a heartbeat.
func nodeChanged(old, node *corev1.Node) bool {
	return old.Spec.Unschedulable != node.Spec.Unschedulable ||
		kube.TakedownNotice(old) != kube.TakedownNotice(node) ||
		!slices.EqualFunc(kube.RelevantTaints(old), kube.RelevantTaints(node), func(a, b corev1.Taint) bool { return a.Key == b.Key && a.Value == b.Value }) ||
		readinessChanged(old, node) ||
		old.Status.NodeInfo.BootID != node.Status.NodeInfo.BootID ||
		!maps.Equal(old.Labels, node.Labels) ||
		differIn(old.Annotations, node.Annotations, fleet.OwnKey)
}

func readinessChanged(old, node *corev1.Node) bool {
	return kube.NodeReady(old) != kube.NodeReady(node) || kube.DownSince(old).IsZero() != kube.DownSince(node).IsZero()
}

func podChanged(old, pod *corev1.Pod) bool {
	return kube.Finished(old) != kube.Finished(pod) || kube.Serving(old) != kube.Serving(pod) ||
		agent.Asking(old) != agent.Asking(pod) || old.Spec.NodeName != pod.Spec.NodeName || !maps.Equal(old.Labels, pod.Labels) ||
		(kube.Serving(pod) && !kube.ReadinessChanged(old).Equal(kube.ReadinessChanged(pod)))
}

// othersChanged reports whether someone else's update bears on which rollouts select a node, may start it, or count it as lost.
func othersChanged(old, node *corev1.Node) bool {
	unbalanced := old.Annotations[nodestate.AnnotationUnbalanced] != node.Annotations[nodestate.AnnotationUnbalanced]
	theirs := func(key string) bool {
		return key == v1alpha1.LabelExclude || (!fleet.OwnKey(key) && (key != corev1.LabelNodeExcludeBalancers || !unbalanced))
	}
	return readinessChanged(old, node) || nodestate.TakenByOthers(old) != nodestate.TakenByOthers(node) ||
		!slices.Equal(theirTaints(old), theirTaints(node)) || differIn(old.Labels, node.Labels, theirs)
}

func theirTaints(node *corev1.Node) (keys []string) {
	for _, taint := range kube.RelevantTaints(node) {
		if !fleet.OwnKey(taint.Key) {
			keys = append(keys, taint.Key)
		}
	}
	return keys
}

// differIn compares two maps by the keys that matter.
func differIn(a, b map[string]string, matters func(key string) bool) bool {
	lacks := func(from, to map[string]string) bool {
		for key, value := range from {
			if other, ok := to[key]; (!ok || other != value) && matters(key) {
				return true
			}
		}
		return false
	}
	return lacks(a, b) || lacks(b, a)
}
