package v1alpha1

import "strconv"

// DefaultNamespace is where the operator keeps its pods and ConfigMaps.
const DefaultNamespace = "quorate-system"

// Finalizer keeps a deleted rollout until it holds no node.
const Finalizer = "quorate.dev/release-nodes"

const (
	// LabelRollout names the rollout of a pod, ConfigMap or revision.
	LabelRollout = "quorate.dev/rollout"
	// LabelRevision is the number of the revision that a pod works for.
	LabelRevision = "quorate.dev/revision"
	// LabelStage says what a pod does; its values are the PodStage constants.
	LabelStage = "quorate.dev/stage"
	// LabelExclude on a node, with any value but "false", takes it out of every rollout.
	LabelExclude = "quorate.dev/exclude"
)

// TaintDraining is the key of the NoSchedule taint that keeps the DaemonSets which a drain names off a node.
const TaintDraining = "quorate.dev/draining"

// Values of LabelStage.
const (
	PodStageSkipIf    = "skip-if"
	PodStageRecheck   = "recheck"
	PodStageGate      = "gate"
	PodStageInstall   = "install"
	PodStageInterrupt = "interrupt"
	PodStageVerify    = "verify"
)

// Condition types.
const (
	// ConditionReady is true on a rollout once every node has its latest revision.
	ConditionReady = "Ready"
	// ConditionProgressing says what a rollout or a revision is doing, or waits for.
	ConditionProgressing = "Progressing"
	// ConditionConfigSynced is true on a rollout while its ConfigMap equals spec.config.
	ConditionConfigSynced = "ConfigSynced"
	// ConditionAvailable is true on a revision while every selected node has it.
	ConditionAvailable = "Available"
	// ConditionSucceeded is true on a revision that has ever been available.
	ConditionSucceeded = "Succeeded"
	// ConditionMembersFound is false on a Quorum whose selector matches too few pods.
	ConditionMembersFound = "MembersFound"
)

// Reasons of conditions, of events, and of a node's wait.
const (
	ReasonRollingOut           = "RollingOut"
	ReasonRetrying             = "Retrying"
	ReasonSucceeded            = "Succeeded"
	ReasonSuperseded           = "Superseded"
	ReasonArchived             = "Archived"
	ReasonPaused               = "Paused"
	ReasonDeleting             = "Deleting"
	ReasonInvalidSpec          = "InvalidSpec"
	ReasonDeadlineExceeded     = "ProgressDeadlineExceeded"
	ReasonTooManyFailures      = "TooManyFailures"
	ReasonSynced               = "Synced"
	ReasonConfigDeferred       = "ConfigDeferred"
	ReasonPreconditionNotMet   = "InstallerPreconditionNotMet"
	ReasonOutsideWindow        = "OutsideWindow"
	ReasonNoSlot               = "NoSlot"
	ReasonNodeNotReady         = "NodeNotReady"
	ReasonProtectedPods        = "ProtectedPods"
	ReasonDrainBlocked         = "DrainBlocked"
	ReasonDrainTimeout         = "DrainTimeout"
	ReasonPodNotStarted        = "PodNotStarted"
	ReasonInstallerFailed      = "InstallerFailed"
	ReasonInterruptFailed      = "InterruptFailed"
	ReasonVerifyFailed         = "VerifyFailed"
	ReasonSkipIfFailed         = "SkipIfFailed"
	ReasonNodeLost             = "NodeLost"
	ReasonDaemonSetNotReady    = "DaemonSetNotReady"
	ReasonStaticPodNotReady    = "StaticPodNotReady"
	ReasonNodeCordoned         = "NodeCordoned"
	ReasonNodesUnavailable     = "NodesUnavailable"
	ReasonDisruptionBudget     = "DisruptionBudget"
	ReasonVolumesAttached      = "VolumesAttached"
	ReasonPodRefused           = "PodRefused"
	ReasonNewerState           = "NewerState"
	ReasonMembersNotReady      = "MembersNotReady"
	ReasonReplacementsNotReady = "ReplacementsNotReady"
	ReasonNodeNotEmpty         = "NodeNotEmpty"
	ReasonLoadBalancers        = "LoadBalancers"
	ReasonGateClosed           = "GateClosed"
	ReasonDependencyNotReady   = "DependencyNotReady"
	ReasonDependencyNotFound   = "DependencyNotFound"
	ReasonDependencyCycle      = "DependencyCycle"
	ReasonMembersFound         = "MembersFound"
	ReasonTooFewMembers        = "TooFewMembers"
)

// ConfigMapName is the name of the ConfigMap that holds a rollout's config.
func ConfigMapName(rollout string) string { return rollout + "-config" }

// RevisionName is the name of a rollout's nth revision.
func RevisionName(rollout string, n int64) string {
	return rollout + "-" + strconv.FormatInt(n, 10)
}

// Excluded reports whether a node with these labels is left out of every rollout.
func Excluded(nodeLabels map[string]string) bool {
	value, ok := nodeLabels[LabelExclude]
	return ok && value != "false"
}
