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

// Quorums reads a Quorum object. One whose selector is invalid has no members. A quorum of nodes is left to NodeQuorumSafety.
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

// Heeds are the warnings on a peer's node that core promises to heed.
func Heeds() plugin.Heeds {
	return plugin.Heeds{Cordons: true, OwnCordon: claimsCordon, Heartbeats: true, Taints: removalTaints()}
}

// claimsCordon is false on a node that a later release holds: that release cordoned it, for reasons unknown to this one.
func claimsCordon(node *corev1.Node) bool {
	return !heldByLater(node) && node.Annotations[nodestate.AnnotationCordonedBy] != ""
}

// Interrupts says what a pod of core's may yet do to its node. An installer that
// may replace the manifest of a static pod is an order to restart it.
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
		return underPermit(i, pod)
	case pod.Status.Phase != corev1.PodRunning:
		// An order with an expiry needs no permit, and runs to its end once it has started.
		i.Expires = order.Expires
	}
	return i
}

// underPermit limits an order to its permit. A permit counts from the start of the container
// that waits for it, so the order is first reported then: the node's clock may be wrong.
func underPermit(i *plugin.Interrupt, pod *corev1.Pod) *plugin.Interrupt {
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
