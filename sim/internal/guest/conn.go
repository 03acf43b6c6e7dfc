package guest

import (
	"io"
	"iter"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/quorate-dev/quorate/sim/lockstep"
)

// conn is the simulator's end of a connection with a process. Only its coroutine may read from it.
type conn struct {
	p      *process
	id     uint32
	remote netip.AddrPort
	// toAPI is set for a connection to the API server, which an isolation blocks.
	toAPI bool

	in []byte
	// err is what a read returns once in is empty.
	err    error
	closed bool
	// dropped is set once the process's side has given up on data that a broken link held back.
	dropped bool

	resume  func() (struct{}, bool)
	yield   func(struct{}) bool
	running bool
}

var _ net.Conn = (*conn)(nil)

func (p *process) newConn(id uint32, remote netip.AddrPort, toAPI bool) *conn {
	c := &conn{p: p, id: id, remote: remote, toAPI: toAPI}
	p.sockets[id] = c
	return c
}

// run starts f as the connection's coroutine. It runs whenever it is woken, until it waits again.
func (c *conn) run(f func()) {
	// The coroutine needs no stopping, since f returns once the connection has ended.
	c.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		c.yield = yield
		f()
	})
	c.wake()
}

// wake resumes the coroutine. A call from the coroutine itself does nothing, since it checks again before it waits.
func (c *conn) wake() {
	if !c.running && c.resume != nil {
		c.running = true
		_, alive := c.resume()
		if c.running = false; !alive {
			c.resume = nil
		}
	}
}

// await waits for a condition. It returns false if the connection ends first.
func (c *conn) await(holds func() bool) bool {
	for !holds() {
		if c.err != nil {
			return false
		}
		c.yield(struct{}{})
	}
	return true
}

func (c *conn) carry(deliver func()) {
	if !c.toAPI {
		deliver()
		return
	}
	c.p.overLink(func() {
		if !c.dropped {
			deliver()
		}
	})
}

func (c *conn) send(f lockstep.Frame) { c.carry(func() { c.p.send(f) }) }

func (c *conn) receive(f lockstep.Frame) {
	arrived := false
	if c.p.isolated {
		c.limitTransit(func() bool { return arrived })
	}
	c.carry(func() {
		if arrived = true; f.Kind != lockstep.Data {
			c.fail(io.EOF)
		} else if !c.closed {
			if len(c.in) == 0 {
				c.in = f.Data
			} else {
				c.in = append(c.in, f.Data...)
			}
			c.wake()
		}
	})
}

// limitTransit drops the connection if it has a TCP_USER_TIMEOUT, and the data has not arrived within that time.
func (c *conn) limitTransit(arrived func() bool) {
	if timeout := c.p.ackTimeouts[c.id]; timeout > 0 && c.toAPI {
		c.p.k.After(timeout, func() {
			if !c.dropped && !arrived() {
				c.dropped = true
				c.p.send(lockstep.Reset(c.id, syscall.ETIMEDOUT))
				c.abort()
			}
		})
	}
}

func (c *conn) abort() {
	c.in = nil
	c.fail(syscall.ECONNRESET)
}

func (c *conn) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.wake()
}

func (c *conn) Read(b []byte) (int, error) {
	if !c.await(func() bool { return len(c.in) > 0 }) {
		return 0, c.err
	}
	n := copy(b, c.in)
	c.in = c.in[n:]
	return n, nil
}

func (c *conn) Write(b []byte) (int, error) {
	if c.closed {
		return 0, net.ErrClosed
	}
	c.send(lockstep.Frame{Kind: lockstep.Data, ID: c.id, Data: slices.Clone(b)})
	return len(b), nil
}

func (c *conn) Close() error {
	if !c.closed {
		c.closed, c.in = true, nil
		c.send(lockstep.Frame{Kind: lockstep.Close, ID: c.id})
		c.fail(net.ErrClosed)
	}
	return nil
}

func (c *conn) LocalAddr() net.Addr  { return net.TCPAddrFromAddrPort(netip.AddrPortFrom(outside, 0)) }
func (c *conn) RemoteAddr() net.Addr { return net.TCPAddrFromAddrPort(c.remote) }

// Deadlines are ignored. Code that needs one fails the connection from a timer of the simulation.
func (c *conn) SetDeadline(time.Time) error      { return nil }
func (c *conn) SetReadDeadline(time.Time) error  { return nil }
func (c *conn) SetWriteDeadline(time.Time) error { return nil }
