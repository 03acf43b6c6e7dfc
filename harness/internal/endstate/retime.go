package endstate

import (
	"maps"
	"slices"
	"time"
)

// maxRetimings bounds the runs that one difference may cost.
const maxRetimings = 4

// Retimed is one of a story's edits, at a time that may be Later than it was made.
type Retimed struct {
	Step      int
	At, Later time.Duration
	// Unseen is set if the next edit comes at the same time, before the controller can see this one.
	Unseen bool
}

// Retimings lists other timings of all the story's edits, as they may have seemed to a controller that the
// added faults made late. The first leaves more time between them, and the rest take more and more together.
func (e *Ending) Retimings() (timings [][]Retimed) {
	// A backoff may be as long as the outage that led to it.
	late := e.healed - e.parted + lull
	// gaps holds the time since the edit before, for each that came while the controller may have been behind with that one.
	gaps := map[int]time.Duration{}
	for i := 1; e.hasParted && i < len(e.edits); i++ {
		edit, before, from := e.edits[i], e.edits[i-1], e.parted-lull
		unfinished := before.at >= from || !edit.afterLull
		if unfinished && edit.at >= from && (edit.at <= e.healed+late || len(e.unhealed) > 0) {
			gaps[i] = edit.at - before.at
		}
	}
	if len(gaps) == 0 {
		return nil
	}
	spread, later := make([]Retimed, len(e.edits)), time.Duration(0)
	for i, edit := range e.edits {
		if _, behind := gaps[i]; behind {
			later += max(late, lull)
		}
		spread[i] = Retimed{Step: edit.step, At: edit.at + later, Later: later}
	}
	timings = append(timings, spread)
	for _, limit := range slices.Compact(slices.Sorted(maps.Values(gaps))) {
		merged := make([]Retimed, len(e.edits))
		for i, edit := range slices.Backward(e.edits) {
			merged[i] = Retimed{Step: edit.step, At: edit.at}
			if gap, behind := gaps[i+1]; behind && gap <= limit {
				merged[i].At, merged[i].Unseen = merged[i+1].At, true
			}
		}
		timings = append(timings, merged)
	}
	return timings[:min(len(timings), maxRetimings)]
}
