package guest

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quorate-dev/quorate/sim/internal/wire"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/kubehttp"
	"github.com/quorate-dev/quorate/sim/pki"
)

// session is one connection to the API server. It speaks HTTP/1.1, which has one request
// at a time, so the order of bytes on the connection is deterministic.
type session struct {
	*process
	conn   *conn
	secure *tls.Conn
	reader *bufio.Reader
	// user sent the current request. If that request is a watch, stopWatch ends it.
	user, token string
	stopWatch   func()
	out         bytes.Buffer
}

func (p *process) serveAPI(c *conn) {
	s := &session{process: p, conn: c, secure: tls.Server(c, pki.Serving(c.remote.Addr().AsSlice()))}
	defer func() { _ = c.Close() }()
	s.reader = bufio.NewReader(s.secure)
	for transport := wire.NewTransport(p.gate.Server.Catalog, s); ; {
		request, err := http.ReadRequest(s.reader)
		if err != nil || !s.serve(transport, request) {
			return
		}
	}
}

// serve reports whether the connection can take another request.
func (s *session) serve(transport *wire.Transport, request *http.Request) bool {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return false
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	var response *http.Response
	switch access, refusal := s.admit(request); {
	case refusal != nil:
		response, err = kubehttp.Refusal(refusal)
	case access.Resource == "pods" && access.Subresource == "exec":
		if response, err = s.exec(request, access); response == nil { //nolint:bodyclose // It is closed below.
			return false
		}
	default:
		response, err = transport.RoundTrip(request)
	}
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	return s.respond(response) && !request.Close
}

// admit authenticates and authorizes a request.
func (s *session) admit(request *http.Request) (kube.Access, error) {
	if token, given := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer "); !given {
		s.token, s.user = "", kube.Anonymous
	} else if token != s.token || token == "" {
		s.token, s.user = token, pki.Subject(token)
	}
	if s.user == "" {
		return kube.Access{}, apierrors.NewUnauthorized("Unauthorized")
	}
	access := kubehttp.AccessOf(request, s.user)
	err := s.gate.Server.Authorize(access)
	if request.Header.Get("Impersonate-User") != "" {
		err = kube.NotModelled("acting as another user, in %s %s", request.Method, request.URL.Path)
	}
	if kube.IsNotModelled(err) {
		s.Unmodelled(err)
	} else if err != nil {
		s.replica.Denied(access, err.Error())
	}
	return access, err
}

// exec returns no response if the stubs have used up the connection.
func (s *session) exec(request *http.Request, access kube.Access) (*http.Response, error) {
	pod, err := s.network.Exec(access.Namespace, access.Name)
	if err != nil {
		return kubehttp.Refusal(err)
	}
	if call := s.binaries.Stubs.Exec(request, pod, struct {
		io.Reader
		io.Writer
	}{s.reader, s.secure}); call != "" {
		s.network.Unanswered(call)
	}
	return nil, s.secure.Close()
}

func (s *session) respond(response *http.Response) bool {
	out := &s.out
	out.Reset()
	fmt.Fprintf(out, "HTTP/1.1 %s\r\nDate: %s\r\n", response.Status, s.k.Now().UTC().Format(http.TimeFormat))
	_ = response.Header.Write(out) // A buffer takes everything.
	events, isWatch := response.Body.(wire.Events)
	if !isWatch {
		body, err := io.ReadAll(response.Body)
		fmt.Fprintf(out, "Content-Length: %d\r\n\r\n%s", len(body), body)
		return err == nil && s.flush()
	}
	defer func() {
		if s.stopWatch != nil {
			s.stopWatch()
			s.stopWatch = nil
		}
	}()
	out.WriteString("Transfer-Encoding: chunked\r\n\r\n")
	for {
		data, err := events.Take()
		if len(data) > 0 {
			fmt.Fprintf(out, "%x\r\n%s\r\n", len(data), data)
		}
		if err != nil {
			out.WriteString("0\r\n\r\n")
			return s.flush()
		}
		if !s.flush() || !s.conn.await(events.Ready) {
			return false
		}
	}
}

func (s *session) flush() bool {
	_, err := s.out.WriteTo(s.secure)
	return err == nil
}
