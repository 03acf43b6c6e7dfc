package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/internal/check"
	"github.com/quorate-dev/quorate/harness/internal/fault"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// stepRunner fires each step when its trigger holds.
type stepRunner struct {
	cluster  backend.Cluster
	executor *fault.Executor
	states   []*stepState
	// due holds steps that were triggered in the middle of a commit.
	due    []*stepState
	writes int
	// fired holds the indexes of the steps that have fired, in that order.
	fired []int
}

type stepState struct {
	id               int
	step             *scenario.Step
	when             *check.Check
	triggered, fired bool
	firedAt          time.Time
}

func newStepRunner(s *scenario.Scenario, catalog kube.Catalog, operator *plugin.Packaged) (*stepRunner, error) {
	d := &stepRunner{}
	for i := range s.Steps {
		c := &stepState{id: i, step: &s.Steps[i]}
		if when := c.step.When; when != nil {
			var err error
			if c.when, err = check.Compile(*when, catalog, operator); err != nil {
				return nil, err
			}
		}
		d.states = append(d.states, c)
	}
	return d, nil
}

// start begins at time zero.
func (d *stepRunner) start(cluster backend.Cluster, executor *fault.Executor) {
	d.cluster, d.executor = cluster, executor
	for _, c := range d.states {
		switch {
		case c.step.Timed():
			c.triggered = true
			cluster.After(c.step.At+c.step.After, func() { d.fire(c) })
		case c.when != nil:
			d.evaluate(c)
		}
	}
}

func (d *stepRunner) observe(e kube.Event) {
	if d.cluster == nil {
		return
	}
	switch e := e.(type) {
	case *kube.Change:
		for _, c := range d.states {
			if !c.triggered && c.when != nil && c.when.Concerns(e.Key) {
				d.evaluate(c)
			}
		}
	case *kube.Call:
		if !fault.IsWrite(e) {
			return
		}
		d.writes++
		for _, c := range d.states {
			if c.step.AfterWrite == d.writes {
				d.trigger(c)
			}
		}
		// Firing before the controller has its answer lets a fault affect the very next call.
		d.fireDue()
	}
}

func (d *stepRunner) evaluate(c *stepState) {
	if holds, _ := c.when.Eval(d.cluster); holds {
		d.trigger(c)
	}
}

func (d *stepRunner) trigger(c *stepState) {
	c.triggered = true
	if c.step.After > 0 {
		d.cluster.After(c.step.After, func() { d.fire(c) })
		return
	}
	d.due = append(d.due, c)
	d.cluster.After(0, d.fireDue)
}

func (d *stepRunner) fireDue() {
	due := d.due
	d.due = nil
	for _, c := range due {
		d.fire(c)
	}
}

func (d *stepRunner) fire(c *stepState) {
	c.fired, c.firedAt, d.fired = true, d.cluster.Now(), append(d.fired, c.id)
	d.executor.Fire(c.id, c.step)
}

func (d *stepRunner) waits(id int) bool {
	_, waits := d.executor.Waits(id)
	return waits
}

// blockedBy reports whether a step that fired by time t was still waiting when the run ended. From then on the run did
// not follow the scenario, so its expectations do not apply.
func (d *stepRunner) blockedBy(t time.Time) bool {
	return slices.ContainsFunc(d.states, func(c *stepState) bool { return d.waits(c.id) && !c.firedAt.After(t) })
}

// unfired returns the indexes of the steps that have not fired, or that are still waiting to make their edit.
func (d *stepRunner) unfired() []int {
	var ids []int
	for _, c := range d.states {
		if !c.fired || d.waits(c.id) {
			ids = append(ids, c.id)
		}
	}
	return ids
}

// editOrder describes the order in which the steps changed each object, and which optional edits were accepted. Edits
// are numbered from the end of the scenario, so that added faults do not change their numbers.
func (d *stepRunner) editOrder(executor *fault.Executor) string {
	keys, places := map[int]string{}, map[int]int{}
	var taken []int
	for _, c := range slices.Backward(d.states) {
		if c.step.Optional || executor.Dropped(c.id) {
			taken = append(taken, executor.Taken(c.id))
		}
		if key, ok := executor.Edited(c.step); ok {
			keys[c.id], places[c.id] = key.String(), len(places)
		}
	}
	order := map[string][]int{}
	for _, id := range d.fired {
		if key, ok := keys[id]; ok {
			order[key] = append(order[key], places[id])
		}
	}
	return fmt.Sprint(order, taken)
}

// refusedAfterOptional describes a required edit that was refused because a later, optional edit was made first.
func (d *stepRunner) refusedAfterOptional(executor *fault.Executor) string {
	for _, c := range d.states {
		if !c.step.Optional && executor.Dropped(c.id) {
			return fmt.Sprintf("%s: the %s step was refused, since a later, optional step had run before it", c.step.Pos, c.step.Action())
		}
	}
	return ""
}

// broken describes a step whose check could never be evaluated, or returns "".
func (d *stepRunner) broken() string {
	for _, c := range d.states {
		if c.when != nil && c.when.Broken() != nil {
			return at(c.step.Pos, fmt.Sprintf("the check of step %d could never be evaluated: %v", c.id+1, c.when.Broken()))
		}
	}
	return ""
}

// refused describes an edit that the cluster was still refusing when the run ended, or returns "".
func (d *stepRunner) refused() string {
	id, err := d.executor.Refused()
	if err == nil {
		return ""
	}
	step := d.states[id].step
	return at(step.Pos, fmt.Sprintf("step %d (%s) was refused until the run ended: %v", id+1, step.Action(), err))
}

// whyUnfired says why a step did not fire.
func (d *stepRunner) whyUnfired(id int) string {
	c := d.states[id]
	why := "the run ended first"
	switch {
	case c.fired:
		key, _ := d.executor.Waits(id)
		why = fmt.Sprintf("it waited for the deletion of %s, which never finished", key)
	case c.triggered:
	case c.when == nil:
		why = fmt.Sprintf("the controller made only %d writes", d.writes)
	case c.when.Err() != nil:
		why = fmt.Sprintf("its check never held (last error: %v)", c.when.Err())
	default:
		why = "its check never held"
	}
	return at(c.step.Pos, fmt.Sprintf("step %d (%s) never fired: %s", id+1, c.step.Action(), why))
}
