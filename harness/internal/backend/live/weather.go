package live

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// watchFault is a lag or a break.
type watchFault struct {
	kind   schema.GroupKind
	delay  time.Duration
	broken bool
	bit    func()
}

// weather is the faults on the operator's watches. Any goroutine may use it.
type weather struct {
	// post runs a function on the loop.
	post func(func())

	mu     sync.Mutex
	faults []*watchFault
	// turn is closed when the faults change.
	turn chan struct{}
}

// Lag implements supervise.Watches.
func (w *weather) Lag(kind schema.GroupKind, delay time.Duration, bit func()) (heal func()) {
	return w.add(&watchFault{kind: kind, delay: delay, bit: bit})
}

// BreakWatch implements supervise.Watches.
func (w *weather) BreakWatch(kind schema.GroupKind, bit func()) (heal func()) {
	return w.add(&watchFault{kind: kind, broken: true, bit: bit})
}

func (w *weather) add(f *watchFault) (heal func()) {
	w.edit(func() { w.faults = append(w.faults, f) })
	return func() {
		w.edit(func() { w.faults = slices.DeleteFunc(w.faults, func(o *watchFault) bool { return o == f }) })
	}
}

func (w *weather) edit(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
	if w.turn != nil {
		close(w.turn)
		w.turn = nil
	}
}

// over sums up the faults on a kind, and tells them if they hold something back.
func (w *weather) over(kind schema.GroupKind, holding bool) (lag time.Duration, broken bool, changed <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, f := range w.faults {
		if !f.kind.Empty() && f.kind != kind {
			continue
		}
		if holding {
			w.post(f.bit)
		}
		lag, broken = max(lag, f.delay), broken || f.broken
	}
	if w.turn == nil {
		w.turn = make(chan struct{})
	}
	return lag, broken, w.turn
}
