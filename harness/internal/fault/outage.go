package fault

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// outage is a way of making a replica of the operator unavailable.
type outage struct {
	description string
	apply       func(kube.Replica) (undo func())
	// deferCall keeps a call from the server until the outage is over. It is for an outage that begins just before that call.
	deferCall    func(outage time.Duration) kube.Injection
	begins, ends kube.ProcessPhase
}

func (a *action) pauseController(spec *scenario.Outage) error {
	return a.beginOutage(spec, outage{"paused", kube.Replica.Pause, sendAgain, kube.ProcessPaused, kube.ProcessResumed})
}

func (a *action) isolateController(spec *scenario.Outage) error {
	return a.beginOutage(spec, outage{"cut off from the API server", kube.Replica.Isolate, deliverLate, kube.ProcessIsolated, kube.ProcessReconnected})
}

func (a *action) beginOutage(spec *scenario.Outage, how outage) error {
	replicas := a.cluster.Replicas()
	who, pick := "the leader", replicas.Leader
	if spec.Standby {
		who, pick = "a standby", replicas.Standby
	}
	kind, err := a.kind(ptr.Deref(spec.Trigger(), scenario.Call{}).Kind)
	if err != nil {
		return err
	}
	// A standby answers webhooks too, and the leader's writes wait for those.
	f := a.begin(kube.Fault{HindersController: !spec.Standby || kube.HasWebhooks(a.cluster)}, "%s is %s %s%s", who, how.description, lasting(spec.For), describeTrigger(spec))
	if spec.Trigger() == nil {
		f.withReplica(pick, func(r kube.Replica) { f.makeUnavailable(r, spec, how) })
	} else {
		f.beginAtCall(spec, kind, how)
	}
	return nil
}

// beginAtCall begins the outage on the replica that makes a certain call.
func (f *injected) beginAtCall(spec *scenario.Outage, kind schema.GroupKind, how outage) {
	s, call, replicas := f.executor, spec.Trigger(), f.executor.cluster.Replicas()
	var (
		seen           int
		stop           func()
		remove, cancel = func() {}, func() {}
	)
	end := func() {
		remove()
		stop()
		cancel()
	}
	awaited := func(req *kube.Request) kube.Replica {
		if !matches(req, call.Verb, kind, call.Subresource) {
			return nil
		}
		caller := replicas.Named(req.Process)
		// Every replica makes calls about the Lease, so the caller's role must be checked.
		// Any other call comes from a replica that acts as the leader.
		if caller == nil || spec.Standby && caller != replicas.Standby() || !spec.Standby && kind == kube.LeaseKind && caller != replicas.Leader() {
			return nil
		}
		if seen++; seen <= call.Skip {
			return nil
		}
		end()
		return caller
	}
	stop = s.listen(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.ControllerState:
			// While a fault lasts, the operator need not be up. So the fault has to end if the call that it waits for cannot come.
			if cancel(); !e.Up {
				cancel = s.cluster.After(replicaTimeout, func() {
					end()
					f.heal()
				})
			}
		case *kube.Call:
			if spec.AfterCall == nil {
				return
			}
			if caller := awaited(&e.Request); caller != nil {
				f.makeUnavailable(caller, spec, how)
			}
		}
	})
	if spec.Before == nil {
		return
	}
	remove = s.cluster.Intercept(func(req *kube.Request) kube.Injection {
		caller := awaited(req)
		if caller == nil {
			return kube.Injection{}
		}
		// The backend is in the middle of taking the call.
		s.later(0, func() { f.makeUnavailable(caller, spec, how) })
		return how.deferCall(spec.For)
	})
}

// sendAgain makes the client repeat a call once it resumes. A process cannot be paused before a call, since nothing
// announces one. Merely delaying the call would skip any check that the process makes as it sends it.
func sendAgain(time.Duration) kube.Injection {
	err := apierrors.NewServiceUnavailable("send this call again after the pause (injected fault)")
	err.ErrStatus.Details = &metav1.StatusDetails{RetryAfterSeconds: 1}
	return kube.Injection{Err: err}
}

func deliverLate(outage time.Duration) kube.Injection { return kube.Injection{Delay: outage} }

// makeUnavailable applies the outage to a replica. The fault heals once the replica can no longer act on what it knew before.
func (f *injected) makeUnavailable(r kube.Replica, spec *scenario.Outage, how outage) {
	s, name, replicas := f.executor, r.Name(), f.executor.cluster.Replicas()
	gone := replicas.Named(name) != r
	stop := s.listen(func(e kube.Event) {
		if state, ok := e.(*kube.ProcessState); ok && state.Process == name && state.Phase == kube.ProcessExited {
			gone = true
		}
	})
	end := func(bool) {
		stop()
		f.heal()
	}
	if gone {
		end(true)
		return
	}
	f.takeEffect()
	s.cluster.Emit(&kube.ProcessState{Process: name, Phase: how.begins})
	undo := how.apply(r)
	s.await(spec.For, func() bool { return gone }, func(bool) {
		if gone {
			end(true)
			return
		}
		s.cluster.Emit(&kube.ProcessState{Process: name, Phase: how.ends})
		undo()
		// The deferred call needs a moment to arrive.
		s.later(2*time.Second, func() {
			s.await(s.longestLease(), func() bool { return gone || spec.Standby || replicas.Leader() == r }, end)
		})
	})
}

// longestLease bounds how long a leader goes on after losing its Lease: it gives up renewing before one would expire.
func (s *Executor) longestLease() (longest time.Duration) {
	for _, obj := range s.cluster.List(kube.LeaseKind, "", nil) {
		if lease, ok := obj.(*coordinationv1.Lease); ok && !kube.IsNodeLease(kube.KeyOf(lease)) && lease.Labels["apiserver.kubernetes.io/identity"] == "" {
			longest = max(longest, time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second)
		}
	}
	return longest
}

func describeTrigger(spec *scenario.Outage) string {
	c, when := spec.Trigger(), "before"
	if spec.AfterCall != nil {
		when = "after"
	}
	if c == nil {
		return ""
	}
	text := ", just " + when + " its next " + string(cmp.Or(c.Verb, "API")) + " call"
	if target := strings.Trim(c.Kind+"/"+c.Subresource, "/"); target != "" {
		text += " on " + target
	}
	if c.Skip > 0 {
		text += fmt.Sprintf(", not counting the first %d", c.Skip)
	}
	return text
}
