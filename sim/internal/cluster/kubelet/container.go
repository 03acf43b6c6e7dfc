package kubelet

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	exitUnknown    = 255
	exitKilled     = 137
	exitTerminated = 143

	// crashAfter is how long a container lives that is made to fail.
	crashAfter   = time.Second
	restartAfter = time.Second
	firstBackoff = 10 * time.Second
	lastBackoff  = 5 * time.Minute
)

// container is one of a pod's containers. What its status points to is shared
// with stored pods, and so is replaced, never edited.
type container struct {
	status corev1.ContainerStatus
	// index is its place among the init containers, or among the others.
	index         int
	init, sidecar bool
	// initialized is set once an init container has let the next container start in this sandbox. rerun
	// is set from the creation of a new sandbox until the container has started in it.
	initialized, rerun bool
	// crashing is set if a fault was in force when the container started. It then exits with crashCode.
	crashing  bool
	crashCode int32
	// held is set while another container keeps this one frozen, which began at heldAt.
	held   bool
	heldAt time.Time
	// due is when a running container ends, or an ended one restarts; zero is never.
	due, startedAt time.Time
	backoff        time.Duration
	image          string
	runner         runner
}

func newContainers(w *worker) []container {
	pod := w.pod
	containers := make([]container, 0, len(pod.Spec.InitContainers)+len(pod.Spec.Containers))
	waiting := &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	if len(pod.Spec.InitContainers) > 0 {
		waiting.Reason = "PodInitializing"
	}
	add := func(specs []corev1.Container, init bool) {
		for i := range specs {
			spec := &specs[i]
			containers = append(containers, container{
				index: i, init: init, image: spec.Image, runner: idle{w},
				sidecar: init && spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways,
				status: corev1.ContainerStatus{
					Name: spec.Name, Image: spec.Image, Started: new(false), State: corev1.ContainerState{Waiting: waiting},
				},
			})
		}
	}
	add(pod.Spec.InitContainers, true)
	add(pod.Spec.Containers, false)
	return containers
}

func (c *container) spec(pod *corev1.Pod) *corev1.Container {
	if c.init {
		return &pod.Spec.InitContainers[c.index]
	}
	return &pod.Spec.Containers[c.index]
}

// adopt takes over the status of a pod that was created with one.
func (c *container) adopt(pod *corev1.Pod) {
	statuses := pod.Status.ContainerStatuses
	if c.init {
		statuses = pod.Status.InitContainerStatuses
	}
	running := pod.Status.Phase == corev1.PodRunning
	c.initialized = c.init && running
	switch i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == c.status.Name }); {
	case i >= 0 && statuses[i].State != corev1.ContainerState{}:
		c.status = statuses[i]
	case running && c.init && !c.sidecar:
		c.status.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed"}}
	case running:
		c.status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: pod.CreationTimestamp}}
		c.status.Ready = kube.PodReady(pod)
	}
	if c.status.State.Running != nil {
		c.startedAt = c.status.State.Running.StartedAt.Time
	}
}

// restarts reports whether a container that has ended will run again.
func (c *container) restarts(pod *corev1.Pod) bool {
	failed := c.status.State.Terminated.ExitCode != 0
	switch policy := pod.Spec.RestartPolicy; {
	case c.sidecar || c.rerun && !failed:
		return true
	case policy == corev1.RestartPolicyNever:
		return false
	default:
		return failed || policy == corev1.RestartPolicyAlways && !c.init
	}
}

// run brings a container's state up to the current time.
func (w *worker) run(c *container) {
	if c.status.State.Running == nil {
		if c.status.State.Terminated != nil && !c.restarts(w.pod) {
			return
		}
		if !w.reached(c.due) {
			return
		}
		if c.status.State.Terminated != nil && c.backoff > firstBackoff {
			// The first restart is prompt. Each later one waits twice as long as the last.
			c.due = w.Now().Add(c.backoff/2 - restartAfter)
			w.wait(c, "CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s pod=%s_%s(%s)",
				c.backoff/2, c.status.Name, w.pod.Name, w.pod.Namespace, w.pod.UID))
			w.reached(c.due)
			return
		}
		w.start(c)
	}
	c.runner.advance(c)
	if c.status.State.Running != nil {
		w.keepRunning(c)
	}
}

func (w *worker) wait(c *container, reason, message string) {
	if c.status.State.Terminated != nil {
		c.status.LastTerminationState = c.status.State
	}
	if old := c.status.State.Waiting; old == nil || old.Reason != reason || old.Message != message {
		c.status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
		w.changed = true
	}
}

func (w *worker) start(c *container) {
	spec := c.spec(w.pod)
	if w.faults.TakeEffect(w.pod, kube.FailNeverStart) {
		w.wait(c, "ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q", spec.Image))
		return
	}
	isBinary := w.runsBinary(spec)
	if isBinary && w.Runtime.Holds(w.pod, w.wake) {
		return
	}
	env, err := w.environment(spec)
	if err = cmp.Or(err, checkUser(w.pod, spec)); err != nil {
		w.wait(c, "CreateContainerConfigError", err.Error())
		return
	}
	if c.status.State.Terminated != nil {
		c.status.LastTerminationState = c.status.State
	}
	if c.status.LastTerminationState.Terminated != nil {
		c.status.RestartCount++
	}
	w.containerIDs++
	c.status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: w.Timestamp()}}
	c.status.ContainerID = "containerd://" + strconv.FormatInt(w.containerIDs, 16)
	c.status.Image, c.status.ImageID, c.status.Started, c.status.Ready = spec.Image, spec.Image, new(true), false
	c.image, c.startedAt, c.due, c.rerun = spec.Image, w.Now(), time.Time{}, false
	c.initialized, w.changed = c.sidecar, true
	if c.crashing = w.faults.TakeEffect(w.pod, kube.FailExit); c.crashing {
		c.due, c.crashCode = w.Now().Add(w.vary(crashAfter)), w.faults.ExitCode(w.pod)
		return
	}
	if isBinary {
		w.startBinary(c, spec, env)
	} else {
		w.launch(c, spec, env)
	}
}

func (w *worker) launch(c *container, spec *corev1.Container, env map[string]string) {
	var program *kube.Program
	if w.Programs != nil {
		program = w.Programs(w.pod, spec)
	}
	waits := program != nil && program.Await != nil
	if !waits {
		w.setDue(c, program)
	}
	if program == nil {
		return
	}
	p := &process{idle: idle{w}, spec: spec, env: env, program: program, waiting: waits}
	c.runner = p
	if code := p.call(program.Start); code != 0 {
		w.exit(c, code)
	}
}

// setDue sets when a container that has just started will end.
func (w *worker) setDue(c *container, program *kube.Program) {
	switch {
	case program != nil && program.Duration > 0:
		c.due = w.Now().Add(program.Duration)
	case c.sidecar:
	case c.init:
		c.due = w.Now()
	case w.pod.Spec.RestartPolicy != corev1.RestartPolicyAlways:
		c.due = w.Now().Add(w.vary(w.Timing.PodRun))
	}
}

func (w *worker) keepRunning(c *container) {
	spec := c.spec(w.pod)
	switch {
	case !c.crashing && w.faults.TakeEffect(w.pod, kube.FailExit):
		w.exit(c, w.faults.ExitCode(w.pod))
	case spec.Image != c.image && w.pod.Spec.RestartPolicy == corev1.RestartPolicyAlways:
		w.exit(c, 0)
	case c.held || c.due.IsZero() || !w.reached(c.due):
		ready := !c.crashing && (!c.init || c.sidecar) && (!w.staysUnready || w.adopted) &&
			c.runner.probe(c) && !w.faults.TakeEffect(w.pod, kube.FailNotReady)
		if ready != c.status.Ready {
			c.status.Ready, w.changed = ready, true
		}
		if !ready && (spec.LivenessProbe != nil || spec.StartupProbe != nil) && w.faults.Match(w.pod, kube.FailNotReady) {
			w.Unmodelled(w.pod, "no liveness or startup probe restarts a container that is kept unready")
		}
	case c.crashing:
		w.exit(c, c.crashCode)
	default:
		w.exit(c, c.runner.finish())
	}
}

func reasonFor(code int32) string {
	if code == 0 {
		return "Completed"
	}
	return "Error"
}

// exit handles a container that ends by itself.
func (w *worker) exit(c *container, code int32) {
	w.terminate(c, code, reasonFor(code))
	if c.init && !c.sidecar && code == 0 {
		c.initialized, c.status.Ready = true, true
	}
	if !c.restarts(w.pod) {
		return
	}
	if w.Now().Sub(c.startedAt) > 2*lastBackoff {
		c.backoff = 0
	}
	c.backoff = min(max(2*c.backoff, firstBackoff), 2*lastBackoff)
	c.due = w.Now().Add(w.vary(restartAfter))
	w.reached(c.due)
}

func (w *worker) terminate(c *container, code int32, reason string) {
	ended := &corev1.ContainerStateTerminated{
		ExitCode: code, Reason: reason, ContainerID: c.status.ContainerID,
		StartedAt: c.status.State.Running.StartedAt, FinishedAt: w.Timestamp(),
	}
	if message := c.runner.kill("its kubelet ended it"); code != exitUnknown {
		ended.Message = message
	}
	c.status.State, c.status.Ready, c.status.Started = corev1.ContainerState{Terminated: ended}, false, new(false)
	c.runner, c.due, c.held, w.changed = idle{w}, time.Time{}, false, true
}
