package endstate

import (
	"maps"
	"slices"
	"time"
)

// maxRetimings bounds the runs that one difference may cost.
const maxRetimings = 6

// Retimed is one of a scenario's edits with a new time. Later is how far it was moved back to spread the edits out.
type Retimed struct {
	Step      int
	At, Later time.Duration
	// Unseen is set if the next edit comes at the same time, before the controller can see this one.
	Unseen bool
}

// Retimings lists other timings of the scenario's edits, as a controller that was delayed by the added faults may have seen
// them: further apart, closer together, in another order, and with more and more of them at the same time.
func (e *Ending) Retimings() [][]Retimed {
	// gaps holds the time since the previous edit, for each edit that came while the
	// controller may still have been working on the previous one.
	gaps := map[int]time.Duration{}
	// A backoff may be as long as the outage that led to it.
	late, from := max(e.healed-e.diverged, 0)+idleTime, e.diverged-idleTime
	spread, later := e.timing(), time.Duration(0)
	for i, edit := range e.edits {
		if i > 0 && e.hasDiverged && edit.at >= from && (edit.at <= e.healed+late || len(e.unhealed) > 0) {
			if later += late; e.edits[i-1].at >= from || !edit.afterIdle {
				gaps[i] = edit.at - e.edits[i-1].at
			}
		}
		spread[i].At, spread[i].Later = edit.at+later, later
	}
	timings := [][]Retimed{spread, e.squeezed(gaps), e.reordered(gaps)}
	for _, limit := range slices.Compact(slices.Sorted(maps.Values(gaps))) {
		timings = append(timings, e.merged(gaps, limit))
	}
	timings = slices.DeleteFunc(timings, func(timing []Retimed) bool { return slices.Equal(timing, e.timing()) })
	return timings[:min(len(timings), maxRetimings)]
}

// timing returns the edits with the times at which they were really made.
func (c *timeline) timing() []Retimed {
	timing := make([]Retimed, len(c.edits))
	for i, edit := range c.edits {
		timing[i] = Retimed{Step: edit.step, At: edit.at}
	}
	return timing
}

// squeezed moves each edit later by the length of the outage, so that the controller
// has only as much time for it as it had in the faulty run.
func (c *timeline) squeezed(gaps map[int]time.Duration) []Retimed {
	timing := c.timing()
	for i, edit := range slices.Backward(c.edits) {
		if _, behind := gaps[i+1]; behind {
			timing[i].At = max(edit.at, min(edit.at+c.healed-c.diverged, timing[i+1].At-time.Second))
		}
	}
	return timing
}

// reordered moves an edit after the next one if their kinds differ, since the other kind's watch may have been quicker.
func (c *timeline) reordered(gaps map[int]time.Duration) []Retimed {
	timing := c.timing()
	for i, edit := range slices.Backward(c.edits) {
		if _, behind := gaps[i+1]; !behind || edit.kind == c.edits[i+1].kind {
			continue
		}
		timing[i].At = c.edits[i+1].at + idleTime
		for j := i + 2; j < len(c.edits); j++ {
			if c.edits[j].kind == edit.kind {
				timing[i].At = min(timing[i].At, timing[j].At)
			}
		}
	}
	return timing
}

func (c *timeline) merged(gaps map[int]time.Duration, limit time.Duration) []Retimed {
	timing := c.timing()
	for i := range slices.Backward(c.edits) {
		if gap, behind := gaps[i+1]; behind && gap <= limit {
			timing[i].At, timing[i].Unseen = timing[i+1].At, true
		}
	}
	return timing
}
