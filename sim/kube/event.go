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
	// Injected is set when Err came from a fault. With LostReply the server
	// carried the call out; without, it never saw it.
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

// Staleness is one object that a cache had wrong. Seen is nil if the answer
// lacked it, and True is nil if it should have.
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
	// Causes say what woke it. Only detailed runs have them.
	Causes []Cause
	// Inferred marks a burst of a binary's calls, which stands for the reconciles that it cannot
	// report. Controller is then the process, and Request names the object of the first call.
	// Its end has no Result, and has an Err if its last call failed.
	Inferred bool
}

// CauseType is a way of being queued.
type CauseType string

// The ways of being queued.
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

// ReconcileEnd is the end of a reconcile. One cut short by a crash has none.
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
	// Process is set for a binary's.
	Process string
	IsError bool
	Message string
	// Fields alternates keys and values.
	Fields []string
	// Source is set for a binary's.
	Source *LogSource
}

// LogSource says which life of which container wrote a line, and what exactly it wrote.
type LogSource struct {
	Pod       types.UID
	Container string
	Restarts  int32
	Text      string
}

// ControllerState says that the controller's process started or died. An operator that
// runs from binaries is up while each of its workloads has a replica that is free to act.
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
	// EffectPause and EffectResume are a machine standing still and going on. A loss of power ends a pause too.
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

// A fault begins, may bite (change what something saw or did), and may heal.
const (
	FaultBegan      FaultPhase = "began"
	FaultTookEffect FaultPhase = "bit"
	FaultHealed     FaultPhase = "healed"
)

// Fault reports on an injected fault. Only its first bite is reported.
type Fault struct {
	Stamp
	Phase FaultPhase
	// ID is the index of the step that injected it.
	ID int
	// Action is its name in scenario files, and Detail says it in words.
	Action, Detail string
	// Node is the node that it acts on, if any; Kind likewise.
	Node string
	Kind schema.GroupKind
	// Object is the object other than a node that it acts on, if any. Pods have only their namespace.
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
