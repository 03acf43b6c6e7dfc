package judge

import (
	"slices"
	"time"

	"github.com/quorate-dev/quorate/sim/kube"
)

// unseenLead is how long before a burst's first call its reconcile is taken to have begun, since reading a cache leaves no sign.
const unseenLead = time.Second

// wakingTime is how soon a replica that comes back sends what it had decided on, though it may have been told to wait a second.
const wakingTime = 2 * time.Second

// absence is the window of a replica that was paused or cut off. It may act on what it knew when
// that began, so others' changes since then are no blame of its own. But the operator as a whole
// knows what its next leader does, so each write of that one moves the window's start.
type absence struct {
	window
	// out counts the faults that hold it, and back is when the last of them ended.
	out       int
	back      time.Time
	successor string
}

// burst returns the window of a process that begins to make calls now.
func (h *history) burst(id int64, process string, now time.Time) window {
	at := now.Add(-unseenLead)
	return window{id: id, process: process, at: at, start: h.forgotten + len(h.changes) - len(h.since(at))}
}

func (h *history) absent(process string) *absence {
	if i := slices.IndexFunc(h.absences, func(a *absence) bool { return a.process == process }); i >= 0 {
		return h.absences[i]
	}
	return nil
}

func (h *history) burstOf(process string) int {
	return slices.IndexFunc(h.running, func(w window) bool { return w.process == process })
}

func (h *history) followProcess(e *kube.ProcessState) {
	a := h.absent(e.Process)
	switch e.Phase {
	case kube.ProcessPaused, kube.ProcessIsolated:
		if a == nil {
			a = &absence{window: h.burst(0, e.Process, e.At)}
			if i := h.burstOf(e.Process); i >= 0 {
				a.window = h.running[i]
			}
			h.absences = append(h.absences, a)
		}
		a.out++
	case kube.ProcessResumed, kube.ProcessReconnected:
		if a != nil {
			a.out, a.back = a.out-1, e.At
		}
	case kube.ProcessExited:
		h.absences = slices.DeleteFunc(h.absences, func(other *absence) bool { return other == a })
	case kube.ProcessLeads:
		for _, other := range h.absences {
			if other != a {
				other.successor = e.Process
			}
		}
	default:
	}
}

// forgetAbsences ends those whose replica has come back, and has finished the calls that it then made.
func (h *history) forgetAbsences(now time.Time) {
	h.absences = slices.DeleteFunc(h.absences, func(a *absence) bool {
		return a.out == 0 && now.Sub(a.back) > wakingTime && h.burstOf(a.process) < 0
	})
}

// succeed is called before a change is added to the history.
func (h *history) succeed(change *kube.Change) {
	for _, a := range h.absences {
		if change.Process != "" && change.Process == a.successor {
			a.start, a.at = h.forgotten+len(h.changes), change.At
		}
	}
}
