package kube

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Wiring is how an operator sets itself up on a manager.
type Wiring struct {
	Setup func(context.Context, manager.Manager) error
	// Options, if set, edits the manager's options as a main function would.
	Options func(*manager.Options)
	// ReadOnlyCache promises that the operator's cache transforms, indexes and event handlers edit no object. They then get
	// shallow copies of the stored pods.
	ReadOnlyCache bool
}

// Controller is the process of the operator under test, and the faults that act on it. Faults outlast restarts of the process.
// A zero kind means every kind, and onEffect is called whenever the fault changes what the controller sees.
type Controller interface {
	// Start runs Setup afresh. With staleBy, its caches show the cluster as it
	// was that long before this call, and catch up after StaleHold. It does
	// nothing if the controller is running.
	Start(staleBy time.Duration)
	// Stop kills the controller. Its later calls fail, and none of its memory survives. If Stop is
	// called during a Call event, the controller never gets the answer to that call.
	Stop()
	// Lag delivers watch events late and in order. Healing delivers the backlog.
	Lag(kind schema.GroupKind, delay time.Duration, onEffect func()) (heal func())
	// BreakWatch delivers nothing until healed, and then relists.
	BreakWatch(kind schema.GroupKind, onEffect func()) (heal func())
	// Intercept consults f before each call that would reach the server, except for the lists and watches that
	// fill caches. Delays add up, and the first interceptor to set Err decides the answer.
	Intercept(f func(*Request) Injection) (heal func())
}

// StaleHold is how long a controller that starts with stale caches waits for them to catch up.
const StaleHold = 2 * time.Second

// Injection is what a fault does to one call. The zero value does nothing.
type Injection struct {
	Delay time.Duration
	// Err is the answer. The server carries the call out first only if LostReply is set.
	Err       error
	LostReply bool
}
