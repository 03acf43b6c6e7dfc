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

// This file finds tight loops in an operator that runs as a binary, where only the calls can be seen and not the reconciles.

// Calls about one object within callGroupTime count as one reconcile of it. Bursts
// cannot be counted, since a loop may never end its burst.
const callGroupTime = 400 * time.Millisecond

// callGroup holds the objects that a burst has made calls about since began.
type callGroup struct {
	process string
	began   time.Time
	keys    []kube.Key
}

type callTarget struct {
	process string
	key     kube.Key
}

func (w *quiet) called(req *kube.Request) {
	l := w.callGroups[req.Reconcile]
	if l == nil {
		return
	}
	if w.run.Now().Sub(l.began) >= callGroupTime {
		w.endCallGroup(req.Reconcile)
	}
	if !slices.Contains(l.keys, req.Key()) {
		l.keys = append(l.keys, req.Key())
	}
}

func (w *quiet) endCallGroup(burst int64) {
	l, now := w.callGroups[burst], w.run.Now()
	keys := l.keys
	l.keys, l.began = nil, now
	s := w.settled()
	if s == nil || w.excused[burst] {
		return
	}
	for _, key := range keys {
		at := callTarget{l.process, key}
		times := lastMinute(s.callTimes[at], now)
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
		s.callTimes[at] = times
	}
}

// limitOf is how many groups of calls about an object are allowed in a minute. An object that belongs to no single
// custom resource may be read in the reconciles of all of them, and each probe may read it too.
func (w *quiet) limitOf(at callTarget) int {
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
