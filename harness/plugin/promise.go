package plugin

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Interrupt is an order to restart a node, or something on it. QuorumSafety
// judges the write that gives it, and counts the members that it hits as
// unavailable for as long as it stands.
type Interrupt struct {
	Node string
	// What completes "the controller ordered": "a reboot of node worker-0".
	What string
	// Hits picks the node's pods that it takes down. Nil means all.
	Hits func(*corev1.Pod) bool
	// Expires, if set, is when it lapses.
	Expires time.Time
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
	// Within is how long the ConfigMap may differ while it is writable and no
	// fault stands in the way. Zero means a minute.
	Within time.Duration
}
