package judge

import (
	"time"

	"github.com/quorate-dev/quorate/sim/minheap"
)

// timers run on the time of events. Those due together run in the order they were set.
type timers struct {
	now   time.Time
	queue minheap.Heap[*timer]
	count int
}

type timer struct {
	minheap.Position
	at    time.Time
	order int
	f     func()
}

func (t *timer) Before(other *timer) bool {
	return t.at.Before(other.at) || t.at.Equal(other.at) && t.order < other.order
}

func (ts *timers) after(d time.Duration, f func()) (cancel func()) {
	ts.count++
	t := &timer{at: ts.now.Add(max(d, 0)), order: ts.count, f: f}
	ts.queue.Push(t)
	return func() { ts.queue.Remove(t) }
}

// pop removes the first timer due before limit, or at it if inclusive.
func (ts *timers) pop(limit time.Time, inclusive bool) *timer {
	if len(ts.queue) == 0 {
		return nil
	}
	if c := ts.queue[0].at.Compare(limit); c > 0 || c == 0 && !inclusive {
		return nil
	}
	return ts.queue.Pop()
}
