package invariant

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// This file is how Quiescence finds a tight loop in a binary, which shows only its calls.

// lapTime is how long calls about one object count as one look at it. A loop may never end its burst.
const lapTime = 400 * time.Millisecond

// lap holds the objects that a burst has lately made calls about.
type lap struct {
	process string
	began   time.Time
	keys    []kube.Key
}

type look struct {
	process string
	key     kube.Key
}

func (w *quiet) called(req *kube.Request) {
	l := w.laps[req.Reconcile]
	if l == nil {
		return
	}
	if w.run.Now().Sub(l.began) >= lapTime {
		w.endLap(req.Reconcile)
	}
	if !slices.Contains(l.keys, req.Key()) {
		l.keys = append(l.keys, req.Key())
	}
}

func (w *quiet) endLap(burst int64) {
	l, now := w.laps[burst], w.run.Now()
	keys := l.keys
	l.keys, l.began = nil, now
	s := w.settled()
	if s == nil || w.excused[burst] {
		return
	}
	for _, key := range keys {
		at := look{l.process, key}
		times := lastMinute(s.looks[at], now)
		if len(times) > loopLimit {
			if limit := w.limitOf(at); isLoop(times, limit) {
				w.run.Fail(plugin.Finding{
					Message: fmt.Sprintf("The controller makes calls about %s in a tight loop, more than %d times a minute, though nothing else has changed for over %s.",
						key, limit, settleTime),
					Cause: "tight loop", Objects: []kube.Key{key},
				})
				times = nil
			}
		}
		s.looks[at] = times
	}
}

// limitOf allows for the reconciles of every custom resource if the object belongs to none, and for probes that read.
func (w *quiet) limitOf(at look) int {
	limit := loopLimit
	if obj := w.run.Get(at.key); obj == nil || len(obj.GetOwnerReferences()) == 0 && (!isCustom(at.key.Kind) || w.resources[at.key.Kind] < w.allResources()) {
		limit *= max(w.allResources(), 1)
	}
	for _, workload := range w.run.Operator().Packaged.Parts {
		if pod, ok := w.run.Get(kube.Key{Kind: kube.PodKind, Namespace: workload.Key.Namespace, Name: at.process}).(*corev1.Pod); ok {
			return limit + probesPerMinute(pod)
		}
	}
	return limit
}

func (w *quiet) allResources() (n int) {
	for _, count := range w.resources {
		n += count
	}
	return n
}

func (w *quiet) countResource(c *kube.Change) {
	switch {
	case !isSubject(c.Key.Kind):
	case c.Old == nil:
		w.resources[c.Key.Kind]++
	case c.New == nil:
		w.resources[c.Key.Kind]--
	}
}

func probesPerMinute(pod *corev1.Pod) (n int) {
	for i := range pod.Spec.Containers {
		c := &pod.Spec.Containers[i]
		for _, probe := range []*corev1.Probe{c.LivenessProbe, c.ReadinessProbe} {
			if probe != nil {
				n += 60 / int(cmp.Or(probe.PeriodSeconds, 10))
			}
		}
	}
	return n
}
