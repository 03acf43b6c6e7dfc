package kube

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Timing holds typical durations. The seed varies each use by up to a quarter.
type Timing struct {
	PodStart, PodRun, PodStop, Reboot time.Duration
	// ShutdownGracePeriod, unless zero, is how long a kubelet may delay a shutdown to stop its
	// pods. The last third is for critical pods. The seed does not vary it.
	ShutdownGracePeriod time.Duration
}

// Machines are the computers behind a cluster's Nodes. Creating a Node makes a
// machine, and deleting it takes the machine away. A pod created with the mirror
// annotation becomes a static pod of its machine.
type Machines interface {
	// PowerOff stops a machine until PowerOn, which boots it at once with a new boot ID. Calls
	// nest: the machine is up once every PowerOff has been matched by a PowerOn.
	PowerOff(node string) error
	PowerOn(node string) error
	// ShutDown makes a kubelet stop its pods within Timing.ShutdownGracePeriod, and then calls then, which must
	// power the machine off if it still exists. With no grace period, then is called at once.
	ShutDown(node string, then func()) error
	// MakeUnready has a kubelet report Ready=False until healed, as when its network plug-in
	// fails. Its pods run on, and new ones start only on the host's network.
	MakeUnready(node string) (heal func(), err error)
	// Pause freezes a machine, with its kubelet and its programs, while its
	// clocks keep running. If the machine is down, resume is nil.
	Pause(node string) (resume func(), err error)
	// FailPods makes matching pods, present and future, fail until healed.
	FailPods(PodFault) (heal func())
	// DropReboots consults drops about each reboot that a pod orders, until healed. If drops returns true, the machine stays up.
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

// PodFaults are the pod faults that are in force. The zero value has none.
type PodFaults []*PodFault

// Add puts a fault in force until remove is called.
func (s *PodFaults) Add(fault *PodFault) (remove func()) {
	*s = append(*s, fault)
	return func() { *s = slices.DeleteFunc(*s, func(f *PodFault) bool { return f == fault }) }
}

// Match reports whether a fault of that mode matches the pod.
func (s *PodFaults) Match(pod *corev1.Pod, mode PodFailure) bool {
	return slices.ContainsFunc(*s, func(f *PodFault) bool { return f.Mode == mode && f.Matches(pod) })
}

// TakeEffect is like Match, and also calls OnEffect on each fault that
// matches. Use it only where the answer changes what the pod does.
func (s *PodFaults) TakeEffect(pod *corev1.Pod, mode PodFailure) (matched bool) {
	for _, f := range *s {
		if f.Mode == mode && f.Matches(pod) {
			if matched = true; f.OnEffect != nil {
				f.OnEffect()
			}
		}
	}
	return matched
}

// ExitCode is the code with which FailExit makes the pod's containers exit.
func (s *PodFaults) ExitCode(pod *corev1.Pod) int32 {
	for _, f := range *s {
		if f.Mode == FailExit && f.ExitCode != 0 && f.Matches(pod) {
			return f.ExitCode
		}
	}
	return 1
}

// Programs says what a container does when it runs, init containers included. With a nil Program the container
// only passes time: it runs for ever under restartPolicy Always, and otherwise until it succeeds.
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
	// Within, unless zero, makes Await run again after that long even if nothing changes.
	Within time.Duration
}

// Waiter is the Process of a program that waits.
type Waiter interface {
	Process
	// Monotonic reads a clock that is never set, and that the pod's containers share.
	Monotonic() time.Duration
	// Hold freezes or thaws another running container of the pod. Time stands still for a
	// frozen container, and stopping it takes the whole grace period.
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
	// RestartStaticPod restarts the static pod whose mirror is <name>-<node>. In the simulator it returns at
	// once, and the pod's status does not change until the pod has stopped, after Timing.PodStop.
	RestartStaticPod(name string) error
	// StaticPodStartedAt is when that pod's containers last started.
	StaticPodStartedAt(name string) (at time.Time, found bool)
	// Report emits an Effect of the program's own, for invariants to read.
	Report(effect EffectType, name string, data map[string]string)
}
