package control

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// quarantine is how long a node must be missing before its pods are removed:
	// 40 s, found by a pass that runs every 20 s.
	quarantine = 50 * time.Second
	// nextPass is the average wait for that pass.
	nextPass = 10 * time.Second
)

// podGC removes the pods that no kubelet ever will.
type podGC struct {
	model.Actor
	queue *model.Queue[string]
}

func startPodGC(env *model.Env) {
	g := &podGC{Actor: env.As("pod-garbage-collector")}
	g.queue = model.NewQueue(g.Actor, g.sync)
	model.Watch(env, model.Node, func(before, node *corev1.Node) {
		if node == nil {
			g.enqueue(before.Name)
		} else if outOfService(node) {
			g.enqueue(node.Name)
		}
	})
	unplaced := model.NewQueue(g.Actor, g.failUnplaced)
	model.Watch(env, model.Pod, func(before, pod *corev1.Pod) {
		if isDeletedUnplaced(pod) {
			unplaced.After(model.NameOf(pod), nextPass)
		}
		if pod != nil && pod.Spec.NodeName != "" && (before == nil || before.Spec.NodeName == "" || pod.DeletionTimestamp != nil) {
			if node := model.Get[*corev1.Node](env, model.Node, "", pod.Spec.NodeName); node == nil || outOfService(node) {
				g.enqueue(pod.Spec.NodeName)
			}
		}
	})
}

func isDeletedUnplaced(pod *corev1.Pod) bool {
	return pod != nil && pod.Spec.NodeName == "" && pod.DeletionTimestamp != nil && !kube.HasEnded(pod)
}

// failUnplaced fails a pod that was deleted before it had a node, and
// that a finalizer holds. Its Job may be waiting for that.
func (g *podGC) failUnplaced(name model.Name) error {
	pod := model.Get[*corev1.Pod](g.Env, model.Pod, name.Namespace, name.Name)
	if !isDeletedUnplaced(pod) {
		return nil
	}
	failed := *pod
	failed.Status.Phase = corev1.PodFailed
	return g.UpdateStatus(&failed)
}

func (g *podGC) enqueue(node string) {
	g.queue.After(node, kube.Vary(g.Rand(g.Name), quarantine))
}

func outOfService(node *corev1.Node) bool {
	return isUnready(node) && slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
}

func (g *podGC) sync(name string) error {
	node := model.Get[*corev1.Node](g.Env, model.Node, "", name)
	for _, pod := range g.PodsOn(name) {
		if node != nil && (!outOfService(node) || pod.DeletionTimestamp == nil) {
			continue
		}
		if !kube.HasEnded(pod) {
			failed := model.WithCondition(pod, corev1.PodCondition{
				Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: "DeletionByPodGC", Message: "PodGC: node no longer exists",
			}, g.Timestamp())
			failed.Status.Phase = corev1.PodFailed
			if err := g.UpdateStatus(failed); err != nil {
				return err
			}
		}
		if err := g.DeleteNow(pod); err != nil {
			return err
		}
	}
	return nil
}
