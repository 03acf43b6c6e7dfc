// Package still serves a read-only snapshot of a cluster, called a still, to kubectl.
package still

import (
	"context"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/apiserver"
	"github.com/quorate-dev/quorate/sim/internal/wire"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/kubehttp"
)

// Still is a snapshot of a cluster at one moment.
type Still struct {
	At      time.Time
	Objects []client.Object
	// Definitions say which custom kinds there are. Only their copies among the Objects are served.
	Definitions []*apiextensionsv1.CustomResourceDefinition
	Lines       []Line
	// Runs reports whether a container runs a real program, and so has a log. It is nil if no container does.
	Runs func(*corev1.Container) bool
	// InProcess is set if the operator ran in no pod.
	InProcess bool
}

type handler struct {
	*Still
	transport *wire.Transport
	// mu guards the server, which builds indexes as it is read.
	mu     sync.Mutex
	server *apiserver.Server
}

var _ wire.Viewer = (*handler)(nil)

// NewHandler serves a Still, which must not change from then on.
func NewHandler(cat *apiserver.Catalog, s *Still) (http.Handler, error) {
	server, err := apiserver.Frozen(cat, stopped(s.At), s.Definitions, slices.Concat(coreEvents(s.Objects), s.Objects))
	if err != nil {
		return nil, err
	}
	h := &handler{Still: s, server: server}
	h.transport = wire.NewTransport(server.Catalog, h)
	return h, nil
}

// describing marks the context of a request that kubectl describe made.
type describing struct{}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Kubectl-Command") == "kubectl describe" {
		r = r.WithContext(context.WithValue(r.Context(), describing{}, true))
	}
	response, err := h.respond(r)
	if _, isStatus := err.(apierrors.APIStatus); err != nil && !isStatus {
		err = &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: http.StatusNotImplemented, Message: err.Error()}}
	}
	if err != nil {
		response, _ = kubehttp.Refusal(err) // A Status always encodes.
	}
	defer func() { _ = response.Body.Close() }()
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	// A watch stays open, so nothing may wait in a buffer. An error means that the client has gone.
	out := flusher{w}
	_, _ = out.Write(nil)
	_, _ = io.Copy(out, response.Body)
}

func (h *handler) respond(r *http.Request) (*http.Response, error) {
	switch access := kubehttp.AccessOf(r, ""); {
	case r.Method != http.MethodGet || kubehttp.IsStream(access.Subresource) && access.Subresource != "log":
		return nil, apierrors.NewForbidden(schema.GroupResource{Group: access.Group, Resource: access.Resource}, access.Name,
			errors.New("this is a read-only copy of a cluster that has stopped"))
	case access.Group == "" && access.Resource == "pods" && access.Subresource == "log":
		return h.log(r, access)
	case strings.HasPrefix(access.Path, "/openapi/"):
		// kubectl shows the reason here only if it is plain text.
		return kubehttp.Text(http.StatusNotImplemented, "this read-only copy of a cluster has no OpenAPI schema"), nil
	}
	return h.transport.RoundTrip(r)
}

type flusher struct{ w http.ResponseWriter }

func (f flusher) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	return n, errors.Join(err, http.NewResponseController(f.w).Flush())
}

// Do implements wire.Server. Only reads get this far.
func (h *handler) Do(ctx context.Context, req *kube.Request) (kube.Response, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	res, err := h.server.Do(req)
	if apierrors.IsNotFound(err) && h.InProcess && req.Key() == operatorKey && req.Subresource == "" {
		return kube.Response{Object: h.operatorPod()}, nil
	}
	// kubectl describe selects by field when it lists an object's Events or a node's pods, and shows only their ages.
	if ctx.Value(describing{}) != nil && req.Fields != nil {
		res.Items = movedBy(time.Since(h.At), res.Items)
	}
	return res, err
}

// Fill implements wire.Server.
func (h *handler) Fill(ctx context.Context, req *kube.Request) (kube.Response, error) {
	return h.Do(ctx, req)
}

// Watch implements wire.Server. Nothing ever changes.
func (*handler) Watch(context.Context, *kube.Request, uint64, func(*kube.Change), func()) error {
	return nil
}

// Unmodelled implements wire.Server. The client gets the error.
func (*handler) Unmodelled(error) {}

// stopped is a clock that stands still.
type stopped time.Time

func (s stopped) Now() time.Time                   { return time.Time(s) }
func (stopped) After(time.Duration, func()) func() { return func() {} }
func (stopped) Rand(name string) *rand.Rand        { return kube.NewStream(0, name) }
