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
	// StaticPods are named as in their manifests, without the node's name.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=200
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`
	// +listType=atomic
	// +optional
	StaticPods []string `json:"staticPods,omitempty"`
}

// Drain says how pods leave a node. The fields mean what kubectl drain's flags do.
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
	// Timeout fails a drain that takes this long. Unset or zero means never.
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
