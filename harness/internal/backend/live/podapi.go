package live

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"regexp"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	clienttransport "k8s.io/client-go/transport"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/kubehttp"
	"github.com/quorate-dev/quorate/sim/pki"
)

// serveAPI serves one of a binary's connections to the API server.
func (c *container) serveAPI(conn net.Conn, address netip.Addr) {
	server := &http.Server{Handler: c, ErrorLog: discardLog}
	_ = server.Serve(&accepted{tls.Server(linked{conn, &c.link}, pki.Serving(address.AsSlice()))})
}

// accepted is a listener with a single connection. A server keeps serving that connection after Serve has returned.
type accepted struct{ conn net.Conn }

func (l *accepted) Accept() (conn net.Conn, err error) {
	if conn, l.conn = l.conn, nil; conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (*accepted) Close() error   { return nil }
func (*accepted) Addr() net.Addr { return &net.TCPAddr{} }

// ServeHTTP forwards a request in the name of its token's user, so that the server's own RBAC decides.
func (c *container) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	user := kube.Anonymous
	if token, given := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); given {
		user = pki.Subject(token)
	}
	access := kubehttp.AccessOf(r, user)
	switch {
	case user == "":
		c.post(func() { c.replica.Unmodelled("calls the API server with a token that no kubelet gave it") })
		refuse(apierrors.NewUnauthorized("Unauthorized")).write(w)
		return
	case r.Header.Get(authenticationv1.ImpersonateUserHeader) != "":
		err := fmt.Errorf("the operator acts as another user, in %s %s, which this backend cannot pass on", r.Method, r.URL.Path)
		c.post(func() { c.replica.Fail(err) })
		refuse(err).write(w)
		return
	case access.Group == "" && access.Resource == "pods" && access.Subresource == "exec":
		if err := c.exec(w, r, access); err != nil {
			refuse(err).write(w)
		}
		return
	}
	(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			if r.SetURL(c.cluster.base); access.Resource != "" {
				r.Out.Header.Set("Accept", onlyJSON(r.In.Header.Get("Accept")))
			}
			for name := range r.Out.Header {
				if name == "Authorization" || name == "Accept-Encoding" || strings.HasPrefix(name, "Impersonate-") {
					r.Out.Header.Del(name)
				}
			}
		},
		Transport: &transport{caller: &c.caller, next: asUser{c, access}, user: user}, FlushInterval: -1, ErrorLog: discardLog,
		// A call from a process that has died gets no answer, not even an error.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}).ServeHTTP(w, r)
}

// asUser sends one request to the server, and reports it if RBAC refuses it.
type asUser struct {
	from   *container
	access kube.Access
}

// byRBAC matches a refusal by the authorizer, but not a refusal by admission that quotes one.
var byRBAC = regexp.MustCompile(`^(\S+ ("[^"]*" )?is )?forbidden: User "`)

func (u asUser) RoundTrip(r *http.Request) (*http.Response, error) {
	c, user := u.from, u.access.User
	as := clienttransport.ImpersonationConfig{UserName: user, Groups: kube.GroupsOf(user)}
	resp, err := clienttransport.NewImpersonatingRoundTripper(as, c.cluster.http.Transport).RoundTrip(r)
	if err != nil || resp.StatusCode != http.StatusForbidden {
		return resp, err
	}
	answer, err := read(resp, nil)
	if err != nil {
		return nil, err
	}
	if message := answer.refusal().Error(); byRBAC.MatchString(message) {
		c.ask(func() { c.replica.Denied(u.access, message) })
	}
	return answer.response(r), nil
}

// exec lets the stubs answer in place of a kubelet. It returns an error only if nothing has been sent yet.
func (c *container) exec(w http.ResponseWriter, r *http.Request, access kube.Access) error {
	if err := c.authorize(r, access); err != nil {
		return err
	}
	var pod *corev1.Pod
	var err error
	if !c.ask(func() { pod, err = c.pods.network.Exec(access.Namespace, access.Name) }) {
		return apierrors.NewServiceUnavailable("the run has ended")
	} else if err != nil {
		return err
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	c.unanswered(c.pods.binaries.Stubs.Exec(r, pod, struct {
		io.Reader
		io.Writer
	}{buffered, conn}))
	return nil
}

// authorize asks the server's RBAC about a request that is never forwarded to the server.
func (c *container) authorize(r *http.Request, a kube.Access) error {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: a.User, Groups: kube.GroupsOf(a.User), ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: a.Verb, Resource: a.Resource, Subresource: a.Subresource, Namespace: a.Namespace, Name: a.Name,
		},
	}}
	out, err := c.cluster.encode(r.Context(), &kube.Request{Verb: kube.Create, Kind: authorizationv1.SchemeGroupVersion.WithKind("SubjectAccessReview"), Object: review}, nil)
	if err != nil {
		return err
	}
	answer, err := read(c.cluster.http.Do(out)) //nolint:bodyclose // read closes it.
	if err != nil {
		return err
	}
	if err := cmp.Or(answer.refusal(), json.Unmarshal(answer.body, review)); err != nil || review.Status.Allowed {
		return err
	}
	err = apierrors.NewForbidden(corev1.Resource(a.Resource), a.Name,
		fmt.Errorf(`User %q cannot %s resource "%s/%s" in API group "" in the namespace %q`, a.User, a.Verb, a.Resource, a.Subresource, a.Namespace)) //nolint:staticcheck,revive // Those are the server's words.
	c.ask(func() { c.replica.Denied(a, err.Error()) })
	return err
}

func (r *reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	w.WriteHeader(r.code)
	_, _ = w.Write(r.body)
}
