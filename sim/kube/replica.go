package kube

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Replicas are the processes of an operator that runs from its own binaries, in pods.
type Replicas interface {
	// Leader is the replica that holds the operator's Lease or, with no leader election, the replica that wrote last.
	// Standby is another replica of the same Deployment, StatefulSet or DaemonSet. Either may be nil.
	Leader() Replica
	Standby() Replica
	// Named is the running replica whose calls have that Process, or nil.
	Named(process string) Replica
	// Unready returns nil if the operator is running and all its pods are ready, and otherwise says why not.
	Unready() error
	// Unproven is like Unready, but considers only pods of a version that has never been ready, as after an upgrade.
	Unproven() error
}

// Replica is one process, and the faults that act on it alone. The faults end with the process, and calls nest.
type Replica interface {
	// Name is the Process field of the replica's calls and events.
	Name() string
	// Kill sends SIGKILL, after which the kubelet restarts the replica. During a Call event, the answer is never delivered.
	Kill()
	// Pause freezes the replica while time goes on. During a Call event, the answer is delivered when the replica resumes.
	Pause() (resume func())
	// Isolate holds back all traffic between the replica and the API server, as a broken link does.
	// Healing delivers the traffic, including calls that the process has since given up on.
	Isolate() (heal func())
}

// ProcessPhase is a point in the life of a replica.
type ProcessPhase string

// The phases. ProcessPanicked does not imply an exit, since a panic in a reconcile may be recovered.
const (
	ProcessStarted  ProcessPhase = "started"
	ProcessLeads    ProcessPhase = "leads"
	ProcessStopping ProcessPhase = "stopping"
	ProcessPanicked ProcessPhase = "panicked"
	ProcessExited   ProcessPhase = "exited"
)

// The phases that faults report. They nest. A process that has exited is never reported as resumed or reconnected.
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
	// Detail depends on the phase. It is the image, the Lease, the reason for
	// stopping, the panic's value or how the process ended.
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

// LoggedFailure is a reconcile's error, as controller-runtime logs it in a replica. Successes are not logged.
type LoggedFailure struct {
	Stamp
	Controller string
	Request    reconcile.Request
	Error      string
}

// Denial is a replica's request that RBAC refused, with the server's Message. If Escalation is set, the
// Access itself was allowed, but the request would have granted permissions that the user lacks.
type Denial struct {
	Stamp
	Process    string
	Access     Access
	Escalation bool
	Message    string
}
