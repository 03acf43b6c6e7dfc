package explore

import (
	"context"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/harness/internal/check"
	"github.com/quorate-dev/quorate/harness/internal/definition"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/private"
	"github.com/quorate-dev/quorate/harness/internal/record"
	"github.com/quorate-dev/quorate/harness/internal/routine"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// recoveryTime is added to a base scenario's duration, so that the controller can recover from faults. It is longer than
// controller-runtime's longest backoff, which is 1000 s.
const recoveryTime = 30 * time.Minute

// firedStep records when one of the scenario's steps fired.
type firedStep struct {
	step int
	at   time.Duration
	// changes is the number of changes before the step.
	changes int
}

// survey records what a base scenario does without added faults. Faults are aimed with its help.
type survey struct {
	// reboots is set if a pod rebooted its node, and barePods if the scenario made a pod itself.
	reboots, barePods bool
	subject           *engine.Subject
	// base is the scenario, prepared for added faults. If the scenario did not pass, it is left as written.
	base   *scenario.Scenario
	passed bool
	// secrets knows the values that Secrets held in this run, and the credentials in the operator's manifests.
	secrets *record.Redactor
	// private and from are copied to every Case.
	private private.Values
	from    *scenario.ValuesFrom

	zero  time.Time
	world *kube.Store
	order string
	// watched holds the kinds that the controller has in its cache.
	watched map[schema.GroupKind]bool
	// changes and calls are those from time zero to the end of the scenario as written.
	changes     []*kube.Change
	calls       []*kube.Call
	setUpWrites int
	// lease is the duration of the longest Lease that the controller held.
	lease time.Duration
	// routine keeps the endless ticks of other people's CronJobs out of changes.
	routine routine.Tracker
	// firedSteps are the scenario's steps in the order in which they fired. now is the current state of the cluster.
	firedSteps []firedStep
	now        kube.Store
	// hosts are the nodes on which a workload has run.
	hosts []string
	// guessed are the quorums that the cluster's objects suggest.
	guessed []guess
	// notes tell the user what the simulator does not model, and which quorums were inferred.
	notes []string
}

func newSurvey(ctx context.Context, subject *engine.Subject, written *scenario.Scenario, seed int64) (*survey, error) {
	written, values, err := private.Open(written, subject.Loaded.Catalog)
	if err != nil {
		return nil, err
	}
	base := written.Clone()
	base.Controller, base.Seed, base.Catches, base.ValuesFrom = subject.Plugin.Name, &seed, nil, nil
	var installed private.Values
	if packaged := subject.Plugin.Packaged; packaged != nil {
		installed = private.Installed(packaged)
	}
	blank := func() survey {
		return survey{
			subject: subject, base: base, private: values, from: private.Reference(written),
			secrets: record.NewRedactor(installed), watched: map[schema.GroupKind]bool{},
		}
	}
	v := new(blank())
	outcome, err := engine.Run(ctx, engine.Request{
		Scenario: written, Subject: subject, Seed: seed, Private: values, Trace: true, Observe: v.observe,
		Restart: func() { *v = blank() },
	})
	if err != nil {
		return nil, err
	}
	for _, gap := range outcome.Gaps() {
		v.notes = append(v.notes, written.Name()+": "+gap)
	}
	if v.passed = outcome.Result.Verdict == trace.Pass; v.passed {
		v.world, v.order = outcome.World, outcome.EditOrder
		v.base.Duration = min(written.RunFor()+recoveryTime, scenario.MaxDuration)
		v.base.Expect, v.base.Sweep.Settles = v.lastingExpectations(), true
		err = v.inferQuorums(ctx)
	}
	return v, err
}

func (v *survey) observe(e kube.Event) {
	v.secrets.Observe(e)
	switch e := e.(type) {
	case *kube.TimeZero:
		v.zero = e.At
		v.guessQuorums()
	case *kube.Step:
		if !slices.ContainsFunc(v.firedSteps, func(s firedStep) bool { return s.step == e.ID }) {
			v.firedSteps = append(v.firedSteps, firedStep{e.ID, e.At.Sub(v.zero), len(v.changes)})
			v.guessQuorums()
		}
	case *kube.Effect:
		v.reboots = v.reboots || e.Type == kube.EffectReboot
	case *kube.WorkloadState:
		if node := e.Pod.Spec.NodeName; !slices.Contains(v.hosts, node) {
			v.hosts = append(v.hosts, node)
		}
	case *kube.Watch:
		v.watched[e.Kind] = true
	case *kube.CacheRead:
		v.watched[e.Key.Kind] = true
	case *kube.ReconcileStart:
		for _, cause := range e.Causes {
			v.watched[cause.Key.Kind] = true
		}
	case *kube.Change:
		v.now.Put(e.Key, e.New)
		if lease, ok := e.New.(*coordinationv1.Lease); ok && e.Actor == kube.ActorController {
			v.lease = max(v.lease, time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second)
		}
		if c := e.New; e.Old == nil && e.Key.Kind == kube.PodKind && e.Actor == kube.ActorScenario && c.GetAnnotations()[corev1.MirrorPodAnnotationKey] == "" {
			v.barePods = true
		}
		if v.routine.Observe(e) != routine.Others && !v.zero.IsZero() && !kube.IsEventOrLease(e.Key.Kind) {
			v.changes = append(v.changes, e)
		}
	case *kube.Call:
		switch {
		case kube.IsEventOrLease(e.Request.Kind.GroupKind()):
		case !v.zero.IsZero():
			v.calls = append(v.calls, e)
		case e.Committed:
			v.setUpWrites++
		}
	}
}

// lastingExpectations returns the expectations that must hold even with faults. Deadlines and temporary states are dropped.
// An `eventually` that still holds at the end becomes an `atEnd`.
func (v *survey) lastingExpectations() []scenario.Expectation {
	var kept []scenario.Expectation
	for _, e := range v.base.Expect {
		if e.Eventually != nil {
			compiled, err := check.Compile(*e.Eventually, v.catalog(), v.subject.Plugin.Packaged)
			if err != nil {
				continue
			}
			if holds, _ := compiled.Eval(v.world); !holds {
				continue
			}
			e = scenario.Expectation{AtEnd: e.Eventually}
		}
		kept = append(kept, e)
	}
	return kept
}

// with returns a case with faults put in front of a scenario's steps, so that the faults come first among steps that are due
// at the same time.
func (v *survey) with(base *scenario.Scenario, faults ...scenario.Step) Case {
	s := *base
	if v.passed {
		s.Sweep.OwnSteps = len(s.Steps)
	}
	s.Steps = slices.Concat(faults, s.Steps)
	if !slices.ContainsFunc(faults, func(step scenario.Step) bool { return !step.Outline().OnController }) {
		s.Sweep.SameEndState = s.Sweep.SameEndState || len(faults) > 0
	} else {
		// No controller can keep a promise about every moment while its nodes and pods are being broken.
		s.Expect = slices.DeleteFunc(slices.Clone(s.Expect), func(e scenario.Expectation) bool { return e.AtEnd == nil })
	}
	return Case{Scenario: &s, Added: len(faults), Strict: len(faults) == 0, FailedBefore: !v.passed, EditOrder: v.order, Private: v.private, From: v.from}
}

// editTimes lists the times of the scenario's own edits.
func (v *survey) editTimes() (times []time.Duration) {
	for _, s := range v.firedSteps {
		if v.base.Steps[s.step].Edits() {
			times = append(times, s.at.Truncate(time.Millisecond))
		}
	}
	return slices.Compact(times)
}

// worldAfter returns the cluster as it was after that many changes.
func (v *survey) worldAfter(changes int) *kube.Store {
	world := &kube.Store{}
	for _, kind := range v.now.Kinds() {
		for _, obj := range v.now.List(kind, "", nil) {
			world.Put(kube.KeyOf(obj), obj)
		}
	}
	for _, c := range slices.Backward(v.changes[changes:]) {
		world.Put(c.Key, c.Old)
	}
	return world
}

// busyFor is the time of the last change.
func (v *survey) busyFor() time.Duration {
	if len(v.changes) == 0 {
		return 0
	}
	return v.changes[len(v.changes)-1].At.Sub(v.zero)
}

func (v *survey) catalog() kube.Catalog { return definition.Foresee(v.subject.Loaded.Catalog, v.base) }

// nameOf gives a kind its shortest name.
func (v *survey) nameOf(kind schema.GroupKind) string {
	if found, err := check.ResolveKind(v.catalog(), kind.Kind); err == nil && found.GroupKind() == kind {
		return kind.Kind
	}
	return kind.String()
}

// planForFailing returns a plan that only repeats the scenarios which fail as written, since adding faults to them shows
// nothing. It returns nil if all passed.
func planForFailing(title string, surveys []*survey) *Plan {
	failing := slices.DeleteFunc(slices.Clone(surveys), func(v *survey) bool { return v.passed })
	if len(failing) == 0 {
		return nil
	}
	plan := &Plan{Title: title, Runs: len(failing), Case: func(run int) (Case, error) { return failing[run].with(failing[run].base), nil }}
	for _, v := range failing {
		plan.Notes = append(plan.Notes, v.base.Name()+" does not pass as it is written, so no faults were added.")
	}
	return plan
}
