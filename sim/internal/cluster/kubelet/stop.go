package kubelet

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// stop ends the containers after the time they take, or the grace period if that is shorter.
func (w *worker) stop() {
	if w.stopBegan.IsZero() {
		w.stopBegan, w.hookTakes, w.stopTakes = w.Now(), w.preStop(), w.vary(w.Timing.PodStop)
	}
	running, held := false, false
	for i := range w.containers {
		c := &w.containers[i]
		awaited := c.runner.signal(c, w.stopBegan.Add(min(w.hookTakes, w.grace())))
		running, held = running || c.status.State.Running != nil, held || c.held || awaited
	}
	ends, killed := stopTimes(w.hookTakes, w.stopTakes, w.grace())
	killAt := w.stopBegan.Add(killed)
	if w.termination != nil {
		killAt = model.Earliest(killAt, w.termination.by)
	}
	switch {
	case !running:
		w.endContainers(0, "Completed")
	case w.reached(killAt):
		w.endContainers(exitKilled, "Error")
	case held || !w.reached(w.stopBegan.Add(ends)) || w.faults.TakeEffect(w.pod, kube.FailSlowStop):
	case w.pod.Spec.RestartPolicy == corev1.RestartPolicyAlways:
		w.endContainers(0, "Completed")
	default:
		// Work that was cut short has not succeeded.
		w.endContainers(exitTerminated, "Error")
	}
}

func (w *worker) grace() time.Duration {
	if grace := cmp.Or(w.pod.DeletionGracePeriodSeconds, w.pod.Spec.TerminationGracePeriodSeconds); grace != nil {
		return model.Seconds(*grace)
	}
	return 0
}

func (w *worker) endContainers(code int32, reason string) {
	for i := range w.containers {
		switch c := &w.containers[i]; {
		case c.status.State.Running != nil:
			w.terminate(c, code, reason)
		case c.status.State.Waiting != nil && c.status.LastTerminationState.Terminated != nil:
			c.status.State, c.status.LastTerminationState = c.status.LastTerminationState, corev1.ContainerState{}
		}
	}
	w.stopped, w.sandbox, w.changed, w.next = true, false, true, time.Time{}
	w.releaseResources()
}

// releaseResources frees the pod's claims, and wakes whatever waits for the pod to end.
func (w *worker) releaseResources() {
	w.detach()
	w.checkShutdownSoon()
	if w.preemptor != nil {
		w.preemptor.wake()
	}
}

// release lets the server remove a pod whose containers have ended.
func (w *worker) release() error {
	if grace := w.pod.DeletionGracePeriodSeconds; grace != nil && *grace == 0 {
		return nil // Only finalizers hold it.
	}
	return w.DeleteNow(w.pod)
}
