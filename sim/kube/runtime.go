package kube

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Runtime runs containers whose code really runs. Kubelets call it, and are called back, on the loop.
type Runtime interface {
	// Runs reports whether the runtime has a binary for a container. A container's Program takes precedence.
	Runs(*corev1.Container) bool
	// Holds reports whether a pod's containers must not start yet. If so, it calls release once they may.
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
	// Exited is called once when the container ends, unless Kill ended it. It may be called before Start returns.
	Exited func(Exit)
}

// Exit is how a container ended.
type Exit struct {
	Code    int32
	Message string
	// Excused makes the container restart with no back-off, since a fault decides how long it is down.
	Excused bool
}

// Mount is a volume in a container.
type Mount struct {
	Path, SubPath string
	ReadOnly      bool
	// Files are the contents of a ConfigMap, Secret, downward API or projected volume, by path.
	Files map[string]string
	// Storage is set instead of Files for a volume that keeps what is written
	// to it. All mounts of one volume have the same value.
	Storage string
}

// StoppedByProbe is why a container is stopped when its liveness or startup probe has failed.
const StoppedByProbe = "a probe failed"

// Container is a running container.
type Container interface {
	// Terminate sends SIGTERM, and Kill ends the container at once. The
	// reason must complete the sentence "it is stopped because".
	Terminate(why string)
	Kill(why string)
	// Pause freezes the container, when its machine is paused.
	Pause() (resume func())
	// Remount updates the contents of the container's volumes.
	Remount([]Mount)
	// Probe runs a probe and later calls done, with nil for a success. It does not call done once the container has ended.
	Probe(probe *corev1.Probe, done func(error))
}
