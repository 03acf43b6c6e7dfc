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
	"k8s.io/apimachinery/pkg/runtime/schema"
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
	// Watch returns at once. From then until ctx ends, it hands deliver each
	// change of the kind after that revision, in order. Calling expire ends the
	// watch and makes the client list again. Neither blocks. A revision that it
	// has forgotten is a ResourceExpired error.
	Watch(ctx context.Context, kind schema.GroupKind, since uint64, deliver func(*kube.Change), expire func()) error
	// Unmodelled is told of requests that never get as far as Do.
	Unmodelled(error)
}

// Transport is an http.RoundTripper for a rest.Config. It ignores the host.
type Transport struct {
	catalog  *apiserver.Catalog
	server   Server
	protobuf *protobuf.Serializer
}

// NewTransport is cheap enough to call for each run.
func NewTransport(cat *apiserver.Catalog, server Server) *Transport {
	return &Transport{catalog: cat, server: server, protobuf: protobuf.NewSerializer(cat.Scheme(), cat.Scheme())}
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
	if status, ok := err.(apierrors.APIStatus); ok { // A wrapped status is not the server's answer.
		response, err = refuse(status.Status())
	}
	if err != nil {
		return nil, err
	}
	response.Request = r
	return response, nil
}

func (t *Transport) route(r *http.Request) (*http.Response, error) {
	resolver := request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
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
	if x.traits == nil || info.Namespace != "" && !x.traits.Namespaced && info.Resource != "namespaces" {
		return nil, notFound()
	}
	if !x.negotiate() {
		return nil, t.unmodelled(r, " for "+r.Header.Get("Accept"))
	}
	options, err := x.parse(info)
	if err != nil {
		return nil, err
	}
	if info.Verb == "watch" {
		return x.watch(options)
	}
	if options.ResourceVersionMatch == metav1.ResourceVersionMatchExact {
		return nil, t.unmodelled(r, "")
	}
	result, err := t.server.Do(r.Context(), x.call)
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

func notFound() error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound,
		Message: "the server could not find the requested resource",
	}}
}
