// Package draw holds generators for an operator's Generate function.
package draw

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/harness/internal/turn"
	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// Targets says what faults can act on and be aimed at. With the zero value, only
// faults on the controller itself are drawn.
type Targets struct {
	// Kinds are those that the controller reads or writes.
	Kinds []string
	// Nodes may be rebooted, cordoned and given a wrong clock, Pods failed, and Budgets stalled.
	Nodes   []string
	Pods    []Pods
	Budgets []types.NamespacedName
	// Reboots says that the controller's pods reboot nodes, which may then go wrong.
	Reboots bool
	// Drains says that every pod that a drain evicts would be replaced.
	Drains bool
	// Network says that programs really run on the Nodes, which may then be cut off, slowed and paused.
	Network bool
	// Replicas is set for an operator that runs from binaries, whose processes may then be killed, paused, cut off and upgraded.
	Replicas *Replicas

	// Moments are events to aim at, such as a node being cordoned.
	Moments []scenario.Check
	// Edits are the times at which the user changes something. Most faults are then aimed at the work that follows.
	Edits []time.Duration
	// Writes is about how many writes the controller makes without faults.
	Writes int
	// Span is about how long it is busy without faults; 5m if zero.
	Span time.Duration
}

// Pods picks pods as a failPods action does.
type Pods struct {
	Namespace string
	Selector  *metav1.LabelSelector
	Image     string
}

// Faults draws one to five faults, all of which heal. Each call first picks a few types of fault and then uses only those.
// Some bugs need the same fault twice, and others are hidden by any additional fault.
func Faults(t *rapid.T, targets Targets) []scenario.Step {
	d := drawer{pick.Source{T: t}, targets}
	all := d.faultTypes()
	mix := make([]func(*scenario.Step), pick.One(d, 1, 2, 2, 3, 5))
	for i := range mix {
		mix[i] = pick.One(d, all...)
	}
	steps := make([]scenario.Step, pick.One(d, 1, 1, 2, 2, 3, 3, 4, 5))
	for i := range steps {
		// Overlapping faults find more bugs than separate ones.
		if i > 0 && d.OneIn(4) {
			last := &steps[i-1]
			steps[i] = scenario.Step{At: last.At, When: last.When, AfterWrite: last.AfterWrite, After: d.offset()}
		} else {
			steps[i] = d.trigger()
		}
		if pick.One(d, mix...)(&steps[i]); steps[i].Timed() && slices.Contains(d.Edits, steps[i].At) {
			d.delayToWrite(&steps[i])
		}
	}
	return steps
}

// InTurn draws a number below n. In a campaign, every n successive runs get each number once, so a rare kind of scenario is
// sure to come up. Pass the same t that the generator was called with.
func InTurn(t *rapid.T, n int) int {
	if number, ok := turn.Of(t, n); ok {
		return number
	}
	return pick.Source{T: t}.IntN(n)
}

type drawer struct {
	pick.Source
	Targets
}

// delayToWrite moves a fault that starts with an edit to one of the writes that follow the edit.
func (d drawer) delayToWrite(s *scenario.Step) {
	switch writes := pick.One(d, 0, 1, 2, 3, 4, d.IntN(12)); {
	case s.CrashController != nil:
		s.CrashController.AfterWrites = writes
	case s.APIFault != nil && s.APIFault.Kind == "":
		s.APIFault.Skip = writes
	}
}

func (d drawer) trigger() scenario.Step {
	if len(d.Edits) > 0 && d.IntN(3) > 0 {
		at := pick.One(d, d.Edits...)
		// A watch fault hides the most if it starts before the edit.
		return scenario.Step{At: max(at+pick.One(d, 0, 0, 0, 0, -10*time.Second, 20*time.Millisecond, time.Second, 3*time.Second, 20*time.Second), 0)}
	}
	switch aim := d.IntN(5); {
	case aim < 2 && d.Writes > 0:
		return scenario.Step{AfterWrite: 1 + d.IntN(d.Writes)}
	case aim < 4 && len(d.Moments) > 0:
		return scenario.Step{When: new(pick.One(d, d.Moments...)), After: d.offset()}
	}
	span := d.Span
	if span <= 0 {
		span = 5 * time.Minute
	}
	return scenario.Step{At: time.Duration(d.IntN(int(span/time.Second)+1)) * time.Second}
}

func (d drawer) offset() time.Duration {
	return pick.One(d, 0, 0, 0, 5*time.Millisecond, 50*time.Millisecond, time.Second, 10*time.Second)
}
