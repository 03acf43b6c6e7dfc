package judge

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// maxWatchLatency is longer than a healthy watch takes to deliver a change.
const maxWatchLatency = time.Second

// faults tracks the faults that have begun and not yet healed.
type faults struct {
	timers   *timers
	scenario *scenario.Scenario
	down     bool
	// affectsOperator is nil unless the operator runs in the cluster.
	affectsOperator func(*kube.Fault) bool
	// waiting holds the faults that have not taken effect yet, and so excuse nothing. active holds the others.
	waiting, active []*kube.Fault
	// changed is when an object of each kind last changed. The zero kind holds the last change of any kind.
	changed map[schema.GroupKind]time.Time
	// lastHealed is when a fault on the controller last healed.
	lastHealed time.Time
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
		fs.waiting, fs.active = slices.DeleteFunc(fs.waiting, same), slices.DeleteFunc(fs.active, same)
		if f.HindersController {
			fs.lastHealed = fs.timers.now
		}
	case f.Action == scenario.ActionClockSkew && fs.affectsOperator == nil:
		// A wrong clock on a node delays nothing, unless the operator runs in the cluster.
	case f.Phase == kube.FaultTookEffect:
		if i := slices.IndexFunc(fs.waiting, same); i >= 0 {
			fs.active = append(fs.active, fs.waiting[i])
			fs.waiting = slices.Delete(fs.waiting, i, i+1)
		}
	case fs.waitsForEffect(f):
		fs.waiting = append(fs.waiting, f)
	default:
		fs.active = append(fs.active, f)
	}
}

func (fs *faults) waitsForEffect(f *kube.Fault) bool {
	switch f.Action {
	case scenario.ActionInformerLag, scenario.ActionWatchBreak:
		// A watch fault also delays the events that were already on their way, but does not report that as taking effect.
		recent := func(t time.Time) bool { return fs.timers.now.Sub(t) < maxWatchLatency }
		return !fs.controllerHindered() && !recent(fs.lastHealed) && !recent(fs.changed[f.Kind])
	case scenario.ActionBadReboot, scenario.ActionAutoscaler:
		return true
	default:
		return f.HindersController
	}
}

func (fs *faults) controllerHindered() bool {
	return fs.down || slices.ContainsFunc(fs.active, func(f *kube.Fault) bool { return f.HindersController })
}

func (fs *faults) hinderingController() []*kube.Fault {
	return slices.DeleteFunc(slices.Clone(fs.active), func(f *kube.Fault) bool { return !f.HindersController })
}

// firstPermanent returns the first of the given faults that never heals, or nil.
func (fs *faults) firstPermanent(among []*kube.Fault) *kube.Fault {
	for _, f := range among {
		if f.ID >= 0 && f.ID < len(fs.scenario.Steps) && !fs.scenario.Steps[f.ID].Heals() {
			return f
		}
	}
	return nil
}
