package live

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/harness/internal/sandbox"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// container is a replica's process. It implements supervise.Process.
type container struct {
	caller
	pods    *pods
	box     *sandbox.Process
	address netip.Addr
	link    link
}

func (p *pods) launch(r *supervise.Replica) (supervise.Process, error) {
	address, err := netip.ParseAddr(r.IP)
	if err != nil || !address.Is4() {
		return nil, fmt.Errorf("its address %q is not IPv4", r.IP)
	}
	box, err := sandbox.Start(&sandbox.Config{
		Binary: r.Binary, Argv: r.Argv, Environ: r.Environ, Hostname: r.Hostname,
		Root: r.Root, Dir: r.Dir, Storage: r.Storage, Writable: r.Writable, Address: address, Nameserver: nameserver.Addr(),
	})
	if err != nil {
		return nil, err
	}
	c := &container{caller: p.cluster.newCaller(), pods: p, box: box, address: address}
	c.replica, c.view, c.link.life = r, c.askView, c.life
	p.running = append(p.running, c)
	go c.follow()
	go c.answerDatagrams()
	go func() {
		if err := box.Route(c.route); err != nil {
			c.post(func() { r.Fail(err) })
		}
	}()
	return c, nil
}

// follow reports the process's output, and then its exit.
func (c *container) follow() {
	defer func() { _ = c.box.Output.Close() }()
	for text := make([]byte, 64<<10); ; {
		n, err := c.box.Output.Read(text)
		if err != nil || !c.ask(func() { c.output(text[:n]) }) {
			break
		}
	}
	status := c.box.Wait()
	c.tellKubelet(func() {
		c.Kill()
		c.replica.Exit(status)
	})
}

func (c *container) output(text []byte) {
	if c.replica.Output(text); c.replica.Skew != nil && c.replica.Skew() != 0 {
		c.cluster.note(kube.GapNote + "a binary reads the real clock, whatever the skew of its node's.")
	}
}

// tellKubelet is like post, but runs f from a timer, because posted work may run while a kubelet is in the middle of a call.
func (c *container) tellKubelet(f func()) {
	c.post(func() {
		c.cluster.After(0, func() {
			if !c.dead() {
				f()
			}
		})
	})
}

func (c *container) askView() staleView {
	var at, until time.Time
	if !c.ask(func() { at, until = c.replica.View() }) || at.IsZero() {
		return staleView{}
	}
	return staleView{c.cluster.timeline.revisionAt(at), until}
}

func (c *container) Terminate() { c.box.Terminate() }

// Kill does not wait for calls in flight. They are recorded when the server answers.
func (c *container) Kill() {
	c.cancel()
	c.box.Kill()
	c.pods.running = slices.DeleteFunc(c.pods.running, func(o *container) bool { return o == c })
}

func (c *container) Pause(paused bool) {
	c.link.paused.set(paused)
	c.box.Pause(paused)
}

func (c *container) Isolate(cut bool) { c.link.cut.set(cut) }

// FilesChanged has nothing to do, since the kernel tells a program that watches them.
func (*container) FilesChanged() {}

func (c *container) Dial(port uint16, timeout time.Duration, use func(net.Conn) error, done func(error)) {
	peers := c.pods.processesOf(c.replica.Pod)
	go func() {
		_, conn, err := dialPod(peers, netip.AddrPortFrom(c.address, port))
		if err == nil {
			err = errors.Join(conn.SetDeadline(time.Now().Add(timeout)), use(conn))
			_ = conn.Close()
		}
		c.tellKubelet(func() { done(err) })
	}()
}

func (p *pods) processesOf(pod *corev1.Pod) (found []*container) {
	for _, c := range p.running {
		if pod != nil && c.replica.Pod.UID == pod.UID {
			found = append(found, c)
		}
	}
	return found
}
