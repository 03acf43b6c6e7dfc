package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// NodeRollout installs a change on a set of nodes, and then reboots each node or restarts its services or static pods if the
// change needs that. Anyone who may create a NodeRollout has root on the nodes that it selects.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=nro,categories=quorate
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name is used in labels, so it may have at most 63 characters"
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name=Revision,type=integer,JSONPath=".status.revision"
// +kubebuilder:printcolumn:name=Nodes,type=integer,JSONPath=".status.nodes"
// +kubebuilder:printcolumn:name=Updated,type=integer,JSONPath=".status.updatedNodes"
// +kubebuilder:printcolumn:name=Failed,type=integer,JSONPath=".status.failedNodes"
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=".status.conditions[?(@.type=='Progressing')].reason"
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=".status.conditions[?(@.type=='Progressing')].message"
type NodeRollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec NodeRolloutSpec `json:"spec"`
	// +optional
	Status NodeRolloutStatus `json:"status,omitzero"`
}

// NodeRolloutList is a list of NodeRollouts.
//
// +kubebuilder:object:root=true
type NodeRolloutList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeRollout `json:"items"`
}

// NodeRolloutSpec says what to install, where, and how carefully.
//
// +kubebuilder:validation:XValidation:rule="has(self.installer) || has(self.interrupt)",message="a rollout needs an installer, an interrupt, or both"
type NodeRolloutSpec struct {
	// NodeSelector picks the nodes. An empty selector picks them all.
	NodeSelector metav1.LabelSelector `json:"nodeSelector"`

	// Installer is a container that runs once on each node for each revision. It must be safe to run again.
	// Its timeout defaults to 1h. Without an installer, nodes are only interrupted.
	// +optional
	Installer Container `json:"installer,omitzero"`

	// ImagePullSecrets names Secrets in the operator's namespace.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	ImagePullSecrets []SecretReference `json:"imagePullSecrets,omitempty"`

	// Config is kept in the ConfigMap <name>-config, and mounted at /quorate/config.
	// +kubebuilder:validation:MaxProperties=128
	// +optional
	Config map[string]string `json:"config,omitempty"`

	// Interrupt is the reboot or restart that follows the installer. It happens on the
	// first install, when the installer changes, and at each repeat.
	// +optional
	Interrupt *Interrupt `json:"interrupt,omitempty"`

	// ConfigInterrupts maps a glob pattern to the interrupt that is needed when a config key that matches it
	// is added, changed or removed. On a first install, every key counts as added.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	ConfigInterrupts map[string]Interrupt `json:"configInterrupts,omitempty"`

	// MaxUnavailable is how many of the selected nodes may be worked on at once,
	// by all rollouts together: a count, or a percentage rounded down to at least 1.
	// Selected nodes that are down, or that someone else has cordoned, count against it.
	// +kubebuilder:default=1
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern="^(100|[1-9]?[0-9])%$"
	// +kubebuilder:validation:XValidation:rule="type(self) == string || (self >= 1 && self <= 1000000)",message="must be a count of at least 1, or a percentage"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// ProtectedPods selects pods that must finish before their node is cordoned and drained.
	// +optional
	ProtectedPods *metav1.LabelSelector `json:"protectedPods,omitempty"`

	// Drain says how pods leave a node.
	// +kubebuilder:default={}
	// +optional
	Drain Drain `json:"drain,omitzero"`

	// SkipIf is a container that runs before a node is changed. If it exits with 0, the node needs
	// nothing and is recorded as updated. Exit codes 1 to 125 mean that the node needs the change.
	// Any other result is a failure. Its timeout defaults to 10m.
	// +optional
	SkipIf *Container `json:"skipIf,omitempty"`

	// RepeatInterval runs the rollout on a node again this long after the node finished. If skipIf is set, skipIf runs at
	// this interval instead, and the node is updated again only when skipIf does not succeed.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('10m')",message="must be a duration such as 1h or 168h, and at least 10m"
	// +optional
	RepeatInterval *metav1.Duration `json:"repeatInterval,omitempty"`

	// DependsOn names the rollouts that must have finished their latest revisions first.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	// +optional
	DependsOn []Dependency `json:"dependsOn,omitempty"`

	// Gate is a container that runs on each node just before the node is cordoned or the installer runs. If it does not succeed,
	// the node is released unchanged, and no node starts for a minute. Its timeout defaults to 10m.
	// +optional
	Gate *Container `json:"gate,omitempty"`

	// StartupTaints are the keys of taints that new nodes join the cluster with. Such a taint is removed from a
	// node once every rollout that selects the node and lists the taint has finished there.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=317
	// +listType=set
	// +optional
	StartupTaints []string `json:"startupTaints,omitempty"`

	// Verify is a container that must succeed on a node after the interrupt, before the node is uncordoned. Its timeout defaults to 10m.
	// +optional
	Verify *Container `json:"verify,omitempty"`

	// Soak is how long an updated node must stay Ready before it stops counting against maxUnavailable.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m, and not negative"
	// +optional
	Soak *metav1.Duration `json:"soak,omitempty"`

	// Canary is how many nodes must finish a revision before any other starts it.
	// Skipped nodes do not count.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Canary int32 `json:"canary,omitempty"`

	// MaxFailures stops new nodes from starting while this many have failed the latest
	// revision, deleted nodes included. It defaults to maxUnavailable.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxFailures *int32 `json:"maxFailures,omitempty"`

	// Windows are the maintenance windows in which a node may be started, drained or interrupted. Without any,
	// every time is allowed. A new node that runs no workloads does not wait for a window.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Windows []Window `json:"windows,omitempty"`

	// TopologyKey is the key of a node label, such as a zone. Nodes with different values for it are never worked on at the same time.
	// +kubebuilder:validation:MaxLength=317
	// +optional
	TopologyKey string `json:"topologyKey,omitempty"`

	// ProgressDeadline is how long a revision may take, from its creation. Unset or zero means no limit.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m, and not negative"
	// +optional
	ProgressDeadline *metav1.Duration `json:"progressDeadline,omitempty"`

	// Paused starts no more nodes, and releases each node in progress as soon as that is safe.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// RevisionHistoryLimit is how many earlier revisions are kept.
	// +kubebuilder:default=5
	// +kubebuilder:validation:Minimum=0
	// +optional
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`
}

// Phase sums up a rollout.
//
// +kubebuilder:validation:Enum=Progressing;Blocked;Failed;Paused;Complete
type Phase string

// The phases of a rollout.
const (
	PhaseProgressing Phase = "Progressing"
	PhaseBlocked     Phase = "Blocked"
	PhaseFailed      Phase = "Failed"
	PhasePaused      Phase = "Paused"
	PhaseComplete    Phase = "Complete"
)

// NodeRolloutStatus is what the operator last saw.
type NodeRolloutStatus struct {
	// +optional
	Phase Phase `json:"phase,omitempty"`
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Revision is the number of the latest revision.
	// +optional
	Revision int64 `json:"revision,omitempty"`
	// Nodes is how many nodes are selected and not excluded.
	// +kubebuilder:default=0
	// +optional
	Nodes int32 `json:"nodes"`
	// UpdatedNodes is how many of the selected nodes have finished the latest revision.
	// +kubebuilder:default=0
	// +optional
	UpdatedNodes int32 `json:"updatedNodes"`
	// FailedNodes counts the nodes that failed a step, could not be drained in time, or
	// went down or were deleted because of the latest revision.
	// +kubebuilder:default=0
	// +optional
	FailedNodes int32 `json:"failedNodes"`
	// Waiting lists up to ten nodes that have failed or are blocked. Failed nodes come first.
	// +listType=atomic
	// +optional
	Waiting []WaitingNode `json:"waiting,omitempty"`
	// Conditions are Ready, Progressing and ConfigSynced.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// WaitingNode says what one node waits for.
type WaitingNode struct {
	Node    string `json:"node"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}
