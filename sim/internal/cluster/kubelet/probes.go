package kubelet

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (b *binary) startProbes() {
	began := b.w.Now()
	rest := func() {
		b.started, b.ready = true, b.spec.ReadinessProbe == nil
		b.follow(b.spec.LivenessProbe, began, func(alive bool) bool { return alive || b.restart(b.spec.LivenessProbe) })
		b.follow(b.spec.ReadinessProbe, began, func(ready bool) bool {
			if ready != b.ready {
				b.ready = ready
				b.w.wake()
			}
			return true
		})
	}
	if b.spec.StartupProbe == nil {
		rest()
		return
	}
	b.follow(b.spec.StartupProbe, began, func(started bool) bool {
		if !started {
			return b.restart(b.spec.StartupProbe)
		}
		rest()
		b.w.wake()
		return false
	})
}

// follow runs a probe periodically, if it is not nil. It passes each result that
// has met its threshold to found, until found returns false.
func (b *binary) follow(probe *corev1.Probe, began time.Time, found func(passed bool) (more bool)) {
	if probe == nil {
		return
	}
	var (
		w      = b.w
		last   bool
		streak int32
		run    func()
	)
	run = func() {
		if b.stopping {
			return
		}
		next := w.Now().Add(model.Seconds(probe.PeriodSeconds))
		if w.paused != nil {
			w.After(next.Sub(w.Now()), run)
			return
		}
		b.container.Probe(probe, func(err error) {
			if w.paused != nil {
				// The kubelet is frozen too, so it ignores the result.
				w.After(next.Sub(w.Now()), run)
				return
			}
			passed, threshold := err == nil, probe.FailureThreshold
			if passed {
				threshold = probe.SuccessThreshold
			}
			if streak++; passed != last {
				last, streak = passed, 1
			}
			if !b.stopping && (streak < threshold || found(passed)) {
				w.After(next.Sub(w.Now()), run)
			}
		})
	}
	w.After(max(began.Add(model.Seconds(probe.InitialDelaySeconds)).Sub(w.Now()), 0)+kube.Vary(w.Rand("probes"), time.Second), run)
}

// restart begins to stop a container that has failed a probe. It returns false, to end the probing.
func (b *binary) restart(probe *corev1.Probe) (more bool) {
	w := b.w
	b.stopping, b.killAt = true, w.Now().Add(model.Seconds(*cmp.Or(probe.TerminationGracePeriodSeconds, w.pod.Spec.TerminationGracePeriodSeconds, new(int64))))
	b.container.Terminate(kube.StoppedByProbe)
	w.wake()
	return false
}
