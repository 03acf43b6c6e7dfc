package plan

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/harness/internal/kubeobj"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// review finds the hazards that can be read from the cluster as the rollouts start. It covers
// every node, whereas the rehearsal stops at the first node that blocks.
func (w *watcher) review() {
	budgets := budgetsOf(&w.world)
	for _, rollout := range w.rollouts() {
		for _, node := range w.Drains(&w.world, rollout) {
			w.pending = append(w.pending, drain{rollout, node.Name})
			w.reviewNode(node)
			for _, pod := range w.world.PodsOn(node.Name) {
				over, removal := budgets.over(pod), w.Removes(rollout, pod)
				w.reviewProtection(pod, over, removal)
				w.reviewRemoval(pod, over, removal)
			}
		}
	}
	if w.Review != nil {
		w.hazards.addAll(w.Review(&w.world, w.rollouts()))
	}
}

func (w *watcher) reviewNode(node *corev1.Node) {
	switch {
	case !kube.NodeReady(node):
		w.hazards.add(UnreadyNode, node.Name+" does not become Ready in a rehearsal", kube.KeyOf(node))
	case node.Spec.Unschedulable && w.stageOf(node) == "":
		w.hazards.add(CordonedNode, node.Name+" is cordoned by someone else, and stays so in a rehearsal", kube.KeyOf(node))
	}
}

// reviewProtection reports a stateful pod that nothing protects. A budget counts as
// protection only if the operator respects it for this pod.
func (w *watcher) reviewProtection(pod *corev1.Pod, over []budget, removal plugin.Removal) {
	owner := metav1.GetControllerOfNoCopy(pod)
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	if pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil || owner != nil && owner.Kind == "DaemonSet" ||
		len(over) > 0 && removal != plugin.Stays && removal != plugin.Deleted || w.Protects != nil && w.Protects(&w.world, pod) {
		return
	}
	for _, b := range over {
		w.hazards.add(BypassedBudget, fmt.Sprintf("%s/%s: %s on %s is not evicted, and goes down whatever the budget allows", b.Namespace, b.Name, pod.Name, pod.Spec.NodeName),
			kube.KeyOf(b.PodDisruptionBudget), kube.KeyOf(pod))
	}
	const risk = "pods may go down together, or one before the last is back"
	claims := slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
	switch {
	case static && strings.HasPrefix(pod.Name, "etcd-"):
		w.hazards.add(UnprotectedOther, fmt.Sprintf("%s/etcd-*: these static %s", pod.Namespace, risk), kube.Key{Kind: kube.PodKind, Namespace: pod.Namespace, Name: "etcd-*"})
	case static || owner == nil:
	case owner.Kind == "StatefulSet":
		w.unprotected[kubeobj.OwnerKey(pod.Namespace, owner)] = true
		w.hazards.add(Unprotected, fmt.Sprintf("%s/%s: its %s", pod.Namespace, owner.Name, risk), kubeobj.OwnerKey(pod.Namespace, owner))
	case claims && owner.Kind != "ReplicaSet" && owner.Kind != "ReplicationController" && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways:
		w.hazards.add(UnprotectedOther, fmt.Sprintf("%s %s/%s: its %s", owner.Kind, pod.Namespace, owner.Name, risk), kubeobj.OwnerKey(pod.Namespace, owner))
	}
}

func (w *watcher) reviewRemoval(pod *corev1.Pod, over []budget, removal plugin.Removal) {
	key, where := kube.KeyOf(pod), fmt.Sprintf("%s/%s on %s", pod.Namespace, pod.Name, pod.Spec.NodeName)
	switch removal {
	case plugin.Stays:
		return
	case plugin.StaysWithinBudget:
		// The pod is not evicted, so being under several budgets is no obstacle as long as each allows a disruption.
		if kube.PodReady(pod) && slices.ContainsFunc(over, func(b budget) bool { return b.Status.DisruptionsAllowed <= 0 }) {
			w.refused[key] = true
		}
		return
	case plugin.Blocks:
		why := " has to leave, and the rollout's settings do not let it be removed"
		if pod.Spec.RestartPolicy != corev1.RestartPolicyAlways {
			why += ". It may finish by itself, but never does in a rehearsal"
		}
		w.hazards.add(BlockingPod, where+why, key)
		return
	case plugin.Evicted:
		if refusal(over, pod) != "" {
			w.refused[key] = true
		}
	case plugin.Deleted:
	}
	if metav1.GetControllerOfNoCopy(pod) == nil {
		w.hazards.add(LostPod, where+" has no controller to make it again", key)
	}
	var volumes []string
	for i := range pod.Spec.Volumes {
		if pod.Spec.Volumes[i].EmptyDir != nil {
			volumes = append(volumes, pod.Spec.Volumes[i].Name)
		}
	}
	if len(volumes) > 0 {
		w.hazards.add(LostData, where+": "+strings.Join(volumes, ", "), key)
	}
}
