package kubelet

import (
	"fmt"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

const reasonShutdown = "Terminated"

// shutdown is a graceful shutdown. The kubelet stops the ordinary pods first, and then the critical ones.
type shutdown struct {
	critical bool
	// until is when the time for the current group of pods runs out.
	until time.Time
	then  []func()
}

// ShutDown implements kube.Machines.
func (k *kubelets) ShutDown(node string, then func()) error {
	m := k.machines.Get(node)
	if m == nil {
		return fmt.Errorf("shutting down %q: there is no such node", node)
	}
	m.shutDown(then)
	return nil
}

func (m *machine) shutDown(then func()) {
	switch grace := m.Timing.ShutdownGracePeriod; {
	case grace == 0 || !m.up():
		then()
	case m.shutdown != nil:
		m.shutdown.then = append(m.shutdown.then, then)
	default:
		m.shutdown = &shutdown{then: []func(){then}}
		m.nodes.After(m, m.vary(model.Latency/2))
		m.stopGroup(grace - grace/3)
	}
}

func (m *machine) stopGroup(within time.Duration) {
	s := m.shutdown
	s.until = m.Now().Add(within)
	for _, w := range m.workers.Values() {
		if w.containers != nil && !w.stopped && w.termination == nil && isCritical(w.pod) == s.critical {
			w.termination = &termination{reason: reasonShutdown, message: "Pod was terminated in response to imminent node shutdown.", disrupted: true, by: s.until}
			w.wake()
		}
	}
	m.checkShutdownSoon()
}

// checkShutdownSoon schedules the next step of a shutdown, after the status of pods that have just ended is written.
func (m *machine) checkShutdownSoon() {
	if m.shutdown != nil {
		m.shutdowns.After(m, 2*model.Latency)
	}
}

func (m *machine) continueShutdown() error {
	switch s := m.shutdown; {
	case s == nil || m.paused != nil:
	case m.Now().Before(s.until) && slices.ContainsFunc(m.workers.Values(), func(w *worker) bool { return w.termination != nil && !w.stopped }):
		m.shutdowns.At(m, s.until.Add(model.Latency))
	case !s.critical:
		s.critical = true
		m.stopGroup(m.Timing.ShutdownGracePeriod / 3)
	default:
		m.shutdown = nil
		for _, then := range s.then {
			then()
		}
	}
	return nil
}

// abandonShutdown ends the shutdown of a machine that loses power or is removed before it is over.
func (m *machine) abandonShutdown() {
	if s := m.shutdown; s != nil {
		m.shutdown = nil
		for _, then := range s.then {
			m.After(0, then)
		}
	}
}

// forgetShutdown lets a pod run again after a boot, unless it had already stopped. A static pod always runs again.
func (w *worker) forgetShutdown() {
	if w.termination == nil || w.termination.reason != reasonShutdown || w.stopped && !w.static {
		return
	}
	w.termination, w.stopped, w.stopBegan = nil, false, time.Time{}
}
