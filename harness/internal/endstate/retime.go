package endstate

import (
	"maps"
	"slices"
	"time"
)

// maxRetimings bounds the runs that one difference may cost.
const maxRetimings = 6

// Retimed is one of a story's edits, at a time that may be Later than it was made.
type Retimed struct {
	Step      int
	At, Later time.Duration
	// Unseen is set if the next edit comes at the same time, before the controller can see this one.
	Unseen bool
}

// Retimings lists other timings of all the story's edits, as they may have seemed to a controller that the added
// faults made late: further apart, closer together, in another order, and then more and more of them at one time.
func (e *Ending) Retimings() [][]Retimed {
	// gaps holds the time since the edit before, for each that came while the controller may have been behind with that one.
	gaps := map[int]time.Duration{}
	// A backoff may be as long as the outage that led to it.
	late, from := max(e.healed-e.parted, 0)+lull, e.parted-lull
	spread, later := e.timing(), time.Duration(0)
	for i, edit := range e.edits {
		if i > 0 && e.hasParted && edit.at >= from && (edit.at <= e.healed+late || len(e.unhealed) > 0) {
			if later += late; e.edits[i-1].at >= from || !edit.afterLull {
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

// timing is that of the edits as they were made.
func (c *course) timing() []Retimed {
	timing := make([]Retimed, len(c.edits))
	for i, edit := range c.edits {
		timing[i] = Retimed{Step: edit.step, At: edit.at}
	}
	return timing
}

// squeezed leaves the controller only as much time for an edit as the outage did.
func (c *course) squeezed(gaps map[int]time.Duration) []Retimed {
	timing := c.timing()
	for i, edit := range slices.Backward(c.edits) {
		if _, behind := gaps[i+1]; behind {
			timing[i].At = max(edit.at, min(edit.at+c.healed-c.parted, timing[i+1].At-time.Second))
		}
	}
	return timing
}

// reordered puts an edit after the next, if that is of another kind, whose watch may have been the quicker.
func (c *course) reordered(gaps map[int]time.Duration) []Retimed {
	timing := c.timing()
	for i, edit := range slices.Backward(c.edits) {
		if _, behind := gaps[i+1]; !behind || edit.kind == c.edits[i+1].kind {
			continue
		}
		timing[i].At = c.edits[i+1].at + lull
		for j := i + 2; j < len(c.edits); j++ {
			if c.edits[j].kind == edit.kind {
				timing[i].At = min(timing[i].At, timing[j].At)
			}
		}
	}
	return timing
}

func (c *course) merged(gaps map[int]time.Duration, limit time.Duration) []Retimed {
	timing := c.timing()
	for i := range slices.Backward(c.edits) {
		if gap, behind := gaps[i+1]; behind && gap <= limit {
			timing[i].At, timing[i].Unseen = timing[i+1].At, true
		}
	}
	return timing
}
