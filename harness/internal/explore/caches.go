package explore

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// This file holds the faults of a sweep that make the controller's cache wrong.

// seen lists the changes that reach the controller's cache.
func (v *survey) seen() []*kube.Change {
	return slices.DeleteFunc(slices.Clone(v.changes), func(c *kube.Change) bool { return !v.watched[c.Key.Kind] })
}

// staleRestarts restart the controller after its work is done, once with each earlier state as its cache.
func (v *survey) staleRestarts() []scenario.Step {
	at := v.lateRestart()
	var (
		steps []scenario.Step
		last  time.Duration
	)
	for _, c := range v.seen() {
		if next := c.At.Sub(v.zero); next > last {
			steps = append(steps, restartOn(between(last, next), at))
			last = next
		}
	}
	return steps
}

func (v *survey) lateRestart() time.Duration {
	return (v.busyFor() + time.Minute).Truncate(10 * time.Second)
}

func restartOn(view, at time.Duration) scenario.Step {
	const down = time.Second
	return scenario.Step{At: at, CrashController: &scenario.CrashController{Down: down, StaleBy: at + down - view}}
}

// recreationRestarts restart the controller soon after an object is deleted and created again, with a cache that still holds
// the old object. A restart at the end would be too late, since what it could harm may be gone by then.
func (v *survey) recreationRestarts() (steps []scenario.Step) {
	type aim struct{ view, at time.Duration }
	planned, states := map[aim]bool{}, map[kube.Key][]time.Duration{}
	for _, c := range v.seen() {
		now := c.At.Sub(v.zero)
		next := slices.IndexFunc(v.editTimes(), func(edit time.Duration) bool { return edit > now })
		if earlier := states[c.Key]; c.Old == nil && len(earlier) > 0 && next >= 0 && (c.Actor == kube.ActorScenario || c.Actor == kube.ActorController) {
			at := min(now+time.Minute, (now+v.editTimes()[next])/2).Truncate(time.Millisecond)
			// In its last two states, the old object is usually complete and then being deleted.
			for i := max(len(earlier)-3, 0); i+1 < len(earlier); i++ {
				// An object's dependents are created again at about the same time, so one run covers them.
				if a := (aim{earlier[i].Truncate(time.Second), at.Truncate(10 * time.Second)}); !planned[a] || c.Actor == kube.ActorScenario {
					planned[a], steps = true, append(steps, restartOn(between(earlier[i], earlier[i+1]), at))
				}
			}
		}
		if c.Old == nil {
			states[c.Key] = nil
		}
		states[c.Key] = append(states[c.Key], now)
	}
	return steps
}

// lagTime outlasts the half minute for which controllers commonly wait to see their own writes.
const lagTime = 45 * time.Second

func (v *survey) lagFrom(at time.Duration, kind schema.GroupKind) scenario.Step {
	return scenario.Step{At: max(at-1, 0).Truncate(time.Millisecond), InformerLag: &scenario.InformerLag{Kind: v.nameOf(kind), Delay: lagTime, For: lagTime}}
}

// lags delay the watch on a kind, starting just before each write to it by the scenario or the controller. Writes less than
// a second apart share a run.
func (v *survey) lags() (steps []scenario.Step) {
	last := map[schema.GroupKind]time.Time{}
	for _, c := range v.seen() {
		if kind := c.Key.Kind; c.At.Sub(last[kind]) >= time.Second && (c.Actor == kube.ActorScenario || c.Actor == kube.ActorController) {
			last[kind], steps = c.At, append(steps, v.lagFrom(c.At.Sub(v.zero), kind))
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

// unseenStates break a watch from just before each change until the object's next change. A second run keeps the watch
// broken until the object stops changing or is gone.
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
