package promise

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/sim/kube"
)

// doubtTime is how long a node is kept for a member whose status has yet to show its restart.
const doubtTime = 3 * time.Minute

// downed is a pod that the work on a node has taken down, and that has not been ready since.
type downed struct {
	// pod is as it was then.
	pod *corev1.Pod
	at  time.Time
	// by is empty for an eviction.
	by     kube.EffectType
	member bool
	// until is when the wait may end, for a member that was down before.
	until time.Time
	// unproved is set for a restart by an installer, until the interrupt that names the pod has succeeded.
	unproved bool
}

// shownBy reports whether a later state of the pod is of a new pod or a new container.
func (d *downed) shownBy(pod *corev1.Pod) bool {
	return pod.UID != d.pod.UID || !slices.EqualFunc(d.pod.Status.ContainerStatuses, pod.Status.ContainerStatuses, func(a, b corev1.ContainerStatus) bool {
		return a.ContainerID == b.ContainerID && a.RestartCount == b.RestartCount
	})
}

func (d *downed) present(world view) *corev1.Pod {
	if pod, ok := world.Get(kube.KeyOf(d.pod)).(*corev1.Pod); ok && !kube.HasEnded(pod) {
		return pod
	}
	return nil
}

// misleads reports whether a member that has just been restarted reads ready from before.
func (d *downed) misleads(world view, now time.Time) bool {
	pod := d.present(world)
	return d.by != "" && now.Sub(d.at) < doubtTime-margin && pod != nil && kube.PodServing(pod) && !d.shownBy(pod) && d.member && member(world, pod)
}

func (d *downed) stillDown(world view, spec *v1alpha1.NodeRolloutSpec) bool {
	switch pod := d.present(world); {
	case pod == nil:
		return false
	case d.member:
		return member(world, pod)
	default:
		// One that has been made again elsewhere is its budget's to count.
		return pod.DeletionTimestamp == nil && pod.Spec.NodeName == d.pod.Spec.NodeName && (daemon(pod) || mirror(pod) || len(budgetsLeftOver(world, pod, spec)) > 0)
	}
}

// unreplaced reports whether a member is gone from a quorum that is not whole, and too few pods have come in place of those that are.
func (d *downed) unreplaced(world view, all map[kube.Key]*downed, since time.Time) bool {
	if !d.member || d.present(world) != nil {
		return false
	}
	return slices.ContainsFunc(quorumsIn(world, d.pod.Namespace), func(q *v1alpha1.Quorum) bool {
		selector, up, wanting := selectorOf(world, &q.Spec.Selector), 0, 0
		for _, other := range all {
			if other.member && other.pod.Namespace == q.Namespace && selector.Matches(labels.Set(other.pod.Labels)) && other.present(world) == nil {
				wanting++
			}
		}
		for _, pod := range slices.DeleteFunc(membersOf(world, q), func(p *corev1.Pod) bool { return !kube.PodServing(p) }) {
			if up++; !mirror(pod) && ownerOf(pod).Kind != "StatefulSet" && pod.CreationTimestamp.After(since.Add(-2*time.Second)) {
				wanting--
			}
		}
		return selector.Matches(labels.Set(d.pod.Labels)) && up < int(q.Spec.Members) && wanting > 0
	})
}
