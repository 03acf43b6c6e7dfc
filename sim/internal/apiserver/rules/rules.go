// Package rules says what the API server needs to know about a kind, be it
// built in or custom.
package rules

import (
	"math/rand/v2"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// The subresources that are modelled.
const (
	Status   = "status"
	Scale    = "scale"
	Eviction = "eviction"
	Binding  = "binding"
	Finalize = "finalize"
	Token    = "token"
)

// AccountKind has the subresource Token.
var AccountKind = schema.GroupKind{Kind: "ServiceAccount"}

// Object is the form in which the server works on an object: a pointer to a
// struct that embeds metav1.ObjectMeta.
type Object interface {
	client.Object
	metav1.ObjectMetaAccessor
}

// Meta returns an object's metadata for editing.
func Meta(obj Object) *metav1.ObjectMeta { return obj.GetObjectMeta().(*metav1.ObjectMeta) }

// Traits are the plain facts about one version of a kind.
type Traits struct {
	Kind       schema.GroupVersionKind
	Plural     string
	Namespaced bool
	// HasStatus and HasScale say which subresources the kind has.
	HasStatus, HasScale bool
	// Replicas is the path of the field that scaling sets.
	Replicas []string
	// HasGeneration is set if changes to the spec increase metadata.generation.
	HasGeneration bool
	// Custom is set if a CustomResourceDefinition defines the kind.
	Custom bool
	// CreateOnUpdate makes an update of a missing object create it.
	CreateOnUpdate bool
	// NeedsVersion refuses updates that have no resourceVersion.
	NeedsVersion bool
	// ReturnsDeleted answers a deletion with the object instead of a Status.
	ReturnsDeleted bool
	// Review kinds put a question to the server, and are never stored.
	Review bool
	// Unmodelled kinds appear in discovery, but a call about one ends the run.
	Unmodelled bool
	ValidName  validation.ValidateNameFunc
}

// Resource is the kind's name in URLs and errors.
func (t *Traits) Resource() schema.GroupResource {
	return schema.GroupResource{Group: t.Kind.Group, Resource: t.Plural}
}

// Cluster is what admission may consult.
type Cluster interface {
	kube.Reader
	Now() time.Time
	Rand(name string) *rand.Rand
	// DefaultedOnRead records that a real server would add defaults when it reads the object back, so that what it stores
	// differs from what it shows. Neither this write nor the next is then a no-op.
	DefaultedOnRead()
	// AdmitsAccounts reports whether the admission plugin ServiceAccount is on.
	AdmitsAccounts() bool
}

// Kind is one served version of a kind. Arguments named old are never edited,
// and are nil for a creation. Results may share parts with them.
type Kind interface {
	Traits() *Traits
	// Decode decodes and defaults a typed or unstructured body. It may edit the body, and keep it.
	Decode(body client.Object, strict bool) (Object, error)
	// DecodeApplied is Decode for the result of an apply, whose nulls a real server keeps.
	DecodeApplied(body client.Object) (Object, error)
	// Encode returns an object as parsed JSON that the caller may edit.
	Encode(Object) (map[string]any, error)
	// Merge applies a merge patch, and Strategic a strategic one.
	Merge(old Object, patch map[string]any) (Object, error)
	Strategic(old Object, patch map[string]any) (Object, error)
	// AdmitMutating does what the server's own mutating admission plugins would.
	AdmitMutating(obj, old Object, cluster Cluster) error
	// Prepare resets what a write to this subresource may not set, and sets
	// what the server owns, the generation included.
	Prepare(obj, old Object, subresource string, cluster Cluster) error
	// Validate checks everything except the rules for metadata that all kinds share.
	Validate(obj, old Object, subresource string) field.ErrorList
	// AdmitValidating does what the server's own validating admission plugins would.
	AdmitValidating(obj, old Object, cluster Cluster) error
	// SameContent compares everything except the metadata. It compares a status subresource only if status is set.
	SameContent(obj, old Object, status bool) bool
	// Import converts an object of any version to this one.
	Import(Object) (Object, error)
	// ConvertJSON converts parsed JSON of any version to this one, adding no defaults.
	ConvertJSON(content map[string]any) (map[string]any, error)
	// Zero is the encoding of an empty object, or nil if that has no fields.
	Zero() map[string]any
	// Publish returns the object as readers see it. It may reuse parts of oldView, which is how they saw old.
	Publish(obj, old Object, oldView client.Object) (client.Object, error)
	// Fields returns the selectable fields of a published object, other than name and namespace. For nil, only the keys of
	// the result are meaningful.
	Fields(view client.Object) fields.Set
	// Scale and WithReplicas are only for kinds that have that subresource.
	// Scale leaves the metadata empty.
	Scale(Object) (*autoscalingv1.Scale, error)
	WithReplicas(old Object, replicas int32) (Object, error)
	// Types is the schema for server-side apply.
	Types() (managedfields.TypeConverter, error)
}
