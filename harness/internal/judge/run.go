package judge

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/internal/invariant"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/harness/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// A run keeps this many findings of one invariant for each cause, and in all.
const (
	maxPerCause     = 5
	maxPerInvariant = 25
)

// run is the judge as one invariant sees it.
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
func (r *run) Blinded() bool                { return r.judge.goals.blinded() }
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

func (r *run) Standing(name string) { r.judge.goals.standing = append(r.judge.goals.standing, name) }

func (r *run) Blames(unsafe func(kube.Reader) bool) bool {
	j := r.judge
	return j.write != nil && j.write.Actor == kube.ActorController && j.history.throughout(&j.world, j.write, unsafe)
}

func (r *run) Failf(format string, args ...any) {
	r.Fail(plugin.Finding{Message: fmt.Sprintf(format, args...)})
}

func (r *run) Fail(f plugin.Finding) {
	if r.judge.started {
		r.FailAlways(f)
	}
}

func (r *run) FailAlways(f plugin.Finding) {
	r.tested = true
	r.add(&r.judge.findings.Violations, f)
}

func (r *run) Lose(f plugin.Finding) {
	if r.judge.started {
		r.add(&r.judge.findings.Losses, f)
	}
}

func (r *run) add(list *[]trace.Violation, f plugin.Finding) {
	all, alike := 0, 0
	for i := range *list {
		if v := &(*list)[i]; v.Invariant == r.name {
			if v.Message == f.Message {
				return
			}
			all++
			if v.Cause == f.Cause {
				alike++
			}
		}
	}
	// A scenario has only so many expectations, and its author wants to hear of each.
	if r.name != trace.Expect && (alike >= maxPerCause || all >= maxPerInvariant) {
		r.dropped++
		return
	}
	j := r.judge
	v := trace.Violation{Invariant: r.name, Message: f.Message, Cause: f.Cause, Details: slices.Clone(f.Details)}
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
	*list = append(*list, v)
}
