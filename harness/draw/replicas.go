package draw

import (
	"cmp"
	"time"

	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Replicas describes an operator that runs from binaries.
type Replicas struct {
	// Lease is how long its Lease lasts; 15s, the usual, if zero.
	Lease time.Duration
	// Writes are the operator's writes in a run without faults, counted from time zero. If there are none, outages are aimed
	// by verb.
	Writes []Write
	// UpgradeTo is the image for upgrades. Without it, they only restart the pods.
	UpgradeTo string
}

// Write identifies one of an operator's writes, and the call before it in the same reconcile, if any.
type Write struct {
	scenario.Call
	Previous *scenario.Call
}

// Pause stops a replica after its last read before the write, or else at the write.
func (w Write) Pause(d time.Duration) *scenario.Outage {
	if w.Previous != nil {
		return &scenario.Outage{For: d, AfterCall: new(*w.Previous)}
	}
	return &scenario.Outage{For: d, Before: &w.Call}
}

// PastLease is an outage long enough for a standby to take the Lease and start working.
func (r *Replicas) PastLease() time.Duration { return r.lease() + 25*time.Second }

func (r *Replicas) lease() time.Duration { return cmp.Or(r.Lease, 15*time.Second) }

// ReplicaFaults draws one to three faults on an operator's replicas. targets.Replicas must not be nil.
func ReplicaFaults(t *rapid.T, targets Targets) []scenario.Step {
	d := drawer{pick.Source{T: t}, targets}
	steps := make([]scenario.Step, pick.One(d, 1, 1, 2, 3))
	for i := range steps {
		steps[i] = d.trigger()
		pick.One(d, d.replicaFaultTypes()...)(&steps[i])
	}
	return steps
}

// replicaFaultTypes lists pauses twice, since only a pause lets two leaders act at once.
func (d drawer) replicaFaultTypes() []func(*scenario.Step) {
	return []func(*scenario.Step){d.kill, d.pause, d.pause, d.isolate, d.upgrade}
}

func (d drawer) kill(s *scenario.Step) { s.KillLeader = &scenario.KillLeader{} }

func (d drawer) pause(s *scenario.Step) { s.PauseController = d.outage(s, true) }

func (d drawer) isolate(s *scenario.Step) { s.IsolateController = d.outage(s, false) }

func (d drawer) upgrade(s *scenario.Step) {
	s.UpgradeController = &scenario.UpgradeController{Image: pick.One(d, "", d.Replicas.UpgradeTo, d.Replicas.UpgradeTo)}
}

func (d drawer) outage(s *scenario.Step, pause bool) *scenario.Outage {
	r := d.Replicas
	o := &scenario.Outage{For: pick.One(d, r.lease()/3, r.lease()+5*time.Second, r.PastLease(), r.PastLease(), r.lease()+d.length())}
	switch aim := d.IntN(8); {
	case aim == 0:
		o.Standby = true
	case aim == 1:
	case len(r.Writes) == 0 && pause && aim < 6:
		o.AfterCall = new(pick.One(d,
			scenario.Call{}, scenario.Call{Verb: kube.Get}, scenario.Call{Verb: kube.List}, scenario.Call{Verb: kube.List}, scenario.Call{Subresource: "eviction"},
		))
		o.AfterCall.Skip = pick.One(d, 0, 0, 1, 2, 3, d.IntN(10))
	case len(r.Writes) == 0:
		o.Before = new(pick.One(d,
			scenario.Call{Subresource: "eviction"}, scenario.Call{Subresource: "eviction"}, scenario.Call{Subresource: "status"},
			scenario.Call{Verb: kube.Create}, scenario.Call{Verb: kube.Create}, scenario.Call{Verb: kube.Patch},
			scenario.Call{Verb: kube.Update}, scenario.Call{Verb: kube.Delete},
		))
		o.Before.Skip = pick.One(d, 0, 0, 0, 1, 2, d.IntN(10))
	case aim < 5:
		if write := pick.One(d, r.Writes...); pause {
			o = write.Pause(o.For)
		} else {
			o.Before = &write.Call
		}
		s.At, s.When, s.AfterWrite, s.After = 0, nil, 0, 0
	default:
		// Other faults can change the number of earlier writes, so this aims at the next matching write.
		o.Before = new(pick.One(d, r.Writes...).Call)
		o.Before.Skip = 0
	}
	return o
}
