package kube

import (
	"cmp"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kinds that many packages name.
var (
	PodKind         = schema.GroupKind{Kind: "Pod"}
	NodeKind        = schema.GroupKind{Kind: "Node"}
	NamespaceKind   = schema.GroupKind{Kind: "Namespace"}
	ConfigMapKind   = schema.GroupKind{Kind: "ConfigMap"}
	SecretKind      = schema.GroupKind{Kind: "Secret"}
	EventKind       = schema.GroupKind{Kind: "Event"}
	LeaseKind       = schema.GroupKind{Group: "coordination.k8s.io", Kind: "Lease"}
	StatefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	DaemonSetKind   = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	BudgetKind      = schema.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"}

	ServiceKind       = schema.GroupKind{Kind: "Service"}
	EndpointSliceKind = schema.GroupKind{Group: "discovery.k8s.io", Kind: "EndpointSlice"}

	MutatingWebhooksKind   = schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"}
	ValidatingWebhooksKind = schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration"}
)

// HasWebhooks reports whether a cluster has a configuration of admission webhooks.
func HasWebhooks(cluster Reader) bool {
	return len(cluster.List(MutatingWebhooksKind, "", nil))+len(cluster.List(ValidatingWebhooksKind, "", nil)) > 0
}

// IsEventOrLease reports whether a kind is Event or Lease. Writes to those never count as the controller's work.
func IsEventOrLease(kind schema.GroupKind) bool {
	return kind.Kind == "Event" && (kind.Group == "" || kind.Group == "events.k8s.io") || kind == LeaseKind
}

// Key names an object, whatever its version.
type Key struct {
	Kind            schema.GroupKind
	Namespace, Name string
}

// KeyOf names an object whose TypeMeta is set, as it is on all stored objects.
func KeyOf(obj client.Object) Key {
	return Key{obj.GetObjectKind().GroupVersionKind().GroupKind(), obj.GetNamespace(), obj.GetName()}
}

// String gives "Pod data/zk-0" or "Node worker-0".
func (k Key) String() string {
	switch {
	case k.Name == "" && k.Namespace == "":
		return k.Kind.Kind
	case k.Name == "":
		return k.Kind.Kind + " in " + k.Namespace
	case k.Namespace == "":
		return k.Kind.Kind + " " + k.Name
	}
	return k.Kind.Kind + " " + k.Namespace + "/" + k.Name
}

// Compare orders keys by group, kind, namespace and name.
func (k Key) Compare(o Key) int {
	return cmp.Or(
		cmp.Compare(k.Kind.Group, o.Kind.Group), cmp.Compare(k.Kind.Kind, o.Kind.Kind),
		cmp.Compare(k.Namespace, o.Namespace), cmp.Compare(k.Name, o.Name))
}

// RevisionOf returns a stored object's resourceVersion as a number.
func RevisionOf(obj client.Object) uint64 {
	revision, _ := strconv.ParseUint(obj.GetResourceVersion(), 10, 64)
	return revision
}
