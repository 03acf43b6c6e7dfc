package plugin

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Interrupt is an order to restart a node, or something on it. QuorumSafety judges both the write that allows the restart
// and the restart itself. The affected members count as unavailable for as long as the order may be carried out.
type Interrupt struct {
	Node string
	// What completes "the controller ordered": "a reboot of node worker-0".
	What string
	// Hits picks the node's pods that it takes down. Nil means all.
	Hits func(*corev1.Pod) bool
	// Held is true while the order waits for a go-ahead, without which it does nothing.
	Held bool
	// Expires, if set, is the time after which the order is no longer carried out.
	Expires time.Time
	// Lasts, if set, makes the order expire this long after its object first held an Interrupt. A write that raises Lasts or
	// Expires renews the order, and is judged again.
	Lasts time.Duration
	// ServiceOutage is how long the pods that it hits count as down after it has
	// restarted a service, whatever their status says.
	ServiceOutage time.Duration
}

// Quorum is a set of pods of which enough must stay available.
type Quorum struct {
	// Namespace holds its pods. It takes the place of a scenario's quorum with the same Namespace and Name.
	Namespace, Name string
	// Selector picks its pods. Nil picks none.
	Selector labels.Selector
	// Members is how many pods the quorum should have. With zero, all of them may go down.
	Members int
	// StatefulSet, if set, names one in Namespace whose selector and scale take the place of Selector and Members.
	StatefulSet string
	// MaxUnavailable is how many may be down at once. Nil means a minority.
	MaxUnavailable *int
}

// Heeds lists the signs of a coming outage that an operator promises to respect. QuorumSafety counts a ready member as down
// if its node shows one of them.
type Heeds struct {
	// Cordons covers every cordon except the operator's own.
	Cordons bool
	// OwnCordon reports whether the cordon on a node is the operator's. Nil means
	// that it is if the operator's write set it.
	OwnCordon func(*corev1.Node) bool
	// Heartbeats covers a node whose Lease has not been renewed for 20 s.
	Heartbeats bool
	// Taints are the keys of taints that announce a node's removal.
	Taints []string
}

// Config says that each object of some kind owns a ConfigMap. ConfigConvergence judges it.
type Config struct {
	Owner schema.GroupKind
	// Desired returns the namespace, name and data that an owner's ConfigMap
	// should have, or nil if nothing is promised for this owner.
	Desired func(owner client.Object) *corev1.ConfigMap
	// Writable reports whether the ConfigMap may be changed now. Nil means always.
	Writable func(world kube.Reader, owner client.Object) bool
	// Complete reports whether an owner's status claims that its current
	// generation is in place. Nil means that it never does.
	Complete func(owner client.Object) bool
	// Needs says what the write depends on, besides being Writable. Nil means
	// the pods and budgets in the namespaces of the owner and the ConfigMap, and
	// the nodes of those pods.
	Needs func(world kube.Reader, owner client.Object) Needs
	// Within is how long the ConfigMap may differ while it is writable and no fault blocks the write. Zero means a minute.
	Within time.Duration
}
