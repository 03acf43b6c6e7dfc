// Package wire serves the Kubernetes HTTP API in memory, so that whatever an
// operator builds from its rest.Config reaches the simulated server. It opens no
// socket and starts no goroutine, and so works inside a synctest bubble.
package wire

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/quorate-dev/quorate/sim/internal/apiserver"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Server is the way to an API server. Its methods are called on the client's goroutines.
type Server interface {
	// Do carries a call out. A StatusError becomes the response, and any other
	// error is the transport's own, as if the network had failed.
	Do(context.Context, *kube.Request) (kube.Response, error)
	// Fill is Do for a list that fills a cache.
	Fill(context.Context, *kube.Request) (kube.Response, error)
	// Watch returns at once. From then until ctx ends, it hands deliver each
	// change that the request may select after that revision, in order. Calling expire ends the
	// watch and makes the client list again. Neither blocks. A revision that it
	// has forgotten is a ResourceExpired error.
	Watch(ctx context.Context, req *kube.Request, since uint64, deliver func(*kube.Change), expire func()) error
	// Unmodelled is told of requests that never get as far as Do.
	Unmodelled(error)
}

// Transport is an http.RoundTripper for a rest.Config. It ignores the host.
type Transport struct {
	catalog  *apiserver.Catalog
	server   Server
	protobuf *protobuf.Serializer
	// viewer is the server, if it is one.
	viewer Viewer
}

// NewTransport is cheap enough to call for each run.
func NewTransport(cat *apiserver.Catalog, server Server) *Transport {
	viewer, _ := server.(Viewer)
	return &Transport{catalog: cat, server: server, viewer: viewer, protobuf: protobuf.NewSerializer(cat.Scheme(), cat.Scheme())}
}

// exchange is one request about a resource.
type exchange struct {
	*Transport
	http   *http.Request
	traits *rules.Traits
	call   *kube.Request
	format format
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer func() { _ = r.Body.Close() }()
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	response, err := t.route(r)
	if err != nil {
		response, err = Refusal(err)
	}
	if err != nil {
		return nil, err
	}
	response.Request = r
	return response, nil
}

var resolver = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// AccessOf is what RBAC is asked about a user's request.
func AccessOf(r *http.Request, user string) kube.Access {
	// A request that cannot be made out is refused later, and what is known of it is returned anyway.
	info, _ := resolver.NewRequestInfo(r)
	if !info.IsResourceRequest {
		return kube.Access{User: user, Verb: info.Verb, Path: info.Path}
	}
	return kube.Access{
		User: user, Verb: info.Verb, Group: info.APIGroup, Resource: info.Resource, Subresource: info.Subresource, Namespace: info.Namespace, Name: info.Name,
	}
}

// Refusal is the response that stands for a StatusError. Any other error is returned as it is.
func Refusal(err error) (*http.Response, error) {
	if status, ok := err.(apierrors.APIStatus); ok { // A wrapped status is not the server's answer.
		return refuse(status.Status())
	}
	return nil, err
}

func (t *Transport) route(r *http.Request) (*http.Response, error) {
	info, err := resolver.NewRequestInfo(r)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if !info.IsResourceRequest {
		return t.discover(r)
	}
	if len(info.Parts) > 3 || isStream(info.Subresource) {
		return nil, t.unmodelled(r, "")
	}
	x := &exchange{Transport: t, http: r}
	for _, traits := range t.catalog.Resources() {
		if traits.Plural == info.Resource && traits.Kind.Group == info.APIGroup && traits.Kind.Version == info.APIVersion {
			x.traits = traits
		}
	}
	if x.traits == nil {
		return t.unserved(info.APIGroup)
	}
	if err := checkRoute(x.traits, info); err != nil {
		return nil, err
	}
	if !x.negotiate() {
		return nil, t.unmodelled(r, " for "+r.Header.Get("Accept"))
	}
	response, err := x.serve(info)
	if status, ok := err.(apierrors.APIStatus); ok {
		return x.refuse(status.Status())
	}
	return response, err
}

func (x *exchange) serve(info *request.RequestInfo) (*http.Response, error) {
	options, err := x.parse(info)
	if err != nil {
		return nil, err
	}
	if info.Verb == "watch" {
		return x.watch(options)
	}
	if options.ResourceVersionMatch == metav1.ResourceVersionMatchExact {
		return nil, x.unmodelled(x.http, "")
	}
	do := x.server.Do
	if x.call.Verb == kube.List && x.call.Cached {
		do = x.server.Fill
	}
	result, err := do(x.http.Context(), x.call)
	if err != nil {
		return nil, err
	}
	return x.answer(&result)
}

func isStream(subresource string) bool {
	switch subresource {
	case "log", "exec", "attach", "portforward", "proxy":
		return true
	}
	return false
}

func (t *Transport) unmodelled(r *http.Request, detail string) error {
	err := kube.NotModelled("%s %s%s", r.Method, strings.TrimSuffix(r.URL.RequestURI(), "?"), detail)
	t.server.Unmodelled(err)
	return fmt.Errorf("calling the simulated API server: %w", err)
}
