package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

// runner is what runs in a container: nothing, a Program or a binary.
type runner interface {
	// advance brings the runner up to the current time. It may end the container.
	advance(*container)
	// probe reports whether it is ready.
	probe(*container) bool
	// finish is called when the container's time is up, and returns its exit code.
	finish() int32
	// signal says that the pod is stopping, with SIGTERM due at the given time. It returns true if the
	// kubelet must wait for the runner to exit. Otherwise the container takes Timing.PodStop.
	signal(c *container, at time.Time) (awaited bool)
	// kill ends it, if it has not ended, and returns its termination message.
	kill(why string) string
}

// idle is the runner of an image that is not run. It only passes time.
type idle struct{ w *worker }

func (idle) advance(*container)                {}
func (idle) finish() int32                     { return 0 }
func (idle) signal(*container, time.Time) bool { return false }
func (idle) kill(string) string                { return "" }

func (i idle) probe(c *container) bool {
	return c.status.Ready || i.w.reached(c.startedAt.Add(probeDelay(c.spec(i.w.pod))))
}

// probeDelay is how long after its start a container is first found ready.
func probeDelay(spec *corev1.Container) (d time.Duration) {
	for _, probe := range []*corev1.Probe{spec.StartupProbe, spec.ReadinessProbe} {
		if probe != nil {
			d = max(d, model.Seconds(probe.InitialDelaySeconds), time.Second)
		}
	}
	if hooks := spec.Lifecycle; hooks != nil && hooks.PostStart != nil {
		hook, _ := sleeps(hooks.PostStart)
		d = max(d, hook)
	}
	return d
}

// killAll kills a pod's binaries when its kubelet cannot stop them in the usual way.
func (w *worker) killAll(why string) {
	for i := range w.containers {
		w.containers[i].runner.kill(why)
	}
}
