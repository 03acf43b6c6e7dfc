package endstate

import (
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// idleTime is how long nothing must have changed for the work on earlier edits to count as done.
	idleTime = 30 * time.Second
	// headStart is how much sooner a fault may let the controller act, as when a restart cuts a wait short.
	headStart = 2 * time.Minute
	// never is later than any run ends.
	never = time.Duration(math.MaxInt64)
)

// timeline records when the scenario's edits and the added faults happened, so that two runs can be lined up.
type timeline struct {
	steps Steps
	zero  time.Time
	edits []edit
	// changed is the time of the last commit.
	changed time.Time
	// If hasDiverged is set, the run may differ from the clean one from the time diverged on. Healed is when it last recovered.
	diverged, healed time.Duration
	hasDiverged      bool
	// unhealed holds the added faults that have taken effect and not healed.
	unhealed []int
}

type edit struct {
	step int
	at   time.Duration
	// kind is the kind of the object that the edit changed.
	kind schema.GroupKind
	// afterIdle is set if the cluster had been idle before the edit.
	afterIdle bool
}

// moment is a point in a run: a time from time zero, and how many edits had been made by then.
type moment struct {
	at    time.Duration
	edits int
}

// commit is a change and its moment. For a deletion that the controller
// caused, did completes the sentence "The controller ...".
type commit struct {
	*kube.Change
	moment
	did string
}

func (c *timeline) at(t time.Time) moment {
	if c.zero.IsZero() {
		return moment{at: -never}
	}
	return moment{t.Sub(c.zero), len(c.edits)}
}

func (c *timeline) follow(event kube.Event) {
	now := c.at(event.When().At).at
	switch e := event.(type) {
	case *kube.TimeZero:
		c.zero = e.At
	case *kube.Change:
		if !kube.IsEventOrLease(e.Key.Kind) {
			c.changed = e.At
		}
		if last := len(c.edits) - 1; last >= 0 && e.Actor == kube.ActorScenario && c.edits[last].at+time.Second > now {
			c.edits[last].kind = e.Key.Kind
		}
	case *kube.Step:
		again := slices.ContainsFunc(c.edits, func(earlier edit) bool { return earlier.step == e.ID })
		if !again && slices.Contains([]string{scenario.ActionApply, scenario.ActionPatch, scenario.ActionDelete}, e.Action) {
			c.edits = append(c.edits, edit{step: e.ID, at: now, afterIdle: e.At.Sub(c.changed) >= idleTime})
		}
	case *kube.ControllerState:
		if e.Up && c.hasDiverged {
			c.healed = now
		}
	case *kube.Fault:
		// A watch fault also delays the events that are already on their way, without reporting that it took effect.
		begins := e.Phase == kube.FaultTookEffect || e.Phase == kube.FaultBegan && (e.Action == scenario.ActionInformerLag || e.Action == scenario.ActionWatchBreak)
		switch i := slices.Index(c.unhealed, e.ID); {
		case c.steps.Added == nil || !c.steps.Added(e.ID):
		case begins && i < 0:
			if c.unhealed = append(c.unhealed, e.ID); !c.hasDiverged {
				c.diverged, c.hasDiverged = now, true
			}
		case e.Phase == kube.FaultHealed && i >= 0:
			c.unhealed, c.healed = slices.Delete(c.unhealed, i, i+1), now
		}
	}
}

// span is a period of a clean run.
type span struct {
	// from is early enough to take in the work that the first fault interrupted.
	from time.Duration
	// next is the time of the next edit. Till is somewhat later if that edit came while the controller was still busy.
	next, till time.Duration
}

// spanOf returns the period in which a clean run did whatever a faulty run could rightly be doing at the moment m.
func (c *timeline) spanOf(faulty *timeline, m moment) span {
	s := span{from: faulty.diverged - idleTime, next: never}
	later := c.edits[min(m.edits, len(c.edits)):]
	if len(later) > 0 {
		s.next = later[0].at
	}
	now := m.at
	if last := m.edits - 1; last >= 0 && last < len(c.edits) {
		now += max(c.edits[last].at-faulty.edits[last].at, 0)
	}
	s.till = max(s.next, now+headStart)
	if i := slices.IndexFunc(later, func(e edit) bool { return e.afterIdle }); i >= 0 {
		s.till = min(s.till, later[i].at)
	}
	return s
}
