package guest

import (
	"slices"
	"time"

	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
)

// One way between two nodes takes this long, as within a data centre.
const minLatency, maxLatency = 200 * time.Microsecond, time.Millisecond

var _ kube.Fabric = (*Host)(nil)

// fabric is the state of the links between nodes.
type fabric struct {
	faults []*linkFault
	// stalled are the pipes that wait for a link, in the order in which they began to.
	stalled []*pipe
}

// linkFault slows what it picks or, with no delay, stops it.
type linkFault struct {
	picks func(from, to string) bool
	delay time.Duration
	bit   func()
}

// Partition implements kube.Fabric.
func (h *Host) Partition(cuts func(from, to string) bool, bit func()) (heal func()) {
	return h.addFault(&linkFault{picks: cuts, bit: bit})
}

// Delay implements kube.Fabric.
func (h *Host) Delay(node string, by time.Duration, bit func()) (heal func()) {
	return h.addFault(&linkFault{picks: func(from, to string) bool { return from == node || to == node }, delay: by, bit: bit})
}

// CopyVolumes implements kube.Fabric.
func (h *Host) CopyVolumes(namespace, pod string) (restore func() error, err error) {
	return h.Pods.CopyVolumes(namespace, pod)
}

func (h *Host) addFault(f *linkFault) (heal func()) {
	h.faults = append(h.faults, f)
	return func() {
		h.faults = slices.DeleteFunc(slices.Clone(h.faults), func(o *linkFault) bool { return o == f })
		h.retry()
	}
}

// Observe must get the run's events.
func (h *Host) Observe(event kube.Event) {
	h.Pods.Observe(event)
	if e, ok := event.(*kube.Effect); ok && (e.Type == kube.EffectPowerOn || e.Type == kube.EffectResume) {
		h.retry()
	}
}

func (h *Host) retry() {
	for _, p := range h.stalled {
		h.k.After(h.latency(p.from.node, p.to.node), p.flush)
	}
	h.stalled = nil
}

// passes reports whether something that is sent gets from one node to another now.
func (h *Host) passes(from, to string) bool {
	passes := !h.Pods.Off(from) && !h.Pods.Off(to)
	for _, f := range h.faults {
		if f.delay == 0 && f.picks(from, to) {
			passes = false
			f.bit()
		}
	}
	return passes
}

// latency draws from a stream for each link, so that traffic on one does not shift another's.
func (h *Host) latency(from, to string) time.Duration {
	chance := h.k.Rand("link/" + from + "/" + to)
	latency := kernel.Between(chance, minLatency, maxLatency)
	for _, f := range h.faults {
		if f.delay > 0 && f.picks(from, to) {
			latency += kube.Vary(chance, f.delay)
			f.bit()
		}
	}
	return latency
}
