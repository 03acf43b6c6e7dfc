package trace

import (
	"cmp"
	"io"
	"slices"
)

// Results is the content of results.json.
type Results struct {
	Version int `json:"version"`
	// Generator is "quorate". It marks the file as one that Quorate may replace.
	Generator string `json:"generator"`
	// Verdict is that of the whole command, as Totals.Verdict gives it. Older files have none.
	Verdict Verdict  `json:"verdict,omitempty"`
	Runs    []Result `json:"runs"`
	// Totals also count the runs of a campaign that are not listed.
	Totals Totals `json:"totals"`
}

// Totals sums up runs, and shows whether they tested anything.
type Totals struct {
	// Campaigns say what was run, as "fuzz core, seed 1, shard 2/4".
	Campaigns []string `json:"campaigns,omitempty"`
	// Interrupted is true if the command was stopped early or is still running.
	Interrupted bool `json:"interrupted,omitempty"`
	// Merged is true for totals that were summed from saved output. Merged totals must cover whole campaigns, whereas a
	// shard covers only its own part.
	Merged bool `json:"merged,omitempty"`
	// Errors are what went wrong outside any run, such as a bad flag or a shard that could not be read.
	Errors []string `json:"errors,omitempty"`
	Runs   int      `json:"runs"`
	// Passed, Caught, Failed and NoVerdict add up to Runs. A known-bad
	// controller that goes uncaught counts as failed.
	Passed    int `json:"passed"`
	Caught    int `json:"caught"`
	Failed    int `json:"failed"`
	NoVerdict int `json:"noVerdict"`
	// WithLosses counts the runs, of any verdict, in which harm was done that was not the controller's.
	WithLosses       int     `json:"withLosses,omitempty"`
	SimulatedSeconds float64 `json:"simulatedSeconds"`
	WallSeconds      float64 `json:"wallSeconds"`
	// Faults count how often each fault was injected and how often it took effect. Invariants count the runs that checked
	// each invariant and the runs that could have violated it. Both are sorted by name.
	Faults     []Tally `json:"faults,omitempty"`
	Invariants []Tally `json:"invariants,omitempty"`
	// Code is set for a campaign that measured the operator's coverage.
	Code Code `json:"code,omitempty"`
}

// Tally counts how often (Hits) a fault took effect or an invariant was tested, out of how many chances (Of).
type Tally struct {
	Name string `json:"name"`
	Hits int    `json:"hits"`
	Of   int    `json:"of"`
}

// TotalsOf sums up runs.
func TotalsOf(runs []*Result) *Totals {
	totals := &Totals{}
	for _, r := range runs {
		totals.Count(r)
	}
	return totals
}

// Count adds one run.
func (t *Totals) Count(r *Result) {
	t.Runs++
	switch r.Outcome() {
	case Undecided:
		t.NoVerdict++
	case Failed, Uncaught:
		t.Failed++
	case Caught:
		t.Caught++
	case Passed:
		t.Passed++
	}
	if len(r.Losses) > 0 {
		t.WithLosses++
	}
	t.SimulatedSeconds += r.SimulatedSeconds
	t.WallSeconds += r.WallSeconds
	for _, f := range r.Faults {
		t.Faults = addTally(t.Faults, once(f.Action, f.TookEffect))
	}
	for _, c := range r.Invariants {
		t.Invariants = addTally(t.Invariants, once(c.Name, c.Tested))
	}
}

// Merge adds the totals of another worker or shard.
func (t *Totals) Merge(o *Totals) {
	t.Campaigns = append(t.Campaigns, o.Campaigns...)
	t.Interrupted = t.Interrupted || o.Interrupted
	t.Merged = t.Merged || o.Merged
	t.Errors = append(t.Errors, o.Errors...)
	t.WithLosses += o.WithLosses
	t.Runs += o.Runs
	t.Passed += o.Passed
	t.Caught += o.Caught
	t.Failed += o.Failed
	t.NoVerdict += o.NoVerdict
	t.SimulatedSeconds += o.SimulatedSeconds
	t.WallSeconds += o.WallSeconds
	t.Code = t.Code.With(o.Code)
	for _, f := range o.Faults {
		t.Faults = addTally(t.Faults, f)
	}
	for _, c := range o.Invariants {
		t.Invariants = addTally(t.Invariants, c)
	}
}

func once(name string, hit bool) Tally {
	if hit {
		return Tally{Name: name, Hits: 1, Of: 1}
	}
	return Tally{Name: name, Of: 1}
}

func addTally(list []Tally, more Tally) []Tally {
	i, found := slices.BinarySearchFunc(list, more, func(a, b Tally) int { return cmp.Compare(a.Name, b.Name) })
	if !found {
		return slices.Insert(list, i, more)
	}
	list[i].Hits += more.Hits
	list[i].Of += more.Of
	return list
}

// ReadResults loads a results.json.
func ReadResults(r io.Reader) (*Results, error) {
	const what = "list of results"
	text, err := unpack(r)
	if err != nil {
		return nil, explain(what, err)
	}
	var h header
	if err := decode(text, &h); err != nil {
		return nil, explain(what, err)
	}
	if err := checkVersion(what, h.Version); err != nil {
		return nil, err
	}
	results := &Results{}
	if err := decode(text, results); err != nil {
		return nil, explain(what, err)
	}
	return results, nil
}
