package manager

import (
	"container/heap"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
)

// item is a request's place in a queue. It may be ready, waiting for a timer,
// and being worked on, all at once.
type item struct {
	request  reconcile.Request
	priority int
	// order is when it became ready, and index its place in the heap or -1.
	order int64
	index int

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
		it = &item{request: a.request, index: -1}
		q.items[a.request] = it
	}
	now := q.p.k.Now()
	if it.streak >= hotLoopStreak && it.streakChanges == q.p.gate.News() {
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
		if it.index >= 0 {
			heap.Fix(&q.ready, it.index)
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
		heap.Push(&q.ready, it)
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
			heap.Push(&q.ready, it)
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
	it := heap.Pop(&q.ready).(*item)
	it.ready, it.working = false, true
	it.dispatchedPriority, it.dispatchedCauses, it.causes = it.priority, it.causes, nil

	now := q.p.k.Now()
	if it.streakChanges != q.p.gate.News() || now.Sub(it.lastDispatch) > 2*hotLoopInterval {
		it.streak, it.streakChanges = 0, q.p.gate.News()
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

// readyHeap orders items by priority, then by when they became ready.
type readyHeap []*item

func (h readyHeap) Len() int { return len(h) }

func (h readyHeap) Less(i, j int) bool {
	if h[i].priority != h[j].priority {
		return h[i].priority > h[j].priority
	}
	return h[i].order < h[j].order
}

func (h readyHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *readyHeap) Push(x any) {
	it := x.(*item)
	it.index = len(*h)
	*h = append(*h, it)
}

func (h *readyHeap) Pop() any {
	it := (*h)[len(*h)-1]
	*h, it.index = (*h)[:len(*h)-1], -1
	return it
}
