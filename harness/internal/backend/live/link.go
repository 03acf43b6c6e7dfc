package live

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
)

// link lies between a binary and the API server. Any goroutine may use it.
type link struct {
	life context.Context
	// cut blocks both directions. paused blocks answers, since SIGSTOP takes a moment to stop a process.
	cut, paused latch
}

// latch blocks the callers of pass while it is set.
type latch struct {
	mu     sync.Mutex
	lifted chan struct{}
}

func (l *latch) set(holds bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case holds && l.lifted == nil:
		l.lifted = make(chan struct{})
	case !holds && l.lifted != nil:
		close(l.lifted)
		l.lifted = nil
	}
}

// pass returns false if ctx has ended.
func (l *latch) pass(ctx context.Context) bool {
	l.mu.Lock()
	lifted := l.lifted
	l.mu.Unlock()
	if lifted != nil {
		select {
		case <-lifted:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// linked is a connection whose other end is the binary.
type linked struct {
	net.Conn
	link *link
}

func (c linked) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	// A deadline comes from the reader and not over the link, so it is never held back.
	if !errors.Is(err, os.ErrDeadlineExceeded) && !c.link.cut.pass(c.link.life) {
		return 0, net.ErrClosed
	}
	return n, err
}

func (c linked) Write(data []byte) (int, error) {
	if l := c.link; !l.paused.pass(l.life) || !l.cut.pass(l.life) {
		return 0, net.ErrClosed
	}
	return c.Conn.Write(data)
}

// Close waits for the link too, so that an isolated process does not learn of the close.
func (c linked) Close() error {
	c.link.cut.pass(c.link.life)
	return c.Conn.Close()
}
