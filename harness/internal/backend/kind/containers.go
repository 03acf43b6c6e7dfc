package kind

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/sim/kube"
)

// pollInterval is how often a waiting or frozen container is checked.
const pollInterval = time.Second

// container is one run of a container on a machine. A restart makes a new one.
type container struct {
	machines *machines
	machine  *machine
	boot     int
	id       string
	pod      *corev1.Pod
	spec     *corev1.Container
	// finishes is set for a container that exits by itself. ended is set once it has been told to exit, or seen to.
	finishes, ended bool
	message         string
	rebootAsked     bool
	// slowed is set while a fault makes the container use its whole grace period.
	slowed bool
}

func (p *machines) changed(change *kube.Change) {
	pod, ok := change.New.(*corev1.Pod)
	if !ok {
		return
	}
	m := p.byName[pod.Spec.NodeName]
	if m == nil || pod.Namespace == metav1.NamespaceSystem && !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return runsPlaceholder(&c) }) {
		return
	}
	// A node may go down before the kubelet has reported the pod that rebooted it, so binding is what counts.
	before, _ := change.Old.(*corev1.Pod)
	arrived := before == nil || before.Spec.NodeName == ""
	if arrived && slices.ContainsFunc(pod.Spec.Containers, isPrivilegedProgram) || m.privileged != nil && m.privileged.UID == pod.UID {
		m.privileged = pod
	}
	p.host.After(0, func() {
		p.follow(m, pod, pod.Spec.InitContainers, pod.Status.InitContainerStatuses, true)
		p.follow(m, pod, pod.Spec.Containers, pod.Status.ContainerStatuses, false)
	})
}

func isPrivilegedProgram(c corev1.Container) bool {
	return !runsPlaceholder(&c) && c.SecurityContext != nil && ptr.Deref(c.SecurityContext.Privileged, false)
}

func (p *machines) follow(m *machine, pod *corev1.Pod, specs []corev1.Container, statuses []corev1.ContainerStatus, init bool) {
	for i := range specs {
		spec := &specs[i]
		if placeholderName.MatchString(spec.Image) {
			p.addPlaceholders(spec.Image)
		}
		at := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == spec.Name })
		if at < 0 {
			continue
		}
		status := &statuses[at]
		p.check(unrunnable(pod, spec, status))
		p.noteEnd(status.LastTerminationState.Terminated)
		p.noteEnd(status.State.Terminated)
		if known := p.containers[status.ContainerID]; known != nil {
			if known.pod = pod; known.slowed && pod.DeletionTimestamp != nil {
				p.faults.TakeEffect(pod, kube.FailSlowStop)
			}
		} else if status.State.Running != nil {
			c := &container{machines: p, machine: m, boot: m.boot, id: status.ContainerID, pod: pod, spec: spec}
			sidecar := ptr.Deref(spec.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
			c.finishes = !sidecar && (init || pod.Spec.RestartPolicy != corev1.RestartPolicyAlways)
			p.containers[c.id] = c
			c.start(init)
		}
	}
}

// noteEnd records that a container has exited, and reports a static pod that a real program has stopped. A placeholder exits with
// status 0 only on SIGTERM, and the harness marks a container as ended before it replaces the manifest itself.
func (p *machines) noteEnd(end *corev1.ContainerStateTerminated) {
	if end == nil {
		return
	}
	c := p.containers[end.ContainerID]
	if c == nil || !c.alive() {
		return
	}
	c.ended = true
	if m := c.machine; c.static() && runsPlaceholder(c.spec) && end.ExitCode == 0 && m.privileged != nil && m.stillUp(p) {
		p.report(m, m.privileged, kube.EffectRestartStaticPod, staticName(c.pod), nil)
	}
}

// stillUp is false for a machine that is stopping its containers in order to reboot.
func (m *machine) stillUp(p *machines) bool {
	state, _ := m.Exec(p.ctx, nil, "systemctl", "is-system-running") // It fails for each state but "running".
	return slices.Contains([]string{"running", "degraded"}, strings.TrimSpace(string(state)))
}

func (c *container) static() bool {
	_, mirror := c.pod.Annotations[corev1.MirrorPodAnnotationKey]
	return mirror
}

func (c *container) alive() bool { return !c.ended && c.machine.on && c.machine.boot == c.boot }

func (c *container) start(init bool) {
	p := c.machines
	p.applyFaults(c)
	if !runsPlaceholder(c.spec) || !c.alive() {
		return
	}
	var program kube.Program
	if programs := p.spec.Operator.Programs; programs != nil {
		program = ptr.Deref(programs(c.pod, c.spec), program)
	}
	if err := c.call(program.Start); err != nil {
		c.exit(err)
		return
	}
	c.await(&program, init)
}

// await calls a program's Await until it is done, and then starts its running time. It polls,
// because nothing tells the harness when a real kubelet has refreshed a volume.
func (c *container) await(program *kube.Program, init bool) {
	if !c.alive() {
		return
	}
	wait := kube.Wait{Done: true}
	var err error
	if program.Await != nil {
		err = c.call(func(kube.Process) (err error) {
			wait, err = program.Await(process{c})
			return err
		})
	}
	host := c.machines.host
	switch {
	case err != nil:
		c.exit(err)
	case !wait.Done:
		host.After(min(cmp.Or(wait.Within, pollInterval), pollInterval), func() { c.await(program, init) })
	case !c.finishes:
	case program.Duration == 0 && !init:
		host.After(c.machines.spec.Timing.PodRun, func() { c.finish(program.Finish) })
	default:
		host.After(program.Duration, func() { c.finish(program.Finish) })
	}
}

// frozen reports whether something has sent the container's process SIGSTOP, as the operator's guard container does.
func (c *container) frozen() bool {
	return len(c.inside(`sed -n '/^State:.T/p' "/proc/$pid/status"`)) > 0
}

func (c *container) finish(last func(kube.Process) error) {
	stored := c.machines.host.Get(kube.KeyOf(c.pod))
	switch {
	case !c.alive() || stored == nil || stored.GetUID() != c.pod.UID || stored.GetDeletionTimestamp() != nil:
	case c.frozen():
		c.machines.host.After(pollInterval, func() { c.finish(last) })
	case c.machines.faults.TakeEffect(c.pod, kube.FailExit):
		c.exit(injectedExit(c.machines.faults.ExitCode(c.pod)))
	default:
		c.exit(c.call(last))
	}
}

func (c *container) call(step func(kube.Process) error) error {
	if step == nil {
		return nil
	}
	err := step(process{c})
	if c.rebootAsked {
		c.rebootAsked = false
		// The kubelet gets a moment to report how the program ended.
		c.machines.host.After(2*time.Second, func() { c.machines.reboot(c.machine, c.pod) })
	}
	return err
}

func (c *container) exit(err error) {
	status := 0
	if err != nil {
		status, c.message = 1, err.Error()
		var coded interface{ ExitCode() int }
		if errors.As(err, &coded) {
			status = coded.ExitCode()
		}
	}
	c.inside(`printf %s "$2" >"$root/dev/termination-log"; echo "$1" >"$root/dev/quorate-exit"; kill -USR1 "$pid"`, strconv.Itoa(status), c.message)
	c.ended = true
}

// inside runs a script on the node, with $pid and $root set to the container's.
// It returns nothing if the container has gone, which it may at any moment.
func (c *container) inside(script string, args ...string) []byte {
	const prologue = `pid=$(cat "/run/containerd/io.containerd.runtime.v2.task/k8s.io/$1/init.pid" 2>/dev/null) || exit 0; root=/proc/$pid/root; shift; `
	const epilogue = ` || test ! -e "$root/dev"`
	_, id, _ := strings.Cut(c.id, "://")
	output, err := c.machine.Shell(c.machines.ctx, nil, prologue+"{ "+script+"; }"+epilogue, append([]string{id}, args...)...)
	if err != nil && c.machine.stillUp(c.machines) {
		c.machines.check(fmt.Errorf("reaching container %s of %s: %w", c.spec.Name, kube.KeyOf(c.pod), err))
	}
	return output
}
