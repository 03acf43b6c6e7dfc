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
	"github.com/quorate-dev/quorate/harness/internal/routine"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/harness/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// healing is added to a story's duration, for a controller to recover in. It
// outlasts controller-runtime's longest backoff, of 1000 s.
const healing = 30 * time.Minute

// stage is a step of the story, and the time that follows it until the next.
type stage struct {
	step int
	at   time.Duration
	// changes is how many there had been before it.
	changes int
}

// survey is what a scenario does without added faults.
type survey struct {
	// reboots is set if a pod rebooted its node, and barePods if the scenario made a pod itself.
	reboots, barePods bool
	subject           *engine.Subject
	// story is the scenario, made fit to have faults added. If it did not pass, it is as written.
	story  *scenario.Scenario
	passed bool
	// private and from are those of every case.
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
	// stages are its own steps as they fired, and now the cluster as it is.
	stages []stage
	now    kube.Store
	// hosts are the nodes on which a workload has run.
	hosts []string
	// guessed are the quorums that its objects suggest.
	guessed []guess
	// notes say what its cluster holds that is not modelled, and what was inferred.
	notes []string
}

func newSurvey(ctx context.Context, subject *engine.Subject, base *scenario.Scenario, seed int64) (*survey, error) {
	base, values, err := private.Open(base, subject.Loaded.Catalog)
	if err != nil {
		return nil, err
	}
	story := base.Clone()
	story.Controller, story.Seed, story.Catches, story.ValuesFrom = subject.Plugin.Name, &seed, nil, nil
	blank := func() survey {
		return survey{subject: subject, story: story, private: values, from: private.Reference(base), watched: map[schema.GroupKind]bool{}}
	}
	v := new(blank())
	outcome, err := engine.Run(ctx, engine.Request{
		Scenario: base, Subject: subject, Seed: seed, Private: values, Trace: true, Observe: v.observe,
		Restart: func() { *v = blank() },
	})
	if err != nil {
		return nil, err
	}
	for _, gap := range outcome.Gaps() {
		v.notes = append(v.notes, base.Name()+": "+gap)
	}
	if v.passed = outcome.Result.Verdict == trace.Pass; v.passed {
		v.world, v.order = outcome.World, outcome.EditOrder
		v.story.Duration = min(base.RunFor()+healing, scenario.MaxDuration)
		v.story.Expect, v.story.Sweep.Settles = v.lastingExpectations(), true
		err = v.inferQuorums(ctx)
	}
	return v, err
}

func (v *survey) observe(e kube.Event) {
	switch e := e.(type) {
	case *kube.TimeZero:
		v.zero = e.At
		v.guessQuorums()
	case *kube.Step:
		if !slices.ContainsFunc(v.stages, func(s stage) bool { return s.step == e.ID }) {
			v.stages = append(v.stages, stage{e.ID, e.At.Sub(v.zero), len(v.changes)})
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

// lastingExpectations are those that faults are no excuse for. Deadlines and
// passing states go; what was to happen eventually, and lasts, must hold at the end.
func (v *survey) lastingExpectations() []scenario.Expectation {
	var kept []scenario.Expectation
	for _, e := range v.story.Expect {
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

// with returns a story with faults put before its own steps, so that they come
// first among steps due at the same time.
func (v *survey) with(story *scenario.Scenario, faults ...scenario.Step) Case {
	s := *story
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
	return Case{Scenario: &s, Added: len(faults), Strict: len(faults) == 0, WentWrong: !v.passed, EditOrder: v.order, Private: v.private, From: v.from}
}

// editTimes lists when the story's own edits were made.
func (v *survey) editTimes() (times []time.Duration) {
	for _, s := range v.stages {
		if v.story.Steps[s.step].Edits() {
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

func (v *survey) catalog() kube.Catalog { return definition.Foresee(v.subject.Loaded.Catalog, v.story) }

// nameOf gives a kind its shortest name.
func (v *survey) nameOf(kind schema.GroupKind) string {
	if found, err := check.ResolveKind(v.catalog(), kind.Kind); err == nil && found.GroupKind() == kind {
		return kind.Kind
	}
	return kind.String()
}

// failingStories is the plan for when some stories fail as they are written:
// nothing can be learnt from adding faults to them. It is nil if all passed.
func failingStories(title string, surveys []*survey) *Plan {
	failing := slices.DeleteFunc(slices.Clone(surveys), func(v *survey) bool { return v.passed })
	if len(failing) == 0 {
		return nil
	}
	plan := &Plan{Title: title, Runs: len(failing), Case: func(run int) (Case, error) { return failing[run].with(failing[run].story), nil }}
	for _, v := range failing {
		plan.Notes = append(plan.Notes, v.story.Name()+" does not pass as it is written, so no faults were added.")
	}
	return plan
}
