package live

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"syscall"

	corev1 "k8s.io/api/core/v1"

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

// quiet is for servers whose clients are killed on purpose.
var quiet = log.New(io.Discard, "", 0)

func newPods(c *cluster, host supervise.Host, egress string) (*pods, error) {
	listener, err := net.Listen("unix", egress)
	if err != nil {
		return nil, err
	}
	p := &pods{cluster: c, binaries: c.spec.Operator.Binaries}
	p.Pods = supervise.NewPods(host, p.binaries, p.launch)
	p.network = &podnet.Network{Cluster: c.API, Stubs: p.binaries.Stubs, Rand: c.Rand("network"), Note: c.note, Off: p.Off}
	p.egress = &http.Server{Handler: http.HandlerFunc(p.tunnel), ErrorLog: quiet}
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
		// A Service that has no endpoint, and a replica that has just died, would refuse anywhere.
		if peers = p.processesOf(route.Pod); !to.Addr().Is4() || route.To.IsValid() && (route.Pod == nil || !p.runsAny(route.Pod)) {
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

func (p *pods) runs(c corev1.Container) bool { return p.binaries.Image(c.Image) != nil }

func (p *pods) runsAny(pod *corev1.Pod) bool { return slices.ContainsFunc(pod.Spec.Containers, p.runs) }

// runsAll reports whether a port of the pod that is closed here would be anywhere.
func (p *pods) runsAll(pod *corev1.Pod) bool {
	return pod != nil && !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return !p.runs(c) })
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

// route decides on a connection that the binary makes.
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
	if p.runsAll(route.Pod) || !c.ask(func() {
		if !local {
			stubbed = p.network.Stubbed(to, route)
		} else if stubbed = p.binaries.Stubs.Listens(to.Port()); !stubbed {
			p.network.Unanswered(fmt.Sprintf("connection to port %d of its own pod", to.Port()))
		}
	}) || !stubbed {
		return nil
	}
	return func(conn net.Conn) {
		c.unanswered(p.binaries.Stubs.Serve(conn, to.Addr().AsSlice()))
		_ = conn.Close()
	}
}

// unanswered lists a call that no stub took, if there was one.
func (c *container) unanswered(call string) {
	if call != "" {
		c.cluster.Post(func() { c.pods.network.Unanswered(call) })
	}
}
