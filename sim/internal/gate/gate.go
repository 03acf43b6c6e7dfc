// Package gate is the one way from the operator to the simulated API server, whether the operator
// is code in this process or a binary. Calls take time here, meet their faults, and become events.
// All of it runs on the loop.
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
	// commits counts the controller's changes, and news everyone else's.
	commits, news int64
}

// New also passes the server's changes to the journal. Rewinds keeps the history that an older view needs.
func New(k *kernel.Kernel, server *apiserver.Server, journal *Journal, rewinds bool) *Gate {
	g := &Gate{Journal: journal, Server: server, Hub: informer.NewHub(k, server, rewinds), k: k, latency: k.Rand("controller/calls")}
	server.Subscribe(func(c *kube.Change) {
		if c.Actor == kube.ActorKubelet && c.Old != nil && kube.IsNodeLease(c.Key) {
			return // A heartbeat is no event, whether or not it was worth a commit.
		}
		if c.Actor == kube.ActorController {
			g.commits++
		} else {
			g.news++
		}
		g.Emit(c)
	})
	return g
}

// News counts the changes that the operator did not make.
func (g *Gate) News() int64 { return g.news }
