package kube

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Replicas are the processes of an operator that runs from its own binaries, in pods.
type Replicas interface {
	// Leader is the one that holds the operator's Lease or, with no election, the one
	// that wrote last. Standby is another of the same workload. Either may be nil.
	Leader() Replica
	Standby() Replica
	// Named is the running one whose calls have that Process, or nil.
	Named(process string) Replica
	// Unready says why the operator is not at work with all its pods ready, or is nil.
	Unready() error
	// Unproven is Unready for a pod of a version that has never been ready, as after an upgrade.
	Unproven() error
}

// Replica is one process, and the faults that act on it alone. They end with it, and calls nest.
type Replica interface {
	// Name is what its calls and events have as their Process.
	Name() string
	// Kill sends SIGKILL, after which its kubelet restarts it. Called during a Call event, it withholds the answer.
	Kill()
	// Pause freezes it while time goes on. Called during a Call event, it gets the answer when it resumes.
	Pause() (resume func())
	// Isolate holds back all that it and the API server send each other, as a broken link
	// does. Healing delivers it, with the calls that the process has since given up on.
	Isolate() (heal func())
}

// ProcessPhase is a point in the life of a replica.
type ProcessPhase string

// The phases. One that has Panicked in a reconcile may have recovered.
const (
	ProcessStarted  ProcessPhase = "started"
	ProcessLeads    ProcessPhase = "leads"
	ProcessStopping ProcessPhase = "stopping"
	ProcessPanicked ProcessPhase = "panicked"
	ProcessExited   ProcessPhase = "exited"
)

// The phases that faults report. They nest, and a process that has exited gets no end to them.
const (
	ProcessPaused      ProcessPhase = "paused"
	ProcessResumed     ProcessPhase = "resumed"
	ProcessIsolated    ProcessPhase = "isolated"
	ProcessReconnected ProcessPhase = "reconnected"
)

// ProcessState is an event in the life of a replica. ControllerState sums all of them up.
type ProcessState struct {
	Stamp
	Process string
	Phase   ProcessPhase
	// Detail is its image, its Lease, why it is stopped, the panic's value or how it ended.
	Detail string
	// Stack is set for a panic.
	Stack string
}

// Watch says that a replica has begun to watch a kind.
type Watch struct {
	Stamp
	Process string
	Kind    schema.GroupKind
}

// LoggedFailure is a reconcile's error, as controller-runtime logs it in a replica. Nothing reports a success.
type LoggedFailure struct {
	Stamp
	Controller string
	Request    reconcile.Request
	Error      string
}

// Denial is a replica's request that RBAC refused. Message is the server's. With Escalation, the
// Access was allowed, but would have granted permissions that the user lacks, which Message lists.
type Denial struct {
	Stamp
	Process    string
	Access     Access
	Escalation bool
	Message    string
}
