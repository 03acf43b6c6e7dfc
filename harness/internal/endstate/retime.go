package endstate

import (
	"maps"
	"slices"
	"time"
)

// maxRetimings bounds the runs that one difference may cost.
const maxRetimings = 5

// Retimed is one of a story's edits, at a time that may be Later than it was made.
type Retimed struct {
	Step      int
	At, Later time.Duration
	// Unseen is set if the next edit comes at the same time, before the controller can see this one.
	Unseen bool
}

// Retimings lists other timings of all the story's edits, as they may have seemed to a controller that the
// added faults made late. The first leaves more time between them, the second less, and the rest take more and more together.
func (e *Ending) Retimings() (timings [][]Retimed) {
	// A backoff may be as long as the outage that led to it.
	late := e.healed - e.parted + lull
	// gaps holds the time since the edit before, for each that came while the controller may have been behind with that one.
	gaps := map[int]time.Duration{}
	spread, later := make([]Retimed, len(e.edits)), time.Duration(0)
	for i, edit := range e.edits {
		from := e.parted - lull
		if i > 0 && e.hasParted && edit.at >= from && (edit.at <= e.healed+late || len(e.unhealed) > 0) {
			if later += max(late, lull); e.edits[i-1].at >= from || !edit.afterLull {
				gaps[i] = edit.at - e.edits[i-1].at
			}
		}
		spread[i] = Retimed{Step: edit.step, At: edit.at + later, Later: later}
	}
	if later == 0 {
		return nil
	} else if len(gaps) == 0 {
		return [][]Retimed{spread}
	}
	squeezed := make([]Retimed, len(e.edits))
	for i, edit := range slices.Backward(e.edits) {
		squeezed[i] = Retimed{Step: edit.step, At: edit.at}
		if _, behind := gaps[i+1]; behind {
			squeezed[i].At = max(edit.at, min(edit.at+e.healed-e.parted, squeezed[i+1].At-time.Second))
		}
	}
	timings = append(timings, spread, squeezed)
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
