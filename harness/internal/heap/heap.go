// Package heap paces the garbage collector. Runs make much short-lived garbage. With a small heap, collecting rarely saves
// time at little cost in memory. With a large fleet's heap, it would cost gigabytes.
package heap

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

const (
	leastRoom = 64 << 20
	mostRoom  = 1 << 30
	// Only one call of Yield in this many asks the runtime, since asking takes its locks.
	yieldEvery = 8
)

// Pace adjusts the collector's target after each collection, unless GOGC is set. If the process has a memory limit, the
// collector works harder near that limit, unless GOMEMLIMIT is set. Later calls do nothing.
func Pace() { paced.Do(pace) }

var (
	paced sync.Once
	// target is the GOGC that pacing has chosen, and is zero without pacing.
	target atomic.Int64
	yields atomic.Uint32
)

// Yield waits for a collection that is under way, if the collector is paced and there is only one core. Busy code calls it
// often. Running beside the collector would gain nothing on one core, and for as long as a collection lasts every
// write of a pointer is slower and all new garbage survives.
func Yield() {
	if yields.Add(1)%yieldEvery == 0 && target.Load() != 0 && runtime.GOMAXPROCS(0) == 1 {
		// Turning the collector off waits until it has finished marking.
		debug.SetGCPercent(-1)
		debug.SetGCPercent(int(target.Load()))
	}
}

func pace() {
	if most := allowed(); most < math.MaxInt64 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(most/4*3, leastRoom))
	}
	if os.Getenv("GOGC") == "" {
		preferHugePages()
		adjust(struct{}{})
	}
}

func adjust(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	target.Store(int64(percent(live[0].Value.Uint64())))
	debug.SetGCPercent(int(target.Load()))
	growHugePages()
	// The runtime never packs an object that holds a pointer together with others, so the next collection frees this one.
	runtime.AddCleanup(new(*byte), adjust, struct{}{})
}

// percent returns a GOGC that allows garbage of twice the live heap, kept between leastRoom and mostRoom, but never less
// than a third of the live heap.
func percent(live uint64) int {
	live = max(live, leastRoom/4)
	room := max(min(2*live, mostRoom), leastRoom, live/3)
	return int(100 * room / live)
}
