package scheduler

import (
	corev1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// nominatedNode is the node on which a waiting pod has been promised room, or "".
func nominatedNode(pod *corev1.Pod) string {
	if pod == nil || pod.Spec.NodeName != "" || pod.DeletionTimestamp != nil || kube.HasEnded(pod) {
		return ""
	}
	return pod.Status.NominatedNodeName
}

func (s *scheduler) followNomination(before, pod *corev1.Pod) {
	was, is := nominatedNode(before), nominatedNode(pod)
	if is != "" {
		placed := *pod
		placed.Spec.NodeName = is
		s.nominated.Put(model.NameOf(pod), &placed)
	} else if was != "" {
		s.nominated.Remove(model.NameOf(before))
	}
	for _, name := range [...]string{was, is} {
		if was != is && name != "" {
			s.retryAfterChange(s.node(name))
		}
	}
}

// reserve counts as placed, until release, the nominated pods that have at least this pod's priority.
// Otherwise a victim's replacement would take the room that was made for them.
func (s *scheduler) reserve(pod *corev1.Pod) {
	for _, other := range s.nominated.Values() {
		if other.UID != pod.UID && helpers.PodPriority(other) >= helpers.PodPriority(pod) {
			s.count(other, +1)
			s.reserved = append(s.reserved, other)
		}
	}
}

func (s *scheduler) release() {
	for _, other := range s.reserved {
		s.count(other, -1)
	}
	s.reserved = nil
}
