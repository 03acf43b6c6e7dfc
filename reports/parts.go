package reports

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/quorate-dev/quorate/reports/trace"
)

// part is the output of one command, or one trace. A merge records its parts, so that a later merge counts each part once
// even if several inputs contain it.
type part struct {
	// ID is a digest of the command's results.json, or of the trace's run.
	ID string `json:"id"`
	// Lone marks a trace that was given without its command's results.
	Lone   bool         `json:"lone,omitempty"`
	Listed int          `json:"listed"`
	Totals trace.Totals `json:"totals"`

	runs []trace.Result
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// runID identifies a run, ignoring the fields that a merge changes. A repeated run has a different ID, since its wall time
// differs.
func runID(r trace.Result) string {
	r.Report, r.Trace, r.Reproducer, r.Plan, r.Replay, r.Unlisted = "", "", "", "", "", 0
	content, _ := json.Marshal(listed(r)) // It was decoded from JSON.
	return digest(content)
}

// partsOf splits a results.json.
func partsOf(content []byte) ([]part, error) {
	results, err := trace.ReadResults(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	var stored struct{ Parts []part }
	if json.Unmarshal(content, &stored) != nil || !assignRuns(stored.Parts, results) {
		return []part{wholePart(digest(content), results)}, nil
	}
	// What went wrong in the merge itself belongs to none of its parts.
	own := trace.Totals{Interrupted: results.Totals.Interrupted, Errors: results.Totals.Errors}
	for _, p := range stored.Parts {
		own.Errors = slices.DeleteFunc(own.Errors, func(text string) bool { return slices.Contains(p.Totals.Errors, text) })
		own.Interrupted = own.Interrupted && !p.Totals.Interrupted
	}
	if own.Incomplete() {
		return append(stored.Parts, part{ID: digest(content), Totals: own}), nil
	}
	return stored.Parts, nil
}

// assignRuns gives each part its runs, and reports whether the parts account for the whole file.
func assignRuns(parts []part, results *trace.Results) bool {
	rest := results.Runs
	var sum trace.Totals
	for i := range parts {
		p := &parts[i]
		if p.Listed < 0 || p.Listed > len(rest) {
			return false
		}
		p.runs, rest = rest[:p.Listed], rest[p.Listed:]
		sum.Merge(&p.Totals)
	}
	t := &results.Totals
	return len(parts) > 0 && len(rest) == 0 && sum.Runs == t.Runs && sum.Failed == t.Failed && sum.NoVerdict == t.NoVerdict
}

func wholePart(id string, results *trace.Results) part {
	p := part{ID: id, Listed: len(results.Runs), Totals: results.Totals, runs: results.Runs}
	if p.Totals.Runs == 0 {
		for i := range p.runs {
			p.Totals.Count(&p.runs[i])
		}
	}
	if p.Totals.WithLosses == 0 {
		// Older files list losses without counting them.
		for i := range p.runs {
			p.Totals.WithLosses += min(len(p.runs[i].Losses), 1)
		}
	}
	return p
}
