package promise

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Permits says that core renews the permit of a pod of its own that is running on a Ready node.
func Permits() plugin.Renewal {
	return plugin.Renewal{
		Kind: kube.PodKind, Annotation: agent.AnnotationPermit, Every: 3 * time.Second,
		While: func(world kube.Reader, obj client.Object) bool {
			pod := obj.(*corev1.Pod)
			runs := func(c corev1.ContainerStatus) bool { return c.State.Running != nil }
			return stageOf(pod) != "" && !kube.HasEnded(pod) && kube.NodeReady(getNode(world, pod.Spec.NodeName)) &&
				(slices.ContainsFunc(pod.Status.InitContainerStatuses, runs) || slices.ContainsFunc(pod.Status.ContainerStatuses, runs))
		},
	}
}
