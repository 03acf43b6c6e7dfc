package kube

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Event is something that happened in a run: a pointer to one of the types that
// embed Stamp. The stream of events is all that invariants and traces see.
type Event interface{ When() *Stamp }

// Stamp is the time of an event.
type Stamp struct{ At time.Time }

// When implements Event.
func (s *Stamp) When() *Stamp { return s }

// Change is one commit. A call may make several: an eviction changes the budget
// and then the pod, each with the eviction's Origin, Verb and Subresource.
type Change struct {
	Stamp
	Origin
	Verb        Verb
	Subresource string
	Key         Key
	// Old is nil for a creation, and New for a removal.
	Old, New client.Object
	Revision uint64
}

// Call is a finished call of the controller to the API server, live reads
// included. It comes after its Changes and before the controller has the answer.
type Call struct {
	Stamp
	// Request has no Object unless the run is detailed.
	Request  Request
	Response Response
	// Err is what the controller is told.
	Err error
	// Committed is set when the call changed something, even if Err is set.
	Committed bool
	// Injected is set when Err came from a fault. If LostReply is set too, the
	// server carried the call out. Otherwise the server never saw it.
	Injected, LostReply bool
}

// CacheRead is a read that the controller's cache answered. Only detailed runs have them.
type CacheRead struct {
	Stamp
	Reconcile int64
	Verb      Verb
	// Key has no name for a List.
	Key Key
	// Selector describes a List's label and field selectors.
	Selector string
	// Count is how many objects were returned, and Items what a List returned.
	// Typed items may lack their TypeMeta.
	Count int
	Items []client.Object
	// Seen is what a Get returned.
	Seen client.Object
	// Stale lists where the answer differed from the true state.
	Stale []Staleness
}

// Staleness is one object that a cache had wrong. Seen is nil if the cache lacked the
// object, and True is nil if the object should not have been in the answer.
type Staleness struct {
	Key        Key
	Seen, True client.Object
}

// ReconcileStart is the beginning of a reconcile.
type ReconcileStart struct {
	Stamp
	ID         int64
	Controller string
	Request    reconcile.Request
	// Causes say why the request was queued. Only detailed runs have them.
	Causes []Cause
	// Inferred marks a burst of calls from a binary, which stands in for the reconciles that a binary
	// cannot report. Controller then names the process, and Request names the object of the first call.
	// The ReconcileEnd has no Result, and has an Err if the last call failed.
	Inferred bool
}

// CauseType is the reason why a request was queued.
type CauseType string

// The reasons for queueing a request.
const (
	CauseWatch   CauseType = "watch"
	CauseRequeue CauseType = "requeue"
	CauseBackoff CauseType = "backoff"
	CauseOther   CauseType = "other"
)

// Cause is one reason why a request was queued. Key and Revision are set for CauseWatch.
type Cause struct {
	Type     CauseType
	Key      Key
	Revision uint64
}

// ReconcileEnd is the end of a reconcile. A reconcile that a crash cuts short has no such event.
type ReconcileEnd struct {
	Stamp
	ID     int64
	Result reconcile.Result
	Err    error
	// Panic and Stack are set if it panicked.
	Panic, Stack string
}

// Log is a line that the controller logged. Only detailed runs have them.
type Log struct {
	Stamp
	Reconcile int64
	// Process is set if a binary wrote the line.
	Process string
	IsError bool
	Message string
	// Fields alternates keys and values.
	Fields []string
	// Source is set if a binary wrote the line.
	Source *LogSource
}

// LogSource says which run of which container wrote a line, and holds the line's exact text.
type LogSource struct {
	Pod       types.UID
	Container string
	Restarts  int32
	Text      string
}

// ControllerState says that the controller's process started or died. An operator that runs from binaries is
// up while each of its Deployments, StatefulSets and DaemonSets has a replica that can act.
type ControllerState struct {
	Stamp
	Up bool
	// Panic and Stack are set if a panic outside a reconcile killed it.
	Panic, Stack string
}

// EffectType is something that happens on a machine. Programs may add their own.
type EffectType string

// The effects that machines report.
const (
	// EffectPowerOff and EffectPowerOn are a machine going down and coming
	// back, for any reason. They have no Pod.
	EffectPowerOff EffectType = "PowerOff"
	EffectPowerOn  EffectType = "PowerOn"
	// EffectPause and EffectResume are a machine freezing and running again. A loss of power also ends a pause.
	EffectPause  EffectType = "Pause"
	EffectResume EffectType = "Resume"
	// EffectReboot is a pod rebooting its machine.
	EffectReboot EffectType = "Reboot"
	// EffectRestartService and EffectRestartStaticPod have a Name.
	EffectRestartService   EffectType = "RestartService"
	EffectRestartStaticPod EffectType = "RestartStaticPod"
)

// Effect is something that happened on a machine, unseen by the API server.
type Effect struct {
	Stamp
	Type EffectType
	Node string
	// Pod is the pod that did it, as stored at the time, or nil.
	Pod  client.Object
	Name string
	Data map[string]string
}

// FaultPhase is a point in the life of a fault.
type FaultPhase string

// A fault begins, may take effect (change what something saw or did), and may heal. Traces store these values.
const (
	FaultBegan      FaultPhase = "began"
	FaultTookEffect FaultPhase = "bit"
	FaultHealed     FaultPhase = "healed"
)

// Fault reports on an injected fault. FaultTookEffect is reported only the first time.
type Fault struct {
	Stamp
	Phase FaultPhase
	// ID is the index of the step that injected it.
	ID int
	// Action is its name in scenario files, and Detail says it in words.
	Action, Detail string
	// Node and Kind are the node and the kind that the fault acts on, if any.
	Node string
	Kind schema.GroupKind
	// Object is any other object that the fault acts on. For pods, only the namespace is set.
	Object Key
	// Announced marks someone else's reboot that began with a cordon.
	Announced bool
	// HindersController is set when it keeps the controller from seeing or writing.
	HindersController bool
}

// Step says that a scenario's step fired. Its changes follow.
type Step struct {
	Stamp
	ID             int
	Action, Detail string
}

// TimeZero ends the set-up: the cluster has settled and steps may fire.
type TimeZero struct{ Stamp }
