// Package apiserver is a Kubernetes API server in memory. It runs on one
// goroutine, takes time and chance from a clock, and answers as kube-apiserver
// does or else fails with a kube.NotModelledError.
package apiserver

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rbac"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/webhook"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Server is one cluster's API server. Responses and changes hold objects at
// their storage version, whichever was asked for; see Catalog.Convert.
type Server struct {
	*Catalog
	kube.Clock
	store kube.Store
	// customResources holds custom resources as a real server would store them. store holds them as readers see them.
	customResources map[kube.Key]rules.Object
	revision        uint64
	subscribers     []func(*kube.Change)
	pages           pages
	// histories let managed fields be worked out when an object is first applied.
	histories map[kube.Key][]write
	// defaultedOnRead holds the objects that a real server defaults on reading. Their next update is never a no-op.
	defaultedOnRead map[kube.Key]bool
	webhooks        *webhook.Chain
	// restored holds the UIDs of the objects that were loaded from a dump.
	restored map[types.UID]bool
	// accounts turns the admission plugin ServiceAccount on.
	accounts     bool
	bootstrapped []client.Object
	// policy is nil from a write of a role or binding until it is next needed.
	policy *rbac.Policy
	heartbeats
}

var _ kube.API = (*Server)(nil)

// serverActor is the actor of the writes that a real server makes as its own client.
const serverActor = "kube-apiserver"

// New returns a server that holds the default namespaces, its own Service and the catalog's CRDs.
func New(cat *Catalog, clock kube.Clock) *Server {
	s := &Server{Catalog: cat.fork(), Clock: clock, customResources: map[kube.Key]rules.Object{}, histories: map[kube.Key][]write{}, defaultedOnRead: map[kube.Key]bool{}}
	s.nodeHeartbeats = map[string]*heartbeat{}
	s.restored = map[types.UID]bool{}
	for _, crd := range cat.installed {
		s.store.Put(kube.KeyOf(crd), crd)
	}
	for _, name := range []string{metav1.NamespaceDefault, corev1.NamespaceNodeLease, metav1.NamespacePublic, metav1.NamespaceSystem} {
		s.bootstrap("Namespace", &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	s.bootstrap("Service", &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "kubernetes", Labels: map[string]string{"component": "apiserver", "provider": "kubernetes"}},
		Spec:       corev1.ServiceSpec{ClusterIP: "10.96.0.1", Ports: []corev1.ServicePort{{Name: "https", Port: 443, TargetPort: intstr.FromInt32(6443)}}},
	})
	return s
}

func (s *Server) bootstrap(kind string, obj client.Object) {
	made, err := s.Do(&kube.Request{
		Origin: kube.Origin{Actor: serverActor}, Verb: kube.Create, Kind: corev1.SchemeGroupVersion.WithKind(kind), Namespace: obj.GetNamespace(), Object: obj,
	})
	if err != nil {
		panic(fmt.Sprintf("creating %s %s in an empty server: %v", kind, obj.GetName(), err))
	}
	s.bootstrapped = append(s.bootstrapped, made.Object)
}

// Bootstrapped lists the objects that New created, except the CRDs.
func (s *Server) Bootstrapped() []client.Object { return s.bootstrapped }

// Get implements kube.Reader.
func (s *Server) Get(key kube.Key) client.Object { return s.renewed(s.store.Get(key)) }

// List implements kube.Reader.
func (s *Server) List(kind schema.GroupKind, namespace string, selector labels.Selector) []client.Object {
	items := s.store.List(kind, namespace, selector)
	if kind == kube.LeaseKind {
		for i := range items {
			items[i] = s.renewed(items[i])
		}
	}
	return items
}

// PodsOn implements kube.Reader.
func (s *Server) PodsOn(node string) []*corev1.Pod { return s.store.PodsOn(node) }

// Revision is the resourceVersion of the latest change.
func (s *Server) Revision() uint64 { return s.revision }

// Subscribe implements kube.API. Subscribers run in the order they subscribed.
func (s *Server) Subscribe(f func(*kube.Change)) { s.subscribers = append(s.subscribers, f) }

// AdmitAccounts turns the admission plugin ServiceAccount on. A server with no controllers runs without it.
func (s *Server) AdmitAccounts() { s.accounts = true }

// AdmitsAccounts implements rules.Cluster.
func (s *Server) AdmitsAccounts() bool { return s.accounts }

// call is one request on its way through the server.
type call struct {
	*Server
	req *kube.Request
	// kind is at the version that was asked for.
	kind *resource
	key  kube.Key
	// subresource is the one being written, which can differ from the request's: an eviction writes a budget's status.
	subresource string
	dryRun      bool
	// setsDefaultedOnRead is set by DefaultedOnRead.
	setsDefaultedOnRead bool
	// replayed are the managed fields that the object had before its first apply.
	replayed []metav1.ManagedFieldsEntry
	// note is the entry that this write adds to the object's history.
	note write
	// redefined is what this write to a CRD does to its kind.
	redefined *redefinition
}

// DefaultedOnRead implements rules.Cluster.
func (c *call) DefaultedOnRead() { c.setsDefaultedOnRead = true }

// Do implements kube.API.
func (s *Server) Do(req *kube.Request) (kube.Response, error) {
	c := call{Server: s, req: req, kind: s.now().known[req.Kind], key: req.Key(), subresource: req.Subresource, dryRun: req.DryRun || len(req.Delete.DryRun) > 0}
	if err := c.address(); err != nil {
		return kube.Response{}, err
	}
	if req.Verb.IsWrite() && kube.IsNodeLease(c.key) {
		c.storeLastRenewal()
	}
	res, err := c.dispatch()
	if err != nil {
		return kube.Response{}, asStatus(err)
	}
	if res.Revision == 0 {
		res.Revision = s.revision
	}
	return res, nil
}

// address works out which object the call is about.
func (c *call) address() error {
	req := c.req
	switch {
	case c.kind == nil:
		return &meta.NoKindMatchError{GroupKind: req.Kind.GroupKind(), SearchedVersions: []string{req.Kind.Version}}
	case c.kind.traits.Custom && !c.now().serves(req.Kind):
		return noSuchResource()
	case c.kind.traits.Unmodelled:
		return kube.NotModelled("%s at %s", req, req.Kind.GroupVersion())
	case req.Object == nil && (req.Verb == kube.Create || req.Verb == kube.Update):
		return apierrors.NewBadRequest(req.String() + ": the request has no body")
	}
	if req.Object != nil && c.key.Name == "" {
		c.key.Name = req.Object.GetName()
	}
	if req.Object != nil && c.key.Namespace == "" {
		c.key.Namespace = req.Object.GetNamespace()
	}
	if !c.kind.traits.Namespaced {
		c.key.Namespace = ""
	}
	switch {
	case req.Verb == kube.List:
	case c.kind.traits.Namespaced && c.key.Namespace == "":
		if req.Verb == kube.DeleteCollection {
			return apierrors.NewMethodNotSupported(c.kind.traits.Resource(), string(req.Verb))
		}
		return apierrors.NewBadRequest("an empty namespace may not be set when a resource name is provided")
	case c.key.Name == "" && req.Verb != kube.DeleteCollection && (req.Verb != kube.Create || c.subresource != ""):
		return apierrors.NewBadRequest("resource name may not be empty")
	}
	return nil
}

func (c *call) dispatch() (kube.Response, error) {
	verb, traits := c.req.Verb, c.kind.traits
	switch subresource := c.subresource; {
	case traits.Review:
		return c.answerReview()
	case c.namesDefaultRBAC():
		return kube.Response{}, kube.NotModelled("%s, one of Kubernetes' defaults, which count in RBAC but are not stored", c.req)
	case subresource == rules.Token && c.key.Kind == rules.AccountKind:
		return c.issueToken()
	case subresource == rules.Status && !traits.HasStatus, subresource == rules.Scale && !traits.HasScale:
		return kube.Response{}, c.noSuchSubresource()
	case subresource == rules.Scale && (verb == kube.Get || verb == kube.Update || verb == kube.Patch):
		return c.scale()
	case subresource == rules.Eviction && verb == kube.Create && c.key.Kind == kube.PodKind:
		return c.evict()
	case subresource == rules.Binding && verb == kube.Create && c.key.Kind == kube.PodKind:
		return c.bind()
	case subresource == rules.Finalize && verb == kube.Update && c.key.Kind == kube.NamespaceKind:
		return c.update()
	case subresource != "" && (subresource != rules.Status || verb != kube.Get && verb != kube.Update && verb != kube.Patch):
		return kube.Response{}, kube.NotModelled("%s", c.req)
	}
	switch verb {
	case kube.Get:
		if obj := c.Get(c.key); obj != nil {
			return kube.Response{Object: obj}, nil
		}
		return kube.Response{}, c.notFound()
	case kube.List:
		return c.list()
	case kube.Create:
		return c.create()
	case kube.Update:
		return c.update()
	case kube.Patch:
		return c.patch()
	case kube.Delete:
		return c.delete(c.req.Delete)
	case kube.DeleteCollection:
		return c.deleteCollection()
	}
	return kube.Response{}, kube.NotModelled("%s", c.req)
}
