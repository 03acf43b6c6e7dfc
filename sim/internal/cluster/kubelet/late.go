package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// backlog is what a kubelet knows of a pod and has yet to tell the API server.
// A real one keeps only the newest status, so the states in between are never seen.
type backlog struct {
	since time.Time
	// known holds the conditions, with the times at which they really changed.
	known corev1.Pod
}

// holdsBack reports whether a fault keeps the pod's status from being written yet.
func (w *worker) holdsBack() bool {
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
		w.fails(w.pod, kube.FailLateStatus)
		w.unsent = &backlog{since: w.Now(), known: *w.pod}
	}
	w.unsent.known.Status.Phase = w.phase()
	w.setConditions(&w.unsent.known)
	return !w.reached(w.unsent.since.Add(delay))
}

// backdate gives the kubelet's own conditions the times of the events behind them.
func (b *backlog) backdate(pod *corev1.Pod) {
	for _, t := range []corev1.PodConditionType{corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady} {
		if c, known := model.PodCondition(pod, t), model.PodCondition(&b.known, t); c.Status == known.Status {
			c.LastTransitionTime = known.LastTransitionTime
		}
	}
}
