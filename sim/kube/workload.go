package kube

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// ActorWorkload makes the calls of the programs in pods that are not the operator's.
const ActorWorkload = "workload"

// Fabric is what joins the programs that really run, the operator's and its workloads'. Its faults call bit when they hold something up.
type Fabric interface {
	// Partition holds back what is sent from one node to another, for each pair that cuts picks. Healing delivers it.
	Partition(cuts func(from, to string) bool, bit func()) (heal func())
	// Delay slows all that passes between a node and the others.
	Delay(node string, by time.Duration, bit func()) (heal func())
	// CopyVolumes copies the storage that a pod's running programs have mounted. Restore kills
	// whatever then uses it, and puts the copy back. It is nil if there is nothing to copy.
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

// Client is a process that reports what it asks of a store. As an event, it is that process's first report.
type Client struct {
	Stamp
	Pod, Image string
	// Quorum is the store's, as "namespace/name".
	Quorum string
	// Election is how long the store may take to replace a leader.
	Election time.Duration
}

// Outcome is how an operation ended.
type Outcome string

// The outcomes. An operation that has Failed had no effect, and one that is Unknown may yet have.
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
	// Server is whom it asked, and Leader who led, if the client knows.
	Server, Leader, Error string
}
