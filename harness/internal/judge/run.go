package judge

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/internal/invariant"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// A run keeps this many findings of one invariant for each cause, and in all. The first finding about each subject is kept
// beyond these limits, since a subject without a finding is taken to be sound.
const (
	maxPerCause     = 5
	maxPerInvariant = 25
)

// maxLosses only bounds an invariant that reports one at every commit.
const maxLosses = 1000

// run implements invariant.Run for one invariant.
type run struct {
	kube.Reader
	judge   *Judge
	name    string
	tested  bool
	dropped int
}

var _ invariant.Run = (*run)(nil)

func (j *Judge) newRun(name string) *run {
	r := &run{Reader: &j.world, judge: j, name: name}
	j.runs = append(j.runs, r)
	return r
}

func (r *run) Scenario() *scenario.Scenario { return r.judge.config.Scenario }
func (r *run) Operator() *plugin.Operator   { return r.judge.config.Operator }
func (r *run) Now() time.Time               { return r.judge.now }
func (r *run) ControllerHindered() bool     { return r.judge.goals.controllerHindered() }
func (r *run) Tested()                      { r.tested = r.tested || r.judge.started }

func (r *run) OnChange(kind schema.GroupKind, f func(*kube.Change)) {
	if kind.Empty() {
		r.judge.onChange = append(r.judge.onChange, f)
	} else {
		r.judge.onKind[kind] = append(r.judge.onKind[kind], f)
	}
}

func (r *run) OnEvent(f func(kube.Event)) { r.judge.onEvent = append(r.judge.onEvent, f) }

func (r *run) After(d time.Duration, f func()) func() { return r.judge.timers.after(d, f) }

func (r *run) Await(goal plugin.Goal) func() { return r.judge.goals.await(goal) }

func (r *run) NoteIfHindered(name string) {
	r.judge.goals.untimed = append(r.judge.goals.untimed, name)
}

func (r *run) Blames(unsafe func(kube.Reader) bool) bool {
	j := r.judge
	return j.write != nil && j.write.Actor == kube.ActorController &&
		unsafeThroughout(&j.world, j.write, j.history.during(j.write.Origin), unsafe)
}

func (r *run) Began() time.Time {
	j := r.judge
	by := kube.Origin{Reconcile: j.reconcile}
	if j.write != nil {
		by = j.write.Origin
	}
	return j.history.began(by, j.now)
}

func (r *run) Note(text string) {
	if notes := &r.judge.findings.Notes; !slices.Contains(*notes, text) {
		*notes = append(*notes, text)
	}
}

func (r *run) Foreseeable(unsafe func(kube.Reader) bool) bool {
	j := r.judge
	return unsafeThroughout(&j.world, j.write, j.history.since(j.now.Add(-invariant.Notice)), unsafe)
}

func (r *run) InconclusiveIf(f func() string) {
	r.judge.inconclusiveChecks = append(r.judge.inconclusiveChecks, f)
}

func (r *run) AtEnd(f func()) { r.judge.atEnd = append(r.judge.atEnd, f) }

func (r *run) Failf(format string, args ...any) {
	r.Fail(plugin.Finding{Message: fmt.Sprintf(format, args...)})
}

func (r *run) Fail(f plugin.Finding) {
	if r.judge.started {
		r.FailAlways(f)
	}
}

func (r *run) FailAlways(f plugin.Finding) { r.Suspect(f)() }

func (r *run) FailAt(at time.Time, f plugin.Finding) { r.suspect(f, r.stampAt(at, f))() }

func (r *run) Suspect(f plugin.Finding) func() { return r.suspect(f, r.stamp(f)) }

func (r *run) suspect(f plugin.Finding, v trace.Violation) func() {
	return func() {
		if r.tested = true; r.shouldRecord(f) {
			found := &r.judge.findings.Violations
			at := len(*found)
			for at > 0 && (*found)[at-1].AtSeconds > v.AtSeconds {
				at--
			}
			*found = slices.Insert(*found, at, v)
		}
	}
}

func (r *run) RecordLoss(f plugin.Finding) { r.recordLoss(r.stamp(f)) }

func (r *run) RecordLossAt(at time.Time, f plugin.Finding) { r.recordLoss(r.stampAt(at, f)) }

// recordLoss records a loss, which is harm that was not the controller's doing. A loss with the same message as an
// earlier one is kept, since it is a separate outage.
func (r *run) recordLoss(v trace.Violation) {
	losses := &r.judge.findings.Losses
	switch {
	case !r.judge.started:
	case slices.ContainsFunc(*losses, func(l trace.Violation) bool { return l.AtSeconds == v.AtSeconds && l.Message == v.Message }):
	case len(*losses) >= maxLosses:
		r.dropped++
	default:
		*losses = append(*losses, v)
	}
}

// shouldRecord is false for a duplicate violation, and for one beyond the limits.
func (r *run) shouldRecord(f plugin.Finding) bool {
	all, alike, newSubject := 0, 0, f.Subject != ""
	for i := range r.judge.findings.Violations {
		if v := &r.judge.findings.Violations[i]; v.Invariant == r.name {
			if v.Message == f.Message {
				return false
			}
			all++
			if v.Cause == f.Cause {
				alike++
				newSubject = newSubject && v.Subject != f.Subject
			}
		}
	}
	// Expectations have no limit, since a scenario has few and its author wants to see each failure.
	if r.name != trace.Expect && !newSubject && (alike >= maxPerCause || all >= maxPerInvariant) {
		r.dropped++
		return false
	}
	return true
}

// stampAt is for a finding that the event being observed did not cause.
func (r *run) stampAt(at time.Time, f plugin.Finding) trace.Violation {
	v := r.stamp(f)
	v.AtSeconds, v.Revision, v.Reconcile = max(at.Sub(r.judge.zero), 0).Seconds(), 0, 0
	return v
}

func (r *run) stamp(f plugin.Finding) trace.Violation {
	j := r.judge
	v := trace.Violation{Invariant: r.name, Message: f.Message, Cause: f.Cause, Subject: f.Subject, Details: slices.Clone(f.Details), Mismatches: slices.Clone(f.Mismatches)}
	if j.started {
		v.AtSeconds = j.now.Sub(j.zero).Seconds()
	}
	if j.write != nil {
		v.Revision = j.write.Revision
	}
	v.Reconcile = j.reconcile
	for _, key := range f.Objects {
		v.Objects = append(v.Objects, key.String())
	}
	return v
}
