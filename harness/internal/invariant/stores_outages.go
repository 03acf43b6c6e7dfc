package invariant

import (
	"fmt"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// service is how a store's writes fare. Reads do not count, since a member may answer those alone.
type service struct {
	// writing counts the writes under way, and ended is when the last one that is not ended.
	writing int
	ended   time.Time
	// since is when the first write after the last acknowledged one began, or zero.
	since time.Time
	// failures counts those that have ended since, and failure is the last.
	failures int
	failure  *kube.Operation
	// blamed is set once the wait has outlasted an election with an act to blame.
	blamed *act
}

func (s *store) reported(op *kube.Operation) {
	if op.Leader != "" && op.Outcome == kube.Succeeded && op.Write {
		defer s.run.Draw(Lane{Group: GroupLeader, Name: s.q.name, State: op.Leader})
	}
	if !op.Write {
		return
	}
	now := s.run.Now()
	if op.Outcome == kube.Pending {
		// While nobody tries, nobody sees an outage.
		if s.writing == 0 && now.Sub(s.ended) > s.election {
			s.endOutage(false)
		}
		if s.writing++; s.since.IsZero() {
			s.since = now
		}
		return
	}
	s.judge()
	if s.writing, s.ended = max(s.writing-1, 0), now; op.Outcome != kube.Succeeded {
		s.failures, s.failure = s.failures+1, op
		return
	}
	s.endOutage(true)
	s.everServed, s.serving = true, true
	s.draw("served", time.Time{}, false)
	if slices.ContainsFunc(s.out, func(o *absence) bool { return o.act != nil }) {
		s.run.Tested()
	}
	s.served()
}

// tried is the last time at which a client waited for a write.
func (s *store) tried() time.Time {
	if s.writing > 0 {
		return s.run.Now()
	}
	return s.ended
}

func (s *store) judge() {
	if s.culprit != nil && s.blamed == nil && !s.since.IsZero() && min(s.tried().Sub(s.since), s.tried().Sub(s.culpritSince)) > s.election {
		s.blamed = s.culprit
	}
}

// endOutage reports the wait that has gone on, if it was long. It is over if a write has just been acknowledged.
func (s *store) endOutage(over bool) {
	s.judge()
	since, length, blamed, failures := s.since, s.tried().Sub(s.since), s.blamed, s.failures
	s.since, s.blamed, s.failures = time.Time{}, nil, 0
	// A short wait may be no more than one member that is down, and the pause before the next is asked.
	if since.IsZero() || !s.serving || !s.started || length < s.election/2 {
		return
	}
	lasted := length.Round(100 * time.Millisecond).String()
	if !over {
		lasted = "at least " + lasted
	}
	if length <= s.election {
		s.draw("a wait of "+lasted, since, false)
		return
	}
	s.draw("an outage of "+lasted, since, true)
	s.run.Draw(Lane{Group: GroupLeader, Name: s.q.name, Since: since})
	f := plugin.Finding{
		Message: fmt.Sprintf("Clients of %s could not write for %s, where an election may take %s", s.q.name, lasted, s.election),
		Details: []string{fmt.Sprintf("%d writes failed meanwhile%s", failures, s.lastError())},
	}
	for _, o := range s.out {
		if !slices.Contains(f.Objects, o.pod) {
			f.Objects = append(f.Objects, o.pod)
		}
	}
	if blamed == nil {
		f.Message, f.Cause = f.Message+". No act of the controller's accounts for it.", "outage"
		s.run.LoseAt(since, f)
		return
	}
	f.Message, f.Cause = fmt.Sprintf("%s, after the controller %s.", f.Message, blamed.did), blamed.cause+", and clients saw an outage"
	// A report looks for the controller's write on the last object.
	f.Objects = append(slices.DeleteFunc(f.Objects, func(key kube.Key) bool { return key == blamed.written }), blamed.written)
	s.run.FailAt(since, f)
}

func (s *store) lastError() string {
	if s.failure == nil || s.failure.Error == "" {
		return ""
	}
	return "; the last error was: " + s.failure.Error
}

func (s *store) draw(state string, since time.Time, bad bool) {
	s.run.Draw(Lane{Group: GroupClients, Name: s.q.name, State: state, Since: since, Bad: bad})
}
