package sim

import (
	"errors"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/sim/internal/ambient"
	"github.com/quorate-dev/quorate/sim/internal/apiserver"
	"github.com/quorate-dev/quorate/sim/internal/cluster"
	"github.com/quorate-dev/quorate/sim/internal/gate"
	"github.com/quorate-dev/quorate/sim/internal/guest"
	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/internal/manager"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// world joins the parts of a simulation.
type world struct {
	kube.Clock
	*apiserver.Server
	kube.Machines
	supervise.Controller
	kernel   *kernel.Kernel
	journal  *gate.Journal
	replicas kube.Replicas
	fabric   kube.Fabric
	closers  []func() error
}

func newWorld(k *kernel.Kernel, cfg *Config) *world {
	server := apiserver.New(cfg.Catalog.compiled, k)
	journal := &gate.Journal{Clock: k, Detailed: cfg.Detailed, Observe: cfg.Observe, Logged: cfg.Logged}
	g := gate.New(k, server, journal, cfg.KeepHistory)
	w := &world{Clock: k, Server: server, Controller: supervise.Controller{Watches: g.Hub, Calls: &g.Faults}, kernel: k, journal: journal}
	for _, obj := range server.Bootstrapped() {
		w.Emit(&kube.Change{Verb: kube.Create, Key: kube.KeyOf(obj), New: obj, Revision: kube.RevisionOf(obj)})
	}

	backend := supervise.Host{Cluster: server, Clock: k, Emit: w.Emit, Fail: k.Fail, Note: cfg.Note, Detailed: cfg.Detailed}
	models := cluster.Config{Timing: cfg.Timing, Programs: cfg.Programs, Emit: w.Emit, Fail: k.Fail, Note: cfg.Note}
	var guests *guest.Host
	if cfg.Binaries != nil {
		guests = w.hostBinaries(g, backend, cfg)
		models.Runtime = guests.Pods.Runtime()
	}
	if guests != nil && len(cfg.Binaries.Parts) > 0 {
		w.Supervisor, w.replicas, models.CallsWebhook = guests.Pods, guests.Pods, guests.Serves
		stopFollowing := g.Server.FollowWebhooks(guests.Serves, guests.CallWebhook)
		w.closers = append(w.closers, func() error {
			stopFollowing()
			return nil
		})
	} else {
		w.hostCode(g, backend, cfg)
	}
	if !cfg.NoModels {
		server.AdmitAccounts()
		w.Machines = cluster.Start(server, k, models, server.Heartbeat)
	}
	return w
}

func (w *world) hostCode(g *gate.Gate, backend supervise.Host, cfg *Config) {
	host := manager.NewHost(w.kernel, g, backend, cfg.Wiring)
	w.Supervisor, w.closers = host.Lives, append(w.closers, host.Close)
	g.Server.SetWebhooks(cfg.Mutating, cfg.Validating, host.Webhooks)
	target := &ambient.Target{API: host, Refuse: host.Refuse}
	if cfg.Detailed {
		target.Log = host.Log
	}
	ambient.Aim(target)
}

func (w *world) hostBinaries(g *gate.Gate, backend supervise.Host, cfg *Config) *guest.Host {
	host := guest.NewHost(w.kernel, g, backend, cfg.Binaries)
	w.fabric, w.closers = host, append(w.closers, host.Pods.Close)
	w.journal.Observe = func(e kube.Event) {
		host.Observe(e)
		cfg.Observe(e)
	}
	return host
}

// close ends the hosted processes, in the reverse of the order in which they were set up.
func (w *world) close() (err error) {
	for _, closer := range slices.Backward(w.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

func (w *world) Fabric() kube.Fabric     { return w.fabric }
func (w *world) Emit(e kube.Event)       { w.journal.Emit(e) }
func (w *world) Replicas() kube.Replicas { return w.replicas }

func (w *world) RunUntil(deadline time.Time, done func() bool) error {
	return w.kernel.RunUntil(deadline, done)
}
