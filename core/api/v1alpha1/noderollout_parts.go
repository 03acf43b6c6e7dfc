package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Program is what a container runs. A change to the installer's program creates a new revision.
type Program struct {
	// +kubebuilder:validation:MinLength=1
	Image string `json:"image"`
	// +listType=atomic
	// +optional
	Command []string `json:"command,omitempty"`
	// +listType=atomic
	// +optional
	Args []string `json:"args,omitempty"`
	// +listType=atomic
	// +optional
	Env []corev1.EnvVar `json:"env,omitempty"`
}

// Container runs on a node, privileged, with the node's root at /host and the
// config at /quorate/config.
type Container struct {
	Program `json:",inline"`
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`
	// Tolerations are added to the built-in ones, which tolerate a cordoned, unready or unreachable node.
	// +listType=atomic
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// Timeout is how long its pod may take. Unset or zero means the default.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m, and not negative"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}

// SecretReference names a Secret in the operator's namespace.
type SecretReference struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// InterruptType is a way to make an installed change take effect.
//
// +kubebuilder:validation:Enum=None;RestartServices;RestartStaticPods;Reboot
type InterruptType string

// The types of interrupt.
const (
	InterruptNone              InterruptType = "None"
	InterruptRestartServices   InterruptType = "RestartServices"
	InterruptRestartStaticPods InterruptType = "RestartStaticPods"
	InterruptReboot            InterruptType = "Reboot"
)

// Interrupt is a reboot, or a restart of services or static pods, that makes an installed change take effect.
//
// +kubebuilder:validation:XValidation:rule="(self.type == 'RestartServices') == has(self.services)",message="services is required with type RestartServices, and allowed with no other"
// +kubebuilder:validation:XValidation:rule="(self.type == 'RestartStaticPods') == has(self.staticPods)",message="staticPods is required with type RestartStaticPods, and allowed with no other"
// +kubebuilder:validation:XValidation:rule="self.type == 'RestartServices' || !has(self.drain)",message="drain is allowed only with type RestartServices"
type Interrupt struct {
	// +kubebuilder:default=None
	// +optional
	Type InterruptType `json:"type,omitempty"`
	// Services are systemd units.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=255
	// +kubebuilder:validation:items:Pattern=`^[A-Za-z0-9_][A-Za-z0-9:_.@\\-]*$`
	// +listType=atomic
	// +optional
	Services []string `json:"services,omitempty"`
	// Drain says whether to drain the node before its services are restarted. Set it to
	// false if the restart leaves pods running. The default is true.
	// +optional
	Drain *bool `json:"drain,omitempty"`
	// StaticPods are named as in their manifests, without the node's name.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=200
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`
	// +listType=atomic
	// +optional
	StaticPods []string `json:"staticPods,omitempty"`
}

// Drain says how pods leave a node. A field that is named after a flag of kubectl drain has the same meaning as that flag.
type Drain struct {
	// DisableEviction deletes pods instead of evicting them, which bypasses their disruption budgets.
	// +optional
	DisableEviction bool `json:"disableEviction,omitempty"`
	// DeleteEmptyDirData allows pods with emptyDir volumes to be evicted. Their data is lost.
	// +kubebuilder:default=true
	// +optional
	DeleteEmptyDirData *bool `json:"deleteEmptyDirData,omitempty"`
	// Force allows pods that have no controller to be evicted, although nothing will create them again.
	// +kubebuilder:default=false
	// +optional
	Force *bool `json:"force,omitempty"`
	// IgnoreDaemonSets leaves the pods of DaemonSets running. If it is false, such pods block the drain.
	// +kubebuilder:default=true
	// +optional
	IgnoreDaemonSets *bool `json:"ignoreDaemonSets,omitempty"`
	// DaemonSets lists DaemonSets whose pods are evicted after all other pods, and return after the interrupt. Their
	// pods must not tolerate the taint quorate.dev/draining, which keeps them off the node.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	DaemonSets []DaemonSetReference `json:"daemonSets,omitempty"`
	// Timeout is how long a drain may take. After it the node is uncordoned, and is tried again later. Unset or zero means no limit.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m, and not negative"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// GracePeriod overrides each pod's termination grace period. It is rounded up to whole seconds.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m, and not negative"
	// +optional
	GracePeriod *metav1.Duration `json:"gracePeriod,omitempty"`
	// ReplacementTimeout is how long to wait, after a node is uncordoned, for the replacements of its evicted pods to become
	// ready. The node counts against maxUnavailable meanwhile. The default is 10m, and zero turns the wait off.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m, and not negative"
	// +optional
	ReplacementTimeout *metav1.Duration `json:"replacementTimeout,omitempty"`
	// LoadBalancerDelay is how long external load balancers get to remove a drained node, and later to add it again. The default
	// is 30s on a node with a provider ID, and no wait on any other. Zero leaves the node in the load balancers.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m, and not negative"
	// +optional
	LoadBalancerDelay *metav1.Duration `json:"loadBalancerDelay,omitempty"`
	// PreferUpdatedNodes puts a PreferNoSchedule taint on the nodes that are still to be drained, so that a pod is seldom
	// evicted twice. The taint outweighs a pod's own preference for being spread across nodes.
	// +optional
	PreferUpdatedNodes bool `json:"preferUpdatedNodes,omitempty"`
}

// DaemonSetReference names a DaemonSet.
type DaemonSetReference struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// DependencyScope says on which nodes a rollout that is depended on must have finished.
//
// +kubebuilder:validation:Enum=AllNodes;SameNode
type DependencyScope string

// The scopes of a dependency.
const (
	ScopeAllNodes DependencyScope = "AllNodes"
	ScopeSameNode DependencyScope = "SameNode"
)

// Dependency names a rollout that must finish before this one.
type Dependency struct {
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`
	Name string `json:"name"`
	// Scope is AllNodes to wait until that rollout has finished all of its nodes, or SameNode to
	// wait only until it has finished the node that is about to start.
	// +kubebuilder:default=AllNodes
	// +optional
	Scope DependencyScope `json:"scope,omitempty"`
}

// Day is a day of the week.
//
// +kubebuilder:validation:Enum=Mon;Tue;Wed;Thu;Fri;Sat;Sun;Monday;Tuesday;Wednesday;Thursday;Friday;Saturday;Sunday
type Day string

// Window is a span of wall-clock time that recurs every week.
type Window struct {
	// Days are the days on which the window opens. Without any, it opens every day.
	// +kubebuilder:validation:MaxItems=7
	// +listType=atomic
	// +optional
	Days []Day `json:"days,omitempty"`
	// Start is when it opens, as HH:MM.
	// +kubebuilder:validation:Pattern=`^([01][0-9]|2[0-3]):[0-5][0-9]$`
	Start string `json:"start"`
	// End is when it closes, as HH:MM. An end at or before the start is on the next day.
	// +kubebuilder:validation:Pattern=`^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$`
	End string `json:"end"`
	// TimeZone is an IANA name such as Europe/Berlin. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
}
