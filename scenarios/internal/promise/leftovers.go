package promise

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchLeftovers checks NothingLeftBehind: once the cluster is quiet, every slot, held node and pod
// of core's still has a purpose. A deleted rollout leaves no label, annotation or taint on any node.
func watchLeftovers(run *observer) {
	left := func(key kube.Key, cause, format string, args ...any) {
		run.Fail(plugin.Finding{Message: "With the cluster at rest, " + fmt.Sprintf(format, args...) + ".", Cause: cause, Objects: []kube.Key{key}})
	}
	run.visibility().whenQuiet(longQuiet, func() {
		run.Tested()
		slots := slotsIn(run)
		for _, uid := range slices.Sorted(maps.Keys(slots)) {
			slot, ok := nodestate.ParseSlot(slots[uid])
			if node := getNode(run, slot.Node); ok && (node == nil || string(node.UID) != uid || !nodestate.Held(node)) {
				left(slotsKey, "slot left behind", "node %s has a slot, and no rollout holds it", slot.Node)
			}
		}
		for _, node := range heldNodes(run) {
			work := workOn(run, node)
			switch why := whyMustRelease(run, rolloutNode{holder(node), node.Name}, work.Revision); {
			case heldByNewerRelease(node):
			case slots[string(node.UID)] == "":
				left(kube.KeyOf(node), "held without a slot", "rollout %s holds node %s, and has no slot for it", holder(node), node.Name)
			case why != "" && work.Order == nil && !awaitsRestartedMembers(work, run.Now()):
				left(kube.KeyOf(node), "hold left behind", "rollout %s still holds node %s, though %s", holder(node), node.Name, why)
			case why != "" && work.Order == nil && valid(run, getRollout(run, holder(node))) && (ownCordon(node) || work.Failure.Reason != ""):
				left(kube.KeyOf(node), "cordon or failure left behind", "node %s keeps its cordon or its failure, though %s", node.Name, why)
			}
		}
		for _, node := range allNodes(run) {
			if (tainted(node, v1alpha1.TaintDraining) || annotation(node, nodestate.AnnotationUnbalanced) != "") && !workOn(run, node).Cordoned && !heldByNewerRelease(node) {
				left(kube.KeyOf(node), "drain's taint or label left behind", "node %s has the draining taint or is excluded from load balancers, and is not being drained", node.Name)
			}
		}
		for _, pod := range podsIn(run, v1alpha1.DefaultNamespace) {
			if stageOf(pod) != "" && pod.DeletionTimestamp == nil && !podHasPurpose(run, pod) {
				left(kube.KeyOf(pod), "pod left behind", "%s is still there, and has no purpose", kube.KeyOf(pod))
			}
		}
	})
	on(run, rolloutKind, func(c *kube.Change, before, after *v1alpha1.NodeRollout) {
		if !byController(c) || !finalizing(before) || finalizing(after) {
			return
		}
		var marked *corev1.Node
		if run.Blames(func(world view) bool { marked = nodeMarkedBy(world, before.Name); return marked != nil }) {
			run.Fail(plugin.Finding{
				Message: fmt.Sprintf("The controller removed the finalizer of rollout %s, and left its labels, annotations or taints on node %s.", before.Name, marked.Name),
				Cause:   "marks left behind", Objects: rolloutNode{before.Name, marked.Name}.keys(),
			})
		}
	})
}

// podHasPurpose reports whether one of core's pods is still ordered, or is kept for the logs of a failure.
func podHasPurpose(world view, pod *corev1.Pod) bool {
	node := getNode(world, pod.Spec.NodeName)
	work := workOn(world, node)
	switch r := getRollout(world, rolloutNodeOf(pod).rollout); {
	case stageOf(pod) == v1alpha1.PodStageRecheck:
		return !kube.HasEnded(pod) && activeRevision(world, r) != nil && r.Spec.RepeatInterval != nil
	case heldByNewerRelease(node) || node != nil && recordFromNewerRelease(node, rolloutNodeOf(pod).rollout):
		return true
	case work.Order == nil || work.Order.Pod != pod.Name:
		return pod.Status.Phase == corev1.PodFailed && work.Failure.Reason != ""
	case stageOf(pod) == v1alpha1.PodStageInterrupt && hasPermit(pod):
		return true
	case stageOf(pod) == v1alpha1.PodStageInterrupt || stageOf(pod) == v1alpha1.PodStageInstall && !hasPermit(pod):
		return whyMustNotProceed(world, rolloutNodeOf(pod), revisionOf(pod)) == ""
	}
	return !kube.HasEnded(pod) && whyMustRelease(world, rolloutNodeOf(pod), revisionOf(pod)) == ""
}

// finalizing reports whether core's finalizer is what keeps a deleted rollout.
func finalizing(r *v1alpha1.NodeRollout) bool {
	return r != nil && r.DeletionTimestamp != nil && slices.Contains(r.Finalizers, v1alpha1.Finalizer)
}

func nodeMarkedBy(world view, rollout string) *corev1.Node {
	for _, node := range allNodes(world) {
		marked := holder(node) == rollout || finishedRevision(node, rollout) > 0 || annotation(node, nodestate.AnnotationRecordPrefix+rollout) != "" ||
			tainted(node, nodestate.TaintPendingPrefix+rollout)
		if marked && !heldByNewerRelease(node) && !recordFromNewerRelease(node, rollout) {
			return node
		}
	}
	return nil
}
