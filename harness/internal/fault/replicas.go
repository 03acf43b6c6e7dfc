package fault

import (
	"time"

	"github.com/quorate-dev/quorate/sim/kube"
)

// replicaTimeout is how long a fault waits for a replica. It is longer than a kubelet's longest back-off.
const replicaTimeout = 6 * time.Minute

// await calls then with true as soon as holds returns true, or with false once limit has passed. It
// asks again only when a pod, a process or the controller's state changes.
func (s *Executor) await(limit time.Duration, holds func() bool, then func(held bool)) {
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

// withReplica calls act with the replica that pick returns, as soon as there is
// one. If none appears, the fault heals and has had no effect.
func (f *injected) withReplica(pick func() kube.Replica, act func(kube.Replica)) {
	f.executor.await(replicaTimeout, func() bool { return pick() != nil }, func(found bool) {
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
	f.withReplica(replicas.Leader, func(leader kube.Replica) {
		f.takeEffect()
		leader.Kill()
		a.await(replicaTimeout, func() bool { return replicas.Leader() != nil }, func(bool) { f.heal() })
	})
}
