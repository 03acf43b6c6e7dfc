package invariant

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/harness/internal/history"
	"github.com/quorate-dev/quorate/sim/kube"
)

// stores follows the quorums that have clients. It serves the three invariants that judge what the clients saw.
type stores struct {
	// run is that of ClientsServed.
	run     Run
	shared  *trackers
	all     []*store
	started bool
	// asked holds the quorums that clients name, and whether any has reported an operation.
	asked map[string]bool
	// running holds the pods in which a program is running.
	running map[kube.Key]*runningPod
	// stopping holds the members that the controller is about to stop.
	stopping map[kube.Key]*memberStop
	// disturbances holds those that are still in force, each with the number of times that it has begun.
	disturbances map[disturbance]int
}

type runningPod struct {
	*corev1.Pod
	programs int
}

// store is a quorum as its clients see it.
type store struct {
	*stores
	q        *quorum
	election time.Duration
	history  history.History
	// deletedByUser holds the members whose owner or namespace a step has deleted.
	deletedByUser map[types.UID]bool
	// everServed is set by the first acknowledged write. Serving is set by the first since the user last took the store down.
	everServed, serving bool
	// changed is the later of time zero and the last start or stop of a member.
	changed time.Time
	// unwatched is the first disruption after which no client tried to write for longer than an election.
	unwatched *memberStop
	writeStats
	// absences holds the members that have stopped and are not known to be back.
	absences []*absence
	// culprit is the disruption that would be blamed for an outage now. There has been one since culpritSince.
	culprit      *memberStop
	culpritSince time.Time
}

func (w *stores) watch(run Run) {
	w.run, w.running, w.stopping, w.disturbances = run, map[kube.Key]*runningPod{}, map[kube.Key]*memberStop{}, map[disturbance]int{}
	if w.asked = map[string]bool{}; w.shared.quorums != nil {
		w.shared.quorums.onStop = w.membersStopped
	}
	run.OnEvent(w.happened)
	run.OnChange(schema.GroupKind{}, w.changed)
	run.AtEnd(func() {
		for _, s := range w.all {
			s.endOutage(false)
		}
	})
	run.InconclusiveIf(w.unjudged)
}

func (w *stores) unjudged() string {
	for _, name := range slices.Sorted(maps.Keys(w.asked)) {
		switch s := w.named(name); {
		case !w.asked[name]:
			return fmt.Sprintf("the clients of %s reported no operation", name)
		case s == nil:
			return fmt.Sprintf("a client names the quorum %s, which is not declared", name)
		case !s.everServed:
			return fmt.Sprintf("no write of a client to %s was ever acknowledged%s", name, s.lastError())
		case s.blindSpot() != "":
			return s.blindSpot()
		}
	}
	return ""
}

// blindSpot says why the clients could have missed an outage, or is empty. A
// store that the user has left down needs no clients.
func (s *store) blindSpot() string {
	now := s.run.Now()
	switch {
	case s.unwatched != nil:
		return fmt.Sprintf("no client of %s tried to write for over %s after the controller %s, so an outage would not have shown; have one write more often, from a node that stays up",
			s.q.name, s.election, s.unwatched.did)
	case len(s.members()) == 0 && !s.serving, len(s.disturbances) > 0:
	case s.writing == 0 && s.ended.Before(s.changed) && now.Sub(s.ended) > 2*recoveryGrace:
		return fmt.Sprintf("the clients of %s stopped before its members last changed, and %s before the end", s.q.name, now.Sub(s.ended).Round(time.Second))
	case !s.serving && now.Sub(s.changed) > 2*recoveryGrace && !HasFuzzedValues(s.run.Scenario()):
		return fmt.Sprintf("no write of a client to %s was acknowledged after it was started again%s", s.q.name, s.lastError())
	}
	return ""
}

func (w *stores) named(name string) *store {
	if i := slices.IndexFunc(w.all, func(s *store) bool { return s.q.name == name }); i >= 0 {
		return w.all[i]
	}
	return nil
}

// storeOf is nil until the client's quorum is declared.
func (w *stores) storeOf(client *kube.Client) *store {
	s := w.named(client.Quorum)
	if w.shared.quorums == nil {
		return nil
	}
	if i := slices.IndexFunc(w.shared.quorums.all, func(q *quorum) bool { return q.name == client.Quorum }); i >= 0 {
		if s == nil {
			s = &store{stores: w, deletedByUser: map[types.UID]bool{}}
			w.all = append(w.all, s)
		}
		s.q, s.election = w.shared.quorums.all[i], max(s.election, client.Election)
	}
	return s
}

func (w *stores) happened(event kube.Event) {
	switch e := event.(type) {
	case *kube.TimeZero:
		w.started = true
		for _, s := range w.all {
			s.changed = e.At
		}
	case *kube.Client:
		if _, known := w.asked[e.Quorum]; !known {
			w.asked[e.Quorum] = false
		}
	case *kube.Operation:
		w.asked[e.Client.Quorum] = true
		if s := w.storeOf(e.Client); s != nil {
			s.history.Add(e)
			s.reported(e)
		}
	case *kube.WorkloadState:
		w.processChanged(e)
	case *kube.Fault:
		w.faultChanged(e)
	}
}
