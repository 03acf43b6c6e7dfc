package promise

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Reboots reads from a rollout's spec how much harm its reboots may do.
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
			// A percentage is rounded up here, since a node may have left since core took it.
			unavailable, _ := intstr.GetScaledValueFromIntOrPercent(r.Spec.MaxUnavailable, len(selected(cachedReader{world, &cache{}}, r)), true)
			unavailable = max(unavailable, 1)
			failures := unavailable
			if r.Spec.MaxFailures != nil {
				failures = int(*r.Spec.MaxFailures)
			}
			if slices.ContainsFunc(allRollouts(world), func(r *v1alpha1.NodeRollout) bool { return len(r.Spec.StartupTaints) > 0 }) {
				// As many spares again may be under way.
				unavailable *= 2
			}
			// Each broken node counts against one limit or the other, so this many reach one of them.
			return unavailable + failures - 1
		},
		WaivesBudgets: func(world kube.Reader, node string) bool {
			r := rolloutOn(world, node)
			return r == nil || r.Spec.Drain.DisableEviction
		},
	}
}
