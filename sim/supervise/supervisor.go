package supervise

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Host is the backend that a supervisor works in. All of this package is used on its loop.
type Host struct {
	Cluster kube.Reader
	Clock   kube.Clock
	// Emit stamps an event and adds it to the stream. Fail ends the run with no verdict.
	Emit func(kube.Event)
	Fail func(error)
	Note func(string)
	// Detailed asks for log lines.
	Detailed bool
	// TempDir is the backend's own folder, if it has one.
	TempDir string
}

// Supervisor is a *Lives or a *Pods.
type Supervisor interface {
	// Start and Stop are kube.Controller's.
	Start(staleBy time.Duration)
	Stop()
	// Stuck says why the operator is not at work although no fault hinders it, or is
	// nil. What a run shows of an operator that did not run is worth nothing.
	Stuck() error
	// Disturb says that a fault has begun, which excuses the operator's exits from then
	// on. Until it is healed, one that hinders also excuses it from starting.
	Disturb(hinders bool) (heal func())
}

// Watches are the faults on a backend's watches.
type Watches interface {
	Lag(kind schema.GroupKind, delay time.Duration, bit func()) (heal func())
	BreakWatch(kind schema.GroupKind, bit func()) (heal func())
}

// Controller implements kube.Controller. The backend consults Calls about each call.
type Controller struct {
	Supervisor
	Watches Watches
	Calls   *Interceptors
}

var _ kube.Controller = Controller{}

// Lag implements kube.Controller.
func (c Controller) Lag(kind schema.GroupKind, delay time.Duration, bit func()) (heal func()) {
	c.Disturb(false)
	return c.Watches.Lag(kind, delay, bit)
}

// BreakWatch implements kube.Controller.
func (c Controller) BreakWatch(kind schema.GroupKind, bit func()) (heal func()) {
	c.Disturb(false)
	return c.Watches.BreakWatch(kind, bit)
}

// Intercept implements kube.Controller.
func (c Controller) Intercept(decide func(*kube.Request) kube.Injection) (heal func()) {
	remove, clear := c.Calls.Add(decide), c.Disturb(true)
	return func() {
		remove()
		clear()
	}
}

// excuses is what faults have done to the operator.
type excuses struct {
	faulted    bool
	hindrances int
	// cleared is when the last hindrance ended.
	cleared time.Time
}

func (e *excuses) disturb(clock kube.Clock, hinders bool) (heal func()) {
	if e.faulted = true; hinders {
		e.hindrances++
	}
	return func() {
		if hinders {
			e.hindrances--
			hinders, e.cleared = false, clock.Now()
		}
	}
}

// free is how long nothing has hindered the operator, counted from since at the earliest.
func (e *excuses) free(since, now time.Time) time.Duration {
	if e.hindrances > 0 {
		return 0
	}
	return min(now.Sub(since), now.Sub(e.cleared))
}
