package judge

import (
	"slices"
	"time"

	"github.com/quorate-dev/quorate/sim/kube"
)

// reconcileLead is how long before a binary's first call its reconcile is assumed to have begun, since cache reads are not visible.
const reconcileLead = time.Second

// resumeWindow is the time within which a resumed replica sends the calls that it had already decided on. It allows
// for a Retry-After of one second.
const resumeWindow = 2 * time.Second

// outage is the window of a replica that was paused or cut off. The replica may act on what it knew when the outage
// began, so it is not blamed for missing other actors' changes since then. But the operator as a whole knows what its
// next leader does, so each write of that leader moves the window's start forward.
type outage struct {
	window
	// faults counts the faults that keep the replica out, and ended is when the last of them ended.
	faults    int
	ended     time.Time
	successor string
}

// burst returns the window of a process that begins to make calls now.
func (h *history) burst(id int64, process string, now time.Time) window {
	at := now.Add(-reconcileLead)
	return window{id: id, process: process, at: at, start: h.dropped + len(h.changes) - len(h.since(at))}
}

func (h *history) outageOf(process string) *outage {
	if i := slices.IndexFunc(h.outages, func(a *outage) bool { return a.process == process }); i >= 0 {
		return h.outages[i]
	}
	return nil
}

func (h *history) burstOf(process string) int {
	return slices.IndexFunc(h.running, func(w window) bool { return w.process == process })
}

func (h *history) followProcess(e *kube.ProcessState) {
	a := h.outageOf(e.Process)
	switch e.Phase {
	case kube.ProcessPaused, kube.ProcessIsolated:
		if a == nil {
			a = &outage{window: h.burst(0, e.Process, e.At)}
			if i := h.burstOf(e.Process); i >= 0 {
				a.window = h.running[i]
			}
			h.outages = append(h.outages, a)
		}
		a.faults++
	case kube.ProcessResumed, kube.ProcessReconnected:
		if a != nil {
			a.faults, a.ended = a.faults-1, e.At
		}
	case kube.ProcessExited:
		h.outages = slices.DeleteFunc(h.outages, func(other *outage) bool { return other == a })
	case kube.ProcessLeads:
		for _, other := range h.outages {
			if other != a {
				other.successor = e.Process
			}
		}
	default:
	}
}

// forgetOutages drops the outages whose replica has come back and has finished its first burst of calls.
func (h *history) forgetOutages(now time.Time) {
	h.outages = slices.DeleteFunc(h.outages, func(a *outage) bool {
		return a.faults == 0 && now.Sub(a.ended) > resumeWindow && h.burstOf(a.process) < 0
	})
}

// followSuccessor moves the window of each outage whose next leader made this change. It is called before the change
// is added to the history.
func (h *history) followSuccessor(change *kube.Change) {
	for _, a := range h.outages {
		if change.Process != "" && change.Process == a.successor {
			a.start, a.at = h.dropped+len(h.changes), change.At
		}
	}
}
