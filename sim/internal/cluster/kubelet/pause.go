package kubelet

import (
	"fmt"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// pause is the state of a frozen machine, such as a virtual machine whose host is overloaded.
type pause struct {
	// depth counts the calls to Pause that have not been resumed.
	depth   int
	resumes []func()
}

// Pause implements kube.Machines.
func (k *kubelets) Pause(node string) (resume func(), err error) {
	m := k.machines.Get(node)
	switch {
	case m == nil:
		return nil, fmt.Errorf("pausing %q: there is no such node", node)
	case m.up():
		m.pause()
	case m.paused == nil:
		return nil, nil
	}
	p := m.paused
	p.depth++
	return func() {
		if p.depth--; p.depth == 0 && m.paused == p && !m.removed {
			m.resume()
		}
	}, nil
}

func (m *machine) pause() {
	m.paused = &pause{}
	m.setHeartbeat(false)
	m.emit(&kube.Effect{Type: kube.EffectPause})
	for _, b := range m.binaries.Values() {
		if b.w.machine == m {
			m.paused.resumes = append(m.paused.resumes, b.container.Pause())
		}
	}
}

func (m *machine) resume() {
	resumes := m.paused.resumes
	m.paused = nil
	m.setHeartbeat(true)
	m.emit(&kube.Effect{Type: kube.EffectResume})
	m.nodes.After(m, m.vary(model.Latency/2))
	for _, resume := range resumes {
		resume()
	}
	for _, w := range m.workers.Values() {
		w.wake()
	}
	m.checkShutdownSoon()
}
