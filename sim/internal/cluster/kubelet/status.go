package kubelet

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

func (w *worker) phase() corev1.PodPhase {
	var pending, live, failed bool
	for i := range w.containers {
		c := &w.containers[i]
		ended := c.status.State.Terminated
		switch {
		case c.sidecar:
		case ended != nil && (w.stopped || !c.restarts(w.pod)):
			if ended.ExitCode != 0 && c.init {
				return corev1.PodFailed
			}
			failed = failed || ended.ExitCode != 0
		case c.init:
		case c.status.State.Waiting != nil && c.status.LastTerminationState.Terminated == nil:
			pending = true
		default:
			live = true
		}
	}
	switch {
	case w.stopped && (pending || w.termination != nil):
		return corev1.PodFailed
	case pending:
		return corev1.PodPending
	case live:
		return corev1.PodRunning
	case failed:
		return corev1.PodFailed
	}
	return corev1.PodSucceeded
}

// unready names the containers that keep the pod from being ready.
func (w *worker) unready() (names []string) {
	for i := range w.containers {
		if c := &w.containers[i]; (!c.init || c.sidecar) && !c.status.Ready {
			names = append(names, c.status.Name)
		}
	}
	return names
}

func (w *worker) readinessGatesPass() bool {
	for _, gate := range w.pod.Spec.ReadinessGates {
		if !model.HasCondition(w.pod, gate.ConditionType) {
			return false
		}
	}
	return true
}

func (w *worker) isReady() bool { return len(w.unready()) == 0 && w.readinessGatesPass() }

func (w *worker) writeStatus() error {
	pod := *w.pod
	status := &pod.Status
	status.Phase, status.StartTime, status.ObservedGeneration = w.phase(), w.startTime, pod.Generation
	status.NominatedNodeName = ""
	if status.HostIP != w.address {
		status.HostIP, status.HostIPs = w.address, []corev1.HostIP{{IP: w.address}}
	}
	if w.ip != "" && status.PodIP != w.ip {
		status.PodIP, status.PodIPs = w.ip, []corev1.PodIP{{IP: w.ip}}
	}
	statuses := make([]corev1.ContainerStatus, len(w.containers))
	for i := range w.containers {
		statuses[i] = w.containers[i].status
	}
	inits := len(pod.Spec.InitContainers)
	if status.ContainerStatuses = statuses[inits:]; inits > 0 {
		status.InitContainerStatuses = statuses[:inits:inits]
	}
	w.setConditions(&pod)
	if w.termination != nil && w.stopped && !w.static {
		w.explainTermination(&pod)
	}
	if w.unsent != nil {
		w.unsent.backdate(&pod)
	}

	w.writing = true
	stored, err := w.Update(&pod, "status")
	w.writing = false
	if err != nil {
		return err
	}
	w.pod, w.changed, w.reported, w.unsent = stored.(*corev1.Pod), false, true, nil
	return nil
}

func (w *worker) explainTermination(pod *corev1.Pod) {
	status := &pod.Status
	status.Reason, status.Message = w.termination.reason, w.termination.message
	if w.termination.rejected {
		status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	}
	if w.termination.disrupted {
		model.SetCondition(pod, corev1.PodCondition{
			Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: corev1.PodReasonTerminationByKubelet, Message: w.termination.message,
		}, w.Timestamp())
	}
}

func (w *worker) setConditions(pod *corev1.Pod) {
	initialized := corev1.PodCondition{Type: corev1.PodInitialized, Status: corev1.ConditionTrue}
	if n := len(pod.Spec.InitContainers); n > 0 && !w.containers[n-1].initialized && !model.HasCondition(pod, corev1.PodInitialized) {
		initialized.Status, initialized.Reason = corev1.ConditionFalse, "ContainersNotInitialized"
	}
	containers := corev1.PodCondition{Type: corev1.ContainersReady, Status: corev1.ConditionFalse}
	switch unready := w.unready(); {
	case pod.Status.Phase == corev1.PodSucceeded:
		containers.Reason, initialized.Reason = "PodCompleted", "PodCompleted"
	case pod.Status.Phase == corev1.PodFailed:
		containers.Reason = "PodFailed"
	case len(unready) > 0:
		containers.Reason, containers.Message = "ContainersNotReady", fmt.Sprint("containers with unready status: ", unready)
	default:
		containers.Status = corev1.ConditionTrue
	}
	ready := containers
	ready.Type = corev1.PodReady
	if ready.Status == corev1.ConditionTrue && !w.readinessGatesPass() {
		ready.Status, ready.Reason = corev1.ConditionFalse, "ReadinessGatesNotReady"
	}

	own := [...]corev1.PodCondition{
		{Type: corev1.PodReadyToStartContainers, Status: model.Status(w.sandbox)},
		initialized, ready, containers,
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue},
	}
	old := pod.Status.Conditions
	pod.Status.Conditions = append(make([]corev1.PodCondition, 0, max(len(old), len(own))), old...)
	now := w.Timestamp()
	for _, c := range own {
		model.SetCondition(pod, c, now)
	}
}
