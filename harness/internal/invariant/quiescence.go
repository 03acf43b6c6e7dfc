package invariant

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/harness/internal/routine"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// settleTime is how long the controller has to go quiet after an outside change.
	settleTime = 2 * time.Minute
	// More than loopLimit reconciles of one object in loopWindow are a tight
	// loop. A retry every five seconds, as kubectl drain's, is not.
	loopWindow = time.Minute
	loopLimit  = 15
	// Writes within burstTime of the first are one reaction.
	burstTime = 5 * time.Second
	// maxRepeats is how many reactions that do nothing new are a violation.
	maxRepeats = 2
	// A reconcile that starts within wakeTime of a change may have been woken by it.
	wakeTime = 100 * time.Millisecond
)

// watchQuiet is Quiescence: once nothing else has changed for a while, the
// controller stops changing objects, and does not reconcile in a tight loop.
//
// A controller may still act when a timer of its own runs out, such as a
// deadline. What sets churn apart is that it changes only timestamps, or
// changes the same fields again and again.
func watchQuiet(run Run) {
	w := &quiet{
		run: run, running: map[int64]target{}, excused: map[int64]bool{}, requeues: map[target]time.Time{},
		renewals: newRenewals(run), laps: map[int64]*lap{}, resources: map[schema.GroupKind]int{},
	}
	run.OnChange(schema.GroupKind{}, w.changed)
	run.OnEvent(w.happened)
	run.Standing("the controller goes quiet")
}

type quiet struct {
	run     Run
	started bool
	// since is the time of the last outside change.
	since   time.Time
	running map[int64]target
	// excused are the running reconciles that try an eviction, make or answer a renewal, or answer a CronJob.
	excused  map[int64]bool
	renewals *renewals
	// requeues are the periodic looks that the controller has asked for.
	requeues map[target]time.Time
	// laps has an entry for each running burst of a binary's calls, and resources counts the custom resources of each kind.
	laps      map[int64]*lap
	resources map[schema.GroupKind]int
	// stretch is nil until the controller does something after it should have settled.
	stretch *stretch
	probing bool

	// Other people's CronJobs never stop, so their changes do not end a stretch. Each allows one reaction instead.
	routine routine.Tracker
	// ticked is the time of their last change, and answered that of the first write after one.
	ticked, answered time.Time
}

type target struct {
	controller string
	request    reconcile.Request
}

type stretch struct {
	reconciles map[target][]time.Time
	looks      map[look][]time.Time
	// touched holds each object and field written so far.
	touched map[string]bool
	burst   *burst
	repeats int
}

type burst struct {
	first  *kube.Change
	fields []string
	news   bool
}

func (w *quiet) disturb() {
	w.since, w.stretch = w.run.Now(), nil
	w.renewals.forget()
	if w.started && !w.probing {
		w.probing = true
		w.run.After(settleTime+loopWindow, w.probe)
	}
}

// probe marks the invariant as tested once a quiet stretch has outlasted the idle requeue.
func (w *quiet) probe() {
	now, settled := w.run.Now(), w.since.Add(settleTime)
	until := settled.Add(loopWindow)
	if w.stretch == nil {
		var next time.Time
		for _, at := range w.requeues {
			if at.After(now) && (next.IsZero() || at.Before(next)) {
				next = at
			}
		}
		if next.After(until) {
			until = next.Add(time.Second)
		}
	}
	switch {
	case now.Before(until):
		w.run.After(until.Sub(now), w.probe)
	case w.run.Blinded():
		w.probing = false
	default:
		if w.run.Tested(); w.run.Operator().Packaged != nil {
			w.run.Note("Whether the controller reconciles in a loop that makes no call was not judged, since a binary shows only its calls.")
		}
	}
}

// settled returns the quiet stretch, if the controller should have gone quiet by now.
func (w *quiet) settled() *stretch {
	if !w.started || w.run.Now().Sub(w.since) < settleTime || w.run.Blinded() {
		return nil
	}
	if w.stretch == nil {
		w.stretch = &stretch{reconciles: map[target][]time.Time{}, looks: map[look][]time.Time{}, touched: map[string]bool{}}
	}
	return w.stretch
}

func (w *quiet) happened(event kube.Event) {
	switch e := event.(type) {
	case *kube.TimeZero:
		w.started = true
		w.disturb()
	case *kube.Step, *kube.Fault, *kube.Effect, *kube.ControllerState:
		w.disturb()
	case *kube.ReconcileStart:
		w.running[e.ID] = target{e.Controller, e.Request}
		if w.renewals.woke(w.running[e.ID]) || w.run.Now().Sub(w.ticked) <= wakeTime {
			w.excused[e.ID] = true
		}
		if e.Inferred {
			w.laps[e.ID] = &lap{process: e.Controller, began: w.run.Now()}
		}
	case *kube.Call:
		if e.Request.Subresource == "eviction" && !e.Request.DryRun && e.Request.Reconcile != 0 {
			w.excused[e.Request.Reconcile] = true
		}
		w.called(&e.Request)
	case *kube.ReconcileEnd:
		t := w.running[e.ID]
		w.requeues[t] = w.run.Now().Add(e.Result.RequeueAfter)
		if w.laps[e.ID] != nil {
			w.endLap(e.ID)
		} else if s := w.settled(); s != nil && !w.excused[e.ID] {
			w.reconciled(s, t)
		}
		delete(w.laps, e.ID)
		delete(w.running, e.ID)
		delete(w.excused, e.ID)
	}
}

// lastMinute adds a time, and drops those from before the window.
func lastMinute(times []time.Time, now time.Time) []time.Time {
	times = append(times, now)
	for now.Sub(times[0]) >= loopWindow {
		times = times[1:]
	}
	return times
}

// isLoop tells a loop, which keeps going, from a flurry that a timer of the controller's own sets off.
func isLoop(times []time.Time, limit int) bool {
	return len(times) > limit && (times[len(times)-1].Sub(times[0]) >= loopWindow/2 || len(times) > 100*limit)
}

func (w *quiet) reconciled(s *stretch, t target) {
	times := lastMinute(s.reconciles[t], w.run.Now())
	if isLoop(times, loopLimit) {
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("Controller %s reconciles %s in a tight loop, more than %d times a minute, though nothing else has changed for over %s.",
				t.controller, strings.TrimPrefix(t.request.String(), "/"), loopLimit, settleTime),
			Cause: "tight loop",
		})
		times = nil
	}
	s.reconciles[t] = times
}

func (w *quiet) changed(c *kube.Change) {
	if kube.IsEventOrLease(c.Key.Kind) {
		return
	}
	w.countResource(c)
	now := w.run.Now()
	if w.routine.Observe(c) == routine.Others {
		w.ticked = now
		return
	}
	if c.Actor != kube.ActorController {
		w.disturb()
		return
	}
	if w.ticked.After(w.answered) {
		w.answered = now
	}
	s := w.settled()
	if s == nil {
		return
	}
	if w.renewals.allow(c) {
		if c.Reconcile != 0 {
			w.excused[c.Reconcile] = true
		}
		return
	}
	if now.Sub(w.answered) < burstTime {
		return
	}
	fields, onlyTimes := edit(c)
	if onlyTimes {
		w.churn(c, fields, "only a timestamp changes")
		return
	}
	if s.burst == nil {
		s.burst = &burst{first: c, fields: fields}
		w.run.After(burstTime, func() { w.endBurst(s) })
	}
	name := c.Key
	if c.New != nil && c.Old == nil && c.New.GetGenerateName() != "" {
		name.Name = c.New.GetGenerateName()
	}
	for _, field := range fields {
		if id := name.String() + " " + field; !s.touched[id] {
			s.touched[id], s.burst.news = true, true
		}
	}
}

func (w *quiet) endBurst(s *stretch) {
	b := s.burst
	s.burst = nil
	// A write that got an answer from outside was work, and ended the stretch.
	if b.news || s != w.stretch {
		return
	}
	if s.repeats++; s.repeats >= maxRepeats {
		w.churn(b.first, b.fields, "it writes the same fields again and again")
	}
}

func (w *quiet) churn(c *kube.Change, fields []string, how string) {
	w.run.Fail(plugin.Finding{
		Message: fmt.Sprintf("The controller keeps changing %s, though nothing else has changed for over %s: %s (%s).",
			c.Key, settleTime, how, listed(fields)),
		Cause:   "keeps writing " + c.Key.Kind.Kind,
		Objects: []kube.Key{c.Key},
	})
}
