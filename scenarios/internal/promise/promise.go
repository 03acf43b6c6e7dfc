// Package promise holds core's invariants.
//
// They share only stored formats with core, and never its decisions: an oracle
// that calls the code it judges cannot fail. Where they can, they go by what
// happened to pods, cordons and machines, and not by what core wrote down.
package promise

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Invariants lists them all.
func Invariants() []plugin.Invariant {
	return []plugin.Invariant{
		{Name: "DisruptionBudget", Watch: watchBudgets},
		{Name: "DrainBeforeReboot", Watch: watchDrains},
		{Name: "CordonOwnership", Watch: watchCordons},
		{Name: "InstalledAsRecorded", Watch: watchInstalls},
		{Name: "NoNeedlessInterrupt", Watch: watchInterrupts},
		{Name: "RolloutCompletes", Watch: func(run plugin.Run) { watchProgress(run); watchArchival(run) }},
		{Name: "DeadlineReported", Watch: watchDeadlines},
		{Name: "LeftAlone", Watch: watchBystanders},
		{Name: "VerifiedAndSoaked", Watch: watchVerification},
		{Name: "CanaryFirst", Watch: watchCanaries},
		{Name: "StopsOnFailures", Watch: watchFailures},
		{Name: "WithinWindows", Watch: watchWindows},
		{Name: "OneZoneAtATime", Watch: watchZones},
	}
}

// Config is the promise about a rollout's ConfigMap.
func Config() plugin.Config {
	return plugin.Config{
		Owner: rolloutKind,
		Desired: func(owner client.Object) *corev1.ConfigMap {
			r := owner.(*v1alpha1.NodeRollout)
			if r.DeletionTimestamp != nil || !valid(r) {
				return nil
			}
			cm := &corev1.ConfigMap{Data: r.Spec.Config}
			cm.Namespace, cm.Name = v1alpha1.DefaultNamespace, v1alpha1.ConfigMapName(r.Name)
			return cm
		},
		Writable: func(world kube.Reader, owner client.Object) bool {
			return !slices.ContainsFunc(ownPods(world, owner.GetName()), func(p *corev1.Pod) bool {
				return stageOf(p) == v1alpha1.PodStageInstall && !finished(p)
			})
		},
		Needs:    func(kube.Reader, client.Object) plugin.Needs { return plugin.Needs{} },
		Complete: func(owner client.Object) bool { return complete(owner.(*v1alpha1.NodeRollout)) },
	}
}

// Stage is what core says that it is doing to a node.
func Stage(node *corev1.Node) string { return strings.ToLower(string(workOn(node).Stage)) }
