package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// A node or a pod that has been down for less than this may only be on its way back.
const (
	nodeRecovery = time.Hour
	podRecovery  = 10 * time.Minute
)

// recovering names the node or pod that a stuck rollout waits for, if it was still recovering from the operator's work when the
// dump was taken. Whatever is unready in a dump stays unready, so the real rollout may not be stuck at all.
func (in *Input) recovering(p *Plan, w *watcher) string {
	dumped := in.dump.Reader()
	busy := slices.DeleteFunc(slices.Clone(dumped.List(kube.NodeKind, "", nil)), func(node client.Object) bool { return w.stageOf(node.(*corev1.Node)) == "" })
	if len(busy) == 0 {
		return ""
	}
	const reason = "%s was on its way back when the dump was taken, and does not get there in a rehearsal; take the dump again once it is Ready"
	for _, node := range busy {
		ready := kube.NodeCondition(node.(*corev1.Node), corev1.NodeReady)
		if ready != nil && ready.Status != corev1.ConditionTrue && in.dump.Taken.Sub(ready.LastTransitionTime.Time) < nodeRecovery {
			return fmt.Sprintf(reason, kube.KeyOf(node))
		}
	}
	budgets := budgetsOf(&w.world)
	for _, obj := range dumped.List(kube.PodKind, "", nil) {
		pod := obj.(*corev1.Pod)
		now, _ := w.world.Get(kube.KeyOf(pod)).(*corev1.Pod)
		if now != nil && now.UID == pod.UID && !kube.PodReady(now) && isStarting(pod, in.dump.Taken) && w.waitsFor(p, pod, budgets.over(pod)) {
			return fmt.Sprintf(reason, kube.KeyOf(pod))
		}
	}
	return ""
}

// isStarting is false for a pod that crashes, or that has been unready for long.
func isStarting(pod *corev1.Pod, at time.Time) bool {
	crashes := slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && strings.HasSuffix(c.State.Waiting.Reason, "BackOff")
	})
	ready := kube.PodCondition(pod, corev1.PodReady)
	return pod.Status.Phase == corev1.PodRunning && !crashes && ready != nil && ready.Status != corev1.ConditionTrue && at.Sub(ready.LastTransitionTime.Time) < podRecovery
}

// waitsFor reports whether a rollout's status names a pod as the reason for
// waiting, or one of the pod's budgets blocks a drain.
func (w *watcher) waitsFor(p *Plan, pod *corev1.Pod, over []budget) bool {
	names := func(reason string) bool {
		return slices.Contains(strings.FieldsFunc(reason, func(r rune) bool { return strings.ContainsRune(" /,;:()", r) }), pod.Name)
	}
	return slices.ContainsFunc(p.Rollouts, func(r Rollout) bool { return slices.ContainsFunc(r.Waiting, names) }) ||
		slices.ContainsFunc(over, func(b budget) bool {
			return w.hazards.seen[[2]string{BlockingBudget, kube.KeyOf(b.PodDisruptionBudget).String()}]
		})
}
