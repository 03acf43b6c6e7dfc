package live

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/kubehttp"
)

// transport carries all of one process's requests.
type transport struct {
	*caller
	next http.RoundTripper
	// forCache is set for the manager's cache, whose lists are not calls.
	forCache bool
	// user is the sender of a binary's request.
	user string
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	req := t.cluster.parse(r)
	if req == nil && !t.dead() {
		return t.next.RoundTrip(r)
	}
	var body []byte
	if r.Body != nil {
		var err error
		body, err = io.ReadAll(r.Body)
		if _ = r.Body.Close(); err != nil {
			return nil, err
		}
	}
	if t.dead() {
		return nil, errDied
	}
	r = r.Clone(r.Context())
	if r.Body = http.NoBody; len(body) > 0 {
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	r.Header.Set("Accept", onlyJSON(r.Header.Get("Accept")))
	switch {
	case req.Kind.Empty():
		return t.unknown(r, req)
	case req.Verb == kubehttp.Watch:
		return t.watch(r, req)
	case req.Verb == kube.List && t.fillsCache(r):
		return t.fill(r, req)
	}
	t.cluster.parseBody(req, r, body)
	answer, err := t.call(r, req)
	if err != nil {
		return nil, err
	}
	return answer.response(r), nil
}

// fillsCache reports whether a list comes from an informer. An informer first
// lists at revision 0, and later at the last revision that it saw.
func (t *transport) fillsCache(r *http.Request) bool {
	revision := r.URL.Query().Get("resourceVersion")
	return t.forCache || revision == "0" || t.replica != nil && revision != ""
}

// onlyJSON rewrites an Accept header so that the harness can read the answers. A client decodes whichever format it is sent.
func onlyJSON(accept string) string {
	types := slices.DeleteFunc(strings.Split(accept, ","), func(t string) bool { return !strings.Contains(t, runtime.ContentTypeJSON) })
	return strings.Join(append(types, runtime.ContentTypeJSON), ",")
}

func (t *transport) unknown(r *http.Request, req *kube.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(r)
	if err == nil && req.Verb.IsWrite() && req.Verb != kubehttp.Watch && resp.StatusCode < http.StatusMultipleChoices {
		t.cluster.Fail(fmt.Errorf("the operator wrote to %s, which is not watched: list its CRD in the operator's CRDs", r.URL.Path))
	}
	return resp, err
}

func (t *transport) fill(r *http.Request, req *kube.Request) (*http.Response, error) {
	t.post(func() { t.scopes = append(t.scopes, req) })
	if q, view := r.URL.Query(), t.view(); req.Continue == "" && time.Now().Before(view.until) {
		q.Set("resourceVersion", strconv.FormatUint(view.revision, 10))
		q.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
		r.URL.RawQuery = q.Encode()
		resp, err := t.next.RoundTrip(r)
		if err == nil && resp.StatusCode == http.StatusGone {
			t.cluster.Fail(fmt.Errorf("starting the controller on an older view: the server has forgotten revision %d", view.revision))
		}
		return resp, err
	}
	return t.next.RoundTrip(r)
}

func (t *transport) watch(r *http.Request, req *kube.Request) (*http.Response, error) {
	if r.URL.Query().Get("sendInitialEvents") == "true" {
		// The informer falls back to a list, which is the only way to give it a stale view.
		return refuse(apierrors.NewBadRequest("streaming lists are turned off")).response(r), nil
	}
	resp, err := t.next.RoundTrip(r)
	if err == nil && resp.StatusCode == http.StatusOK {
		if t.replica != nil {
			t.post(func() { t.replica.Watching(req.Kind.GroupKind()) })
		}
		resp.Body = t.relay(r.Context(), req.Kind.GroupKind(), resp.Body)
	}
	return resp, err
}

func (t *transport) call(r *http.Request, req *kube.Request) (*reply, error) {
	c := t.cluster
	var injection kube.Injection
	if !t.ask(func() {
		if t.replica != nil {
			t.replica.Calling(req, t.user)
		}
		injection = c.interceptors.Inject(req)
	}) || !sleep(t.life, injection.Delay) {
		return nil, errDied
	}
	if !t.ask(func() {
		c.calls++
		req.Call = c.calls
		c.inFlight++
	}) {
		return nil, errDied
	}
	o := &outcome{request: req}
	if injection.Err == nil || injection.LostReply {
		// The caller may give up, but the harness must still learn the call's result.
		ctx, cancel := context.WithTimeout(c.ctx, serverTimeout)
		defer cancel()
		var err error
		if o, err = c.carryOut(ctx, req, func() (*reply, error) { return read(t.next.RoundTrip(r.WithContext(ctx))) }); err != nil { //nolint:bodyclose // read closes it.
			c.Fail(err)
			return nil, err
		}
	}
	late := time.AfterFunc(serverTimeout, func() { c.Fail(fmt.Errorf("no watch showed the operator's call to %s", req)) })
	defer late.Stop()
	switch recorded := c.ask(func() bool { return c.shows(o) }, func() { t.record(o, injection) }); {
	case !recorded || t.dead():
		return nil, errDied
	case r.Context().Err() != nil:
		return nil, r.Context().Err()
	case injection.Err != nil:
		return refuse(injection.Err), nil
	}
	return o.reply, nil
}

func (t *transport) record(o *outcome, injection kube.Injection) {
	c := t.cluster
	call := &kube.Call{Request: *o.request, Response: o.response, Err: o.err, Committed: c.journal.attribute(o)}
	// The journal leaves out the Leases of kube-system, where an operator may hold its election.
	call.Committed = call.Committed || o.exact && o.after > o.before && o.request.Kind.GroupKind() == kube.LeaseKind
	if !c.spec.Detailed {
		call.Request.Object = nil
	}
	if injection.Err != nil {
		call.Err, call.Injected, call.LostReply = injection.Err, true, injection.LostReply
	}
	if c.inFlight--; t.replica != nil && !t.dead() {
		t.replica.Called(call)
	}
	c.Emit(call)
}

// refuse answers as a server does, so that client-go's own retries apply.
func refuse(err error) *reply {
	failure, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		failure = apierrors.NewInternalError(err)
	}
	r, _ := read(kubehttp.Refusal(failure)) //nolint:bodyclose // read closes it, and cannot fail on a body in memory.
	return r
}

func (r *reply) response(to *http.Request) *http.Response {
	response := kubehttp.Respond(r.code, "", bytes.NewReader(r.body))
	response.Header, response.ContentLength, response.Request = r.header, int64(len(r.body)), to
	return response
}
