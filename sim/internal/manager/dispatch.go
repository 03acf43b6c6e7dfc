package manager

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/minheap"
)

// item is a request's place in a queue. It may be ready, waiting for a timer,
// and being worked on, all at once.
type item struct {
	minheap.Position
	request  reconcile.Request
	priority int
	// order is lower for an item that became ready earlier.
	order int64

	ready, working bool
	causes         []kube.Cause

	due         time.Time
	cancelTimer func()

	dispatchedPriority int
	dispatchedCauses   []kube.Cause

	// streak counts reconciles in quick succession during which no other actor changed anything. streakChanges is the
	// gate's count of such changes when the streak began.
	streak        int
	streakChanges int64
	lastDispatch  time.Time
}

// Before orders items by priority, and then by when they became ready.
func (it *item) Before(other *item) bool {
	return it.priority > other.priority || it.priority == other.priority && it.order < other.order
}

const (
	minDispatch = 50 * time.Microsecond
	maxDispatch = 500 * time.Microsecond
	// A request in a hot loop is slowed to a rate that the judge still sees as a hot loop. At full speed, an hour would
	// take millions of reconciles.
	hotLoopStreak   = 200
	hotLoopInterval = 500 * time.Millisecond
	maxCauses       = 8
)

func (q *queue) add(a addition, after time.Duration) {
	it := q.items[a.request]
	if it == nil {
		it = &item{request: a.request}
		q.items[a.request] = it
	}
	now := q.p.k.Now()
	if it.streak >= hotLoopStreak && it.streakChanges == q.p.gate.OutsideChanges() {
		after = max(after, it.lastDispatch.Add(hotLoopInterval).Sub(now))
	}
	if q.prioritised {
		q.prioritise(it, a.priority())
	}
	switch {
	case after <= 0:
		q.makeReady(it, a.cause)
	case q.prioritised && it.ready:
		// The priority queue keeps one entry per request, so the later one is dropped.
	case it.cancelTimer == nil || now.Add(after).Before(it.due):
		it.stopTimer()
		it.due = now.Add(after)
		it.cancelTimer = q.p.k.After(after, func() {
			it.cancelTimer = nil
			q.makeReady(it, a.cause)
			q.planDispatch()
		})
	}
}

func (q *queue) prioritise(it *item, priority int) {
	switch {
	case !it.ready && it.cancelTimer == nil:
		it.priority = priority
	case priority > it.priority:
		q.lastOrder++
		it.priority, it.order = priority, q.lastOrder
		if q.ready.Remove(it) {
			q.ready.Push(it)
		}
	}
}

func (q *queue) makeReady(it *item, cause kube.Cause) {
	if q.p.gate.Detailed && len(it.causes) < maxCauses && (len(it.causes) == 0 || it.causes[len(it.causes)-1] != cause) {
		it.causes = append(it.causes, cause)
	}
	if q.prioritised {
		it.stopTimer()
	}
	if it.ready {
		return
	}
	q.lastOrder++
	it.ready, it.order = true, q.lastOrder
	if !it.working {
		q.ready.Push(it)
	}
}

func (it *item) stopTimer() {
	if it.cancelTimer != nil {
		it.cancelTimer()
		it.cancelTimer = nil
	}
}

func (q *queue) release(r reconcile.Request) {
	if it := q.items[r]; it != nil && it.working {
		if it.working = false; it.ready {
			q.ready.Push(it)
		}
	}
}

func (q *queue) planDispatch() {
	if !q.dispatching && q.idle > 0 && len(q.ready) > 0 && !q.p.dead {
		q.dispatching = true
		q.p.k.After(kernel.Between(q.latency, minDispatch, maxDispatch), q.dispatch)
	}
}

// dispatch gives the first ready item to one worker. The workers are identical, so it does not matter which.
func (q *queue) dispatch() {
	if q.dispatching = false; q.p.dead {
		return
	}
	it := q.ready.Pop()
	it.ready, it.working = false, true
	it.dispatchedPriority, it.dispatchedCauses, it.causes = it.priority, it.causes, nil

	now := q.p.k.Now()
	if it.streakChanges != q.p.gate.OutsideChanges() || now.Sub(it.lastDispatch) > 2*hotLoopInterval {
		it.streak, it.streakChanges = 0, q.p.gate.OutsideChanges()
	}
	it.streak, it.lastDispatch = it.streak+1, now

	q.idle--
	q.planDispatch()
	q.dispatched <- it
}

func (q *queue) causesOf(r reconcile.Request) []kube.Cause {
	if it := q.items[r]; it != nil {
		return it.dispatchedCauses
	}
	return nil
}
