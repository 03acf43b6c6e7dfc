package stub_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/sim/pki"
	"github.com/quorate-dev/quorate/sim/stub"
)

func TestStub(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Stubs")
}

// listen serves each connection to a loopback port, and passes on what was unanswered.
func listen(serve func(net.Conn) string) (address string, unanswered chan string) {
	GinkgoHelper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(listener.Close)
	unanswered = make(chan string, 10)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				unanswered <- serve(conn)
			}()
		}
	}()
	return listener.Addr().String(), unanswered
}

// script is a connection on which the client has said all that it will.
type script struct {
	net.Conn
	in  io.Reader
	out bytes.Buffer
}

func (s *script) Read(b []byte) (int, error)  { return s.in.Read(b) }
func (s *script) Write(b []byte) (int, error) { return s.out.Write(b) }

var dialled = net.IPv4(10, 0, 0, 7)

func play(set stub.Set, text string) (answer, unanswered string) {
	conn := &script{in: strings.NewReader(text)}
	unanswered = set.Serve(conn, dialled)
	return conn.out.String(), unanswered
}

func web(h stub.HTTP) stub.Stub { return stub.Stub{HTTP: &h} }

var _ = DescribeTable("Validate names the fault",
	func(s stub.Stub, message string) { Expect(s.Validate()).To(MatchError(ContainSubstring(message))) },
	Entry(nil, stub.Stub{}, "exactly one"),
	Entry(nil, stub.Stub{HTTP: &stub.HTTP{}, Exec: &stub.Exec{}}, "exactly one"),
	Entry(nil, stub.Stub{Exec: &stub.Exec{}}, "exec.command"),
	Entry(nil, stub.Stub{Exec: &stub.Exec{Command: "*", ExitCode: 256}}, "exec.exitCode"),
	Entry(nil, web(stub.HTTP{URL: "db/ready"}), "must begin with"),
	Entry(nil, web(stub.HTTP{URL: "redis://db"}), "must begin with"),
	Entry(nil, web(stub.HTTP{URL: "http:///x"}), "must have a host"),
	Entry(nil, web(stub.HTTP{URL: "http://me:pw@db"}), "must have a host"),
	Entry(nil, web(stub.HTTP{URL: "http://db:70000"}), "must have a port"),
	Entry(nil, web(stub.HTTP{URL: "http://db:"}), "must have a port"),
	Entry(nil, web(stub.HTTP{URL: "http://db/a b"}), "%20"),
	Entry(nil, web(stub.HTTP{URL: "http://db", Method: "GET, PUT"}), "http.method"),
	Entry(nil, web(stub.HTTP{URL: "http://db", Status: 101}), "http.status"),
	Entry(nil, web(stub.HTTP{URL: "http://db", Status: 204, Body: "x"}), "http.body"),
	Entry(nil, web(stub.HTTP{URL: "http://db", Headers: map[string]string{"A": "1\r\nB: 2"}}), "line break"),
	Entry(nil, web(stub.HTTP{URL: "http://db", Headers: map[string]string{"A": "1", "a": "2"}}), "twice"),
	Entry(nil, web(stub.HTTP{URL: "http://db", Headers: map[string]string{"content-length": "1"}}), "leave out"),
)

var _ = Describe("Serve", func() {
	DescribeTable("matches a URL by parts",
		func(pattern, host, path string, fits bool) {
			s := web(stub.HTTP{URL: pattern})
			Expect(s.Validate()).To(Succeed())
			_, unanswered := play(stub.Set{s}, "GET "+path+" HTTP/1.1\r\nHost: "+host+"\r\n\r\n")
			answered := unanswered == ""
			Expect(answered).To(Equal(fits), unanswered)
		},
		Entry(nil, "http://*-head-svc.*:8265/api/jobs/*", "a-head-svc.ns.svc:8265", "/api/jobs/1/logs", true),
		Entry(nil, "http://*-head-svc.*:8265/api/jobs/*", "a-head-svc.ns.svc:8266", "/api/jobs/1", false),
		Entry(nil, "http://*/ready", "db", "/not/ready", false),
		Entry(nil, "http://db/", "db:80", "/", true),
		Entry(nil, "http://db:80", "DB.", "/any?x=1", true),
		Entry(nil, "http://db", "db:8080", "/", false),
		Entry(nil, "*://db:*", "db:8080", "/", true),
		Entry(nil, "https://db:80", "db", "/", false),
		Entry(nil, "http://db/q", "db", "/q?x=1", true),
		Entry(nil, "http://db/q?x=1*", "db", "/q?x=1&y=2", true),
		Entry(nil, "http://db/q?x=1*", "db", "/q?x=2", false),
		Entry(nil, "http://10.0.0.7", "", "/", true),
	)

	set := stub.Set{
		{Exec: &stub.Exec{Command: "*"}},
		web(stub.HTTP{URL: "*://db/jobs", Method: "post", Status: 201, Headers: map[string]string{"x-b": "2", "X-A": "1"}, Body: `{"id":1}`}),
		web(stub.HTTP{URL: "*://db/jobs", Body: "none"}),
	}

	It("knows its hosts and ports", func() {
		Expect([]bool{set.Knows("DB"), set.Knows("web"), set.Listens(80), set.Listens(443), set.Listens(8080)}).To(Equal([]bool{true, false, true, true, false}))
	})

	DescribeTable("gives the first fitting answer, byte for byte, and only one on a connection",
		func(request, want, missing string) {
			answer, unanswered := play(set, request+"GET /jobs HTTP/1.1\r\nHost: db\r\n\r\n")
			Expect([]string{answer, unanswered}).To(Equal([]string{want, missing}))
		},
		Entry("a body", "POST /jobs HTTP/1.1\r\nHost: db\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n{}", "HTTP/1.1 100 Continue\r\n\r\n"+
			"HTTP/1.1 201 Created\r\nConnection: close\r\nContent-Length: 8\r\nContent-Type: application/json\r\nX-A: 1\r\nX-B: 2\r\n\r\n{\"id\":1}", ""),
		Entry("a head", "HEAD /jobs HTTP/1.1\r\nHost: db\r\n\r\n", "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 4\r\nContent-Type: text/plain; charset=utf-8\r\n\r\n", ""),
		Entry("no stub", "GET /ready?v=1 HTTP/1.1\r\nHost: db\r\n\r\n", "", "GET http://db:80/ready?v=1"),
	)

	DescribeTable("lists what is not HTTP, but not a client that went away",
		func(text string, listed bool) {
			answer, unanswered := play(set, text)
			Expect(answer).To(BeEmpty())
			Expect(unanswered).To(Equal(map[bool]string{true: "connection to 10.0.0.7, which did not speak HTTP/1.1,"}[listed]))
		},
		Entry("nothing", "", false),
		Entry("half a request", "GET /jobs HTTP/1.1\r\nHo", false),
		Entry("a binary protocol", "\x00\x00\x00\x08\x04\xd2\x16\x2f", true),
		Entry("HTTP/2", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", true),
		Entry("endless headers", "GET /jobs HTTP/1.1\r\nA: "+strings.Repeat("a", 2<<20), true),
	)

	DescribeTable("speaks TLS to a client that trusts the cluster's authority", func(ctx context.Context, trusts bool) {
		address, unanswered := listen(func(conn net.Conn) string { return set.Serve(conn, dialled) })
		roots := x509.NewCertPool()
		if trusts {
			roots.AppendCertsFromPEM([]byte(pki.Root()))
		}
		conn, err := (&tls.Dialer{Config: &tls.Config{RootCAs: roots, ServerName: "db"}}).DialContext(ctx, "tcp", address)
		if !trusts {
			Expect(err).To(HaveOccurred())
			Expect(<-unanswered).To(HavePrefix("TLS connection to 10.0.0.7"))
			return
		}
		Expect(err).NotTo(HaveOccurred())
		defer conn.Close()
		Expect(io.WriteString(conn, "GET /jobs HTTP/1.1\r\nHost: db\r\n\r\n")).Error().NotTo(HaveOccurred())
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		Expect(io.ReadAll(response.Body)).To(BeEquivalentTo("none"))
		Expect(<-unanswered).To(BeEmpty())
	}, Entry("one that does", true), Entry("one that does not", false))
})
