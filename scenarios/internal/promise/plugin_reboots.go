package promise

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Reboots tells the generic invariants how many nodes a rollout's
// reboots may break, and whether they may ignore PodDisruptionBudgets.
func Reboots() plugin.Reboots {
	rolloutOn := func(world kube.Reader, node string) *v1alpha1.NodeRollout {
		return getRollout(world, holder(getNode(world, node)))
	}
	return plugin.Reboots{
		Change: func(world kube.Reader, name string) string {
			node := getNode(world, name)
			return fmt.Sprint(holder(node), "/", parseWork(node).Revision)
		},
		StopsAt: func(world kube.Reader, node string) int {
			r := rolloutOn(world, node)
			if r == nil {
				return 0
			}
			// A percentage is rounded up here, since a node may have left the cluster after core worked it out.
			unavailable, _ := intstr.GetScaledValueFromIntOrPercent(r.Spec.MaxUnavailable, len(selectedNodes(cachedReader{world, &cache{}}, r)), true)
			unavailable = max(unavailable, 1)
			failures := unavailable
			if r.Spec.MaxFailures != nil {
				failures = int(*r.Spec.MaxFailures)
			}
			if slices.ContainsFunc(allRollouts(world), func(r *v1alpha1.NodeRollout) bool { return len(r.Spec.StartupTaints) > 0 }) {
				// Up to maxUnavailable spares may be under way as well.
				unavailable *= 2
			}
			// Each broken node counts against maxUnavailable or
			// maxFailures, so this many nodes reach one of the two limits.
			return unavailable + failures - 1
		},
		WaivesBudgets: func(world kube.Reader, node string) bool {
			r := rolloutOn(world, node)
			return r == nil || r.Spec.Drain.DisableEviction
		},
	}
}

// Permits declares that core renews the permit of each of its pods that is running on a Ready node.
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
