package promise

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// watchDelay is how long a change may take to reach a cache that nothing holds back.
	watchDelay = 5 * time.Second
	// shortRest outlasts core's longest backoff from an API error, and longRest its slowest poll.
	shortRest = 45 * time.Second
	longRest  = 150 * time.Second
)

// sight knows what the controller must have seen. Run.Blames asks for a live read,
// which is too much for a fact about the whole fleet: that can only come from a cache.
type sight struct {
	run *observer
	// running holds the reconciles that have started and not ended, oldest first.
	running  []*kube.ReconcileStart
	blinding map[int]bool
	down     bool
	// clear is when the controller last got its sight back.
	clear time.Time
	// troubled is the last time that it did, or that a reconcile failed and was backed off.
	troubled time.Time
	// active is when the cluster last changed, and timers are those that wait for it to be quiet.
	active time.Time
	timers []*quietTimer
}

func (run *observer) sight() *sight {
	if run.seen != nil {
		return run.seen
	}
	s := &sight{run: run, blinding: map[int]bool{}}
	run.seen = s
	run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.ReconcileStart:
			s.running = append(s.running, e)
		case *kube.ReconcileEnd:
			if s.running = slices.DeleteFunc(s.running, func(r *kube.ReconcileStart) bool { return r.ID == e.ID }); e.Err != nil {
				s.troubled = e.At
			}
		case *kube.ControllerState:
			s.down, s.clear, s.troubled = !e.Up, e.At, e.At
		case *kube.Fault:
			s.fault(e)
		}
	})
	return s
}

func (s *sight) fault(f *kube.Fault) {
	watches := f.Action == scenario.ActionInformerLag || f.Action == scenario.ActionWatchBreak
	switch {
	case f.Phase == kube.FaultHealed && s.blinding[f.ID]:
		delete(s.blinding, f.ID)
		s.clear, s.troubled = f.At, f.At
	case f.HindersController && (f.Phase == kube.FaultTookEffect || f.Phase == kube.FaultBegan && watches):
		s.blinding[f.ID] = true
	}
}

func (s *sight) blind() bool { return s.down || len(s.blinding) > 0 }

// start is when a reconcile began, or now if that is not known.
func (s *sight) start(reconcile int64) time.Time {
	for _, r := range slices.Backward(s.running) {
		if r.ID == reconcile {
			return r.At
		}
	}
	return s.run.Now()
}

// knew reports whether a reconcile had in its cache something that has been true since then.
func (s *sight) knew(reconcile int64, since time.Time) bool {
	seen := s.start(reconcile).Add(-watchDelay)
	return !s.blind() && !since.After(seen) && !s.clear.After(seen)
}

// atRest calls f each time that nothing has changed for d, in full view of the
// controller. It has then caught up, so what it shows and holds must be right.
func (s *sight) atRest(d time.Duration, f func()) {
	t := &quietTimer{after: d}
	t.check = func() {
		if left := s.active.Add(d).Sub(s.run.Now()); left > 0 {
			s.run.After(left, t.check)
		} else if t.armed = false; !s.blind() {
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

func (s *sight) noteActivity() {
	s.active = s.run.Now()
	for _, t := range s.timers {
		if !t.armed {
			t.armed = true
			s.run.After(t.after, t.check)
		}
	}
}
