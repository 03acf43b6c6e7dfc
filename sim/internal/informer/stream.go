package informer

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
)

// A watch event's latency overlaps a call's, so a controller sometimes sees its
// own write before its next read and sometimes after.
const (
	minLatency = 300 * time.Microsecond
	maxLatency = 6 * time.Millisecond
)

// Watch describes a stream.
type Watch struct {
	// ID distinguishes the stream from the process's other streams, and names its random stream.
	ID   string
	Kind schema.GroupKind
	// From is the revision after which changes are delivered.
	From uint64
	// Hold is the time before which nothing is delivered.
	Hold    time.Time
	Matches func(client.Object) bool
	// NoHeartbeats is true if the watch cannot match a node's Lease. The server can then avoid committing each renewal.
	NoHeartbeats bool
	// Deliver gets each change of which the old or the new object matches.
	Deliver func(*kube.Change)
	// Expire is called when a watch break that lost changes has healed. The stream then continues from the current revision.
	Expire func()
}

// Stream delivers one kind's changes in order.
type Stream struct {
	Watch
	hub     *Hub
	latency *rand.Rand
	backlog []pending
	// gap is set while changes have been lost and Expire has not been called.
	gap, closed bool
	cancel      func()
}

type pending struct {
	change  *kube.Change
	latency time.Duration
}

func byID(a, b *Stream) int { return strings.Compare(a.ID, b.ID) }

// Open starts a stream.
func (h *Hub) Open(w Watch) *Stream {
	if w.Kind == kube.LeaseKind && !w.NoHeartbeats {
		h.server.WatchHeartbeats()
	}
	s := &Stream{Watch: w, hub: h, latency: h.k.Rand("watch/" + w.ID)}
	h.streams[w.Kind] = append(h.streams[w.Kind], s)
	slices.SortStableFunc(h.streams[w.Kind], byID)
	for _, c := range h.since(w.Kind, w.From) {
		s.enqueue(c)
	}
	return s
}

// Close ends the stream.
func (s *Stream) Close() {
	s.closed = true
	s.stopTimer()
	// The hub may be ranging over the old slice.
	s.hub.streams[s.Kind] = slices.DeleteFunc(slices.Clone(s.hub.streams[s.Kind]), func(o *Stream) bool { return o == s })
}

func (s *Stream) enqueue(c *kube.Change) {
	if s.closed || (c.New == nil || !s.Matches(c.New)) && (c.Old == nil || !s.Matches(c.Old)) {
		return
	}
	s.backlog = append(s.backlog, pending{c, kernel.Between(s.latency, minLatency, maxLatency)})
	if s.cancel == nil {
		s.schedule()
	}
}

func (s *Stream) stopTimer() {
	if s.cancel != nil {
		s.cancel()
		s.cancel = nil
	}
}

// schedule sets the timer for the next delivery under the present faults.
func (s *Stream) schedule() {
	s.stopTimer()
	lag, broken := s.hub.faultsOn(s.Kind, len(s.backlog) > 0)
	now := s.hub.k.Now()
	switch {
	case s.closed:
	case broken:
		s.gap, s.backlog = s.gap || len(s.backlog) > 0, nil
	case s.gap:
		s.cancel = s.hub.k.After(kernel.Between(s.latency, minLatency, maxLatency), s.expire)
	case len(s.backlog) > 0:
		next := s.backlog[0]
		wait := max(next.change.At.Add(lag).Sub(now), s.Hold.Sub(now))
		if wait > -next.latency {
			wait += next.latency
		} else {
			// Even overdue changes arrive one at a time, so that the controller can act on each state.
			wait = next.latency / 16
		}
		s.cancel = s.hub.k.After(wait, s.deliver)
	}
}

func (s *Stream) deliver() {
	c := s.backlog[0].change
	s.backlog[0] = pending{}
	s.backlog, s.cancel = s.backlog[1:], nil
	s.schedule()
	s.Deliver(c)
}

func (s *Stream) expire() {
	s.gap, s.backlog, s.cancel = false, nil, nil
	s.Expire()
}
