package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

// binary is the runner of a container whose code really runs.
type binary struct {
	w         *worker
	spec      *corev1.Container
	container kube.Container
	// exit is set once the binary has ended.
	exit *kube.Exit
	// killAt is when the grace period ends for a container that failed a probe.
	killAt time.Time
	// started and ready are what its probes have found.
	started, ready    bool
	stopping, stopped bool
	remounting        bool
}

// runsBinary reports whether the runtime has a binary for a container. A Program takes precedence.
func (w *worker) runsBinary(spec *corev1.Container) bool {
	return w.Runtime != nil && w.Runtime.Runs(spec) && (w.Programs == nil || w.Programs(w.pod, spec) == nil)
}

func (w *worker) startBinary(c *container, spec *corev1.Container, env map[string]string) {
	b := &binary{w: w, spec: spec}
	c.runner = b
	env = w.withServices(env)
	expandAll := func(words []string) (expanded []string) {
		for _, word := range words {
			expanded = append(expanded, expand(word, env))
		}
		return expanded
	}
	if hooks := spec.Lifecycle; hooks != nil && hooks.PostStart != nil {
		w.Unmodelled(w.pod, "the postStart hook of a container whose program runs is not run")
	}
	w.binaries.Put(b, b)
	b.container = w.Runtime.Start(&kube.Launch{
		Pod: w.pod, Container: spec, IP: w.ip, Restarts: c.status.RestartCount, Command: expandAll(spec.Command), Args: expandAll(spec.Args),
		Env: env, Mounts: w.mountsOf(spec, env), Skew: w.skew,
		Exited: func(exit kube.Exit) {
			b.exit = &exit
			b.end()
			w.wake()
		},
	})
	b.startProbes()
}

func (b *binary) end() {
	b.stopping, b.stopped = true, true
	b.w.binaries.Remove(b)
}

func (b *binary) advance(c *container) {
	switch w := b.w; {
	case b.exit != nil:
		if b.exit.Excused {
			c.backoff = 0
		}
		w.exit(c, b.exit.Code)
	case !b.killAt.IsZero() && w.reached(b.killAt):
		w.exit(c, exitKilled)
	case *c.status.Started != b.started:
		c.status.Started, w.changed = new(b.started), true
	}
}

func (b *binary) probe(*container) bool { return b.ready }

// finish is never called, since a binary has no fixed running time.
func (b *binary) finish() int32 { return 0 }

func (b *binary) signal(c *container, at time.Time) bool {
	if b.exit != nil {
		b.w.terminate(c, b.exit.Code, reasonFor(b.exit.Code))
		return false
	}
	if b.stopping = true; b.w.reached(at) {
		b.container.Terminate("its pod is stopping")
	}
	return true
}

func (b *binary) kill(why string) string {
	if b.exit != nil {
		return b.exit.Message
	}
	b.end()
	b.container.Kill(why)
	return ""
}

// remount updates the binary's volumes after the delay of a kubelet's sync, which is up to a minute by default.
func (b *binary) remount() {
	if w := b.w; !b.remounting {
		b.remounting = true
		w.After(w.Timing.PodStart+time.Duration(w.Rand("remounts").Int64N(int64(29*w.Timing.PodStart))), func() {
			if b.remounting = false; !b.stopped {
				b.container.Remount(w.mountsOf(b.spec, nil))
			}
		})
	}
}
