package guest

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/pki"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// Serves reports whether a webhook is the operator's, which it is if its Service is in one of the operator's namespaces.
func (h *Host) Serves(config *admissionv1.WebhookClientConfig) bool {
	return config.Service != nil && slices.ContainsFunc(h.binaries.Parts, func(w supervise.Part) bool {
		return w.Key.Namespace == config.Service.Namespace
	})
}

// CallWebhook posts a review through a Service, as the API server does, but within one instant.
func (h *Host) CallWebhook(config *admissionv1.WebhookClientConfig, timeout time.Duration, review []byte) ([]byte, error) {
	if config.Service == nil {
		return nil, kube.NotModelled("calling a webhook by URL, at %s", ptr.Deref(config.URL, ""))
	}
	service := config.Service
	port, name := ptr.Deref(service.Port, 443), service.Name+"."+service.Namespace+".svc"
	url := fmt.Sprintf("https://%s:%d/%s?timeout=%s", name, port, strings.TrimPrefix(ptr.Deref(service.Path, ""), "/"), timeout)
	route := h.network.Service(service.Namespace, service.Name, port)
	if route.Pod == nil {
		return nil, fmt.Errorf("Post %q: no endpoints available for service %q", url, service.Name) //nolint:staticcheck // Those are the server's words.
	}
	var answer []byte
	err := error(syscall.ECONNREFUSED)
	if p, l := h.listening(route.To, false); p != nil {
		answer, err = p.post(l, tlsTarget{route.To.Port(), name, string(config.CABundle)}, url, timeout, review)
	} else if !h.binaries.RunsAny(route.Pod) {
		return nil, kube.NotModelled("calling the webhook that pod %s/%s serves, since none of its images is among the operator's", route.Pod.Namespace, route.Pod.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("Post %q: %w", url, err) //nolint:staticcheck // Those are the server's words.
	}
	return answer, nil
}

// tlsTarget is the port, name and CA bundle against which a connection to a webhook was verified.
type tlsTarget struct {
	port         uint16
	name, bundle string
}

type webhookConn struct {
	*conn
	secure *tls.Conn
	reader *bufio.Reader
}

// webhookState is a process's state as a webhook server.
type webhookState struct {
	// reviews counts the reviews that the process is answering. Its API calls meanwhile go to immediate, and take no time.
	reviews   int
	immediate []func()
	idleConns map[tlsTarget]*webhookConn
}

func (p *process) post(l listener, t tlsTarget, url string, timeout time.Duration, review []byte) (answer []byte, err error) {
	if p.paused || p.isolated {
		return nil, errTimeout
	}
	// Other pending frames are held back, or their work would take no time either.
	later := p.outbox
	p.outbox = nil
	defer func() {
		if p.outbox = append(later, p.outbox...); len(p.outbox) > 0 {
			p.wakeSoon()
		}
	}()
	stalled := func() bool {
		p.outbox, later = later, nil
		return len(p.outbox) > 0
	}
	for reused := true; reused && !p.dead; {
		c := p.idleConns[t]
		delete(p.idleConns, t)
		if reused = c != nil && c.err == nil && len(c.in) == 0; !reused {
			if c != nil {
				_ = c.Close()
			}
			c = p.dialWebhook(l, t)
		}
		done := false
		c.run(func() {
			answer, err = c.exchange(url, review)
			done = true
		})
		if p.runUntilAnswered(timeout, func() bool { return done }, stalled); !done {
			c.fail(errTimeout)
		}
		if err == nil && p.idleConns[t] == nil {
			p.idleConns[t] = c
		} else {
			_ = c.Close()
		}
		// A connection that had been idle may have been closed in this very turn.
		reused = reused && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF))
	}
	return answer, err
}

func (p *process) dialWebhook(l listener, t tlsTarget) *webhookConn {
	if p.idleConns == nil {
		p.idleConns = map[tlsTarget]*webhookConn{}
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(t.bundle))
	c := &webhookConn{conn: p.open(l, t.port)}
	c.secure = tls.Client(c.conn, &tls.Config{
		RootCAs: roots, ServerName: t.name, NextProtos: []string{"http/1.1"}, CurvePreferences: pki.Curves(), MinVersion: tls.VersionTLS12,
	})
	c.reader = bufio.NewReader(c.secure)
	return c
}

func (c *webhookConn) exchange(url string, review []byte) ([]byte, error) {
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(review))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, */*"}, "User-Agent": {"kube-apiserver-admission"}}
	if err := request.Write(c.secure); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.reader, request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the webhook answered %s", response.Status)
	}
	return answer, err
}

// runUntilAnswered gives the process turns until it has answered a review. The API server is in the middle of a call, so the
// simulation's time cannot pass. If the handler waits, as for a cache, only the process's own clock advances.
func (p *process) runUntilAnswered(timeout time.Duration, done, stalled func() bool) {
	p.reviews++
	defer func() { p.reviews-- }()
	limit := p.k.Now().Add(timeout)
	if p.clock.After(p.k.Now()) {
		limit = p.clock.Add(timeout)
	}
	for !p.dead {
		switch {
		case len(p.immediate) > 0:
			call := p.immediate[0]
			p.immediate = p.immediate[1:]
			call()
		case done(), p.paused, p.isolated:
			return
		case len(p.outbox) > 0, stalled():
			p.turn(p.k.Now())
		case p.timer.IsZero() || p.timer.After(limit):
			return
		default:
			p.clock = p.timer
			p.turn(p.k.Now())
		}
	}
}
