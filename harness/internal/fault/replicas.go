package fault

import (
	"time"

	"github.com/quorate-dev/quorate/sim/kube"
)

// patience is how long a fault waits for a replica. It outlasts a kubelet's longest back-off.
const patience = 6 * time.Minute

// await calls then once holds does, or with false when the limit has passed. Only
// a pod or a process can change what it asks about.
func (s *Stage) await(limit time.Duration, holds func() bool, then func(held bool)) {
	if holds() {
		then(true)
		return
	}
	var (
		over, asking bool
		stop, cancel func()
	)
	cancel = s.laterUnlessCancelled(limit, func() {
		over = true
		stop()
		then(false)
	})
	ask := func() {
		if asking = false; !over && holds() {
			over = true
			stop()
			cancel()
			then(true)
		}
	}
	stop = s.listen(func(e kube.Event) {
		switch e := e.(type) {
		case *kube.ProcessState, *kube.ControllerState:
		case *kube.Change:
			if e.Key.Kind != kube.PodKind {
				return
			}
		default:
			return
		}
		if !asking {
			asking = true
			s.later(0, ask)
		}
	})
}

// strike calls act with the replica that pick returns, as soon as there is one.
// If there never is, the fault heals without having bitten.
func (f *injected) strike(pick func() kube.Replica, act func(kube.Replica)) {
	f.stage.await(patience, func() bool { return pick() != nil }, func(found bool) {
		if found {
			act(pick())
		} else {
			f.heal()
		}
	})
}

func (a *action) killLeader() {
	replicas := a.cluster.Replicas()
	f := a.begin(kube.Fault{HindersController: true}, "the leader is killed")
	f.strike(replicas.Leader, func(leader kube.Replica) {
		f.bite()
		leader.Kill()
		a.await(patience, func() bool { return replicas.Leader() != nil }, func(bool) { f.heal() })
	})
}
