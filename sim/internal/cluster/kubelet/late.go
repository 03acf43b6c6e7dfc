package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

// unsentStatus is what a kubelet knows of a pod and has not yet told the API server. A real
// kubelet keeps only the newest status, so the states in between are never seen.
type unsentStatus struct {
	since time.Time
	// known holds the conditions, with the times at which they really changed.
	known corev1.Pod
}

// delaysStatus reports whether a fault keeps the pod's status from being written yet.
func (w *worker) delaysStatus() bool {
	var delay time.Duration
	for _, f := range w.faults {
		if f.Mode == kube.FailLateStatus && f.Matches(w.pod) {
			delay = max(delay, f.Delay)
		}
	}
	if delay == 0 {
		return false
	}
	if w.unsent == nil {
		w.faults.TakeEffect(w.pod, kube.FailLateStatus)
		w.unsent = &unsentStatus{since: w.Now(), known: *w.pod}
	}
	w.unsent.known.Status.Phase = w.phase()
	w.setConditions(&w.unsent.known)
	return !w.reached(w.unsent.since.Add(delay))
}

// backdate sets the transition times of the kubelet's conditions to when they really changed.
func (b *unsentStatus) backdate(pod *corev1.Pod) {
	for _, t := range []corev1.PodConditionType{corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady} {
		if c, known := kube.PodCondition(pod, t), kube.PodCondition(&b.known, t); c.Status == known.Status {
			c.LastTransitionTime = known.LastTransitionTime
		}
	}
}
