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

// director fires each step when its trigger says so.
type director struct {
	cluster backend.Cluster
	stage   *fault.Executor
	cues    []*cue
	// due holds steps that were triggered in the middle of a commit.
	due    []*cue
	writes int
	// fired holds the indexes of the steps that have fired, in that order.
	fired []int
}

type cue struct {
	id               int
	step             *scenario.Step
	when             *check.Check
	triggered, fired bool
	firedAt          time.Time
}

func newDirector(s *scenario.Scenario, catalog kube.Catalog, operator *plugin.Packaged) (*director, error) {
	d := &director{}
	for i := range s.Steps {
		c := &cue{id: i, step: &s.Steps[i]}
		if when := c.step.When; when != nil {
			var err error
			if c.when, err = check.Compile(*when, catalog, operator); err != nil {
				return nil, err
			}
		}
		d.cues = append(d.cues, c)
	}
	return d, nil
}

// start begins at time zero.
func (d *director) start(cluster backend.Cluster, stage *fault.Executor) {
	d.cluster, d.stage = cluster, stage
	for _, c := range d.cues {
		switch {
		case c.step.Timed():
			c.triggered = true
			cluster.After(c.step.At+c.step.After, func() { d.fire(c) })
		case c.when != nil:
			d.consider(c)
		}
	}
}

func (d *director) observe(e kube.Event) {
	if d.cluster == nil {
		return
	}
	switch e := e.(type) {
	case *kube.Change:
		for _, c := range d.cues {
			if !c.triggered && c.when != nil && c.when.Concerns(e.Key) {
				d.consider(c)
			}
		}
	case *kube.Call:
		if !fault.IsWrite(e) {
			return
		}
		d.writes++
		for _, c := range d.cues {
			if c.step.AfterWrite == d.writes {
				d.trigger(c)
			}
		}
		// Acting now, before the controller has its answer, reaches its very next call.
		d.fireDue()
	}
}

func (d *director) consider(c *cue) {
	if holds, _ := c.when.Eval(d.cluster); holds {
		d.trigger(c)
	}
}

func (d *director) trigger(c *cue) {
	c.triggered = true
	if c.step.After > 0 {
		d.cluster.After(c.step.After, func() { d.fire(c) })
		return
	}
	d.due = append(d.due, c)
	d.cluster.After(0, d.fireDue)
}

func (d *director) fireDue() {
	due := d.due
	d.due = nil
	for _, c := range due {
		d.fire(c)
	}
}

func (d *director) fire(c *cue) {
	c.fired, c.firedAt, d.fired = true, d.cluster.Now(), append(d.fired, c.id)
	d.stage.Fire(c.id, c.step)
}

func (d *director) waits(id int) bool {
	_, waits := d.stage.Waits(id)
	return waits
}

// stalledBy reports whether, by some time, a step had begun a wait that never ended.
// The story that was told from then on is not the one that its expectations are about.
func (d *director) stalledBy(t time.Time) bool {
	return slices.ContainsFunc(d.cues, func(c *cue) bool { return d.waits(c.id) && !c.firedAt.After(t) })
}

// unfired includes the steps that have yet to make their edit.
func (d *director) unfired() []int {
	var ids []int
	for _, c := range d.cues {
		if !c.fired || d.waits(c.id) {
			ids = append(ids, c.id)
		}
	}
	return ids
}

// editOrder says in which order the steps changed each object, and what the optional ones came to.
// Steps are told by their place from the end among such steps, which added faults do not alter.
func (d *director) editOrder(stage *fault.Executor) string {
	keys, places := map[int]string{}, map[int]int{}
	var taken []int
	for _, c := range slices.Backward(d.cues) {
		if c.step.Optional || stage.Dropped(c.id) {
			taken = append(taken, stage.Taken(c.id))
		}
		if key, ok := stage.Edited(c.step); ok {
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

// overtaken reports an edit that had to be made, and was refused once an optional one had gone before it.
func (d *director) overtaken(stage *fault.Executor) string {
	for _, c := range d.cues {
		if !c.step.Optional && stage.Dropped(c.id) {
			return fmt.Sprintf("%s: the %s step was refused, since a later, optional step had gone before it", c.step.Pos, c.step.Action())
		}
	}
	return ""
}

// broken reports a trigger whose check could never once be evaluated.
func (d *director) broken() string {
	for _, c := range d.cues {
		if c.when != nil && c.when.Broken() != nil {
			return at(c.step.Pos, fmt.Sprintf("the check of step %d could never be evaluated: %v", c.id+1, c.when.Broken()))
		}
	}
	return ""
}

// refused reports an edit that the cluster has not taken.
func (d *director) refused() string {
	id, err := d.stage.Refused()
	if err == nil {
		return ""
	}
	step := d.cues[id].step
	return at(step.Pos, fmt.Sprintf("step %d (%s) was refused until the run ended: %v", id+1, step.Action(), err))
}

// whyUnfired says why a step did not fire.
func (d *director) whyUnfired(id int) string {
	c := d.cues[id]
	why := "the run ended first"
	switch {
	case c.fired:
		key, _ := d.stage.Waits(id)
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
