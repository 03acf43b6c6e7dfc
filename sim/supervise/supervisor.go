package supervise

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Host is the backend that a supervisor works in. Everything in this package must be called on the backend's loop.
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
	// Start and Stop are as in kube.Controller.
	Start(staleBy time.Duration)
	Stop()
	// Stuck returns an error if the operator is not running although no fault
	// hinders it. Such a run proves nothing about the operator.
	Stuck() error
	// Disturb says that a fault has begun, which excuses the operator's exits from then on. If hinders
	// is set, the operator is also excused from starting until the fault is healed.
	Disturb(hinders bool) (heal func())
}

// Watches are the faults on a backend's watches.
type Watches interface {
	Lag(kind schema.GroupKind, delay time.Duration, onEffect func()) (heal func())
	BreakWatch(kind schema.GroupKind, onEffect func()) (heal func())
}

// Controller implements kube.Controller. The backend consults Calls about each call.
type Controller struct {
	Supervisor
	Watches Watches
	Calls   *Interceptors
}

var _ kube.Controller = Controller{}

// Lag implements kube.Controller.
func (c Controller) Lag(kind schema.GroupKind, delay time.Duration, onEffect func()) (heal func()) {
	c.Disturb(false)
	return c.Watches.Lag(kind, delay, onEffect)
}

// BreakWatch implements kube.Controller.
func (c Controller) BreakWatch(kind schema.GroupKind, onEffect func()) (heal func()) {
	c.Disturb(false)
	return c.Watches.BreakWatch(kind, onEffect)
}

// Intercept implements kube.Controller.
func (c Controller) Intercept(decide func(*kube.Request) kube.Injection) (heal func()) {
	remove, clear := c.Calls.Add(decide), c.Disturb(true)
	return func() {
		remove()
		clear()
	}
}

// faultHistory records the faults that have acted on the operator, since they excuse its exits.
type faultHistory struct {
	clock   kube.Clock
	faulted bool
	// hindrances counts the faults in force that may keep the operator from starting, and lastHealed is when the last one ended.
	hindrances int
	lastHealed time.Time
}

// Disturb implements Supervisor.
func (e *faultHistory) Disturb(hinders bool) (heal func()) {
	if e.faulted = true; hinders {
		e.hindrances++
	}
	return func() {
		if hinders {
			e.hindrances--
			hinders, e.lastHealed = false, e.clock.Now()
		}
	}
}

// unhinderedFor is how long no fault has hindered the operator, counted from since at the earliest.
func (e *faultHistory) unhinderedFor(since, now time.Time) time.Duration {
	if e.hindrances > 0 {
		return 0
	}
	return min(now.Sub(since), now.Sub(e.lastHealed))
}
