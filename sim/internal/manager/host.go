// Package manager runs an operator as a simulated process: a manager.Manager on
// which its own set-up runs, with the simulator's client, cache and work queues.
package manager

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/sim/internal/apiserver"
	"github.com/quorate-dev/quorate/sim/internal/informer"
	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Config describes the operator and who watches it.
type Config struct {
	Catalog *apiserver.Catalog
	Wiring  kube.Wiring
	// Detailed asks for logs, cache reads, causes and request bodies.
	Detailed bool
	// Rewinds keeps the history that a start on an older view needs.
	Rewinds bool
	Emit    func(kube.Event)
}

// Host starts and stops the operator's processes, and holds what outlives them.
type Host struct {
	cfg Config
	k   *kernel.Kernel
	api kube.API
	hub *informer.Hub

	current       *process
	processes     []*process
	cancelRestart func()
	startUp       startUp

	interceptors []*interceptor
	// faulted is set once anything could excuse the operator's exit.
	faulted bool

	latency           *rand.Rand
	reconciles, calls int64
	// commits counts the controller's changes, and news everyone else's.
	commits, news int64
	// woken is the reconcile that ran last, or 0 once it has ended.
	woken atomic.Int64
	logs  logBuffer
}

type interceptor struct {
	decide func(*kube.Request) kube.Injection
}

var _ kube.Controller = (*Host)(nil)

// restartDelay is a kubelet's first back-off.
const restartDelay = 10 * time.Second

// NewHost returns a host whose operator is not yet running.
func NewHost(k *kernel.Kernel, api *apiserver.Server, cfg Config) *Host {
	h := &Host{cfg: cfg, k: k, api: api, hub: informer.NewHub(k, api, cfg.Rewinds), latency: k.Rand("controller/calls")}
	api.Subscribe(func(c *kube.Change) {
		if c.Actor == kube.ActorKubelet && c.Old != nil && kube.IsNodeLease(c.Key) {
			return // A heartbeat is no event, whether or not it was worth a commit.
		}
		if c.Actor == kube.ActorController {
			h.commits++
		} else {
			h.news++
		}
		h.Emit(c)
	})
	return h
}

// Start implements kube.Controller.
func (h *Host) Start(staleBy time.Duration) {
	if h.current != nil {
		return
	}
	h.stopRestart()
	if staleBy > 0 && !h.cfg.Rewinds {
		h.k.Fail(kube.NotModelled("starting the controller on an older view in a run that keeps no history"))
		return
	}
	if h.startUp.since.IsZero() {
		h.startUp.since = h.k.Now()
	}
	h.cfg.Catalog.Rediscover()
	h.current = newProcess(h, staleBy)
	h.processes = append(slices.DeleteFunc(h.processes, (*process).ended), h.current)
	h.Emit(&kube.ControllerState{Up: true})
	h.current.launch()
}

// Stop implements kube.Controller.
func (h *Host) Stop() {
	h.faulted = true
	if h.startUp.succeeded {
		h.startUp = startUp{succeeded: true}
	}
	h.stopRestart()
	h.kill(&kube.ControllerState{})
}

func (h *Host) kill(state *kube.ControllerState) {
	if p := h.current; p != nil {
		h.current = nil
		p.die()
		h.Emit(state)
	}
}

// exited handles a process that ended by itself, as a Deployment would.
func (h *Host) exited(p *process, err error, stack string) {
	if p != h.current {
		return
	}
	state := &kube.ControllerState{}
	switch {
	case stack != "":
		state.Panic, state.Stack = err.Error(), stack
		h.startUp.since = time.Time{}
	case !h.faulted:
		h.k.Fail(fmt.Errorf("the operator exited with no fault injected: %w", advise(err)))
		return
	default:
		if p.logger(0).Error(err, "the operator exited"); !p.serving {
			h.startUp.err = err
		}
	}
	h.stopRestart()
	h.cancelRestart = h.k.After(restartDelay, func() { h.Start(0) })
	h.kill(state)
}

func (h *Host) stopRestart() {
	if h.cancelRestart != nil {
		h.cancelRestart()
		h.cancelRestart = nil
	}
}

// Close ends the operator without an event, and lets its goroutines finish, so
// that they do not keep the run in memory.
func (h *Host) Close() {
	h.flushLogs()
	if h.current != nil {
		h.current.die()
		h.current = nil
	}
	for _, p := range h.processes {
		h.k.Await(p.done, time.Hour)
	}
}

// Lag implements kube.Controller.
func (h *Host) Lag(kind schema.GroupKind, delay time.Duration, bit func()) (heal func()) {
	h.faulted = true
	return h.hub.Lag(kind, delay, bit)
}

// BreakWatch implements kube.Controller.
func (h *Host) BreakWatch(kind schema.GroupKind, bit func()) (heal func()) {
	h.faulted = true
	return h.hub.BreakWatch(kind, bit)
}

// Intercept implements kube.Controller.
func (h *Host) Intercept(decide func(*kube.Request) kube.Injection) (heal func()) {
	i := &interceptor{decide}
	h.faulted, h.interceptors = true, append(h.interceptors, i)
	return func() {
		// An interceptor may heal itself while the list is being walked.
		h.interceptors = slices.DeleteFunc(slices.Clone(h.interceptors), func(o *interceptor) bool { return o == i })
		if !h.startUp.since.IsZero() {
			h.startUp.since = h.k.Now()
		}
	}
}

func (h *Host) inject(req *kube.Request) (sum kube.Injection) {
	for _, i := range h.interceptors {
		in := i.decide(req)
		sum.Delay += in.Delay
		if in.Err != nil {
			sum.Err, sum.LostReply = in.Err, in.LostReply
			break
		}
	}
	return sum
}

// Webhooks returns the running operator's webhook server, or nil.
func (h *Host) Webhooks() http.Handler {
	p := h.current
	if p == nil || !p.serving {
		return nil
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.k.Foreign(func() { p.manager.webhooks.ServeHTTP(w, r) })
	})
}

// Refuse ends the run over something that one of the operator's goroutines did.
func (h *Host) Refuse(err error) {
	h.k.Lock()
	defer h.k.Unlock()
	h.k.Fail(err)
}
