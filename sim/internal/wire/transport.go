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
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/quorate-dev/quorate/sim/internal/apiserver"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/kubehttp"
)

// Server is the API server behind a Transport. Its methods are called on the client's goroutines.
type Server interface {
	// Do carries a call out. A StatusError becomes the response, and any other
	// error is the transport's own, as if the network had failed.
	Do(context.Context, *kube.Request) (kube.Response, error)
	// Fill is like Do, for a list that fills a cache.
	Fill(context.Context, *kube.Request) (kube.Response, error)
	// Watch returns at once. Until ctx ends, it then passes to deliver, in order, each change after that
	// revision that the request may select. Calling expire ends the watch and makes the client list again.
	// Neither function blocks. A revision that the server has forgotten is a ResourceExpired error.
	Watch(ctx context.Context, req *kube.Request, since uint64, deliver func(*kube.Change), expire func()) error
	// Unmodelled is told of requests that the simulator cannot answer, and that never reach Do.
	Unmodelled(error)
}

// Transport is an http.RoundTripper for a rest.Config. It ignores the host.
type Transport struct {
	catalog  *apiserver.Catalog
	server   Server
	bodies   kubehttp.BodyParser
	protobuf *protobuf.Serializer
	// viewer is nil unless the server is also a Viewer.
	viewer Viewer
}

// NewTransport is cheap enough to call for each run.
func NewTransport(cat *apiserver.Catalog, server Server) *Transport {
	viewer, _ := server.(Viewer)
	scheme := cat.Scheme()
	return &Transport{catalog: cat, server: server, viewer: viewer, bodies: kubehttp.NewBodyParser(scheme), protobuf: protobuf.NewSerializer(scheme, scheme)}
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
		response, err = kubehttp.Refusal(err)
	}
	if err != nil {
		return nil, err
	}
	response.Request = r
	return response, nil
}

func (t *Transport) route(r *http.Request) (*http.Response, error) {
	info, err := kubehttp.Resolve(r)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if !info.IsResourceRequest {
		return t.discover(r)
	}
	if len(info.Parts) > 3 || kubehttp.IsStream(info.Subresource) {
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
	if err != nil {
		return x.refuse(err)
	}
	return response, nil
}

func (x *exchange) serve(info *request.RequestInfo) (*http.Response, error) {
	options, err := x.parse(info)
	if err != nil {
		return nil, err
	}
	if x.call.Verb == kubehttp.Watch {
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

func (t *Transport) unmodelled(r *http.Request, detail string) error {
	err := kube.NotModelled("%s %s%s", r.Method, strings.TrimSuffix(r.URL.RequestURI(), "?"), detail)
	t.server.Unmodelled(err)
	return fmt.Errorf("calling the simulated API server: %w", err)
}
