package stub

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/quorate-dev/quorate/sim/pki"
)

// handshakeRecord is the first byte that a TLS client sends.
const handshakeRecord = 0x16

// Serve answers one HTTP request, plain or over TLS. If no stub fits, it describes the request, as in "GET
// http://db:80/ready". The address is the one that was dialled. The caller must close the connection, since
// a connection that was kept alive would go on answering for a pod that has gone.
func (s Set) Serve(conn net.Conn, address net.IP) (unanswered string) {
	client := &peer{Conn: conn, buffer: bufio.NewReader(conn)}
	first, err := client.buffer.Peek(1)
	if err != nil {
		return ""
	}
	if first[0] != handshakeRecord {
		unanswered = s.answerHTTP(client, "http", address)
	} else if secure := tls.Server(client, pki.Serving(address)); secure.Handshake() == nil {
		unanswered = s.answerHTTP(secure, "https", address)
	} else {
		unanswered = fmt.Sprintf("TLS connection to %s, which must trust the cluster's authority and allow HTTP/1.1,", address)
	}
	if client.gone {
		return ""
	}
	return unanswered
}

// peer records whether the client went away, to tell that from a request that could not be understood.
type peer struct {
	net.Conn
	buffer *bufio.Reader
	gone   bool
}

func (p *peer) Read(b []byte) (int, error) {
	n, err := p.buffer.Read(b)
	p.gone = p.gone || err != nil
	return n, err
}

func (s Set) answerHTTP(conn io.ReadWriter, scheme string, address net.IP) (unanswered string) {
	limit := &io.LimitedReader{R: conn, N: http.DefaultMaxHeaderBytes}
	in, notHTTP := bufio.NewReader(limit), fmt.Sprintf("connection to %s, which did not speak HTTP/1.1,", address)
	// A binary protocol may never send the line break that the parser would wait for.
	if first, err := in.Peek(1); err != nil {
		return ""
	} else if first[0] < 'A' || first[0] > 'Z' {
		return notHTTP
	}
	request, err := http.ReadRequest(in)
	if err != nil || request.ProtoMajor != 1 {
		return notHTTP
	}
	limit.N = math.MaxInt64
	host := url.URL{Host: cmp.Or(request.Host, address.String())}
	asked := location{scheme, hostName(host.Hostname()), cmp.Or(host.Port(), defaultPort(scheme)), request.URL.RequestURI()}
	stub := s.find(func(h *HTTP, pattern location) bool {
		return Matches(cmp.Or(strings.ToUpper(h.Method), "*"), request.Method) && pattern.fits(asked)
	})
	if stub == nil {
		return shorten(request.Method + " " + asked.String())
	}
	// An error means that the client has gone.
	_ = stub.answer(request, conn)
	return ""
}

func (h *HTTP) answer(request *http.Request, conn io.Writer) error {
	if strings.EqualFold(request.Header.Get("Expect"), "100-continue") {
		if _, err := io.WriteString(conn, "HTTP/1.1 100 Continue\r\n\r\n"); err != nil {
			return err
		}
	}
	if _, err := io.Copy(io.Discard, request.Body); err != nil {
		return err
	}
	header := http.Header{}
	// Some clients decode only what is labelled as JSON.
	if json.Valid([]byte(h.Body)) {
		header.Set("Content-Type", "application/json")
	} else if h.Body != "" {
		header.Set("Content-Type", http.DetectContentType([]byte(h.Body)))
	}
	for name, value := range h.Headers {
		header.Set(name, value)
	}
	return respond(conn, request, cmp.Or(h.Status, http.StatusOK), header, h.Body)
}

// respond sends no Date, and sorts the headers.
func respond(conn io.Writer, request *http.Request, status int, header http.Header, body string) error {
	response, out := http.Response{
		StatusCode: status, ProtoMajor: 1, ProtoMinor: 1, Request: request, Close: true,
		Header: header, ContentLength: int64(len(body)), Body: io.NopCloser(strings.NewReader(body)),
	}, bufio.NewWriter(conn)
	if err := response.Write(out); err != nil {
		return err
	}
	return out.Flush()
}
