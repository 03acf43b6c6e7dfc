package kube

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// ActorWorkload makes the calls of the programs in pods that are not the operator's.
const ActorWorkload = "workload"

// Fabric is the network and storage of the binaries that run in pods, both the operator's and
// its workloads'. Its faults call onEffect when they delay or block traffic.
type Fabric interface {
	// Partition holds back traffic from one node to another, for each pair for which cuts returns true. Healing delivers it.
	Partition(cuts func(from, to string) bool, onEffect func()) (heal func())
	// Delay slows all traffic between a node and the others.
	Delay(node string, by time.Duration, onEffect func()) (heal func())
	// CopyVolumes copies the storage that a pod's running programs have mounted. The restore function kills every
	// process that uses the storage by then, and puts the copy back. It is nil if there is nothing to copy.
	CopyVolumes(namespace, pod string) (restore func() error, err error)
}

// WorkloadState is an event in the life of a workload's process: it has started, is stopping or has exited.
type WorkloadState struct {
	Stamp
	// Pod is as it was when the process started.
	Pod       *corev1.Pod
	Container string
	Phase     ProcessPhase
	// Detail is its image, why it is stopped or how it ended.
	Detail string
}

// Client is a process that reports its reads and writes of a key-value store. The event is the process's first report.
type Client struct {
	Stamp
	Pod, Image string
	// Quorum names the store's quorum, as "namespace/name".
	Quorum string
	// Election is how long the store may take to replace a leader.
	Election time.Duration
}

// Outcome is how an operation ended.
type Outcome string

// The outcomes. A Failed operation had no effect. An Unknown one may have had an effect, or may have one later.
const (
	Pending   Outcome = ""
	Succeeded Outcome = "ok"
	Failed    Outcome = "failed"
	Unknown   Outcome = "unknown"
)

// Operation is a client's read or write of one key. It is reported when it begins, as Pending, and when it ends.
type Operation struct {
	Stamp
	Client *Client
	// ID is unique in a run.
	ID    int
	Began time.Time
	Write bool
	Key   string
	// Value is what is written, or was read. Nil means that the key is absent.
	Value   *string
	Outcome Outcome
	// Server is the member that the client asked, and Leader is the leader at the time, if the client knows.
	Server, Leader, Error string
}
