package model

import (
	"math/rand/v2"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// Latency is how long a model typically takes to react.
	Latency = 20 * time.Millisecond
	// perItem delays a sync that reads many objects. Changes gather during the delay, which
	// bounds the work per simulated second however many objects there are.
	perItem = time.Millisecond

	firstRetry = 100 * time.Millisecond
	lastRetry  = 5 * time.Minute
)

// Queue syncs keys after a delay, and again with back-off after an error. A key has only one timer, the
// earliest that was asked for, so each sync must ask again for any later sync that it needs.
type Queue[K comparable] struct {
	actor    Actor
	sync     func(K) error
	rand     *rand.Rand
	pending  map[K]timer
	failures map[K]int
}

type timer struct {
	at     time.Time
	cancel func()
}

// NewQueue returns a queue that draws its latencies from the actor's stream.
func NewQueue[K comparable](actor Actor, sync func(K) error) *Queue[K] {
	return &Queue[K]{actor: actor, sync: sync, pending: map[K]timer{}}
}

// Add syncs key soon.
func (q *Queue[K]) Add(key K) { q.AddSized(key, 0) }

// AddSized is Add for a sync that reads that many objects.
func (q *Queue[K]) AddSized(key K, size int) {
	d := Latency + time.Duration(size)*perItem
	if t, ok := q.pending[key]; ok && t.at.Sub(q.actor.Now()) <= d+d/4 {
		return
	}
	if q.rand == nil {
		q.rand = q.actor.Rand(q.actor.Name)
	}
	q.After(key, kube.Vary(q.rand, d))
}

// At syncs key at a time, or sooner. It ignores the zero time.
func (q *Queue[K]) At(key K, at time.Time) {
	if !at.IsZero() {
		q.After(key, max(0, at.Sub(q.actor.Now())))
	}
}

// After syncs key once d has passed, or sooner.
func (q *Queue[K]) After(key K, d time.Duration) {
	at := q.actor.Now().Add(d)
	if t, ok := q.pending[key]; ok {
		if !t.at.After(at) {
			return
		}
		t.cancel()
	}
	q.pending[key] = timer{at, q.actor.After(d, func() { q.run(key) })}
}

// Forget cancels key's timer.
func (q *Queue[K]) Forget(key K) {
	if t, ok := q.pending[key]; ok {
		t.cancel()
		delete(q.pending, key)
	}
	delete(q.failures, key)
}

func (q *Queue[K]) run(key K) {
	delete(q.pending, key)
	switch err := q.sync(key); {
	case err == nil:
		delete(q.failures, key)
	case kube.IsNotModelled(err):
		q.actor.Fail(err)
	case apierrors.IsConflict(err):
		q.After(key, firstRetry)
	default:
		if q.failures == nil {
			q.failures = map[K]int{}
		}
		q.After(key, min(firstRetry<<min(q.failures[key], 16), lastRetry))
		q.failures[key]++
	}
}

// Earliest returns the earlier of two times, of which zero means never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Seconds converts a field of the API to a duration.
func Seconds[T int32 | int64](n T) time.Duration { return time.Duration(n) * time.Second }
