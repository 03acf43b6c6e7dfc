package promise

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/scenarios/internal/machine"
)

// Interrupts says what a pod of core's may yet do to its node. An installer that
// may replace the manifest of a static pod is an order to restart it.
func Interrupts(obj client.Object) *plugin.Interrupt {
	pod, ok := obj.(*corev1.Pod)
	if !ok || stageOf(pod) == "" || finished(pod) {
		return nil
	}
	order, _ := machine.Order(pod)
	node := pod.Spec.NodeName
	i := &plugin.Interrupt{Node: node}
	if pod.Status.Phase != corev1.PodRunning {
		i.Expires = order.Expires
	}
	switch {
	case order.Reboot:
		i.What = "a reboot of node " + node
	case len(order.Services) > 0:
		i.What = fmt.Sprintf("a restart of %s on node %s", strings.Join(order.Services, ", "), node)
	case len(order.StaticPods) > 0:
		i.What = fmt.Sprintf("a restart of static pod %s on node %s", strings.Join(order.StaticPods, ", "), node)
		i.Hits = func(p *corev1.Pod) bool {
			return slices.ContainsFunc(order.StaticPods, func(name string) bool { return p.Name == name+"-"+node })
		}
	default:
		return nil
	}
	return i
}
