package fault

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// outage is a way of taking a replica out.
type outage struct {
	words string
	apply func(kube.Replica) (undo func())
	// putOff keeps the call that it is aimed before from the server.
	putOff       func(outage time.Duration) kube.Injection
	begins, ends kube.ProcessPhase
}

func (a *action) pauseController(spec *scenario.Outage) error {
	return a.takeOut(spec, outage{"paused", kube.Replica.Pause, sendAgain, kube.ProcessPaused, kube.ProcessResumed})
}

func (a *action) isolateController(spec *scenario.Outage) error {
	return a.takeOut(spec, outage{"cut off from the API server", kube.Replica.Isolate, deliverLate, kube.ProcessIsolated, kube.ProcessReconnected})
}

func (a *action) takeOut(spec *scenario.Outage, how outage) error {
	replicas := a.cluster.Replicas()
	who, pick := "the leader", replicas.Leader
	if spec.Standby {
		who, pick = "a standby", replicas.Standby
	}
	kind, err := a.kind(ptr.Deref(spec.Aim(), scenario.Call{}).Kind)
	if err != nil {
		return err
	}
	// A standby answers webhooks too, and the leader's writes wait for those.
	f := a.begin(kube.Fault{HindersController: !spec.Standby || a.hasWebhooks()}, "%s is %s %s%s", who, how.words, lasting(spec.For), describeAim(spec))
	if spec.Aim() == nil {
		f.strike(pick, func(r kube.Replica) { f.hold(r, spec, how) })
	} else {
		f.aim(spec, kind, how)
	}
	return nil
}

// aim hits the replica that makes a certain call.
func (f *injected) aim(spec *scenario.Outage, kind schema.GroupKind, how outage) {
	s, call, replicas := f.stage, spec.Aim(), f.stage.cluster.Replicas()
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
		// Every replica asks for the Lease, and any other call is made by one that acts.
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
			// A fault excuses the operator from being up, so one that waits in vain has to end.
			if cancel(); !e.Up {
				cancel = s.cluster.After(patience, func() {
					end()
					f.heal()
				})
			}
		case *kube.Call:
			if spec.AfterCall == nil {
				return
			}
			if caller := awaited(&e.Request); caller != nil {
				f.hold(caller, spec, how)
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
		s.later(0, func() { f.hold(caller, spec, how) })
		return how.putOff(spec.For)
	})
}

// sendAgain has the client repeat a call once it resumes. Nothing shows that a process is about to make
// a call, and merely delaying one would get past a check that the process makes as the call leaves.
func sendAgain(time.Duration) kube.Injection {
	err := apierrors.NewServiceUnavailable("send this call again after the pause (injected fault)")
	err.ErrStatus.Details = &metav1.StatusDetails{RetryAfterSeconds: 1}
	return kube.Injection{Err: err}
}

func deliverLate(outage time.Duration) kube.Injection { return kube.Injection{Delay: outage} }

// hold takes a replica out, and heals once it can no longer act on what it knew before.
func (f *injected) hold(r kube.Replica, spec *scenario.Outage, how outage) {
	s, name, replicas := f.stage, r.Name(), f.stage.cluster.Replicas()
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
	f.bite()
	s.cluster.Emit(&kube.ProcessState{Process: name, Phase: how.begins})
	undo := how.apply(r)
	s.await(spec.For, func() bool { return gone }, func(bool) {
		if gone {
			end(true)
			return
		}
		s.cluster.Emit(&kube.ProcessState{Process: name, Phase: how.ends})
		undo()
		// The call that was put off needs a moment to arrive.
		s.later(2*time.Second, func() {
			s.await(s.longestLease(), func() bool { return gone || spec.Standby || replicas.Leader() == r }, end)
		})
	})
}

// longestLease bounds how long a leader goes on after losing its Lease: it gives up renewing before one would expire.
func (s *Stage) longestLease() (longest time.Duration) {
	for _, obj := range s.cluster.List(kube.LeaseKind, "", nil) {
		if lease, ok := obj.(*coordinationv1.Lease); ok && !kube.IsNodeLease(kube.KeyOf(lease)) && lease.Labels["apiserver.kubernetes.io/identity"] == "" {
			longest = max(longest, time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second)
		}
	}
	return longest
}

func (s *Stage) hasWebhooks() bool {
	return slices.ContainsFunc([]string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}, func(kind string) bool {
		return len(s.cluster.List(schema.GroupKind{Group: admissionv1.GroupName, Kind: kind}, "", nil)) > 0
	})
}

func describeAim(spec *scenario.Outage) string {
	c, when := spec.Aim(), "before"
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
