package kube

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// API is an API server, simulated or real.
type API interface {
	// Reader reads the true state. On a real server it is only as current as the backend's watches.
	Reader
	Catalog
	// Do carries a call out at once. Failures are the server's StatusErrors,
	// or a *NotModelledError.
	Do(*Request) (Response, error)
	// Subscribe calls f after each later commit, when the Reader shows it.
	// f must not call Do; it defers writes with Clock.After.
	Subscribe(f func(*Change))
}

// Catalog says which kinds a server serves. The answer changes as CRDs come and go.
type Catalog interface {
	// Scheme holds the built-in types and the operator's. Stored objects have
	// the Go type that it gives their kind's storage version, and are
	// *unstructured.Unstructured when it has none. Their TypeMeta is set.
	Scheme() *runtime.Scheme
	Mapper() meta.RESTMapper
	// Kinds lists each served kind once, at its storage version, sorted.
	Kinds() []schema.GroupVersionKind
}

// Verb is an API verb, spelt as in RBAC. An eviction is a Create of the
// "eviction" subresource, and server-side apply a Patch of that type.
type Verb string

// The verbs.
const (
	Get              Verb = "get"
	List             Verb = "list"
	Create           Verb = "create"
	Update           Verb = "update"
	Patch            Verb = "patch"
	Delete           Verb = "delete"
	DeleteCollection Verb = "deletecollection"
)

// IsWrite reports whether the verb may change something.
func (v Verb) IsWrite() bool { return v != Get && v != List }

// The actors that the harness tells apart. Each model of a Kubernetes controller has its own name.
const (
	ActorController = "controller"
	ActorScenario   = "scenario"
	ActorKubelet    = "kubelet"
)

// Origin says who made a call.
type Origin struct {
	Actor string
	// Reconcile and Call number the controller's reconciles and calls from 1.
	// Reconcile is 0 when the call's context came from no reconcile.
	Reconcile, Call int64
	// Process and User are set for the calls of a binary. Process is the name of its pod, and User
	// is the subject of its token. RBAC applies only to calls that have a User.
	Process, User string
}

// Request is one call to an API server.
type Request struct {
	Origin
	Verb            Verb
	Kind            schema.GroupVersionKind
	Namespace, Name string
	Subresource     string
	// Object is the body of a Create or Update, typed or unstructured. The
	// server may edit and keep it, so pass a copy that nothing else holds.
	Object    client.Object
	PatchType types.PatchType
	Patch     []byte
	// Labels and Fields filter a List or DeleteCollection; nil matches all.
	Labels labels.Selector
	Fields fields.Selector
	// Limit and Continue page a List.
	Limit    int64
	Continue string
	// Cached marks a Get or List at resourceVersion 0, whose answer may be stale.
	Cached bool
	// Delete holds the options of a Delete or DeleteCollection.
	Delete       metav1.DeleteOptions
	DryRun       bool
	FieldManager string
	Force        bool
	// FieldValidation is Ignore, Warn or Strict; empty means Warn.
	FieldValidation string
	// Restore makes a Create store an object that another server has accepted, with
	// its UID, times and status. Only the simulator supports it.
	Restore bool
}

// Key names the object that the call is about.
func (r *Request) Key() Key {
	return Key{Kind: r.Kind.GroupKind(), Namespace: r.Namespace, Name: r.Name}
}

func (r *Request) String() string {
	s := string(r.Verb) + " " + r.Key().String()
	if r.Subresource != "" {
		s += " (" + r.Subresource + ")"
	}
	return s
}

// Response is a successful call's answer. Its objects are shared and immutable.
type Response struct {
	// Object is nil for lists, evictions, and deletions answered with a Status.
	Object   client.Object
	Items    []client.Object
	Continue string
	// Revision is the server's resourceVersion after the call.
	Revision uint64
	// Created is set when the call made the object.
	Created bool
	// Deleted is the UID that the simulator names when it answers a deletion with a Status.
	Deleted types.UID
}

// GapNote begins every note about something that a real cluster would act on and the simulated one ignores.
const GapNote = "Not modelled: "

// NotModelledError reports something that the simulator cannot answer for a
// real cluster. It leaves a run without a verdict.
type NotModelledError struct{ What string }

func (e *NotModelledError) Error() string { return "not modelled by the simulator: " + e.What }

// NotModelled returns a *NotModelledError.
func NotModelled(format string, args ...any) error {
	return &NotModelledError{What: fmt.Sprintf(format, args...)}
}

// IsNotModelled reports whether err is or wraps a *NotModelledError.
func IsNotModelled(err error) bool {
	_, ok := errors.AsType[*NotModelledError](err)
	return ok
}
