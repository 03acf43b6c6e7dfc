// Package promise holds core's invariants.
//
// They share only stored formats with core, and never its decisions: an oracle
// that calls the code it judges cannot fail. Where they can, they go by what
// happened to pods, cordons and machines, and not by what core wrote down.
package promise

import (
	"maps"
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
		{Name: "DrainBeforeReboot", Watch: func(run plugin.Run) { watchDrains(run); watchDrainOrder(run) }},
		{Name: "CordonOwnership", Watch: watchCordons},
		{Name: "InstalledAsRecorded", Watch: watchInstalls},
		{Name: "NoNeedlessInterrupt", Watch: watchInterrupts},
		{Name: "RolloutCompletes", Watch: func(run plugin.Run) { watchProgress(run); watchArchival(run) }},
		{Name: "DeadlineReported", Watch: watchDeadlines},
		{Name: "LeftAlone", Watch: func(run plugin.Run) { watchBystanders(run); watchSparing(run) }},
		{Name: "VerifiedAndSoaked", Watch: func(run plugin.Run) { watchVerification(run); watchSoaks(run) }},
		{Name: "CanaryFirst", Watch: watchCanaries},
		{Name: "StopsOnFailures", Watch: watchFailures},
		{Name: "WithinWindows", Watch: watchWindows},
		{Name: "OneZoneAtATime", Watch: watchZones},
		{Name: "WorstFirst", Watch: watchOrder},
		{Name: "SlotKept", Watch: func(run plugin.Run) { watchSlots(run); watchLiftedCordons(run) }},
		{Name: "KeptFromAutoscalers", Watch: watchMarks},
		{Name: "RetriedWithBackoff", Watch: watchRetries},
		{Name: "InstallerFinishes", Watch: watchInstallers},
		{Name: "SeenThrough", Watch: func(run plugin.Run) { watchRetreats(run); watchPermitted(run) }},
		{Name: "StatusTrue", Watch: func(run plugin.Run) {
			watchStatus(run)
			watchCauses(run)
			watchAccounts(run)
			watchOutcomes(run)
			watchRefusals(run)
			watchOutages(run)
			watchDaemonFailures(run)
		}},
		{Name: "NoNeedlessWait", Watch: func(run plugin.Run) { watchIdling(run); watchCures(run); watchLooks(run); watchLapses(run) }},
		{Name: "NodeQuorumSafety", Watch: watchHosts},
		{Name: "DependenciesFirst", Watch: watchDependencies},
		{Name: "GateHeeded", Watch: watchGates},
		{Name: "RepeatsWhenDue", Watch: watchRepeats},
		{Name: "StartupTaintsLifted", Watch: watchStartupTaints},
		{Name: "LeavesLoadBalancers", Watch: watchBalancers},
		{Name: "PodsSteered", Watch: watchSteering},
		{Name: "ReplacementsAwaited", Watch: watchReplacements},
		{Name: "NothingLeftBehind", Watch: watchLeftovers},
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
			return !slices.ContainsFunc(ownPods(world, owner.GetName()), func(p *corev1.Pod) bool { return holdsConfig(world, p) })
		},
		Needs:    func(kube.Reader, client.Object) plugin.Needs { return plugin.Needs{} },
		Complete: func(owner client.Object) bool { return complete(owner.(*v1alpha1.NodeRollout)) },
	}
}

// holdsConfig reports whether a pod is an installer that may yet read the ConfigMap.
func holdsConfig(world kube.Reader, pod *corev1.Pod) bool {
	return stageOf(pod) == v1alpha1.PodStageInstall && !finished(pod) && (pod.DeletionTimestamp == nil || ready(getNode(world, pod.Spec.NodeName)))
}

// synced reports whether a rollout's ConfigMap equals its spec.
func synced(world kube.Reader, r *v1alpha1.NodeRollout) bool {
	cm, ok := world.Get(kube.Key{Kind: kube.ConfigMapKind, Namespace: v1alpha1.DefaultNamespace, Name: v1alpha1.ConfigMapName(r.Name)}).(*corev1.ConfigMap)
	return ok && maps.Equal(cm.Data, r.Spec.Config)
}

// Stage is what core says that it is doing to a node.
func Stage(node *corev1.Node) string { return strings.ToLower(string(workOn(node).Stage)) }
