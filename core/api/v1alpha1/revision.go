package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// NodeRolloutRevision is one immutable version of what a rollout installs.
// The operator creates it; a user may only archive it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=nrr,categories=quorate
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Rollout,type=string,JSONPath=".spec.rollout"
// +kubebuilder:printcolumn:name=Revision,type=integer,JSONPath=".spec.revision"
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=".spec.lifecycleState"
// +kubebuilder:printcolumn:name=Available,type=string,JSONPath=".status.conditions[?(@.type=='Available')].status"
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=".status.conditions[?(@.type=='Progressing')].reason"
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=".metadata.creationTimestamp"
type NodeRolloutRevision struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec NodeRolloutRevisionSpec `json:"spec"`
	// +optional
	Status NodeRolloutRevisionStatus `json:"status,omitzero"`
}

// NodeRolloutRevisionList is a list of NodeRolloutRevisions.
//
// +kubebuilder:object:root=true
type NodeRolloutRevisionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeRolloutRevision `json:"items"`
}

// LifecycleState says whether a revision may still be worked on.
//
// +kubebuilder:validation:Enum=Active;Archived
type LifecycleState string

// The states of a revision.
const (
	LifecycleActive   LifecycleState = "Active"
	LifecycleArchived LifecycleState = "Archived"
)

// NodeRolloutRevisionSpec is what a revision installs.
//
// +kubebuilder:validation:XValidation:rule="self.rollout == oldSelf.rollout && self.revision == oldSelf.revision && has(self.config) == has(oldSelf.config) && has(self.installer) == has(oldSelf.installer)",message="a revision is immutable except for lifecycleState; edit the NodeRollout instead"
// +kubebuilder:validation:XValidation:rule="oldSelf.lifecycleState != 'Archived' || self.lifecycleState == 'Archived'",message="an archived revision cannot be made active again"
type NodeRolloutRevisionSpec struct {
	// Rollout names the NodeRollout.
	// +kubebuilder:validation:MaxLength=63
	Rollout string `json:"rollout"`
	// Revision counts from 1.
	// +kubebuilder:validation:Minimum=1
	Revision int64 `json:"revision"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a revision is immutable except for lifecycleState; edit the NodeRollout instead"
	// +optional
	Installer Program `json:"installer,omitzero"`
	// +kubebuilder:validation:MaxProperties=128
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a revision is immutable except for lifecycleState; edit the NodeRollout instead"
	// +optional
	Config map[string]string `json:"config,omitempty"`
	// LifecycleState can be set to Archived, which deletes the revision's pods and releases its nodes. That cannot be undone.
	// +kubebuilder:default=Active
	// +optional
	LifecycleState LifecycleState `json:"lifecycleState,omitempty"`
}

// NodeRolloutRevisionStatus is how far a revision got.
type NodeRolloutRevisionStatus struct {
	// FailedNodes are the nodes that this revision may have broken. A node that is deleted
	// stays in the list, and still counts against maxFailures.
	// +listType=atomic
	// +optional
	FailedNodes []FailedNode `json:"failedNodes,omitempty"`

	// Conditions are Progressing, Available and Succeeded.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// FailedNode says how one node failed.
type FailedNode struct {
	Node string `json:"node"`
	// UID distinguishes the node from a later one with the same name.
	UID     types.UID `json:"uid"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
}
