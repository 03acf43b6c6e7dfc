package invariant

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/sim/kube"
)

// readiness is the part of a pod's status that changes when the pod restarts.
type readiness struct {
	uid      types.UID
	since    int64
	restarts int32
}

func readinessOf(pod *corev1.Pod) readiness {
	r := readiness{uid: pod.UID}
	if c := kube.PodCondition(pod, corev1.PodReady); c != nil {
		r.since = c.LastTransitionTime.Unix()
	}
	for i := range pod.Status.ContainerStatuses {
		r.restarts += pod.Status.ContainerStatuses[i].RestartCount
	}
	return r
}

func getNode(world kube.Reader, name string) *corev1.Node {
	node, _ := world.Get(nodeKey(name)).(*corev1.Node)
	return node
}

func nodeKey(name string) kube.Key { return kube.Key{Kind: kube.NodeKind, Name: name} }

func isCordoned(node *corev1.Node) bool { return node != nil && node.Spec.Unschedulable }

// isRelabelledByUser reports whether a step changed the labels or annotations of an object that still exists.
func isRelabelledByUser(c *kube.Change) bool {
	return c.Actor == kube.ActorScenario && c.Old != nil && c.New != nil &&
		(!maps.Equal(c.Old.GetLabels(), c.New.GetLabels()) || !maps.Equal(c.Old.GetAnnotations(), c.New.GetAnnotations()))
}

func podKey(pod *corev1.Pod) kube.Key {
	return kube.Key{Kind: kube.PodKind, Namespace: pod.Namespace, Name: pod.Name}
}

// notServing says why a pod does not serve, or is empty if it does.
func notServing(world kube.Reader, pod *corev1.Pod) string {
	switch {
	case pod.DeletionTimestamp != nil:
		return "terminating"
	case pod.Spec.NodeName != "" && !kube.NodeReady(getNode(world, pod.Spec.NodeName)):
		return "on a node that is not Ready"
	case !kube.PodReady(pod):
		return "not ready"
	}
	return ""
}

// started reports whether a pod has been started on a node and has not ended, so
// that it may be serving whatever its readiness says.
func started(pod *corev1.Pod) bool {
	return pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodPending && !kube.HasEnded(pod)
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

// ranAgain reports whether a pod's status shows a restart that an earlier one did not.
func ranAgain(before, after *corev1.Pod) bool {
	return !slices.EqualFunc(before.Status.ContainerStatuses, after.Status.ContainerStatuses,
		func(a, b corev1.ContainerStatus) bool { return a.RestartCount == b.RestartCount })
}

// daemonSetOf returns the UID of the DaemonSet that controls a pod, or "".
func daemonSetOf(pod *corev1.Pod) types.UID {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "DaemonSet" {
		return owner.UID
	}
	return ""
}

func podVersions(c *kube.Change) (before, after *corev1.Pod) {
	before, _ = c.Old.(*corev1.Pod)
	after, _ = c.New.(*corev1.Pod)
	return before, after
}

func nodeVersions(c *kube.Change) (before, after *corev1.Node) {
	before, _ = c.Old.(*corev1.Node)
	after, _ = c.New.(*corev1.Node)
	return before, after
}

// isUserInstruction reports whether a commit is a user's edit of something that may configure the operator.
func isUserInstruction(c *kube.Change) bool {
	return c.Actor == kube.ActorScenario && (isCustom(c.Key.Kind) || c.Key.Kind == kube.ConfigMapKind)
}
