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

// answer is the result of a call, which the loop leaves for the session's coroutine.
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
		// As on a network, hanging up does not call the request back.
		if !s.conn.await(func() bool { return a.given }) {
			return kube.Response{}, net.ErrClosed
		}
		return a.response, a.err
	}
}

// Do implements wire.Server. A workload's calls meet no faults, and are no events.
func (s *session) Do(ctx context.Context, req *kube.Request) (kube.Response, error) {
	if s.replica.Workload {
		return s.Fill(ctx, req)
	}
	give, wait := s.expect()
	s.replica.Calling(req, s.user)
	if s.consulted > 0 {
		s.urgent = append(s.urgent, func() { give(s.caller.Direct(req)) })
	} else {
		s.send(req, give)
	}
	response, err := wait()
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && strings.Contains(err.Error(), fmt.Sprintf("User %q cannot create", s.user)) && refusal.ErrStatus.Details != nil {
		// An update or an apply needs this verb too, once it finds no object.
		about := refusal.ErrStatus.Details
		s.replica.Denied(kube.Access{User: s.user, Verb: string(kube.Create), Group: about.Group, Resource: about.Kind, Namespace: req.Namespace, Name: req.Name}, err.Error())
	}
	return response, err
}

// send counts a call as still on the link if that breaks in the very instant, as a fault that is aimed at the call has it do.
func (s *session) send(req *kube.Request, give func(kube.Response, error)) {
	arrived := false
	recall := s.caller.Send(req, s.slowDown(req, s.k.Now(), s.gate.News()), func(response kube.Response, err error) {
		arrived = true
		give(response, err)
	})
	if s.patience[s.conn.id] == 0 {
		return
	}
	s.k.After(time.Nanosecond, func() {
		if s.cut {
			s.conn.limitTransit(func() bool {
				if arrived = arrived || !s.cut; !arrived {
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
		// A streaming list is never stale, but where the server has none, informers ask its cache.
		req.Cached = true
	}
	if fill := func() { give(s.caller.Do(req)) }; s.consulted > 0 {
		s.urgent = append(s.urgent, fill)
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
		s.k.After(end.Sub(s.k.Now())+hop, s.conn.wake)
	}
	return nil
}

// Unmodelled implements wire.Server.
func (s *session) Unmodelled(err error) { s.replica.Fail(err) }

const (
	// A call that is made again and again is slowed to a pace which still reads as
	// a tight loop. At full speed an hour of it would take a million calls.
	spinStreak = 200
	spinPace   = 500 * time.Millisecond
)

// repeats counts the calls that a process has made in quick succession with nothing new from outside.
type repeats struct {
	streaks  map[repeated]int
	lastCall time.Time
	lastNews int64
}

type repeated struct {
	verb kube.Verb
	key  kube.Key
}

func (r *repeats) slowDown(req *kube.Request, now time.Time, news int64) time.Duration {
	// A generated name does not tell one call from the next.
	if kube.IsEventOrLease(req.Kind.GroupKind()) || req.Name == "" && req.Verb != kube.List {
		return 0
	}
	if r.streaks == nil || news != r.lastNews || now.Sub(r.lastCall) > 2*spinPace {
		r.streaks, r.lastNews = map[repeated]int{}, news
	}
	call := repeated{req.Verb, req.Key()}
	r.lastCall = now
	if r.streaks[call]++; r.streaks[call] > spinStreak {
		return spinPace
	}
	return 0
}
