package invariant

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/sim/kube"
)

// readiness changes whenever a pod has been seen to restart.
type readiness struct {
	uid      types.UID
	since    int64
	restarts int32
}

func readinessOf(pod *corev1.Pod) readiness {
	r := readiness{uid: pod.UID}
	if c := readyCondition(pod); c != nil {
		r.since = c.LastTransitionTime.Unix()
	}
	for i := range pod.Status.ContainerStatuses {
		r.restarts += pod.Status.ContainerStatuses[i].RestartCount
	}
	return r
}

func readyCondition(pod *corev1.Pod) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if c := &pod.Status.Conditions[i]; c.Type == corev1.PodReady {
			return c
		}
	}
	return nil
}

func nodeReady(node *corev1.Node) bool {
	return node != nil && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

func getNode(world kube.Reader, name string) *corev1.Node {
	node, _ := world.Get(kube.Key{Kind: kube.NodeKind, Name: name}).(*corev1.Node)
	return node
}

func podKey(pod *corev1.Pod) kube.Key {
	return kube.Key{Kind: kube.PodKind, Namespace: pod.Namespace, Name: pod.Name}
}

// notServing says why a pod does not serve, or is empty if it does.
func notServing(world kube.Reader, pod *corev1.Pod) string {
	switch c := readyCondition(pod); {
	case pod.DeletionTimestamp != nil:
		return "terminating"
	case pod.Spec.NodeName != "" && !nodeReady(getNode(world, pod.Spec.NodeName)):
		return "on a node that is not Ready"
	case c == nil || c.Status != corev1.ConditionTrue:
		return "not ready"
	}
	return ""
}

// started reports whether a pod has been started on a node and has not ended, so
// that it may be serving whatever its readiness says.
func started(pod *corev1.Pod) bool {
	phase := pod.Status.Phase
	return pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil &&
		phase != corev1.PodPending && phase != corev1.PodSucceeded && phase != corev1.PodFailed
}

// crashed reports whether a pod's status shows that none of its containers runs.
func crashed(pod *corev1.Pod) bool {
	statuses := pod.Status.ContainerStatuses
	return len(statuses) > 0 && !slices.ContainsFunc(statuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil })
}

// swapsImage reports whether an edit makes the kubelet restart a container of a running pod.
func swapsImage(before, after *corev1.Pod) bool {
	return after != nil && started(before) && !crashed(before) &&
		!slices.EqualFunc(before.Spec.Containers, after.Spec.Containers, func(a, b corev1.Container) bool { return a.Image == b.Image })
}

// beginsRemoval reports whether a commit is the one that deletes or evicts an object.
func beginsRemoval(c *kube.Change) bool {
	return c.Old != nil && c.Old.GetDeletionTimestamp() == nil && (c.New == nil || c.New.GetDeletionTimestamp() != nil)
}
