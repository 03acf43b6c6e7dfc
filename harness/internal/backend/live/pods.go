package live

import (
	"cmp"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"syscall"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/podnet"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// pods runs an operator's binaries, and is the network between them, their stubs and the API server.
type pods struct {
	*supervise.Pods
	cluster  *cluster
	binaries *supervise.Binaries
	egress   *http.Server
	// These belong to the loop.
	network *podnet.Network
	running []*container
}

// discardLog silences the servers whose clients are killed on purpose.
var discardLog = log.New(io.Discard, "", 0)

func newPods(c *cluster, host supervise.Host, egress string) (*pods, error) {
	listener, err := net.Listen("unix", egress)
	if err != nil {
		return nil, err
	}
	p := &pods{cluster: c, binaries: c.spec.Operator.Binaries}
	p.Pods = supervise.NewPods(host, p.binaries, p.launch)
	p.network = &podnet.Network{Cluster: c.API, Stubs: p.binaries.Stubs, Rand: c.Rand("network"), Note: c.note, Off: p.Off}
	p.egress = &http.Server{Handler: http.HandlerFunc(p.tunnel), ErrorLog: discardLog}
	go func() { _ = p.egress.Serve(listener) }()
	return p, nil
}

func (p *pods) release() { _, _ = p.Close(), p.egress.Close() }

// tunnel connects the API server to a replica, as for a webhook. It dials nothing outside a sandbox.
func (p *pods) tunnel(w http.ResponseWriter, r *http.Request) {
	var route podnet.Route
	var peers []*container
	to, _ := netip.ParseAddrPort(r.URL.Host)
	if r.Method != http.MethodConnect || !p.cluster.ask(nil, func() {
		if to.Addr().Is4() {
			route = p.network.Route(to)
		}
		// A Service with no endpoint, or a replica that has just died, would refuse in a real cluster too, so those get no note.
		if peers = p.processesOf(route.Pod); !to.Addr().Is4() || route.Exists() && !p.binaries.RunsAny(route.Pod) {
			p.cluster.note(kube.GapNote + "the API server's connection to " + r.URL.Host + " was refused, since no binary of the operator is there.")
		}
	}) {
		http.Error(w, "not served", http.StatusMethodNotAllowed)
		return
	}
	c, inner, err := dialPod(peers, route.To)
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	outer, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = inner.Close()
		return
	}
	// The server sends nothing more until it has this answer.
	_, _ = io.WriteString(outer, "HTTP/1.1 200 OK\r\n\r\n")
	splice(outer, linked{inner, &c.link})
}

// dialPod connects to the first of a pod's processes that listens at an address.
func dialPod(peers []*container, to netip.AddrPort) (c *container, conn net.Conn, err error) {
	for _, c = range peers {
		if conn, err = c.box.Dial(to); err == nil {
			return c, conn, nil
		}
	}
	return nil, nil, cmp.Or(err, error(syscall.ECONNREFUSED))
}

// splice joins two connections until both have ended.
func splice(a, b net.Conn) {
	pour := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		if tcp, ok := to.(*net.TCPConn); ok && err == nil {
			_ = tcp.CloseWrite()
		} else {
			_ = to.Close()
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		pour(a, b)
	}()
	pour(b, a)
	<-done
	_, _ = a.Close(), b.Close()
}

// route returns the function that serves a connection from the binary, or nil to refuse the connection.
func (c *container) route(to netip.AddrPort) (serve func(net.Conn)) {
	if to == nameserver {
		return c.answerStream
	}
	p := c.pods
	route := podnet.Route{To: to}
	local := to.Addr().IsLoopback() || to.Addr().IsUnspecified() || to.Addr() == c.address
	var peers []*container
	if !c.ask(func() {
		if route.Pod = c.replica.Pod; !local {
			route = p.network.Route(to)
		}
		peers = p.processesOf(route.Pod)
	}) {
		return nil
	}
	if route.API {
		return func(conn net.Conn) { c.serveAPI(conn, to.Addr()) }
	}
	if _, peer, err := dialPod(peers, route.To); err == nil {
		return func(conn net.Conn) { splice(conn, peer) }
	}
	var stubbed bool
	if p.binaries.RunsAll(route.Pod) || !c.ask(func() {
		if local {
			stubbed = p.network.StubbedInOwnPod(to.Port())
		} else {
			stubbed = p.network.Stubbed(to, route)
		}
	}) || !stubbed {
		return nil
	}
	return func(conn net.Conn) {
		c.unanswered(p.binaries.Stubs.Serve(conn, to.Addr().AsSlice()))
		_ = conn.Close()
	}
}

// unanswered notes a call that no stub answered. It ignores an empty description.
func (c *container) unanswered(call string) {
	if call != "" {
		c.cluster.Post(func() { c.pods.network.Unanswered(call) })
	}
}
