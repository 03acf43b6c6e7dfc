package guest

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/lockstep"
)

// socket is the far end of one of a process's connections.
type socket interface {
	// receive takes a frame of kind Data, End or Close.
	receive(lockstep.Frame)
	// abort says that the process has died.
	abort()
}

type listener struct {
	id uint32
	// private is set if it listens only on loopback.
	private bool
}

func (p *process) receive(f lockstep.Frame) {
	switch f.Kind {
	case lockstep.Dial:
		p.dial(f.ID, parseAddress(f.Data))
	case lockstep.Listen:
		address := parseAddress(f.Data)
		p.listeners[address.Port()] = listener{f.ID, address.Addr().IsLoopback()}
	case lockstep.Lookup:
		if host := string(f.Data); host == p.replica.Hostname {
			p.send(lockstep.Answer(f.ID, p.address))
		} else {
			p.send(lockstep.Answer(f.ID, p.network.Lookup(p.replica.Pod.Namespace, host)...))
		}
	case lockstep.AckTimeout:
		p.ackTimeouts[f.ID] = f.Duration()
	case lockstep.Recovered:
		p.replica.Recovered(f.Panic())
	case lockstep.Unmodelled:
		p.replica.Unmodelled(string(f.Data))
	default:
		s := p.sockets[f.ID]
		if f.Kind == lockstep.Close {
			delete(p.sockets, f.ID)
			delete(p.ackTimeouts, f.ID)
			maps.DeleteFunc(p.listeners, func(_ uint16, l listener) bool { return l.id == f.ID })
		}
		if s != nil {
			s.receive(f)
		}
	}
}

// parseAddress takes what a net.TCPAddr prints, which may have no host.
func parseAddress(text []byte) netip.AddrPort {
	host, port, _ := net.SplitHostPort(string(text))
	number, _ := strconv.ParseUint(port, 10, 16)
	address, err := netip.ParseAddr(host)
	if err != nil {
		address = netip.IPv4Unspecified()
	}
	return netip.AddrPortFrom(address.Unmap(), uint16(number))
}

func (p *process) dial(id uint32, to netip.AddrPort) {
	if local := to.Addr().IsLoopback() || to.Addr().IsUnspecified(); local || to.Addr() == p.address && !p.replica.Pod.Spec.HostNetwork {
		if server, l := p.listening(netip.AddrPortFrom(p.address, to.Port()), local); server != nil {
			p.connect(id, server, l)
		} else if !p.binaries.RunsAll(p.replica.Pod) && p.network.StubbedInOwnPod(to.Port()) {
			p.serveStubs(id, to)
		} else {
			p.send(lockstep.Reset(id, syscall.ECONNREFUSED))
		}
		return
	}
	route := p.network.Route(to)
	node, runs := p.nodeOf(route.To.Addr())
	arrive := func() {
		switch server, l := p.listening(route.To, false); {
		case server != nil:
			p.connect(id, server, l)
		case runs && (route.Pod == nil || route.Pod.Spec.HostNetwork), p.binaries.RunsAll(route.Pod), !p.network.Stubbed(to, route):
			p.send(lockstep.Reset(id, syscall.ECONNREFUSED))
		default:
			p.serveStubs(id, to)
		}
	}
	switch {
	case route.API:
		c := p.newConn(id, to, true)
		c.send(lockstep.Answer(id, p.address))
		c.run(func() { p.serveAPI(c) })
	case runs && node != p.node:
		p.handshake(id, node, firstResend, arrive)
	default:
		arrive()
	}
}

// nodeOf finds the node of an address at which a binary has run, or is about to.
func (h *Host) nodeOf(address netip.Addr) (node string, found bool) {
	if node, found = h.nodeAt[address]; found || !address.IsValid() {
		return node, found
	}
	node = h.network.NodeAt(address)
	return node, node != "" && slices.ContainsFunc(h.gate.Server.PodsOn(node), func(pod *corev1.Pod) bool { return pod.Spec.HostNetwork && h.binaries.RunsAll(pod) })
}

func (p *process) serveStubs(id uint32, to netip.AddrPort) {
	c := p.newConn(id, to, false)
	c.send(lockstep.Answer(id, p.address))
	c.run(func() {
		if call := p.binaries.Stubs.Serve(c, to.Addr().AsSlice()); call != "" {
			p.network.Unanswered(call)
		}
		_ = c.Close()
	})
}

// listening finds the process that listens at an address. Pods on the host's network share the node's address.
func (h *Host) listening(at netip.AddrPort, fromInside bool) (*process, listener) {
	for _, p := range h.processes {
		if l, found := p.listeners[at.Port()]; found && p.address == at.Addr() && (fromInside || !l.private) {
			return p, l
		}
	}
	return nil, listener{}
}

func (p *process) newID() uint32 {
	p.lastID++
	return p.lastID
}

func ephemeral(id uint32) uint16 { return uint16(32768 + id%28000) }

// outside is the address from which kubelets and the API server connect.
var outside = netip.AddrFrom4([4]byte{172, 16, 0, 0})

// open connects to one of the process's listeners.
func (p *process) open(l listener, port uint16) *conn {
	c := p.newConn(p.newID(), netip.AddrPortFrom(p.address, port), false)
	c.send(lockstep.Accept(c.id, l.id, netip.AddrPortFrom(outside, ephemeral(c.id))))
	return c
}

var errTimeout = errors.New("context deadline exceeded")

// Dial implements supervise.Process.
func (p *process) Dial(port uint16, timeout time.Duration, use func(net.Conn) error, done func(error)) {
	server, l := p.listening(netip.AddrPortFrom(p.address, port), p.replica.Pod.Spec.HostNetwork)
	if server == nil {
		p.k.After(deliveryDelay, func() { done(fmt.Errorf("dialling port %d: %w", port, syscall.ECONNREFUSED)) })
		return
	}
	c := server.open(l, port)
	cancel := p.k.After(timeout, func() { c.fail(errTimeout) })
	c.run(func() {
		err := use(c)
		cancel()
		_ = c.Close()
		p.k.After(0, func() { done(err) })
	})
}
