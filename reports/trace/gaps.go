package trace

import (
	"fmt"
	"strings"
)

// Verdict is the verdict of a whole command. One failure is enough to fail, but a pass needs every planned run.
func (t *Totals) Verdict() Verdict {
	switch {
	case t.Failed > 0:
		return Fail
	case t.NoVerdict > 0 || t.Runs == 0 || t.Incomplete():
		return Inconclusive
	}
	return Pass
}

// Incomplete reports whether the command left out something that it was meant to cover.
func (t *Totals) Incomplete() bool {
	return t.Interrupted || len(t.Errors) > 0 || t.Merged && len(t.Gaps()) > 0
}

// Gaps describes, in sentences, the planned runs that are missing from the totals.
func (t *Totals) Gaps() []string {
	var gaps []string
	if t.Interrupted {
		gaps = append(gaps, "Not everything was run: the command was stopped before its end.")
	}
	for _, text := range t.Errors {
		gaps = append(gaps, "Error: "+text)
	}
	type split struct {
		title string
		of    int
	}
	var splits []split
	shards := map[split]map[int]bool{}
	for _, campaign := range t.Campaigns {
		var index, of int
		// A scenario's name, which comes earlier, may hold the same words.
		at := max(strings.LastIndex(campaign, ", shard "), 0)
		if _, err := fmt.Sscanf(campaign[at:], ", shard %d/%d", &index, &of); err != nil || of < 1 {
			continue
		}
		s := split{campaign[:at], of}
		if shards[s] == nil {
			splits, shards[s] = append(splits, s), map[int]bool{}
		}
		// Shard N of N is shard 0.
		shards[s][index%of] = true
	}
	for _, s := range splits {
		if len(shards[s]) < s.of {
			gaps = append(gaps, fmt.Sprintf("This is %d of the %d shards of %s.", len(shards[s]), s.of, s.title))
		}
	}
	return gaps
}
