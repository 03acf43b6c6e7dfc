package kernel

import (
	"math"
	"time"

	"github.com/quorate-dev/quorate/sim/minheap"
)

type item struct {
	minheap.Position
	at, order int64
	run       func()
}

func (it *item) Before(other *item) bool {
	return it.at < other.at || it.at == other.at && it.order < other.order
}

// agenda holds what is due, earliest first and then in the order added.
type agenda struct {
	items minheap.Heap[*item]
	added int64
}

func (a *agenda) add(now int64, d time.Duration, run func()) *item {
	at := now + int64(max(d, 0))
	if at < now {
		at = math.MaxInt64
	}
	a.added++
	it := &item{at: at, order: a.added, run: run}
	a.items.Push(it)
	return it
}

func (a *agenda) nextAt() int64 {
	if len(a.items) == 0 {
		return math.MaxInt64
	}
	return a.items[0].at
}
