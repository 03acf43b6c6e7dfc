package guest

import (
	"cmp"
	"net/netip"
	"syscall"
	"time"

	"github.com/quorate-dev/quorate/sim/lockstep"
)

// These follow Linux's defaults, and Go's for keep-alives.
const (
	firstResend = time.Second
	lastResend  = 64 * time.Second
	// retransmitLimit is how long a sender keeps resending data that is not acknowledged.
	retransmitLimit = 15 * time.Minute
	// keepAliveLimit is how long keep-alives take to find that the other end has gone.
	keepAliveLimit = 150 * time.Second
)

// pipe is one direction of a connection between two processes, or within one.
type pipe struct {
	from, to *process
	// id is the connection's at the receiver.
	id   uint32
	back *pipe
	// queue holds the data on its way to another node, in order. sent is when the last of it was sent.
	queue []segment
	sent  time.Time
	// giveUp is set while the link is down. It cancels the timer that would drop the connection.
	giveUp func()
	// closed is set once the receiver knows that the sender reads no more, and broken once nothing more passes.
	closed, broken bool
}

type segment struct {
	due time.Time
	lockstep.Frame
}

// connect joins a connection that the process has dialled to a listener.
func (p *process) connect(id uint32, server *process, l listener) {
	there := &pipe{from: p, to: server, id: server.newID()}
	there.back = &pipe{from: server, to: p, id: id, back: there}
	p.sockets[id], server.sockets[there.id] = there, there.back
	server.send(lockstep.Accept(there.id, l.id, netip.AddrPortFrom(p.address, ephemeral(id))))
	there.back.receive(lockstep.Answer(id, p.address))
}

// dialling stands for a connection until its handshake has got through.
type dialling struct{}

func (dialling) receive(lockstep.Frame) {}
func (dialling) abort()                 {}

// handshake calls arrive once a dial has reached another node that can answer. Until then it retries with back-off.
func (p *process) handshake(id uint32, node string, resend time.Duration, arrive func()) {
	p.sockets[id] = dialling{}
	later := func(d time.Duration, f func()) {
		p.k.After(d, func() {
			if !p.dead && p.sockets[id] != nil {
				f()
			}
		})
	}
	later(p.latency(p.node, node), func() {
		switch {
		case p.passes(p.node, node) && p.passes(node, p.node):
			delete(p.sockets, id)
			arrive()
		case resend < lastResend:
			later(resend, func() { p.handshake(id, node, 2*resend, arrive) })
		default:
			later(resend, func() { p.send(lockstep.Reset(id, syscall.ETIMEDOUT)) })
		}
	})
}

func (c *pipe) receive(f lockstep.Frame) {
	switch f.ID = c.id; {
	case c.broken:
	case c.from.node == c.to.node:
		c.to.send(f)
	case len(c.queue) > 0 && c.sent.Equal(c.from.k.Now()):
		// The frame travels in one packet with what was written just before.
		c.queue = append(c.queue, segment{c.queue[len(c.queue)-1].due, f})
	default:
		latency := c.from.latency(c.from.node, c.to.node)
		c.sent = c.from.k.Now()
		if c.queue = append(c.queue, segment{c.from.k.Now().Add(latency), f}); len(c.queue) == 1 {
			c.from.k.After(latency, c.flush)
		}
	}
}

// abort reaches the other end only if the machine is still up, or once it is up again.
func (c *pipe) abort() {
	if c.receive(lockstep.Reset(c.id, syscall.ECONNRESET)); c.giveUp != nil && !c.broken {
		c.await()
	}
}

func (c *pipe) flush() {
	h := c.from.Host
	switch {
	case c.broken || c.to.dead:
		c.broken, c.queue = true, nil
		return
	case !h.passes(c.from.node, c.to.node):
		if h.stalled = append(h.stalled, c); c.giveUp == nil {
			c.await()
		}
		return
	case c.giveUp != nil:
		c.giveUp()
		c.giveUp = nil
	}
	for now := h.k.Now(); len(c.queue) > 0 && !c.queue[0].due.After(now); c.queue = c.queue[1:] {
		c.deliver(c.queue[0].Frame)
	}
	if len(c.queue) > 0 {
		h.k.After(c.queue[0].due.Sub(h.k.Now()), c.flush)
	}
}

func (c *pipe) deliver(f lockstep.Frame) {
	if c.closed = c.closed || f.Kind == lockstep.Close; f.Kind == lockstep.Data && c.back.closed {
		// The receiver has closed the connection, so its kernel answers with a reset.
		c.back.receive(lockstep.Reset(0, syscall.ECONNRESET))
		return
	}
	c.to.send(f)
}

// await starts the timer for a link that is down. When it fires, whichever end is still alive drops the connection.
func (c *pipe) await() {
	if c.giveUp != nil {
		c.giveUp()
	}
	k := c.from.k
	if c.from.dead {
		// Data that the dead process had not sent is lost.
		c.queue = c.queue[len(c.queue)-1:]
		c.giveUp = k.After(keepAliveLimit, func() {
			c.broken = true
			c.to.send(lockstep.Reset(c.id, syscall.ETIMEDOUT))
		})
		return
	}
	c.giveUp = k.After(cmp.Or(c.from.ackTimeouts[c.back.id], retransmitLimit), func() {
		c.back.broken, c.queue = true, []segment{{Frame: lockstep.Reset(c.id, syscall.ECONNRESET)}}
		c.from.send(lockstep.Reset(c.back.id, syscall.ETIMEDOUT))
	})
}
