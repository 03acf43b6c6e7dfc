// Package heap paces the garbage collector. Runs make much short-lived garbage: over a
// small heap collecting rarely is cheap, and over a large fleet's it would take gigabytes.
package heap

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	leastRoom = 64 << 20
	mostRoom  = 1 << 30
)

// Pace sets the room for garbage anew after each collection, unless GOGC is set.
// Under a cap on memory it gives that room up before the cap is reached, unless GOMEMLIMIT is set.
func Pace() {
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
	debug.SetGCPercent(percent(live[0].Value.Uint64()))
	// It holds a pointer, so it shares its block with nothing that could keep it alive.
	runtime.AddCleanup(new(*byte), adjust, struct{}{})
}

// percent allows twice the live heap within the bounds, and never less than a third of it.
func percent(live uint64) int {
	live = max(live, leastRoom/4)
	room := max(min(2*live, mostRoom), leastRoom, live/3)
	return int(100 * room / live)
}
