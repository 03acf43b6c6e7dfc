package sim

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/sim/internal/ambient"
	"github.com/quorate-dev/quorate/sim/internal/apiserver"
	"github.com/quorate-dev/quorate/sim/internal/cluster"
	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/internal/manager"
	"github.com/quorate-dev/quorate/sim/kube"
)

// world joins the parts of a simulation.
type world struct {
	kube.Clock
	kube.API
	kube.Machines
	kube.Controller
	kernel *kernel.Kernel
	host   *manager.Host
}

func newWorld(k *kernel.Kernel, cfg *Config) *world {
	server := apiserver.New(cfg.Catalog.compiled, k)
	host := manager.NewHost(k, server, manager.Config{
		Catalog: server.Catalog, Wiring: cfg.Wiring, Detailed: cfg.Detailed, Rewinds: cfg.Rewinds, Emit: cfg.Observe,
	})
	server.SetWebhooks(cfg.Mutating, cfg.Validating, host.Webhooks)
	for _, obj := range slices.Concat(server.List(kube.NamespaceKind, "", nil), server.List(schema.GroupKind{Kind: "Service"}, "", nil)) {
		host.Emit(&kube.Change{Verb: kube.Create, Key: kube.KeyOf(obj), New: obj, Revision: kube.RevisionOf(obj)})
	}
	target := &ambient.Target{API: host, Refuse: host.Refuse}
	if cfg.Detailed {
		target.Log = host.Log
	}
	ambient.Aim(target)

	w := &world{Clock: k, API: server, Controller: host, kernel: k, host: host}
	if !cfg.NoModels {
		server.AdmitAccounts()
		w.Machines = cluster.Start(server, k, cluster.Config{Timing: cfg.Timing, Programs: cfg.Programs, Emit: host.Emit, Fail: k.Fail, Note: cfg.Note}, server.Heartbeat)
	}
	return w
}

func (w *world) Emit(e kube.Event) { w.host.Emit(e) }

func (w *world) RunUntil(deadline time.Time, done func() bool) error {
	return w.kernel.RunUntil(deadline, done)
}

func (w *world) Replicas() kube.Replicas { return nil }
