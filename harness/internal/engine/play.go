package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	realQuietTime = 5 * time.Second
	// A real run waits for a requeue of up to this long. Longer requeues are taken to be periodic polls.
	maxAwaitedRequeue = time.Minute
	// A binary's requeues are not visible, so a real run waits long enough for the common ones of up to 30 s.
	binaryQuietTime = 35 * time.Second
	// A run may stop early after idleTime without a change. That is longer than a kubelet's back-off, and than the common
	// poll of five minutes.
	idleTime = 5*time.Minute + 30*time.Second
	idlePoll = time.Minute
)

// play runs the scenario to its end. On a real cluster it stops once every expectation is met and nothing is changing.
func (r *run) play() error {
	c, end := r.cluster, r.zero.Add(r.Scenario.RunFor())
	if r.Watch != nil && r.Watch.Until != nil {
		return cmp.Or(r.advance(r.zero.Add(*r.Watch.Until)), fmt.Errorf("%w at %s, as asked", errStopped, r.Watch.Until))
	}
	if c.Virtual() {
		return r.simulate(end)
	}
	for now := c.Now(); now.Before(end); now = c.Now() {
		if r.isQuiet(now) && len(r.steps.unfired()) == 0 && !r.executor.Busy() && r.liveJudge.Met(now) {
			return nil
		}
		if err := r.advance(now.Add(min(time.Second, end.Sub(now)))); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) simulate(end time.Time) error {
	for now := r.cluster.Now(); r.StopWhenIdle && now.Before(end); now = r.cluster.Now() {
		if r.canStopEarly(now) && (r.mayStopAt == nil || r.mayStopAt(r.judge.World())) {
			return nil
		}
		if err := r.advance(now.Add(min(idlePoll, end.Sub(now)))); err != nil {
			return err
		}
	}
	return r.advance(end)
}

func (r *run) canStopEarly(now time.Time) bool {
	pending := slices.ContainsFunc(r.steps.states, func(c *stepState) bool {
		return r.steps.waits(c.id) || !c.fired && (c.triggered || c.step.Edits()) || c.fired && now.Sub(c.firedAt) < idleTime
	})
	return !pending && now.Sub(r.activity.change) >= idleTime && now.Sub(r.activity.lastFault) >= idleTime &&
		!r.executor.Busy() && !r.counters.down && !r.judge.Violated() && r.judge.Met(now)
}

func (r *run) isQuiet(now time.Time) bool {
	unchangedFor := min(now.Sub(r.activity.change), now.Sub(r.zero))
	if replicas := r.cluster.Replicas(); replicas != nil && (min(unchangedFor, now.Sub(r.work.stateChanged)) < binaryQuietTime || replicas.Unready() != nil) {
		return false
	}
	return unchangedFor >= realQuietTime && (unchangedFor >= r.settleTime() || !r.inTransition()) && r.work.isIdle(now, r.activity.change)
}

// controllerWork tracks the controller's running reconciles and pending requeues.
type controllerWork struct {
	last time.Time
	// stateChanged is when the controller last went up or down.
	stateChanged time.Time
	running      map[int64]reconcileKey
	requeues     map[reconcileKey]requeue
}

type reconcileKey struct {
	controller string
	request    reconcile.Request
}

type requeue struct{ asked, due time.Time }

func (w *controllerWork) observe(e kube.Event) {
	switch e := e.(type) {
	case *kube.ControllerState:
		*w = controllerWork{last: e.At, stateChanged: e.At, running: map[int64]reconcileKey{}, requeues: map[reconcileKey]requeue{}}
	case *kube.ReconcileStart:
		if e.Inferred {
			return
		}
		w.running[e.ID] = reconcileKey{e.Controller, e.Request}
		delete(w.requeues, w.running[e.ID])
	case *kube.ReconcileEnd:
		// If a binary's burst of calls changed nothing and did not fail, it was only a poll.
		if _, reported := w.running[e.ID]; !reported && e.Err == nil {
			return
		}
		if after := e.Result.RequeueAfter; after > 0 && after <= maxAwaitedRequeue {
			w.requeues[w.running[e.ID]] = requeue{e.At, e.At.Add(after)}
		}
		delete(w.running, e.ID)
		w.last = e.At
	}
}

// isIdle is false while a requeue that followed the last change is pending. A requeue that was asked for later is a
// poll by a controller that already found nothing to do.
func (w *controllerWork) isIdle(now, lastChange time.Time) bool {
	for _, r := range w.requeues {
		if r.asked.Sub(lastChange) < realQuietTime && now.Sub(r.due) < realQuietTime {
			return false
		}
	}
	return len(w.running) == 0 && now.Sub(w.last) >= realQuietTime
}
