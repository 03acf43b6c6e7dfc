// Package record turns the events of a run into a trace.
package record

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/quorate-dev/quorate/harness/internal/judge"
	"github.com/quorate-dev/quorate/harness/internal/private"
	"github.com/quorate-dev/quorate/harness/internal/version"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Recorder keeps the events of one run. It holds only pointers, since events and
// their objects never change, and does all its work in Trace.
type Recorder struct {
	events  []kube.Event
	private private.Values
	// drawn counts the lanes taken since the last event.
	drawn int
	// idleFrom is where the events that change nothing begin, and thinAt the length at which to thin them again.
	idleFrom, thinAt int
	// leftOut counts the reconciles that were dropped.
	leftOut  int
	election election
}

// New returns an empty Recorder, whose trace will hide some values beside those of the run's Secrets.
func New(values ...private.Value) *Recorder {
	return &Recorder{private: values, election: election{leases: map[string]bool{}}}
}

// Observe takes the next event of the ordered stream. The judge sees an event
// first, so lanes just drawn for the same instant are its consequences.
func (r *Recorder) Observe(e kube.Event) {
	if c, ok := e.(*kube.Change); ok && kube.IsNodeLease(c.Key) && c.Actor != kube.ActorController && c.Actor != kube.ActorScenario {
		return // Without its renewals, a node's Lease would tell the reader nothing true.
	}
	// An operation is kept once, when it has ended.
	if op, ok := e.(*kube.Operation); ok && op.Outcome == kube.Pending || r.election.isRoutine(e) {
		return
	}
	at := len(r.events)
	for at > len(r.events)-r.drawn && r.events[at-1].When().At.Equal(e.When().At) {
		at--
	}
	r.events, r.drawn = slices.Insert(r.events, at, e), 0
	r.thin(e)
}

// Lane takes a change in a row of the timeline.
func (r *Recorder) Lane(l *judge.Lane) { r.events, r.drawn = append(r.events, l), r.drawn+1 }

// Trace builds the trace, with the values of Secrets redacted. Its Result is
// redacted too, and is the one to print and to list.
func (r *Recorder) Trace(result trace.Result, scenarioYAML string) *trace.Trace {
	secrets := newSecrets(r.private)
	secrets.learnEvents(r.events)
	t := &trace.Trace{Scenario: secrets.scenario(scenarioYAML), Versions: versions(), Zero: r.zero()}
	t.Result, t.Description = secrets.result(result), description(t.Scenario)
	if r.leftOut > 0 {
		what := "reconciles"
		if result.Bursts {
			what = "bursts of calls"
		}
		t.Result.Notes = append(t.Result.Notes, fmt.Sprintf("The timeline leaves out %d %s from the middle of long stretches in which nothing changed.", r.leftOut, what))
	}
	c := converter{secrets: secrets, tables: newTables(secrets)}
	t.Events = make([]trace.Event, 0, len(r.events))
	for _, e := range withoutPolls(r.events, result.Violations) {
		if out, ok := c.event(e); ok {
			out.At = seconds(e.When().At.Sub(t.Zero))
			t.Events = append(t.Events, out)
		}
	}
	t.Keys, t.Objects = c.tables.keys, c.tables.objects
	return t
}

func description(scenarioYAML string) string {
	var scenario struct{ Description string }
	_ = yaml.Unmarshal([]byte(scenarioYAML), &scenario) // a report can do without it
	return strings.TrimSpace(scenario.Description)
}

// zero is the end of set-up, or the start of a run that never got that far.
func (r *Recorder) zero() time.Time {
	for _, e := range r.events {
		if z, ok := e.(*kube.TimeZero); ok {
			return z.At.UTC()
		}
	}
	if len(r.events) > 0 {
		return r.events[0].When().At.UTC()
	}
	return time.Time{}
}

// versions names what a replay must match.
func versions() map[string]string {
	found := map[string]string{"go": runtime.Version(), "quorate": version.String()}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return found
	}
	names := map[string]string{
		"sigs.k8s.io/controller-runtime": "controller-runtime",
		"k8s.io/api":                     "k8s.io/api",
	}
	for _, module := range info.Deps {
		if name := names[module.Path]; name != "" {
			found[name] = module.Version
		}
	}
	return found
}
