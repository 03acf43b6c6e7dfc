package manager

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/minheap"
)

// queue is a controller's work queue. The operator's goroutines only record what they ask for. The loop sorts those
// requests, applies them, and dispatches one item at a time.
type queue struct {
	p       *process
	name    string
	limiter limiter
	// prioritised selects the priority queue's rules over the classic queue's.
	prioritised bool

	additions []addition
	finished  []reconcile.Request
	posted    bool
	idle      int

	items       map[reconcile.Request]*item
	ready       minheap.Heap[*item]
	lastOrder   int64
	dispatching bool
	latency     *rand.Rand
	dispatched  chan *item
}

type addition struct {
	request reconcile.Request
	opts    priorityqueue.AddOpts
	cause   kube.Cause
}

var _ priorityqueue.PriorityQueue[reconcile.Request] = (*queue)(nil)

func (p *process) newQueue(name string, l limiter, prioritised bool) *queue {
	p.k.Lock()
	defer p.k.Unlock()
	return &queue{
		p: p, name: name, limiter: l, prioritised: prioritised,
		items: map[reconcile.Request]*item{}, latency: p.k.Rand("queue/" + name), dispatched: make(chan *item, 1),
	}
}

func (q *queue) AddWithOpts(opts priorityqueue.AddOpts, requests ...reconcile.Request) {
	q.record(func() {
		cause := kube.Cause{Type: kube.CauseOther}
		switch watch := q.p.cache.Cause(); {
		case watch != nil:
			cause = *watch
		case opts.RateLimited:
			cause.Type = kube.CauseBackoff
		case opts.After > 0:
			cause.Type = kube.CauseRequeue
		}
		for _, r := range requests {
			q.additions = append(q.additions, addition{r, opts, cause})
		}
	})
}

func (q *queue) Done(r reconcile.Request) { q.record(func() { q.finished = append(q.finished, r) }) }

func (q *queue) GetWithPriority() (request reconcile.Request, priority int, shutdown bool) {
	q.record(func() { q.idle++ })
	select {
	case it := <-q.dispatched:
		return it.request, it.dispatchedPriority, q.ShuttingDown()
	case <-q.p.ctx.Done():
		return request, 0, true
	}
}

func (q *queue) record(write func()) {
	k := q.p.k
	k.Lock()
	defer k.Unlock()
	if q.p.dead {
		return
	}
	write()
	if !q.posted {
		q.posted = true
		k.Post(kernel.Post{Class: kernel.ClassQueue, Key: func() string { return q.name }, Run: q.applyPending})
	}
}

func (q *queue) applyPending() {
	additions, finished := q.additions, q.finished
	q.additions, q.finished, q.posted = nil, nil, false
	// Handlers may range over maps, so even the additions of one goroutine come in a random order.
	slices.SortStableFunc(additions, func(a, b addition) int {
		return cmp.Or(compareRequests(a.request, b.request), cmp.Compare(a.priority(), b.priority()), cmp.Compare(a.opts.After, b.opts.After))
	})
	slices.SortFunc(finished, compareRequests)
	q.p.guard(func() {
		for _, a := range additions {
			q.add(a, q.delay(a))
		}
		for _, r := range finished {
			q.release(r)
		}
		q.planDispatch()
	})
}

func (q *queue) delay(a addition) time.Duration {
	after := a.opts.After
	if a.opts.RateLimited {
		var backoff time.Duration
		q.p.k.RunCallback(func() { backoff = q.limiter.When(a.request) })
		if after == 0 || backoff < after {
			after = backoff
		}
	}
	return after
}

func (a addition) priority() int {
	if a.opts.Priority == nil {
		return 0
	}
	return *a.opts.Priority
}

func compareRequests(a, b reconcile.Request) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func (q *queue) Add(r reconcile.Request) { q.AddWithOpts(priorityqueue.AddOpts{}, r) }

func (q *queue) AddAfter(r reconcile.Request, after time.Duration) {
	q.AddWithOpts(priorityqueue.AddOpts{After: after}, r)
}

func (q *queue) AddRateLimited(r reconcile.Request) {
	q.AddWithOpts(priorityqueue.AddOpts{RateLimited: true}, r)
}

func (q *queue) Get() (request reconcile.Request, shutdown bool) {
	request, _, shutdown = q.GetWithPriority()
	return request, shutdown
}

func (q *queue) Len() int {
	q.p.k.Lock()
	defer q.p.k.Unlock()
	return len(q.ready)
}

func (q *queue) Forget(r reconcile.Request)          { q.limiter.Forget(r) }
func (q *queue) NumRequeues(r reconcile.Request) int { return q.limiter.NumRequeues(r) }

// The queue ends with its process.
func (q *queue) ShuttingDown() bool { return q.p.ctx.Err() != nil }
func (q *queue) ShutDown()          {}
func (q *queue) ShutDownWithDrain() {}
