package promise

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/plugin"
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
	run plugin.Run
	// began holds the start of each reconcile that is running.
	began    map[int64]time.Time
	blinding map[int]bool
	down     bool
	// clear is when the controller last got its sight back.
	clear time.Time
	// troubled is the last time that it did, or that a reconcile failed and was backed off.
	troubled time.Time
}

func newSight(run plugin.Run) *sight {
	s := &sight{run: run, began: map[int64]time.Time{}, blinding: map[int]bool{}}
	run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.ReconcileStart:
			s.began[e.ID] = e.At
		case *kube.ReconcileEnd:
			if delete(s.began, e.ID); e.Err != nil {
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
	return cmp.Or(s.began[reconcile], s.run.Now())
}

// knew reports whether a reconcile had in its cache something that has been true since then.
func (s *sight) knew(reconcile int64, since time.Time) bool {
	seen := s.start(reconcile).Add(-watchDelay)
	return !s.blind() && !since.After(seen) && !s.clear.After(seen)
}

// atRest calls f each time that nothing has changed for d, in full view of the
// controller. It has then caught up, so what it shows and holds must be right.
func (s *sight) atRest(d time.Duration, f func()) {
	var last time.Time
	var look func()
	armed := false
	stir := func() {
		if last = s.run.Now(); !armed {
			armed = true
			s.run.After(d, look)
		}
	}
	look = func() {
		if left := last.Add(d).Sub(s.run.Now()); left > 0 {
			s.run.After(left, look)
		} else if armed = false; !s.blind() {
			f()
		}
	}
	for _, kind := range []schema.GroupKind{kube.NodeKind, kube.PodKind, kube.ConfigMapKind, kube.BudgetKind, kube.StatefulSetKind, rolloutKind, revisionKind, quorumKind} {
		s.run.OnChange(kind, func(*kube.Change) { stir() })
	}
	s.run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.Fault, *kube.ControllerState, *kube.Step:
			stir()
		case *kube.ReconcileEnd:
			if e.Err != nil {
				stir()
			}
		}
	})
}
