package guest

import (
	"slices"
	"time"

	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
)

// These bound the one-way latency between two nodes, as within a data centre.
const minLatency, maxLatency = 200 * time.Microsecond, time.Millisecond

var _ kube.Fabric = (*Host)(nil)

// fabric is the state of the links between nodes.
type fabric struct {
	faults []*linkFault
	// stalled are the pipes that wait for a link to come back, oldest first.
	stalled []*pipe
}

// linkFault delays traffic on the links that it matches. With no delay, it blocks the traffic.
type linkFault struct {
	matches  func(from, to string) bool
	delay    time.Duration
	onEffect func()
}

// Partition implements kube.Fabric.
func (h *Host) Partition(cuts func(from, to string) bool, onEffect func()) (heal func()) {
	return h.addFault(&linkFault{matches: cuts, onEffect: onEffect})
}

// Delay implements kube.Fabric.
func (h *Host) Delay(node string, by time.Duration, onEffect func()) (heal func()) {
	return h.addFault(&linkFault{matches: func(from, to string) bool { return from == node || to == node }, delay: by, onEffect: onEffect})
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

// Observe must be called with every event of the run.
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

// passes reports whether traffic gets from one node to another now.
func (h *Host) passes(from, to string) bool {
	passes := !h.Pods.Off(from) && !h.Pods.Off(to)
	for _, f := range h.faults {
		if f.delay == 0 && f.matches(from, to) {
			passes = false
			f.onEffect()
		}
	}
	return passes
}

// latency draws from a separate stream for each link, so that traffic on one link does not change the delays on another.
func (h *Host) latency(from, to string) time.Duration {
	stream := h.k.Rand("link/" + from + "/" + to)
	latency := kernel.Between(stream, minLatency, maxLatency)
	for _, f := range h.faults {
		if f.delay > 0 && f.matches(from, to) {
			latency += kube.Vary(stream, f.delay)
			f.onEffect()
		}
	}
	return latency
}
