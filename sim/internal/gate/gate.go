// Package gate carries every call from the operator to the simulated API server, whether the operator is code in this
// process or a binary. It adds latency, injects faults, and emits an event for each call. All of it runs on the loop.
package gate

import (
	"math/rand/v2"

	"github.com/quorate-dev/quorate/sim/internal/apiserver"
	"github.com/quorate-dev/quorate/sim/internal/informer"
	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// Gate outlives the operator's processes, and so do its faults.
type Gate struct {
	*Journal
	Server *apiserver.Server
	Hub    *informer.Hub
	Faults supervise.Interceptors

	k       *kernel.Kernel
	latency *rand.Rand
	calls   int64
	// commits counts the controller's changes, and outsideChanges those of all other actors.
	commits, outsideChanges int64
}

// New returns a gate, which also passes the server's changes to the journal. With keepHistory, it keeps every change so
// that Caller.Rewind works.
func New(k *kernel.Kernel, server *apiserver.Server, journal *Journal, keepHistory bool) *Gate {
	g := &Gate{Journal: journal, Server: server, Hub: informer.NewHub(k, server, keepHistory), k: k, latency: k.Rand("controller/calls")}
	server.Subscribe(func(c *kube.Change) {
		if c.Actor == kube.ActorKubelet && c.Old != nil && kube.IsNodeLease(c.Key) {
			return // Heartbeats are never events, even when they are committed.
		}
		if c.Actor == kube.ActorController {
			g.commits++
		} else {
			g.outsideChanges++
		}
		g.Emit(c)
	})
	return g
}

// OutsideChanges counts the changes that the operator did not make.
func (g *Gate) OutsideChanges() int64 { return g.outsideChanges }
