package record

import (
	"slices"

	"github.com/quorate-dev/quorate/sim/kube"
)

// idleKept is how many events stay at each end of a stretch in which nothing changes.
// Without a bound, a controller that polls for days would fill the memory.
const idleKept = 10_000

// idleReconcile returns the reconcile that an event belongs to, if any, and whether the event changes nothing.
func idleReconcile(event kube.Event) (id int64, idle bool) {
	switch e := event.(type) {
	case *kube.Change:
		return e.Reconcile, kube.IsEventOrLease(e.Key.Kind)
	case *kube.Call:
		return e.Request.Reconcile, !e.Injected && (!e.Committed || kube.IsEventOrLease(e.Request.Kind.GroupKind()))
	case *kube.CacheRead:
		return e.Reconcile, true
	case *kube.Log:
		return e.Reconcile, true
	case *kube.Watch, *kube.Denial, *kube.LoggedFailure, *kube.Operation:
		return 0, true
	case *kube.ReconcileStart:
		return e.ID, true
	case *kube.ReconcileEnd:
		return e.ID, e.Panic == ""
	}
	return 0, false
}

// thin drops whole reconciles from the middle of the idle stretch that the latest event belongs to.
func (r *Recorder) thin(latest kube.Event) {
	if _, idle := idleReconcile(latest); !idle {
		r.idleFrom, r.thinAt = len(r.events), 0
		return
	}
	if len(r.events) < max(r.thinAt, r.idleFrom+3*idleKept) {
		return
	}
	from, to := r.idleFrom+idleKept, len(r.events)-idleKept
	begun, whole := map[int64]bool{}, map[int64]bool{}
	for _, event := range r.events[from:to] {
		if start, ok := event.(*kube.ReconcileStart); ok {
			begun[start.ID] = true
		} else if end, ok := event.(*kube.ReconcileEnd); ok && begun[end.ID] {
			whole[end.ID] = true
		}
	}
	middle := slices.DeleteFunc(r.events[from:to], func(event kube.Event) bool {
		id, idle := idleReconcile(event)
		return idle && (id == 0 || whole[id])
	})
	r.events = slices.Delete(r.events, from+len(middle), to)
	r.leftOut, r.thinAt = r.leftOut+len(whole), len(r.events)+idleKept
}

// KeepStart drops all but the first events of a run that went round in circles, and reports whether there were more.
func (r *Recorder) KeepStart() bool {
	const kept = 3 * idleKept
	if len(r.events) <= kept {
		return false
	}
	r.events, r.leftOut = slices.Clone(r.events[:kept]), 0
	return true
}
