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
	// Writes within reactionTime of the first are one reaction.
	reactionTime = 5 * time.Second
	// maxRepeats reactions that begin with one object, and only write the same fields again, are a violation.
	// Many objects that each reach a second deadline are not.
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
		renewals: newRenewals(run), callGroups: map[int64]*callGroup{}, resources: map[schema.GroupKind]int{},
	}
	onObjectChange(run, w.changed)
	run.OnEvent(w.happened)
	run.NoteIfHindered("the controller goes quiet")
}

type quiet struct {
	run     Run
	started bool
	// since is the time of the last outside change.
	since   time.Time
	running map[int64]target
	// excused holds the running reconciles that do not count towards a loop: those that try
	// an eviction, make a renewal, or react to a renewal or a CronJob.
	excused  map[int64]bool
	renewals *renewals
	// requeues holds when the controller has asked for each request to be reconciled again.
	requeues map[target]time.Time
	// callGroups has an entry for each running burst of a binary's calls. Resources counts the custom resources of each kind.
	callGroups map[int64]*callGroup
	resources  map[schema.GroupKind]int
	// period is nil until the controller does something after it should have gone quiet.
	period           *quietPeriod
	checkingCoverage bool

	// Other people's CronJobs never stop, so their changes do not end a quiet period. The controller may react once to each.
	routine routine.Tracker
	// cronChanged is the time of their last change, and cronAnswered that of the controller's first write after it.
	cronChanged, cronAnswered time.Time
}

type target struct {
	controller string
	request    reconcile.Request
}

// quietPeriod is what the controller has done since it should have gone quiet.
type quietPeriod struct {
	reconciles map[target][]time.Time
	callTimes  map[callTarget][]time.Time
	// touched holds each object and field written so far.
	touched  map[string]bool
	reaction *reaction
	repeats  map[kube.Key]int
}

// reaction is the writes that follow one another within reactionTime.
type reaction struct {
	first       *kube.Change
	fields      []string
	hasNewField bool
}

func (w *quiet) outsideChange() {
	w.since, w.period = w.run.Now(), nil
	w.renewals.forget()
	if w.started && !w.checkingCoverage {
		w.checkingCoverage = true
		w.run.After(settleTime+loopWindow, w.checkCoverage)
	}
}

// checkCoverage marks the invariant as tested once a quiet period has lasted beyond the controller's next periodic reconcile.
func (w *quiet) checkCoverage() {
	now, settled := w.run.Now(), w.since.Add(settleTime)
	until := settled.Add(loopWindow)
	if w.period == nil {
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
		w.run.After(until.Sub(now), w.checkCoverage)
	case w.run.ControllerHindered():
		w.checkingCoverage = false
	default:
		if w.run.Tested(); w.run.Operator().Packaged != nil {
			w.run.Note("Whether the controller reconciles in a loop that makes no call was not judged, since a binary shows only its calls.")
		}
	}
}

// settled returns the current quiet period, or nil if the controller need not be quiet yet.
func (w *quiet) settled() *quietPeriod {
	if !w.started || w.run.Now().Sub(w.since) < settleTime || w.run.ControllerHindered() {
		return nil
	}
	if w.period == nil {
		w.period = &quietPeriod{reconciles: map[target][]time.Time{}, callTimes: map[callTarget][]time.Time{}, touched: map[string]bool{}, repeats: map[kube.Key]int{}}
	}
	return w.period
}

func (w *quiet) happened(event kube.Event) {
	switch e := event.(type) {
	case *kube.TimeZero:
		w.started = true
		w.outsideChange()
	case *kube.Step, *kube.Fault, *kube.Effect, *kube.ControllerState:
		w.outsideChange()
	case *kube.ReconcileStart:
		w.running[e.ID] = target{e.Controller, e.Request}
		if w.renewals.woke(w.running[e.ID]) || w.run.Now().Sub(w.cronChanged) <= wakeTime {
			w.excused[e.ID] = true
		}
		if e.Inferred {
			w.callGroups[e.ID] = &callGroup{process: e.Controller, began: w.run.Now()}
		}
	case *kube.Call:
		if e.Request.Subresource == "eviction" && !e.Request.DryRun && e.Request.Reconcile != 0 {
			w.excused[e.Request.Reconcile] = true
		}
		w.called(&e.Request)
	case *kube.ReconcileEnd:
		t := w.running[e.ID]
		w.requeues[t] = w.run.Now().Add(e.Result.RequeueAfter)
		if w.callGroups[e.ID] != nil {
			w.endCallGroup(e.ID)
		} else if s := w.settled(); s != nil && !w.excused[e.ID] {
			w.reconciled(s, t)
		}
		delete(w.callGroups, e.ID)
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

// isLoop tells a loop that keeps going from a short run of reconciles, such as the controller's own timer may cause.
func isLoop(times []time.Time, limit int) bool {
	return len(times) > limit && (times[len(times)-1].Sub(times[0]) >= loopWindow/2 || len(times) > 100*limit)
}

func (w *quiet) reconciled(s *quietPeriod, t target) {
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
	w.countResource(c)
	now := w.run.Now()
	if w.routine.Observe(c) == routine.Others {
		w.cronChanged = now
		return
	}
	if c.Actor != kube.ActorController {
		w.outsideChange()
		return
	}
	if w.cronChanged.After(w.cronAnswered) {
		w.cronAnswered = now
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
	if now.Sub(w.cronAnswered) < reactionTime {
		return
	}
	fields, onlyTimes := changedFields(c)
	if onlyTimes {
		w.failForChurn(c, fields, "only a timestamp changes")
		return
	}
	if s.reaction == nil {
		s.reaction = &reaction{first: c, fields: fields}
		w.run.After(reactionTime, func() { w.endReaction(s) })
	}
	for _, field := range fields {
		if id := stableKey(c).String() + " " + field; !s.touched[id] {
			s.touched[id], s.reaction.hasNewField = true, true
		}
	}
}

// stableKey is the same for objects that are created from one generateName.
func stableKey(c *kube.Change) kube.Key {
	key := c.Key
	if c.New != nil && c.Old == nil && c.New.GetGenerateName() != "" {
		key.Name = c.New.GetGenerateName()
	}
	return key
}

func (w *quiet) endReaction(s *quietPeriod) {
	b := s.reaction
	s.reaction = nil
	// If something else reacted to the write, it was real work, and the quiet period has ended.
	if b.hasNewField || s != w.period {
		return
	}
	key := stableKey(b.first)
	if s.repeats[key]++; s.repeats[key] >= maxRepeats {
		w.failForChurn(b.first, b.fields, "it writes the same fields again and again")
	}
}

func (w *quiet) failForChurn(c *kube.Change, fields []string, how string) {
	w.run.Fail(plugin.Finding{
		Message: fmt.Sprintf("The controller keeps changing %s, though nothing else has changed for over %s: %s (%s).",
			c.Key, settleTime, how, listed(fields)),
		Cause:   "keeps writing " + c.Key.Kind.Kind,
		Objects: []kube.Key{c.Key},
	})
}
