package invariant

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// writeStats is how the writes to a store are going. Reads do not count, since one member may answer those alone.
type writeStats struct {
	// writing counts the writes under way. Resumed is when one last ended, or
	// began with none under way. Ended is when one last ended.
	writing        int
	resumed, ended time.Time
	// since is when the first write after the last acknowledged one began, or zero.
	since time.Time
	// failures counts the writes that have failed since then, and failure is the last of them.
	failures int
	failure  *kube.Operation
	// blamed is set once the wait has lasted longer than an election while a disruption was to blame.
	blamed *memberStop
}

func (s *store) reported(op *kube.Operation) {
	if op.Leader != "" && op.Outcome == kube.Succeeded && op.Write {
		defer s.run.Draw(Lane{Group: groupLeader, Name: s.q.name, State: op.Leader})
	}
	if !op.Write {
		return
	}
	now := s.run.Now()
	s.judge()
	if op.Outcome == kube.Pending {
		if s.writing == 0 {
			// While nobody tries, nobody sees an outage.
			if now.Sub(s.ended) > s.election {
				s.endOutage(false)
			}
			s.resumed = now
		}
		if s.writing++; s.since.IsZero() {
			s.since, s.resumed, s.ended, s.failures = now, now, now, 0
		}
		return
	}
	if op.Outcome == kube.Succeeded {
		s.endOutage(true)
	}
	if s.writing, s.resumed, s.ended = max(s.writing-1, 0), now, now; op.Outcome != kube.Succeeded {
		s.failures, s.failure = s.failures+1, op
		return
	}
	s.everServed, s.serving = true, true
	s.draw("served", time.Time{}, false)
	if slices.ContainsFunc(s.absences, func(o *absence) bool { return o.stop != nil }) {
		s.run.Tested()
	}
	s.forgetEndedAbsences()
}

// triedUntil is how long the current wait is known to have lasted. A pause after a
// failure counts only once the next write has failed too.
func (s *store) triedUntil() time.Time {
	if s.writing > 0 {
		return s.ended.Add(s.run.Now().Sub(s.resumed))
	}
	return s.ended
}

func (s *store) judge() {
	switch now := s.run.Now(); {
	case s.culprit == nil || !s.serving:
	case !s.since.IsZero() && min(s.triedUntil().Sub(s.since), s.triedUntil().Sub(s.culpritSince)) > s.election:
		s.blamed = cmp.Or(s.blamed, s.culprit)
	case s.writing == 0 && min(now.Sub(s.ended), now.Sub(s.culpritSince)) > s.election:
		s.unwatched = cmp.Or(s.unwatched, s.culprit)
	}
}

// endOutage reports the current wait if it was long. Over is true if a write has just been acknowledged.
func (s *store) endOutage(over bool) {
	s.judge()
	since, length, blamed, failures := s.since, s.triedUntil().Sub(s.since), s.blamed, s.failures
	s.since, s.blamed = time.Time{}, nil
	// A short wait may only mean that one member was down, and that the client paused before it asked the next.
	if since.IsZero() || !s.serving || !s.started || length < s.election/2 {
		return
	}
	const step = 100 * time.Millisecond
	lasted := (length + step - 1).Truncate(step).String()
	if !over {
		lasted = "at least " + lasted
	}
	if length <= s.election {
		s.draw("a wait of "+lasted, since, false)
		return
	}
	s.draw("an outage of "+lasted, since, true)
	s.run.Draw(Lane{Group: groupLeader, Name: s.q.name, Since: since})
	f := plugin.Finding{
		Message: fmt.Sprintf("Clients of %s could not write for %s, where an election may take %s", s.q.name, lasted, s.election),
		Details: []string{fmt.Sprintf("Writes that failed meanwhile: %d%s", failures, s.lastError())},
	}
	for _, o := range s.absences {
		if !slices.Contains(f.Objects, o.pod) {
			f.Objects = append(f.Objects, o.pod)
		}
	}
	if blamed == nil {
		f.Message, f.Cause = f.Message+". No act of the controller's accounts for it.", "outage"
		s.run.RecordLossAt(since, f)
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
	s.run.Draw(Lane{Group: groupClients, Name: s.q.name, State: state, Since: since, Bad: bad})
}
