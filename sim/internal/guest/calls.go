package guest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quorate-dev/quorate/sim/internal/wire"
	"github.com/quorate-dev/quorate/sim/kube"
)

var _ wire.Server = (*session)(nil)

// answer is the result of a call. The loop sets it, and the session's coroutine reads it.
type answer struct {
	response kube.Response
	err      error
	given    bool
}

func (s *session) expect() (give func(kube.Response, error), wait func() (kube.Response, error)) {
	var a answer
	give = func(response kube.Response, err error) {
		a = answer{response, err, true}
		s.conn.wake()
	}
	return give, func() (kube.Response, error) {
		// As on a real network, closing the connection does not cancel the request.
		if !s.conn.await(func() bool { return a.given }) {
			return kube.Response{}, net.ErrClosed
		}
		return a.response, a.err
	}
}

// Do implements wire.Server. No fault acts on a workload's calls, and they are not reported as events.
func (s *session) Do(ctx context.Context, req *kube.Request) (kube.Response, error) {
	if s.replica.Workload {
		return s.Fill(ctx, req)
	}
	give, wait := s.expect()
	s.replica.Calling(req, s.user)
	if s.reviews > 0 {
		s.immediate = append(s.immediate, func() { give(s.caller.Direct(req)) })
	} else {
		s.send(req, give)
	}
	response, err := wait()
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && strings.Contains(err.Error(), fmt.Sprintf("User %q cannot create", s.user)) && refusal.ErrStatus.Details != nil {
		// An update or an apply also needs the create verb, if it finds no object.
		about := refusal.ErrStatus.Details
		s.replica.Denied(kube.Access{User: s.user, Verb: string(kube.Create), Group: about.Group, Resource: about.Kind, Namespace: req.Namespace, Name: req.Name}, err.Error())
	}
	return response, err
}

// send passes a call to the gate. If the process is isolated in the same instant, as
// by a fault aimed at this call, the call counts as still in transit.
func (s *session) send(req *kube.Request, give func(kube.Response, error)) {
	arrived := false
	recall := s.caller.Send(req, s.slowDown(req, s.k.Now(), s.gate.OutsideChanges()), func(response kube.Response, err error) {
		arrived = true
		give(response, err)
	})
	if s.ackTimeouts[s.conn.id] == 0 {
		return
	}
	s.k.After(time.Nanosecond, func() {
		if s.isolated {
			s.conn.limitTransit(func() bool {
				if arrived = arrived || !s.isolated; !arrived {
					recall()
					s.replica.Lost(req)
				}
				return arrived
			})
		}
	})
}

// Fill implements wire.Server.
func (s *session) Fill(_ context.Context, req *kube.Request) (kube.Response, error) {
	give, wait := s.expect()
	req.Origin = kube.Origin{Actor: kube.ActorController, Process: s.replica.Name(), User: s.user}
	if s.replica.Workload {
		req.Actor = kube.ActorWorkload
	} else if at, until := s.replica.View(); !at.IsZero() {
		if err := s.caller.Rewind(at, until); err != nil {
			s.Unmodelled(err)
		}
		// A streaming list is never stale. But an informer that cannot use one lists from the server's cache, which may be.
		req.Cached = true
	}
	if fill := func() { give(s.caller.Do(req)) }; s.reviews > 0 {
		s.immediate = append(s.immediate, fill)
	} else {
		s.k.After(s.caller.Latency(), fill)
	}
	return wait()
}

// Watch implements wire.Server.
func (s *session) Watch(ctx context.Context, req *kube.Request, since uint64, deliver func(*kube.Change), expire func()) error {
	s.replica.Watching(req.Kind.GroupKind())
	s.stopWatch = s.caller.Watch(req, since, func(c *kube.Change) {
		deliver(c)
		s.conn.wake()
	}, func() {
		expire()
		s.conn.wake()
	})
	if end, limited := ctx.Deadline(); limited {
		s.k.After(end.Sub(s.k.Now())+deliveryDelay, s.conn.wake)
	}
	return nil
}

// Unmodelled implements wire.Server.
func (s *session) Unmodelled(err error) { s.replica.Fail(err) }

const (
	// A call that is repeated this often is slowed down, to a pace that still looks like a tight
	// loop. At full speed, an hour of such a loop would take a million calls.
	repeatLimit = 200
	repeatDelay = 500 * time.Millisecond
)

// repeats counts the calls that a process has made in quick succession, with no change by anyone else.
type repeats struct {
	streaks           map[repeated]int
	lastCall          time.Time
	lastOutsideChange int64
}

type repeated struct {
	verb kube.Verb
	key  kube.Key
}

func (r *repeats) slowDown(req *kube.Request, now time.Time, outsideChanges int64) time.Duration {
	// Calls with generated names cannot be told apart.
	if kube.IsEventOrLease(req.Kind.GroupKind()) || req.Name == "" && req.Verb != kube.List {
		return 0
	}
	if r.streaks == nil || outsideChanges != r.lastOutsideChange || now.Sub(r.lastCall) > 2*repeatDelay {
		r.streaks, r.lastOutsideChange = map[repeated]int{}, outsideChanges
	}
	call := repeated{req.Verb, req.Key()}
	r.lastCall = now
	if r.streaks[call]++; r.streaks[call] > repeatLimit {
		return repeatDelay
	}
	return 0
}
