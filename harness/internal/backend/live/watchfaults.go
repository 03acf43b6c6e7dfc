package live

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// watchFault is a lag or a break.
type watchFault struct {
	kind     schema.GroupKind
	delay    time.Duration
	broken   bool
	onEffect func()
}

// watchFaults are the faults on the operator's watches. Any goroutine may use them.
type watchFaults struct {
	// post runs a function on the loop.
	post func(func())

	mu     sync.Mutex
	faults []*watchFault
	// changed is closed when the faults change.
	changed chan struct{}
}

// Lag implements supervise.Watches.
func (w *watchFaults) Lag(kind schema.GroupKind, delay time.Duration, onEffect func()) (heal func()) {
	return w.add(&watchFault{kind: kind, delay: delay, onEffect: onEffect})
}

// BreakWatch implements supervise.Watches.
func (w *watchFaults) BreakWatch(kind schema.GroupKind, onEffect func()) (heal func()) {
	return w.add(&watchFault{kind: kind, broken: true, onEffect: onEffect})
}

func (w *watchFaults) add(f *watchFault) (heal func()) {
	w.edit(func() { w.faults = append(w.faults, f) })
	return func() {
		w.edit(func() { w.faults = slices.DeleteFunc(w.faults, func(o *watchFault) bool { return o == f }) })
	}
}

func (w *watchFaults) edit(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
	if w.changed != nil {
		close(w.changed)
		w.changed = nil
	}
}

// on sums up the faults on a kind. If the watch is holding a change back, it reports that they took effect.
func (w *watchFaults) on(kind schema.GroupKind, holding bool) (lag time.Duration, broken bool, changed <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, f := range w.faults {
		if !f.kind.Empty() && f.kind != kind {
			continue
		}
		if holding {
			w.post(f.onEffect)
		}
		lag, broken = max(lag, f.delay), broken || f.broken
	}
	if w.changed == nil {
		w.changed = make(chan struct{})
	}
	return lag, broken, w.changed
}
