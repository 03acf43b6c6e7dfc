// Package manager runs an operator as a simulated process: a manager.Manager on
// which its own set-up runs, with the simulator's client, cache and work queues.
package manager

import (
	"cmp"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/quorate-dev/quorate/sim/internal/apiserver"
	"github.com/quorate-dev/quorate/sim/internal/gate"
	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// Host starts the simulated processes of an operator whose code is linked into this program.
type Host struct {
	Lives *supervise.Lives

	k      *kernel.Kernel
	gate   *gate.Gate
	wiring kube.Wiring

	processes  []*process
	reconciles int64
	// lastReconcile is the ID of the running reconcile that was started or answered last, or 0. Log lines and Events that
	// name no reconcile are attributed to it.
	lastReconcile atomic.Int64
}

// NewHost returns a host whose operator is not yet running.
func NewHost(k *kernel.Kernel, g *gate.Gate, backend supervise.Host, wiring kube.Wiring) *Host {
	h := &Host{k: k, gate: g, wiring: wiring}
	h.Lives = supervise.NewLives(backend, h.newProcess)
	return h
}

func (h *Host) catalog() *apiserver.Catalog { return h.gate.Server.Catalog }

func (h *Host) current() *process {
	p, _ := h.Lives.Current().(*process)
	return p
}

// Close ends the operator without an event, and lets its goroutines finish, so
// that they do not keep the run in memory.
func (h *Host) Close() error {
	h.gate.Flush()
	h.Lives.Close()
	for _, p := range h.processes {
		h.k.Await(p.done, time.Hour)
	}
	return nil
}

func (h *Host) keep(p *process) {
	h.processes = append(slices.DeleteFunc(h.processes, (*process).ended), p)
}

// Webhooks returns the running operator's webhook server, or nil.
func (h *Host) Webhooks() http.Handler {
	p := h.current()
	if p == nil || !p.serving {
		return nil
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.k.RunCallback(func() { p.manager.webhooks.ServeHTTP(w, r) })
	})
}

// Refuse ends the run with an error. The operator's goroutines may call it.
func (h *Host) Refuse(err error) {
	h.k.Lock()
	defer h.k.Unlock()
	h.k.Fail(err)
}

// Log records a line. A line that names no reconcile is attributed to lastReconcile.
func (h *Host) Log(line *kube.Log) {
	line.Reconcile = cmp.Or(line.Reconcile, h.lastReconcile.Load())
	h.gate.Log(line)
}
