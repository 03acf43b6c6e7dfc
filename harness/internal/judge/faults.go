package judge

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// inFlight is longer than a healthy watch takes to deliver a change.
const inFlight = time.Second

// faults follows what is broken.
type faults struct {
	timers   *timers
	scenario *scenario.Scenario
	down     bool
	// touchesOperator is nil unless the operator runs in the cluster.
	touchesOperator func(*kube.Fault) bool
	// dormant faults have yet to bite, and excuse nothing.
	dormant, active []*kube.Fault
	// changed is when each kind last changed, with the zero kind for any.
	changed map[schema.GroupKind]time.Time
	// cleared is when a fault on the controller last healed.
	cleared time.Time
}

func (fs *faults) committed(c *kube.Change) {
	if fs.changed == nil {
		fs.changed = map[schema.GroupKind]time.Time{}
	}
	fs.changed[c.Key.Kind], fs.changed[schema.GroupKind{}] = fs.timers.now, fs.timers.now
}

func (fs *faults) fault(f *kube.Fault) {
	same := func(other *kube.Fault) bool { return other.ID == f.ID }
	switch {
	case f.Phase == kube.FaultHealed:
		fs.dormant, fs.active = slices.DeleteFunc(fs.dormant, same), slices.DeleteFunc(fs.active, same)
		if f.HindersController {
			fs.cleared = fs.timers.now
		}
	case f.Action == scenario.ActionClockSkew && fs.touchesOperator == nil:
		// A node's wrong clock holds nothing up, unless the operator runs there.
	case f.Phase == kube.FaultTookEffect:
		if i := slices.IndexFunc(fs.dormant, same); i >= 0 {
			fs.active = append(fs.active, fs.dormant[i])
			fs.dormant = slices.Delete(fs.dormant, i, i+1)
		}
	case fs.waitsToBite(f):
		fs.dormant = append(fs.dormant, f)
	default:
		fs.active = append(fs.active, f)
	}
}

func (fs *faults) waitsToBite(f *kube.Fault) bool {
	switch f.Action {
	case scenario.ActionInformerLag, scenario.ActionWatchBreak:
		// It holds back what was already on its way without a bite of its own.
		recent := func(t time.Time) bool { return fs.timers.now.Sub(t) < inFlight }
		return !fs.blinded() && !recent(fs.cleared) && !recent(fs.changed[f.Kind])
	case scenario.ActionBadReboot, scenario.ActionAutoscaler:
		return true
	default:
		return f.HindersController
	}
}

func blinds(f *kube.Fault) bool { return f.HindersController }

func (fs *faults) blinded() bool { return fs.down || slices.ContainsFunc(fs.active, blinds) }

func (fs *faults) blinding() []*kube.Fault {
	return slices.DeleteFunc(slices.Clone(fs.active), func(f *kube.Fault) bool { return !f.HindersController })
}

// lasting returns the first of some faults that never heals, or nil.
func (fs *faults) lasting(among []*kube.Fault) *kube.Fault {
	for _, f := range among {
		if f.ID >= 0 && f.ID < len(fs.scenario.Steps) && !fs.scenario.Steps[f.ID].Heals() {
			return f
		}
	}
	return nil
}
