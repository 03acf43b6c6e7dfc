package kube

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Runtime runs containers whose code really runs. Kubelets call it, and are called back, on the loop.
type Runtime interface {
	// Runs reports whether a container is one of those. One that has a Program is not asked about.
	Runs(*corev1.Container) bool
	// Holds reports whether a pod's containers must not start yet, and then calls release when they may.
	Holds(pod *corev1.Pod, release func()) bool
	Start(*Launch) Container
}

// Launch is one start of a container.
type Launch struct {
	Pod       *corev1.Pod
	Container *corev1.Container
	IP        string
	// Restarts is the container's restart count.
	Restarts int32
	// Command and Args are the container's, with references to Env resolved.
	Command, Args []string
	Env           map[string]string
	Mounts        []Mount
	// Skew is how far its machine's clock is ahead.
	Skew func() time.Duration
	// Exited is called once when it ends, unless that is by Kill. It may be called within Start.
	Exited func(Exit)
}

// Exit is how a container ended.
type Exit struct {
	Code    int32
	Message string
	// Excused means that it restarts with no back-off, since a fault decides how long it is down.
	Excused bool
}

// Mount is a volume in a container.
type Mount struct {
	Path, SubPath string
	ReadOnly      bool
	// Files are the contents of a ConfigMap, Secret, downward API or projected volume, by path.
	Files map[string]string
	// Storage is set instead for a volume that keeps what is written to it. Mounts of one volume have the same.
	Storage string
}

// StoppedByProbe is why a container is stopped when its liveness or startup probe has failed.
const StoppedByProbe = "a probe failed"

// Container is a running container.
type Container interface {
	// Terminate sends SIGTERM, and Kill ends it at once. Why completes "it is stopped because".
	Terminate(why string)
	Kill(why string)
	// Pause freezes it, with its machine.
	Pause() (resume func())
	// Remount shows it the present contents of its volumes.
	Remount([]Mount)
	// Probe calls done later with nil if the probe succeeds, unless the container has ended by then.
	Probe(probe *corev1.Probe, done func(error))
}
