package promise

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/sim/kube"
)

// staleReadinessWait is how long a node keeps its slot for a member whose status does not show its restart yet.
const staleReadinessWait = 3 * time.Minute

// disruptedPod is a pod that the work on a node has taken down, and that has not been ready since.
type disruptedPod struct {
	// pod is the pod as it was when it was taken down.
	pod *corev1.Pod
	at  time.Time
	// cause is the reboot or restart that took it down, and is empty for an eviction.
	cause  kube.EffectType
	member bool
	// waitUntil is when core may stop waiting, for a member that was already down.
	waitUntil time.Time
	// unconfirmed is true for a restart by an installer, until the interrupt that names the pod has succeeded.
	unconfirmed bool
}

// restartShownBy reports whether a later state of the pod has a new UID or a new container.
func (d *disruptedPod) restartShownBy(pod *corev1.Pod) bool {
	return pod.UID != d.pod.UID || !slices.EqualFunc(d.pod.Status.ContainerStatuses, pod.Status.ContainerStatuses, func(a, b corev1.ContainerStatus) bool {
		return a.ContainerID == b.ContainerID && a.RestartCount == b.RestartCount
	})
}

func (d *disruptedPod) current(world view) *corev1.Pod {
	if pod, ok := world.Get(kube.KeyOf(d.pod)).(*corev1.Pod); ok && !kube.HasEnded(pod) {
		return pod
	}
	return nil
}

// readinessIsStale reports whether a member that was just restarted still shows the readiness that it had before.
func (d *disruptedPod) readinessIsStale(world view, now time.Time) bool {
	pod := d.current(world)
	return d.cause != "" && now.Sub(d.at) < staleReadinessWait-clockMargin && pod != nil && kube.PodServing(pod) && !d.restartShownBy(pod) && d.member && isMember(world, pod)
}

func (d *disruptedPod) stillDown(world view, spec *v1alpha1.NodeRolloutSpec) bool {
	switch pod := d.current(world); {
	case pod == nil:
		return false
	case d.member:
		return isMember(world, pod)
	default:
		// A pod that has been recreated on another node is left to its PodDisruptionBudget.
		return pod.DeletionTimestamp == nil && pod.Spec.NodeName == d.pod.Spec.NodeName && (isDaemonPod(pod) || isMirrorPod(pod) || len(budgetsOverStayingPod(world, pod, spec)) > 0)
	}
}

// unreplaced reports whether this member's pod is gone, its quorum is below
// full size, and fewer replacements are serving than members are gone.
func (d *disruptedPod) unreplaced(world view, all map[kube.Key]*disruptedPod, since time.Time) bool {
	if !d.member || d.current(world) != nil {
		return false
	}
	return slices.ContainsFunc(quorumsIn(world, d.pod.Namespace), func(q *v1alpha1.Quorum) bool {
		selector, up, missing := selectorOf(world, &q.Spec.Selector), 0, 0
		for _, other := range all {
			if other.member && other.pod.Namespace == q.Namespace && selector.Matches(labels.Set(other.pod.Labels)) && other.current(world) == nil {
				missing++
			}
		}
		for _, pod := range slices.DeleteFunc(membersOf(world, q), func(p *corev1.Pod) bool { return !kube.PodServing(p) }) {
			if up++; !isMirrorPod(pod) && ownerOf(pod).Kind != "StatefulSet" && pod.CreationTimestamp.After(since.Add(-2*time.Second)) {
				missing--
			}
		}
		return selector.Matches(labels.Set(d.pod.Labels)) && up < int(q.Spec.Members) && missing > 0
	})
}
