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
	"github.com/quorate-dev/quorate/reports/trace"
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
	// EditOrder is equal for two runs of a scenario if its steps changed each object in the same order.
	EditOrder string

	scenario *scenario.Scenario
	private  private.Values
	recorder *record.Recorder
	entries  []digestEntry
	virtual  bool
	// ended is set when the run lasted as long as it was meant to.
	ended bool
	// inconclusiveReason, if set, makes the run inconclusive unless it has a violation.
	inconclusiveReason string
}

// Gaps returns the notes about objects that a real cluster would have acted on, and that the simulator only stored.
func (o *Outcome) Gaps() []string {
	return slices.DeleteFunc(slices.Clone(o.Result.Notes), func(note string) bool { return !strings.HasPrefix(note, kube.GapNote) })
}

// Traced reports whether the run was recorded.
func (o *Outcome) Traced() bool { return o.recorder != nil }

// Trace builds the trace from the current Result, and redacts Secret values in both. It returns nil unless the run was traced.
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

// counters counts what a Result reports, from time zero on.
type counters struct {
	begun, down                       bool
	allReconciles, reconciles, writes int
	// binaryCalls are counted from the start, since a loop in a binary need not show as reconciles.
	binaryCalls    int
	reboots        map[string]int
	load           load
	rejectedWrites rejectedWrites
	images         usedImages
}

func (t *counters) observe(e kube.Event) {
	switch e := e.(type) {
	case *kube.TimeZero:
		t.begun = true
	case *kube.ControllerState:
		t.down = !e.Up
	case *kube.Change:
		t.load.observe(e)
	case *kube.ReconcileStart:
		if t.allReconciles++; t.begun {
			t.reconciles++
		}
	case *kube.Call:
		if e.Request.Process != "" && !kube.IsEventOrLease(e.Request.Kind.GroupKind()) {
			t.binaryCalls++
			t.rejectedWrites.observe(e)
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
	o.World, o.Zero, o.Unfired, o.recorder, o.entries = r.judge.World(), r.zero, r.steps.unfired(), r.recorder, r.digest.entries
	result.Digest, result.SimulatedSeconds = r.digest.String(), r.end.Sub(r.zero).Round(time.Millisecond).Seconds()
	result.Reconciles, result.Writes, result.Reboots = r.counters.reconciles, r.counters.writes, r.counters.reboots
	result.Faults, result.Notes = r.executor.Records(), r.notes
	o.ended, o.EditOrder = r.err == nil, r.steps.editOrder(r.executor)
	if errors.Is(r.err, errStopped) {
		// The rest of the run might have excused these violations, so the verdict stays inconclusive.
		result.Violations = append(result.Violations, r.judge.SoFar(r.end)...)
		return o
	}
	// After any error but a limit, the violations may have been caused by the simulator.
	cutShort := errors.Is(r.err, errCutShort)
	if r.err != nil && !cutShort {
		// An RBAC refusal or a panic is often why a binary did not start, and is a violation however the run ended.
		if found := r.judge.RefusalsAndPanics(); len(found) > 0 && result.Bursts {
			result.Notes = append(result.Notes, "The run was cut short: "+result.Reason)
			result.Verdict, result.Reason, result.Violations = trace.Fail, "", found
		}
		return o
	}

	findings := r.judge.Finish(r.end)
	findings.Violations = slices.DeleteFunc(findings.Violations, func(v trace.Violation) bool {
		return v.Invariant == trace.Expect && (cutShort || r.steps.blockedBy(r.zero.Add(time.Duration(v.AtSeconds*float64(time.Second)))))
	})
	result.Violations = append(result.Violations, findings.Violations...)
	result.Losses, result.Invariants, result.Notes = findings.Losses, findings.Coverage, slices.Concat(result.Notes, findings.Notes, r.idleNotes())
	if o.inconclusiveReason = r.inconclusiveReason(findings.Inconclusive); len(result.Violations) > 0 {
		result.Verdict, result.Reason = trace.Fail, ""
		return o
	}
	if o.setVerdictWithoutViolations(); cutShort && o.Traced() && o.recorder.KeepStart() {
		result.Notes = append(result.Notes, "The timeline shows only the start of the run.")
	}
	return o
}

// setVerdictWithoutViolations makes the run a pass, unless there is a reason for it to be inconclusive.
func (o *Outcome) setVerdictWithoutViolations() {
	if o.Result.Verdict, o.Result.Reason = trace.Pass, o.inconclusiveReason; o.inconclusiveReason != "" {
		o.Result.Verdict = trace.Inconclusive
	}
}

// inconclusiveReason says why the run cannot pass even if it violated nothing, or returns "".
func (r *run) inconclusiveReason(fromJudge string) string {
	switch refused, unfired, unused := r.steps.refused(), r.steps.unfired(), r.counters.images.unused(r.Subject.Plugin.Binaries()); {
	case r.err != nil:
		return r.err.Error()
	case unused != "" && !r.Lenient:
		return unused
	case fromJudge != "":
		return fromJudge
	case refused != "" && (!r.Lenient || !r.executor.Faulty()):
		return refused
	// The old version may have done all the work. In a generated scenario, an upgrade that has only just begun is acceptable.
	case r.upgradeErr != nil && (!r.Lenient || !r.executor.Faulty()):
		return "no pod of the operator's new version had become ready when the run ended: " + r.upgradeErr.Error()
	case r.Lenient:
	case r.steps.broken() != "":
		return r.steps.broken()
	case r.steps.refusedAfterOptional(r.executor) != "":
		return r.steps.refusedAfterOptional(r.executor)
	case len(unfired) > 0:
		return r.steps.whyUnfired(unfired[0])
	}
	return ""
}
