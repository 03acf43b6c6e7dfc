package judge

import (
	"slices"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// affectsOperator reports whether a fault on the cluster hampers an operator that runs in the cluster, without taking
// it down. Such a fault gives a replica a wrong clock, or breaks a replica that serves webhooks.
func (j *Judge) affectsOperator(f *kube.Fault) bool {
	packaged := j.config.Operator.Packaged
	switch f.Action {
	case scenario.ActionClockSkew:
	case scenario.ActionRebootNode, scenario.ActionBadReboot, scenario.ActionNotReady, scenario.ActionPauseNode, scenario.ActionFailPods:
		if !kube.HasWebhooks(&j.world) {
			return false
		}
	default:
		return false
	}
	return slices.ContainsFunc(packaged.Parts, func(w supervise.Part) bool {
		if f.Object.Namespace != "" && f.Object.Namespace != w.Key.Namespace {
			return false
		}
		return f.Node == "" || slices.ContainsFunc(j.world.PodsOn(f.Node), w.Owns)
	})
}
