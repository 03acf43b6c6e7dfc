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
	case lockstep.Patience:
		p.patience[f.ID] = f.Duration()
	case lockstep.Recovered:
		p.replica.Recovered(f.Panic())
	case lockstep.Unmodelled:
		p.replica.Unmodelled(string(f.Data))
	default:
		s := p.sockets[f.ID]
		if f.Kind == lockstep.Close {
			delete(p.sockets, f.ID)
			delete(p.patience, f.ID)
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
	own := p.replica.Pod
	if local := to.Addr().IsLoopback() || to.Addr().IsUnspecified(); local || to.Addr() == p.address {
		if !p.link(id, own, to.Port(), local) {
			p.dialSidecar(id, to)
		}
		return
	}
	switch route := p.network.Route(to); {
	case route.API:
		c := p.newConn(id, to, true)
		c.send(lockstep.Answer(id, p.address))
		c.run(func() { p.serveAPI(c) })
	case route.Pod != nil && p.link(id, route.Pod, route.To.Port(), false):
	case route.Pod != nil && p.runsAll(route.Pod), !p.network.Stubbed(to, route):
		p.send(lockstep.Reset(id, syscall.ECONNREFUSED))
	default:
		p.serveStubs(id, to)
	}
}

// dialSidecar lets stubs stand for a container of the process's own pod whose image is not run.
func (p *process) dialSidecar(id uint32, to netip.AddrPort) {
	switch {
	case p.runsAll(p.replica.Pod):
	case p.binaries.Stubs.Listens(to.Port()):
		p.serveStubs(id, to)
		return
	default:
		p.network.Unanswered(fmt.Sprintf("connection to port %d of its own pod", to.Port()))
	}
	p.send(lockstep.Reset(id, syscall.ECONNREFUSED))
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

// runsAll reports whether all of a pod's containers really run, so that a port which is closed here would be anywhere.
func (h *Host) runsAll(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return h.binaries.Image(c.Image) == nil })
}

// listening finds the process that has a port of a pod.
func (h *Host) listening(pod *corev1.Pod, port uint16, fromInside bool) (*process, listener) {
	for _, p := range h.processes {
		if l, found := p.listeners[port]; found && p.replica.Pod.UID == pod.UID && (fromInside || !l.private) {
			return p, l
		}
	}
	return nil, listener{}
}

func (p *process) newID() uint32 {
	p.lastID++
	return p.lastID
}

// link connects the process to a binary's port, and reports whether there is one.
func (p *process) link(id uint32, pod *corev1.Pod, port uint16, fromInside bool) bool {
	server, l := p.listening(pod, port, fromInside)
	if server == nil {
		return false
	}
	accepted := server.newID()
	p.sockets[id], server.sockets[accepted] = peer{server, accepted}, peer{p, id}
	server.send(lockstep.Accept(accepted, l.id, netip.AddrPortFrom(p.address, ephemeral(id))))
	p.send(lockstep.Answer(id, p.address))
	return true
}

func ephemeral(id uint32) uint16 { return uint16(32768 + id%28000) }

// peer is a connection that ends in another process, or in the same one.
type peer struct {
	to *process
	id uint32
}

func (c peer) receive(f lockstep.Frame) {
	f.ID = c.id
	c.to.send(f)
}

func (c peer) abort() { c.to.send(lockstep.Reset(c.id, syscall.ECONNRESET)) }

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
	server, l := p.listening(p.replica.Pod, port, false)
	if server == nil {
		p.k.After(hop, func() { done(fmt.Errorf("dialling port %d: %w", port, syscall.ECONNREFUSED)) })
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
