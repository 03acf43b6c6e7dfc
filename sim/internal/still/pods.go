package still

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/kube"
)

func podCells(pod *corev1.Pod, now clock) []any {
	var (
		ready, restarts int
		restarted       time.Time
	)
	total := len(pod.Spec.Containers)
	for _, c := range pod.Spec.InitContainers {
		if isSidecar(pod, c.Name) {
			total++
		}
	}
	for _, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if restarts += int(s.RestartCount); s.Ready && s.State.Running != nil {
			ready++
		}
		if last := s.LastTerminationState.Terminated; last != nil && last.FinishedAt.After(restarted) {
			restarted = last.FinishedAt.Time
		}
	}
	count := strconv.Itoa(restarts)
	if restarts > 0 && !restarted.IsZero() {
		count += " (" + now.since(restarted) + " ago)"
	}
	return []any{pod.Name, fmt.Sprintf("%d/%d", ready, total), podStatus(pod), count, now.age(pod), cmp.Or(pod.Status.PodIP, none), cmp.Or(pod.Spec.NodeName, none)}
}

func isSidecar(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == name && c.RestartPolicy != nil })
}

// podStatus is the reason of the first container that holds the pod up, or else its phase.
func podStatus(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil && !kube.HasEnded(pod) {
		return "Terminating"
	} else if len(pod.Spec.SchedulingGates) > 0 {
		return corev1.PodReasonSchedulingGated
	}
	for i, s := range pod.Status.InitContainerStatuses {
		ended := s.State.Terminated
		if ended != nil && ended.ExitCode == 0 || isSidecar(pod, s.Name) && (ptr.Deref(s.Started, false) || kube.HasEnded(pod)) {
			continue
		} else if reason := reasonOf(s.State); reason != "" && reason != "PodInitializing" {
			return "Init:" + reason
		}
		return fmt.Sprintf("Init:%d/%d", i, len(pod.Spec.InitContainers))
	}
	running := slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Running != nil })
	for _, s := range pod.Status.ContainerStatuses {
		if reason := reasonOf(s.State); reason != "" && (reason != "Completed" || !running) {
			return reason
		}
	}
	return cmp.Or(pod.Status.Reason, string(pod.Status.Phase))
}

func reasonOf(state corev1.ContainerState) string {
	switch {
	case state.Waiting != nil:
		return state.Waiting.Reason
	case state.Terminated != nil:
		return cmp.Or(state.Terminated.Reason, fmt.Sprintf("ExitCode:%d", state.Terminated.ExitCode))
	}
	return ""
}
