package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Quorum declares a set of pods, or of nodes, of which enough must stay available. Every rollout honours it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=quorums,categories=quorate
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Members,type=integer,JSONPath=".spec.members"
// +kubebuilder:printcolumn:name=Seen,type=integer,JSONPath=".status.members"
// +kubebuilder:printcolumn:name=Available,type=integer,JSONPath=".status.availableMembers"
// +kubebuilder:printcolumn:name=Required,type=integer,JSONPath=".status.requiredMembers"
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=".metadata.creationTimestamp"
type Quorum struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec QuorumSpec `json:"spec"`
	// +optional
	Status QuorumStatus `json:"status,omitzero"`
}

// QuorumList is a list of Quorums.
//
// +kubebuilder:object:root=true
type QuorumList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Quorum `json:"items"`
}

// QuorumSpec says who the members are, and how many must stay. It sets one of selector, statefulSetName and nodeSelector.
//
// +kubebuilder:validation:XValidation:rule="has(self.selector) || has(self.statefulSetName) || has(self.nodeSelector)",message="one of selector, statefulSetName and nodeSelector is required"
// +kubebuilder:validation:XValidation:rule="[has(self.selector) && (has(self.selector.matchLabels) || has(self.selector.matchExpressions)), has(self.statefulSetName), has(self.nodeSelector)].filter(x, x).size() <= 1",message="only one of selector, statefulSetName and nodeSelector is allowed"
// +kubebuilder:validation:XValidation:rule="has(self.members) != has(self.statefulSetName)",message="members is required, unless statefulSetName is set; with statefulSetName it is not allowed"
type QuorumSpec struct {
	// Selector picks the members among the pods of this namespace.
	// +optional
	Selector metav1.LabelSelector `json:"selector"`
	// StatefulSetName names a StatefulSet in this namespace. Its pods are the members, and its spec.replicas is the number of members.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`
	// +optional
	StatefulSetName string `json:"statefulSetName,omitempty"`
	// NodeSelector picks nodes that each run a member outside any pod, as k3s's servers run etcd.
	// +optional
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`
	// Members is the size that the quorum should have.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Members int32 `json:"members,omitempty"`
	// MaxUnavailable is how many members may be down at once. By default a majority must stay.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxUnavailable *int32 `json:"maxUnavailable,omitempty"`
}

// QuorumStatus is what the operator last saw. Safety checks read the pods themselves.
type QuorumStatus struct {
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Members is how many nodes, or pods that have not succeeded or failed, the Quorum selects.
	// +kubebuilder:default=0
	// +optional
	Members int32 `json:"members"`
	// AvailableMembers is how many of them are ready and not terminating.
	// +kubebuilder:default=0
	// +optional
	AvailableMembers int32 `json:"availableMembers"`
	// RequiredMembers is how many must stay available.
	// +kubebuilder:default=0
	// +optional
	RequiredMembers int32 `json:"requiredMembers"`
	// DegradedNodes are up to 100 nodes whose member is down. Rollouts go to them first.
	// +listType=atomic
	// +optional
	DegradedNodes []string `json:"degradedNodes,omitempty"`
	// StaticMembers records the nodes on which members run as static pods, so that a
	// rollout can still repair a node whose member has gone missing.
	// +listType=atomic
	// +optional
	StaticMembers []StaticMember `json:"staticMembers,omitempty"`
	// Conditions holds MembersFound.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// StaticMember is a member that can run on one node only.
type StaticMember struct {
	Pod  string `json:"pod"`
	Node string `json:"node"`
}
