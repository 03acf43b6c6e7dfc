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
	// lull is how long nothing must have changed for the work on earlier edits to count as done.
	lull = 30 * time.Second
	// headStart is how much sooner a fault may let the controller act, as when a restart cuts a wait short.
	headStart = 2 * time.Minute
	// never is later than any run ends.
	never = time.Duration(math.MaxInt64)
)

// course is when the scenario's edits and the added faults came, by which two runs are lined up.
type course struct {
	steps Steps
	zero  time.Time
	edits []edit
	// changed is the time of the last commit.
	changed time.Time
	// From parted on, if hasParted, the run may differ from the clean one. It has recovered by healed.
	parted, healed time.Duration
	hasParted      bool
	// unhealed holds the added faults that are at work.
	unhealed []int
}

type edit struct {
	step int
	at   time.Duration
	// kind is that of what it changed.
	kind schema.GroupKind
	// afterLull is set if the cluster had come to rest before it.
	afterLull bool
}

// moment is a point in a run: a time from time zero, and how many edits had been made by then.
type moment struct {
	at    time.Duration
	edits int
}

// act is a commit. If it is a deletion that the controller is behind, did completes "The controller".
type act struct {
	*kube.Change
	moment
	did string
}

func (c *course) at(t time.Time) moment {
	if c.zero.IsZero() {
		return moment{at: -never}
	}
	return moment{t.Sub(c.zero), len(c.edits)}
}

func (c *course) follow(event kube.Event) {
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
			c.edits = append(c.edits, edit{step: e.ID, at: now, afterLull: e.At.Sub(c.changed) >= lull})
		}
	case *kube.ControllerState:
		if e.Up && c.hasParted {
			c.healed = now
		}
	case *kube.Fault:
		// A fault on watches holds back what is on its way without a bite.
		begins := e.Phase == kube.FaultTookEffect || e.Phase == kube.FaultBegan && (e.Action == scenario.ActionInformerLag || e.Action == scenario.ActionWatchBreak)
		switch i := slices.Index(c.unhealed, e.ID); {
		case c.steps.Added == nil || !c.steps.Added(e.ID):
		case begins && i < 0:
			if c.unhealed = append(c.unhealed, e.ID); !c.hasParted {
				c.parted, c.hasParted = now, true
			}
		case e.Phase == kube.FaultHealed && i >= 0:
			c.unhealed, c.healed = slices.Delete(c.unhealed, i, i+1), now
		}
	}
}

// span is a stretch of a clean run.
type span struct {
	// from is early enough to take in the work that the first fault interrupted.
	from time.Duration
	// next is the time of the next edit. If that came in the midst of work, till is somewhat later.
	next, till time.Duration
}

// spanOf returns the part of a clean run in which it did whatever a faulty one could rightly do at some moment.
func (c *course) spanOf(faulty *course, m moment) span {
	s := span{from: faulty.parted - lull, next: never}
	later := c.edits[min(m.edits, len(c.edits)):]
	if len(later) > 0 {
		s.next = later[0].at
	}
	now := m.at
	if last := m.edits - 1; last >= 0 && last < len(c.edits) {
		now += max(c.edits[last].at-faulty.edits[last].at, 0)
	}
	s.till = max(s.next, now+headStart)
	if i := slices.IndexFunc(later, func(e edit) bool { return e.afterLull }); i >= 0 {
		s.till = min(s.till, later[i].at)
	}
	return s
}
