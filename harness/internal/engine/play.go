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
	realQuiet = 5 * time.Second
	// A real run waits for a requeue of up to this long. Longer ones are idle polls.
	awaitedRequeue = time.Minute
	// A binary does not say when it will look again, so the common waits of up to 30 s are sat out.
	binaryQuiet = 35 * time.Second
	// A brisk run is at rest after restTime with no change, which outlasts a kubelet's backoff and the common poll of five minutes.
	restTime = 5*time.Minute + 30*time.Second
	restPoll = time.Minute
)

// play runs the scenario to its end. A real cluster stops once all is met and quiet.
func (r *run) play() error {
	c, end := r.cluster, r.zero.Add(r.Scenario.RunFor())
	if r.Watch != nil && r.Watch.Until != nil {
		return cmp.Or(r.advance(r.zero.Add(*r.Watch.Until)), fmt.Errorf("%w at %s, as asked", errStopped, r.Watch.Until))
	}
	if c.Virtual() {
		return r.simulate(end)
	}
	for now := c.Now(); now.Before(end); now = c.Now() {
		if r.isQuiet(now) && len(r.steps.unfired()) == 0 && !r.stage.Busy() && r.liveJudge.Met(now) {
			return nil
		}
		if err := r.advance(now.Add(min(time.Second, end.Sub(now)))); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) simulate(end time.Time) error {
	for now := r.cluster.Now(); r.Brisk && now.Before(end); now = r.cluster.Now() {
		if r.isAtRest(now) && (r.restsWell == nil || r.restsWell(r.judge.World())) {
			return nil
		}
		if err := r.advance(now.Add(min(restPoll, end.Sub(now)))); err != nil {
			return err
		}
	}
	return r.advance(end)
}

func (r *run) isAtRest(now time.Time) bool {
	pending := slices.ContainsFunc(r.steps.cues, func(c *cue) bool {
		return r.steps.waits(c.id) || !c.fired && (c.triggered || c.step.Edits()) || c.fired && now.Sub(c.firedAt) < restTime
	})
	return !pending && now.Sub(r.activity.change) >= restTime && now.Sub(r.activity.upset) >= restTime &&
		!r.stage.Busy() && !r.tally.down && !r.judge.Violated() && r.judge.Met(now)
}

func (r *run) isQuiet(now time.Time) bool {
	still := min(now.Sub(r.activity.change), now.Sub(r.zero))
	if replicas := r.cluster.Replicas(); replicas != nil && (min(still, now.Sub(r.work.stateChanged)) < binaryQuiet || replicas.Unready() != nil) {
		return false
	}
	return still >= realQuiet && (still >= r.longSilence() || !r.underWay()) && r.work.isIdle(now, r.activity.change)
}

// work is what the controller is doing, and has promised to do.
type work struct {
	last time.Time
	// stateChanged is when it last went up or down.
	stateChanged time.Time
	running      map[int64]subject
	requeues     map[subject]requeue
}

type subject struct {
	controller string
	request    reconcile.Request
}

type requeue struct{ asked, due time.Time }

func (w *work) observe(e kube.Event) {
	switch e := e.(type) {
	case *kube.ControllerState:
		*w = work{last: e.At, stateChanged: e.At, running: map[int64]subject{}, requeues: map[subject]requeue{}}
	case *kube.ReconcileStart:
		if e.Inferred {
			return
		}
		w.running[e.ID] = subject{e.Controller, e.Request}
		delete(w.requeues, w.running[e.ID])
	case *kube.ReconcileEnd:
		// A binary's burst that changed nothing and did not fail is a poll.
		if _, reported := w.running[e.ID]; !reported && e.Err == nil {
			return
		}
		if after := e.Result.RequeueAfter; after > 0 && after <= awaitedRequeue {
			w.requeues[w.running[e.ID]] = requeue{e.At, e.At.Add(after)}
		}
		delete(w.running, e.ID)
		w.last = e.At
	}
}

// isIdle waits for the requeues that the last change gave rise to. One that is
// asked for later is a poll that has already found nothing to do.
func (w *work) isIdle(now, lastChange time.Time) bool {
	for _, r := range w.requeues {
		if r.asked.Sub(lastChange) < realQuiet && now.Sub(r.due) < realQuiet {
			return false
		}
	}
	return len(w.running) == 0 && now.Sub(w.last) >= realQuiet
}
