package invariant

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/internal/history"
	"github.com/quorate-dev/quorate/sim/kube"
)

// stores follows the quorums that have clients, for the three invariants that judge what those saw.
type stores struct {
	// run is that of ClientsServed, and quorums is nil if there are none.
	run     Run
	quorums *quorums
	all     []*store
	started bool
	// asked holds the quorums that clients name, and whether any has reported an operation.
	asked map[string]bool
	// running holds the pods whose programs run, with the number of those.
	running map[kube.Key]*runningPod
	// struck holds the members that an act of the controller's is about to stop.
	struck map[kube.Key]*act
	// upsets are the faults that may keep clients from a store whose members all run, by step.
	upsets map[int]bool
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
	// eras has a history for each life of the store. A new one begins when the user has taken it down.
	eras []*history.History
	// doomed is when a step last deleted what its members or their data belong to.
	doomed time.Time
	// everServed is set by its first acknowledged write, and serving by the first of an era.
	everServed, serving bool
	service
	// out holds the members that have stopped and are not known to be back.
	out []*absence
	// culprit is the act that is to blame for any outage, as it has been since culpritSince.
	culprit      *act
	culpritSince time.Time
}

func (w *stores) watch(run Run) {
	w.run, w.running, w.struck, w.upsets = run, map[kube.Key]*runningPod{}, map[kube.Key]*act{}, map[int]bool{}
	if w.asked = map[string]bool{}; w.quorums != nil {
		w.quorums.landed = w.landed
	}
	run.OnEvent(w.happened)
	run.OnChange(schema.GroupKind{}, w.changed)
	run.AtEnd(func() {
		for _, s := range w.all {
			s.endOutage(false)
		}
	})
	run.Doubt(w.unjudged)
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
		}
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
	if w.quorums == nil {
		return nil
	}
	if i := slices.IndexFunc(w.quorums.all, func(q *quorum) bool { return q.name == client.Quorum }); i >= 0 {
		if s == nil {
			s = &store{stores: w, eras: []*history.History{{}}}
			w.all = append(w.all, s)
		}
		s.q, s.election = w.quorums.all[i], max(s.election, client.Election)
	}
	return s
}

func (w *stores) happened(event kube.Event) {
	switch e := event.(type) {
	case *kube.TimeZero:
		w.started = true
	case *kube.Client:
		if _, known := w.asked[e.Quorum]; !known {
			w.asked[e.Quorum] = false
		}
	case *kube.Operation:
		w.asked[e.Client.Quorum] = true
		if s := w.storeOf(e.Client); s != nil {
			s.eras[len(s.eras)-1].Add(e)
			s.reported(e)
		}
	case *kube.WorkloadState:
		w.processChanged(e)
	case *kube.Fault:
		w.faultChanged(e)
	}
}
