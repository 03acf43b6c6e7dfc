package promise

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// watchDelay is how long a change may take to reach the controller's cache when no fault delays it.
	watchDelay = 5 * time.Second
	// shortQuiet is longer than core's longest backoff after an
	// API error. longQuiet is longer than its slowest requeue.
	shortQuiet = 45 * time.Second
	longQuiet  = 150 * time.Second
)

// visibility tracks what the controller's cache must contain by now. Run.Blames expects the controller to make
// a live read, which is too strict for facts about the whole fleet, since core reads those from its cache.
type visibility struct {
	run *observer
	// running holds the reconciles that have started and not ended, oldest first.
	running   []*kube.ReconcileStart
	hindering map[int]bool
	down      bool
	// restoredAt is when the controller last started or stopped, or a fault that hindered it last healed.
	restoredAt time.Time
	// lastTrouble is the later of restoredAt and the end of the last reconcile that failed.
	lastTrouble time.Time
	// lastActivity is when the cluster last changed. timers wait for it to be quiet.
	lastActivity time.Time
	timers       []*quietTimer
}

func (run *observer) visibility() *visibility {
	if run.seen != nil {
		return run.seen
	}
	s := &visibility{run: run, hindering: map[int]bool{}}
	run.seen = s
	run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.ReconcileStart:
			s.running = append(s.running, e)
		case *kube.ReconcileEnd:
			if s.running = slices.DeleteFunc(s.running, func(r *kube.ReconcileStart) bool { return r.ID == e.ID }); e.Err != nil {
				s.lastTrouble = e.At
			}
		case *kube.ControllerState:
			s.down, s.restoredAt, s.lastTrouble = !e.Up, e.At, e.At
		case *kube.Fault:
			s.fault(e)
		}
	})
	return s
}

func (s *visibility) fault(f *kube.Fault) {
	watches := f.Action == scenario.ActionInformerLag || f.Action == scenario.ActionWatchBreak
	switch {
	case f.Phase == kube.FaultHealed && s.hindering[f.ID]:
		delete(s.hindering, f.ID)
		s.restoredAt, s.lastTrouble = f.At, f.At
	case f.HindersController && (f.Phase == kube.FaultTookEffect || f.Phase == kube.FaultBegan && watches):
		s.hindering[f.ID] = true
	}
}

func (s *visibility) hindered() bool { return s.down || len(s.hindering) > 0 }

// reconcileStart is when a reconcile began, or now if that is not known.
func (s *visibility) reconcileStart(reconcile int64) time.Time {
	for _, r := range slices.Backward(s.running) {
		if r.ID == reconcile {
			return r.At
		}
	}
	return s.run.Now()
}

// mustHaveSeen reports whether a reconcile's cache must have shown something that has been true since the given time.
func (s *visibility) mustHaveSeen(reconcile int64, since time.Time) bool {
	seen := s.reconcileStart(reconcile).Add(-watchDelay)
	return !s.hindered() && !since.After(seen) && !s.restoredAt.After(seen)
}

// whenQuiet calls f each time that nothing has changed for d and no fault hinders the controller.
// The controller has caught up by then, so its status and its held nodes must be right.
func (s *visibility) whenQuiet(d time.Duration, f func()) {
	t := &quietTimer{after: d}
	t.check = func() {
		if left := s.lastActivity.Add(d).Sub(s.run.Now()); left > 0 {
			s.run.After(left, t.check)
		} else if t.armed = false; !s.hindered() {
			f()
		}
	}
	if s.timers = append(s.timers, t); len(s.timers) > 1 {
		return
	}
	for _, kind := range []schema.GroupKind{kube.NodeKind, kube.PodKind, kube.ConfigMapKind, kube.BudgetKind, kube.StatefulSetKind, rolloutKind, revisionKind, quorumKind} {
		s.run.OnChange(kind, func(*kube.Change) { s.noteActivity() })
	}
	s.run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.Fault, *kube.ControllerState, *kube.Step:
			s.noteActivity()
		case *kube.ReconcileEnd:
			if e.Err != nil {
				s.noteActivity()
			}
		}
	})
}

// quietTimer waits for the cluster to stop changing. To save work, it is not reset at each change: check sets it again if it fires early.
type quietTimer struct {
	after time.Duration
	armed bool
	check func()
}

func (s *visibility) noteActivity() {
	s.lastActivity = s.run.Now()
	for _, t := range s.timers {
		if !t.armed {
			t.armed = true
			s.run.After(t.after, t.check)
		}
	}
}
