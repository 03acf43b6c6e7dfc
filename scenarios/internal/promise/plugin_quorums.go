package promise

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/scenarios/internal/machine"
	"github.com/quorate-dev/quorate/sim/kube"
)

// serviceOutage is how long a restart of services may keep the members on its node from serving.
const serviceOutage = time.Minute

// Quorums reads a Quorum object. A Quorum with an invalid selector
// has no members. NodeQuorumSafety covers quorums of nodes.
func Quorums(obj client.Object) []plugin.Quorum {
	object, ok := obj.(*v1alpha1.Quorum)
	if !ok || object.Spec.NodeSelector != nil {
		return nil
	}
	q := plugin.Quorum{Namespace: object.Namespace, Name: object.Name, StatefulSet: object.Spec.StatefulSetName, Members: int(object.Spec.Members)}
	q.Selector, _ = metav1.LabelSelectorAsSelector(&object.Spec.Selector)
	if n := object.Spec.MaxUnavailable; n != nil {
		q.MaxUnavailable = new(int(*n))
	}
	return []plugin.Quorum{q}
}

// Heeds lists the signs that another member's node is about to go down, which core promises to act on.
func Heeds() plugin.Heeds {
	return plugin.Heeds{Cordons: true, OwnCordon: cordonedByThisRelease, Heartbeats: true, Taints: removalTaints()}
}

// cordonedByThisRelease reports whether a cordon is this controller's. It is false
// on a node that a newer release holds, since that release's reasons are unknown.
func cordonedByThisRelease(node *corev1.Node) bool {
	return !heldByNewerRelease(node) && node.Annotations[nodestate.AnnotationCordonedBy] != ""
}

// Interrupts says what one of core's pods may still do to its node. An installer
// that may replace a static pod's manifest counts as a restart of that pod.
func Interrupts(obj client.Object) *plugin.Interrupt {
	pod, ok := obj.(*corev1.Pod)
	if !ok || stageOf(pod) == "" || kube.HasEnded(pod) {
		return nil
	}
	order, _ := machine.Order(pod)
	node := pod.Spec.NodeName
	i := &plugin.Interrupt{Node: node}
	switch {
	case order.Reboot:
		i.What = "a reboot of node " + node
	case len(order.Services) > 0:
		i.What, i.ServiceOutage = fmt.Sprintf("a restart of %s on node %s", strings.Join(order.Services, ", "), node), serviceOutage
	case len(order.StaticPods) > 0:
		i.What = fmt.Sprintf("a restart of static pod %s on node %s", strings.Join(order.StaticPods, ", "), node)
		i.Hits = func(p *corev1.Pod) bool {
			return slices.ContainsFunc(order.StaticPods, func(name string) bool { return p.Name == mirrorName(name, node) })
		}
	default:
		return nil
	}
	switch {
	case order.Expires.IsZero():
		return limitToPermit(i, pod)
	case pod.Status.Phase != corev1.PodRunning:
		// An order with a start deadline needs no permit, and runs to its end once it has started.
		i.Expires = order.Expires
	}
	return i
}

// limitToPermit limits an interrupt to the duration of its permit. A permit counts
// from the start of the container that waits for it, and the node's clock may be
// wrong, so the interrupt is reported only once that container has started.
func limitToPermit(i *plugin.Interrupt, pod *corev1.Pod) *plugin.Interrupt {
	waited := func(c corev1.ContainerStatus) bool {
		return (c.Name == agent.ContainerAdmit || c.Name == agent.ContainerInterrupt) && (c.State.Running != nil || c.State.Terminated != nil)
	}
	if !slices.ContainsFunc(pod.Status.InitContainerStatuses, waited) && !slices.ContainsFunc(pod.Status.ContainerStatuses, waited) {
		return nil
	}
	i.Held = true
	if text := pod.Annotations[agent.AnnotationPermit]; text != "" {
		permit, err := agent.ParsePermit(text)
		i.Held, i.Lasts = err != nil || permit.Pod != pod.UID || permit.Until <= 0, permit.Until
	}
	return i
}
