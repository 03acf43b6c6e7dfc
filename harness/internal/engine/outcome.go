package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/fault"
	"github.com/quorate-dev/quorate/harness/internal/private"
	"github.com/quorate-dev/quorate/harness/internal/record"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/harness/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Outcome is a finished run.
type Outcome struct {
	// Result may be amended until Trace is called.
	Result trace.Result
	// World is the final state, or nil if the run hung or never began.
	World *kube.Store
	// Zero is time zero.
	Zero time.Time
	// Unfired are the indexes of the steps that never fired.
	Unfired []int
	// EditOrder is equal for two runs of a story if its steps changed each object in the same order.
	EditOrder string

	scenario *scenario.Scenario
	private  private.Values
	recorder *record.Recorder
	marks    []mark
	virtual  bool
	// ended is set when the run lasted as long as it was meant to.
	ended bool
	// doubt is why it would have no verdict if it had violated nothing.
	doubt string
}

// Gaps are the notes on what a real cluster would have acted on, and the simulated one only stored.
func (o *Outcome) Gaps() []string {
	return slices.DeleteFunc(slices.Clone(o.Result.Notes), func(note string) bool { return !strings.HasPrefix(note, kube.GapNote) })
}

// Traced reports whether the run was recorded.
func (o *Outcome) Traced() bool { return o.recorder != nil }

// Trace builds the trace from the Result as it now is, and redacts Secret values
// in both. It is nil unless Traced.
func (o *Outcome) Trace() (*trace.Trace, error) {
	if o.recorder == nil {
		return nil, nil
	}
	text, err := scenario.Marshal(o.scenario)
	if err != nil {
		return nil, fmt.Errorf("writing the scenario %s into its trace: %w", o.scenario.Name(), err)
	}
	tr := o.recorder.Trace(o.Result, string(text))
	o.Result = tr.Result
	return tr, nil
}

// tally counts what a Result reports, from time zero on.
type tally struct {
	begun, down                       bool
	allReconciles, reconciles, writes int
	// binaryCalls are counted from the start, since a loop in a binary need not show as reconciles.
	binaryCalls int
	reboots     map[string]int
	demand      demand
	futile      futile
	images      usedImages
}

func (t *tally) observe(e kube.Event) {
	switch e := e.(type) {
	case *kube.TimeZero:
		t.begun = true
	case *kube.ControllerState:
		t.down = !e.Up
	case *kube.Change:
		t.demand.observe(e)
	case *kube.ReconcileStart:
		if t.allReconciles++; t.begun {
			t.reconciles++
		}
	case *kube.Call:
		if e.Request.Process != "" && !kube.IsEventOrLease(e.Request.Kind.GroupKind()) {
			t.binaryCalls++
			t.futile.observe(e)
		}
		if t.begun && fault.IsWrite(e) {
			t.writes++
		}
	case *kube.WorkloadState, *kube.Client:
		t.images.observe(e)
	case *kube.Effect:
		if t.begun && e.Type == kube.EffectReboot {
			t.reboots[e.Node]++
		}
	}
}

func (r *run) outcome() *Outcome {
	o := &Outcome{scenario: r.Scenario, private: r.Private, virtual: r.Backend.Name() == simulated.Name, Result: trace.Result{
		Scenario: r.Scenario.Name(), Controller: r.Subject.Plugin.Name, Backend: r.Backend.Name(), Seed: r.Seed,
		Verdict: trace.Inconclusive, Violations: []trace.Violation{}, Reboots: map[string]int{}, Bursts: r.Subject.Plugin.Packaged != nil,
	}}
	result := &o.Result
	if r.err != nil {
		result.Reason = r.err.Error()
	}
	if r.hung.Load() || r.cluster == nil {
		return o
	}
	o.World, o.Zero, o.Unfired, o.recorder, o.marks = r.judge.World(), r.zero, r.steps.unfired(), r.recorder, r.digest.marks
	result.Digest, result.SimulatedSeconds = r.digest.String(), r.end.Sub(r.zero).Round(time.Millisecond).Seconds()
	result.Reconciles, result.Writes, result.Reboots = r.tally.reconciles, r.tally.writes, r.tally.reboots
	result.Faults, result.Notes = r.stage.Records(), r.notes
	o.ended, o.EditOrder = r.err == nil, r.steps.editOrder(r.stage)
	if errors.Is(r.err, errStopped) {
		// The rest of the run could still excuse these, so they give no verdict.
		result.Violations = append(result.Violations, r.judge.SoFar(r.end)...)
		return o
	}
	// After any other error, what the judge saw may be the simulator's doing.
	runaway := errors.Is(r.err, errRunaway)
	if r.err != nil && !runaway {
		// A refusal or a panic is often why a binary did not come up, and stands whatever came of it.
		if found := r.judge.Outright(); len(found) > 0 && result.Bursts {
			result.Notes = append(result.Notes, "The run was cut short: "+result.Reason)
			result.Verdict, result.Reason, result.Violations = trace.Fail, "", found
		}
		return o
	}

	findings := r.judge.Finish(r.end)
	findings.Violations = slices.DeleteFunc(findings.Violations, func(v trace.Violation) bool {
		return v.Invariant == trace.Expect && (runaway || r.steps.stalledBy(r.zero.Add(time.Duration(v.AtSeconds*float64(time.Second)))))
	})
	result.Violations = append(result.Violations, findings.Violations...)
	result.Losses, result.Invariants, result.Notes = findings.Losses, findings.Coverage, slices.Concat(result.Notes, findings.Notes, r.idleNotes())
	if o.doubt = r.doubt(findings.Inconclusive); len(result.Violations) > 0 {
		result.Verdict, result.Reason = trace.Fail, ""
		return o
	}
	if o.acquit(); runaway && o.Traced() && o.recorder.KeepStart() {
		result.Notes = append(result.Notes, "The timeline shows only the start of the run.")
	}
	return o
}

// acquit gives the verdict of a run that violated nothing.
func (o *Outcome) acquit() {
	if o.Result.Verdict, o.Result.Reason = trace.Pass, o.doubt; o.doubt != "" {
		o.Result.Verdict = trace.Inconclusive
	}
}

// doubt says why the run is no pass even if it violated nothing, or is empty.
func (r *run) doubt(judges string) string {
	switch refused, unfired, unused := r.steps.refused(), r.steps.unfired(), r.tally.images.unused(r.Subject.Plugin.Binaries()); {
	case r.err != nil:
		return r.err.Error()
	case unused != "" && !r.Lenient:
		return unused
	case judges != "":
		return judges
	case refused != "" && (!r.Lenient || !r.stage.Faulty()):
		return refused
	// The old pods may still be at work. A drawn upgrade that has only just begun is no cause for alarm.
	case r.unproven != nil && (!r.Lenient || !r.stage.Faulty()):
		return "no pod of the operator's new version had become ready when the run ended: " + r.unproven.Error()
	case r.Lenient:
	case r.steps.broken() != "":
		return r.steps.broken()
	case r.steps.overtaken(r.stage) != "":
		return r.steps.overtaken(r.stage)
	case len(unfired) > 0:
		return r.steps.whyUnfired(unfired[0])
	}
	return ""
}
