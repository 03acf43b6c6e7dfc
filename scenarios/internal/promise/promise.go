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

// Invariants returns all of core's invariants.
func Invariants() []plugin.Invariant {
	o := &observers{}
	return []plugin.Invariant{
		o.invariant("DisruptionBudget", watchMaxUnavailable),
		o.invariant("DrainBeforeReboot", watchDrains, watchDrainOrder),
		o.invariant("CordonOwnership", watchCordons),
		o.invariant("InstalledAsRecorded", watchInstalls),
		o.invariant("NoNeedlessInterrupt", watchInterrupts),
		o.invariant("RolloutCompletes", watchProgress, watchArchival),
		o.invariant("DeadlineReported", watchDeadlines),
		o.invariant("LeftAlone", watchLeftAlone, watchQuorumRules),
		o.invariant("VerifiedAndSoaked", watchVerification, watchSoaks),
		o.invariant("CanaryFirst", watchCanaries),
		o.invariant("StopsOnFailures", watchFailures),
		o.invariant("WithinWindows", watchWindows),
		o.invariant("OneZoneAtATime", watchZones),
		o.invariant("WorstFirst", watchStartOrder),
		o.invariant("SlotKept", watchSlots, watchLiftedCordons),
		o.invariant("KeptFromAutoscalers", watchAutoscalerAnnotations),
		o.invariant("RetriedWithBackoff", watchRetries),
		o.invariant("InstallerFinishes", watchInstallers),
		o.invariant("SeenThrough", watchAbandonedWork, watchPermittedInterrupts),
		o.invariant("StatusTrue", watchStatus, watchFailureCauses, watchReportedStages, watchOutcomes, watchQuorumRefusals, watchDownNodeReasons, watchDaemonFailures),
		o.invariant("NoNeedlessWait", watchDelays, watchBrokenMemberWaits, watchRequeues, watchExpiredInterrupts),
		o.invariant("NodeQuorumSafety", watchNodeQuorums),
		o.invariant("DependenciesFirst", watchDependencies),
		o.invariant("GateHeeded", watchGates),
		o.invariant("RepeatsWhenDue", watchRepeats),
		o.invariant("StartupTaintsLifted", watchStartupTaints),
		o.invariant("LeavesLoadBalancers", watchBalancers),
		o.invariant("PodsSteered", watchSteering),
		o.invariant("ReplacementsAwaited", watchReplacements),
		o.invariant("NothingLeftBehind", watchLeftovers),
	}
}

// Config describes a rollout's ConfigMap to the generic invariants.
func Config() plugin.Config {
	return plugin.Config{
		Owner: rolloutKind,
		Desired: func(owner client.Object) *corev1.ConfigMap {
			r := owner.(*v1alpha1.NodeRollout)
			if r.DeletionTimestamp != nil || !validSpec(&r.Spec) {
				return nil
			}
			cm := &corev1.ConfigMap{Data: r.Spec.Config}
			cm.Namespace, cm.Name = v1alpha1.DefaultNamespace, v1alpha1.ConfigMapName(r.Name)
			return cm
		},
		Writable: func(world kube.Reader, owner client.Object) bool {
			return !slices.ContainsFunc(ownPods(world, owner.GetName()), func(p *corev1.Pod) bool { return mayReadConfig(world, p) })
		},
		Needs:    func(kube.Reader, client.Object) plugin.Needs { return plugin.Needs{} },
		Complete: func(owner client.Object) bool { return complete(owner.(*v1alpha1.NodeRollout)) },
	}
}

// mayReadConfig reports whether a pod is an installer that may yet read the ConfigMap.
func mayReadConfig(world kube.Reader, pod *corev1.Pod) bool {
	return stageOf(pod) == v1alpha1.PodStageInstall && !kube.HasEnded(pod) && (pod.DeletionTimestamp == nil || kube.NodeReady(getNode(world, pod.Spec.NodeName)))
}

// configSynced reports whether a rollout's ConfigMap equals its spec.
func configSynced(world kube.Reader, r *v1alpha1.NodeRollout) bool {
	cm, ok := world.Get(kube.Key{Kind: kube.ConfigMapKind, Namespace: v1alpha1.DefaultNamespace, Name: v1alpha1.ConfigMapName(r.Name)}).(*corev1.ConfigMap)
	return ok && maps.Equal(cm.Data, r.Spec.Config)
}

// Stage returns the stage that core has recorded on a node, for a report's timeline.
func Stage(node *corev1.Node) string { return strings.ToLower(string(parseWork(node).Stage)) }
