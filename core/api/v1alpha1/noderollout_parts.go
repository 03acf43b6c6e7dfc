package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Program is what a container runs. A change to the installer's makes a revision.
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
	// Tolerations are added to those for a cordoned, unready or unreachable node.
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

// Interrupt makes an installed change take effect.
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
	// Drain is false for services whose restart leaves the node's pods running. The default is true.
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

// Drain says how pods leave a node. Fields that are named after kubectl drain's flags mean what those do.
type Drain struct {
	// DisableEviction deletes pods, whatever their disruption budgets say.
	// +optional
	DisableEviction bool `json:"disableEviction,omitempty"`
	// DeleteEmptyDirData lets pods with emptyDir volumes go.
	// +kubebuilder:default=true
	// +optional
	DeleteEmptyDirData *bool `json:"deleteEmptyDirData,omitempty"`
	// Force lets pods that have no controller go, although nothing will make them again.
	// +kubebuilder:default=false
	// +optional
	Force *bool `json:"force,omitempty"`
	// IgnoreDaemonSets leaves their pods running. Without it they block the drain.
	// +kubebuilder:default=true
	// +optional
	IgnoreDaemonSets *bool `json:"ignoreDaemonSets,omitempty"`
	// DaemonSets leave the node after every other pod, and come back after the interrupt.
	// Their pods must not tolerate the taint quorate.dev/draining, which keeps them away.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	DaemonSets []DaemonSetReference `json:"daemonSets,omitempty"`
	// Timeout gives up a drain that takes this long, and tries it again later. Unset or zero means never.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m, and not negative"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// GracePeriod replaces each pod's own, rounded up to whole seconds.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m, and not negative"
	// +optional
	GracePeriod *metav1.Duration `json:"gracePeriod,omitempty"`
	// ReplacementTimeout is how long a node's slot is kept, after its uncordon, for the replacements
	// of evicted pods to become ready. The default is 10m, and zero waits for none.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m, and not negative"
	// +optional
	ReplacementTimeout *metav1.Duration `json:"replacementTimeout,omitempty"`
	// LoadBalancerDelay is how long external load balancers get to drop a drained node, and to take it back.
	// The default is 30s on a node with a provider ID, and none on any other. Zero keeps the node in them.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration such as 90s or 1h30m, and not negative"
	// +optional
	LoadBalancerDelay *metav1.Duration `json:"loadBalancerDelay,omitempty"`
	// PreferUpdatedNodes taints the nodes that have yet to be drained with PreferNoSchedule,
	// so that a pod is seldom evicted twice. That outweighs the pods' own preferences for being spread.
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

// Dependency is a rollout that goes first.
type Dependency struct {
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`
	Name string `json:"name"`
	// Scope is AllNodes to wait for every node that it selects, and SameNode to follow it node by node.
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
	// Days are those on which the window opens; with none, every day.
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
