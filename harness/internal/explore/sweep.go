package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/harness/draw"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Sweep plans, for each base, a clean run and then one run for each point at
// which a fault could land. A nil seed means each base's own.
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
		if failing := failingStories("", []*survey{v}); failing != nil {
			plan.Notes = append(plan.Notes, failing.Notes...)
			continue
		}
		v.story.Sweep.SameEndState = true
		crashes, lost, stale, unseen := v.crashes(), v.lostReplies(), v.staleRestarts(), v.unseenStates()
		if len(crashes)+len(stale) == 0 {
			return nil, fmt.Errorf("%s: %w", base.Pos, ErrNothingToSweep)
		}
		onLeader, restarts, upgrades := v.leaderFaults()
		for _, step := range slices.Concat(crashes, lost, stale, unseen, onLeader, restarts) {
			points = append(points, point{v, []scenario.Step{step}})
		}
		// Another version may rightly end elsewhere.
		uncompared, story := *v, *v.story
		uncompared.story, story.Sweep.SameEndState = &story, false
		for _, step := range upgrades {
			points = append(points, point{&uncompared, []scenario.Step{step}})
		}
		plan.Notes = append(plan.Notes, fmt.Sprintf("%s: %d crashes, %d lost replies, %d restarts on an older view, %d states left unseen.",
			base.Name(), len(crashes), len(lost), len(stale), len(unseen)))
		if len(onLeader) > 0 {
			plan.Notes = append(plan.Notes, fmt.Sprintf("%s: the leader killed, paused and cut off at each of %d writes, %d rolling restarts, %d upgrades.",
				base.Name(), len(crashes), len(restarts), len(upgrades)))
		}
		plan.Notes = append(plan.Notes, v.gaps...)
		if v.setUpWrites > 0 {
			plan.Notes = append(plan.Notes, fmt.Sprintf("%s: %d writes came before time zero and are not swept. To include them, apply the objects in a step.", base.Name(), v.setUpWrites))
		}
	}
	plan.Runs = len(points)
	plan.Case = func(run int) (Case, error) { return points[run].with(points[run].faults...), nil }
	return plan, nil
}

// ErrNothingToSweep is the error for a scenario that gives no fault a place to land.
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

func (v *survey) lostReplies() []scenario.Step {
	var steps []scenario.Step
	for _, w := range v.writes() {
		steps = append(steps, scenario.Step{APIFault: &scenario.APIFault{
			Verb: w.Verb, Kind: w.Kind, Subresource: w.Subresource, Skip: w.Skip, Error: scenario.LostReply, Count: 1,
		}})
	}
	return steps
}

// writes picks out each write, for a fault that begins at time zero.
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

// seen lists the changes that reach the controller's cache.
func (v *survey) seen() []*kube.Change {
	return slices.DeleteFunc(slices.Clone(v.changes), func(c *kube.Change) bool { return !v.watched[c.Key.Kind] })
}

// staleRestarts restart the controller once all is done, on each view that it had on the way.
func (v *survey) staleRestarts() []scenario.Step {
	const down = time.Second
	at := (v.busyFor() + time.Minute).Truncate(10 * time.Second)
	var (
		steps []scenario.Step
		last  time.Duration
	)
	for _, c := range v.seen() {
		if next := c.At.Sub(v.zero); next > last {
			steps = append(steps, scenario.Step{At: at, CrashController: &scenario.CrashController{Down: down, StaleBy: at + down - between(last, next)}})
			last = next
		}
	}
	return steps
}

// between returns the roundest time after from and before to.
func between(from, to time.Duration) time.Duration {
	for unit := time.Second; unit > 1; unit /= 10 {
		if t := from.Truncate(unit) + unit; t < to {
			return t
		}
	}
	return from
}

// unseenStates break a watch from just before each change until that state has
// been replaced, and again until the object has come to rest or is gone.
func (v *survey) unseenStates() []scenario.Step {
	const rest = time.Minute
	type window struct {
		kind       string
		from, till time.Duration
	}
	var steps []scenario.Step
	planned, later := map[window]bool{}, map[kube.Key][]*kube.Change{}
	changes := v.seen()
	for _, c := range changes {
		later[c.Key] = append(later[c.Key], c)
	}
	for _, c := range changes {
		later[c.Key] = later[c.Key][1:]
		after := later[c.Key]
		if len(after) == 0 {
			continue
		}
		last := 0
		for last+1 < len(after) && after[last].New != nil && (after[last+1].At.Sub(after[last].At) < rest || after[last].New.GetDeletionTimestamp() != nil) {
			last++
		}
		for _, end := range []*kube.Change{after[0], after[last]} {
			w := window{v.nameOf(c.Key.Kind), max(c.At.Sub(v.zero)-1, 0).Truncate(time.Millisecond), end.At.Sub(v.zero).Truncate(time.Millisecond) + time.Millisecond}
			if !planned[w] {
				planned[w] = true
				steps = append(steps, scenario.Step{At: w.from, WatchBreak: &scenario.WatchBreak{Kind: w.kind, For: w.till - w.from}})
			}
		}
	}
	return steps
}
