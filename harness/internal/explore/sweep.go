package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quorate-dev/quorate/harness/draw"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// Sweep plans, for each base scenario, a run without faults and then one run for each point at which a fault could happen.
// With a nil seed, each scenario keeps its own.
func Sweep(ctx context.Context, subject *engine.Subject, bases []*scenario.Scenario, seed *int64) (*Plan, error) {
	type point struct {
		*survey
		faults []scenario.Step
	}
	var points []point
	plan := &Plan{Title: titleOf("sweep", subject.Plugin.Name, bases, seed)}
	for _, base := range bases {
		from := base.FirstSeed()
		if seed != nil {
			from = *seed
		}
		v, err := newSurvey(ctx, subject, base, from)
		if err != nil {
			return nil, err
		}
		points = append(points, point{survey: v})
		if failing := planForFailing("", []*survey{v}); failing != nil {
			plan.Notes = append(plan.Notes, failing.Notes...)
			continue
		}
		categories := v.sweeps()
		if len(v.crashes())+len(v.staleRestarts()) == 0 {
			return nil, fmt.Errorf("%s: %w", base.Pos, ErrNothingToSweep)
		}
		var counts []string
		for _, category := range categories {
			if len(category.runs) > 0 {
				counts = append(counts, fmt.Sprint(len(category.runs), " ", category.name))
			}
			for _, faults := range category.runs {
				points = append(points, point{v, faults})
			}
		}
		plan.Notes = slices.Concat(plan.Notes, []string{base.Name() + ": " + strings.Join(counts, ", ") + "."}, v.notes)
		if v.setUpWrites > 0 {
			plan.Notes = append(plan.Notes, fmt.Sprintf("%s: %d writes came before time zero and are not swept. To include them, apply the objects in a step.", base.Name(), v.setUpWrites))
		}
	}
	plan.Runs = len(points)
	plan.Case = func(run int) (Case, error) {
		p := points[run]
		return p.with(p.base, p.faults...), nil
	}
	return plan, nil
}

// sweep is one category of fault, with the faults of each of its runs.
type sweep struct {
	name string
	runs [][]scenario.Step
}

func (v *survey) sweeps() []sweep {
	singly := func(name string, steps []scenario.Step) sweep {
		return sweep{name, slices.Collect(slices.Chunk(steps, 1))}
	}
	onLeader, restarts, upgrades := v.leaderFaults()
	return []sweep{
		singly("crashes", v.crashes()),
		singly("lost replies", v.failedWrites(scenario.LostReply)),
		singly("restarts on an older view", v.staleRestarts()),
		singly("states left unseen", v.unseenStates()),
		singly("failed writes", v.failedWrites(scenario.ServerError)),
		singly("lagging caches", v.lags()),
		singly("edits while it is down", v.downDuringEdits()),
		singly("restarts on a view from before an object was made again", v.recreationRestarts()),
		{"lost replies with a lagging cache", v.lostAndLagging()},
		{"restarts on which one kind stays behind", v.mixedViews()},
		{"objects made again unseen", v.unseenRecreations()},
		{"failing peers with a lagging cache", v.failingPeers()},
		singly("leaders killed, paused or cut off", onLeader),
		singly("rolling restarts", restarts),
		singly("upgrades", upgrades),
		singly("nodes cut off, slowed or paused", v.networkFaults()),
	}
}

// ErrNothingToSweep is the error for a scenario in which no fault could have an effect.
var ErrNothingToSweep = errors.New("there is nothing to sweep: after time zero the controller writes nothing and sees nothing change; apply or change its objects in a step")

func (v *survey) crashes() []scenario.Step {
	var steps []scenario.Step
	for _, call := range v.calls {
		if call.Committed {
			steps = append(steps, scenario.Step{AfterWrite: len(steps) + 1, CrashController: &scenario.CrashController{}})
		}
	}
	return steps
}

func (v *survey) failedWrites(how scenario.APIError) []scenario.Step {
	var steps []scenario.Step
	for _, w := range v.writes() {
		steps = append(steps, failing(w.Call, how))
	}
	return steps
}

func failing(c scenario.Call, how scenario.APIError) scenario.Step {
	return scenario.Step{APIFault: &scenario.APIFault{Verb: c.Verb, Kind: c.Kind, Subresource: c.Subresource, Skip: c.Skip, Error: how, Count: 1}}
}

// downDuringEdits keep the controller down while each edit is made.
func (v *survey) downDuringEdits() (steps []scenario.Step) {
	for _, at := range v.editTimes() {
		steps = append(steps, scenario.Step{At: at, CrashController: &scenario.CrashController{Down: 20 * time.Second}})
	}
	return steps
}

// writes identifies each of the controller's writes, for a fault that counts calls from time zero.
func (v *survey) writes() []draw.Write {
	var writes []draw.Write
	// latest holds the last call of each reconcile.
	latest := map[int64]*scenario.Call{}
	before := map[scenario.Call]int{}
	for _, call := range v.calls {
		r := &call.Request
		like := scenario.Call{Verb: r.Verb, Kind: v.nameOf(r.Kind.GroupKind()), Subresource: r.Subresource}
		aimed := like
		if aimed.Skip = before[like]; call.Committed {
			writes = append(writes, draw.Write{Call: aimed, Previous: latest[r.Reconcile]})
		}
		latest[r.Reconcile] = &aimed
		before[like]++
		// A fault that names no subresource counts the calls on all of them.
		if like.Subresource != "" {
			like.Subresource = ""
			before[like]++
		}
	}
	return writes
}
