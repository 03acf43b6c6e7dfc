package kube

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Timing holds typical durations. The seed varies each use by up to a quarter.
type Timing struct {
	PodStart, PodRun, PodStop, Reboot time.Duration
	// ShutdownGracePeriod, unless zero, is how long kubelets may hold a shutdown up to
	// stop their pods. Its last third is for critical pods. The seed does not vary it.
	ShutdownGracePeriod time.Duration
}

// Machines are the computers behind a cluster's Nodes. Creating a Node makes a
// machine, and deleting it takes the machine away. A pod created with the mirror
// annotation becomes a static pod of its machine.
type Machines interface {
	// PowerOff stops a machine until PowerOn, which boots it at once with a new
	// boot ID. Calls nest: it is up when each PowerOff has had its PowerOn.
	PowerOff(node string) error
	PowerOn(node string) error
	// ShutDown has a kubelet stop its pods within Timing.ShutdownGracePeriod, and calls then, which
	// must power the machine off if it is still there. With no such period it calls it at once.
	ShutDown(node string, then func()) error
	// MakeUnready has a kubelet report Ready=False until healed, as when its network plug-in
	// fails. Its pods run on, and new ones start only on the host's network.
	MakeUnready(node string) (heal func(), err error)
	// Pause makes a machine stand still, with its kubelet and its programs, while its clocks run on.
	// Resume is nil if it is down.
	Pause(node string) (resume func(), err error)
	// FailPods makes matching pods, present and future, fail until healed.
	FailPods(PodFault) (heal func())
	// DropReboots asks drops about each reboot that a pod orders, until healed.
	// If it says so, the machine stays up.
	DropReboots(drops func(node string) bool) (heal func())
	// SkewClock puts a machine's clock forward, or back if by is negative.
	SkewClock(node string, by time.Duration) error
}

// PodFailure is a way for a pod to fail.
type PodFailure string

// The ways for a pod to fail.
const (
	// FailExit makes containers exit non-zero; they restart as their policy says.
	FailExit PodFailure = "Exit"
	// FailNotReady leaves containers running and unready.
	FailNotReady PodFailure = "NotReady"
	// FailNeverStart keeps containers that have not started from starting.
	FailNeverStart PodFailure = "NeverStart"
	// FailSlowStop makes a deleted pod use its whole grace period.
	FailSlowStop PodFailure = "SlowStop"
	// FailLateStatus leaves a pod to run as usual, and has its kubelet report each change late.
	FailLateStatus PodFailure = "LateStatus"
)

// PodFault says which pods fail and how.
type PodFault struct {
	Mode    PodFailure
	Matches func(*corev1.Pod) bool
	// ExitCode is for FailExit; zero means 1.
	ExitCode int32
	// Delay is for FailLateStatus.
	Delay time.Duration
	// OnEffect is called whenever the fault changes what a pod does.
	OnEffect func()
}

// Programs says what a container does when it runs, init containers included.
// Nil means nothing but to run: for ever under restartPolicy Always, and
// otherwise until it succeeds.
type Programs func(pod *corev1.Pod, container *corev1.Container) *Program

// Program is one container's behaviour. Its functions run on the loop and must
// not block. An error makes the container exit 1 with that termination message.
type Program struct {
	// Start runs when the container starts, and Finish when its time is up.
	// Finish does not run if the container was killed first. Either may be nil.
	Start, Finish func(Process) error
	// Await, if set, runs after Start, and again whenever the pod or its downward API
	// volumes may have changed, until it is done. Duration counts from then.
	Await func(Waiter) (Wait, error)
	// Duration is how long it runs. Zero means Timing.PodRun for a container
	// that finishes, and no time for an init container.
	Duration time.Duration
}

// Wait is the answer of a Program's Await.
type Wait struct {
	Done bool
	// Within, unless zero, is how soon Await runs again though nothing changes.
	Within time.Duration
}

// Waiter is the Process of a program that waits.
type Waiter interface {
	Process
	// Monotonic reads a clock that is never set, and that the pod's containers share.
	Monotonic() time.Duration
	// Hold freezes or thaws another container of the pod, if that is running. A frozen
	// container's time stands still, and stopping it takes the whole grace period.
	Hold(container string, held bool)
}

// Process is what a running container can see and do.
type Process interface {
	Now() time.Time
	Pod() *corev1.Pod
	// Env returns a variable of the container, with references resolved.
	Env(name string) string
	// Mount returns the files of the ConfigMap, Secret or downward API volume
	// mounted at path, as they are now; nil if there is none.
	Mount(path string) map[string]string
	// SetMessage sets the container's termination message.
	SetMessage(message string)
	BootID() string
	// ReadFile and WriteFile reach the machine's disk, which outlives reboots.
	ReadFile(path string) (content []byte, found bool)
	WriteFile(path string, content []byte)
	// Reboot shuts the machine down just after the program returns, for Timing.Reboot.
	Reboot()
	RestartService(name string)
	// RestartStaticPod restarts the static pod whose mirror is <name>-<node>. In the simulator
	// it returns at once, and the pod reads as it did until it has stopped, after Timing.PodStop.
	RestartStaticPod(name string) error
	// StaticPodStartedAt is when that pod's containers last started.
	StaticPodStartedAt(name string) (at time.Time, found bool)
	// Report emits an Effect of the program's own, for invariants to read.
	Report(effect EffectType, name string, data map[string]string)
}
