package explore

import (
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"

	"github.com/quorate-dev/quorate/harness/internal/private"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// Plan numbers the runs of a campaign from 0.
type Plan struct {
	// Title says what it is, as "fuzz core, seed 1".
	Title string
	// Notes are printed before the campaign starts.
	Notes []string
	// Runs is the number of runs, or 0 if they are endless.
	Runs int
	// Case always gives the same case for a number. It is safe for concurrent use.
	Case func(run int) (Case, error)
}

// titleOf gives different campaigns different titles, so that a merge does not mix up their shards.
func titleOf(command, controller string, bases []*scenario.Scenario, seed *int64) string {
	title := command + " " + controller
	if len(bases) == 1 {
		title += " around " + bases[0].Name()
	} else if len(bases) > 1 {
		names := fnv.New32a()
		for _, base := range bases {
			_, _ = fmt.Fprintln(names, base.Name())
		}
		title += fmt.Sprintf(" around %d scenarios (%08x)", len(bases), names.Sum32())
	}
	if seed != nil {
		title += fmt.Sprintf(", seed %d", *seed)
	}
	return title
}

// Case is one run. Its scenario names its controller and seed.
type Case struct {
	Scenario *scenario.Scenario
	// Added is how many steps were put in front of the base scenario's own. The expectations and the final state depend only
	// on the remaining steps.
	Added int
	// Drawn is true if the fuzzer generated the scenario's last steps. Shrinking may then remove any step.
	Drawn bool
	// StopWhenIdle lets the run end early, once the cluster is idle and nothing has been violated.
	StopWhenIdle bool
	// Strict is set when every step has to fire.
	Strict bool
	// FailedBefore is true if the same run was made during planning and did not pass.
	FailedBefore bool
	// EditOrder, if set, is the order of edits that the scenario's expectations assume.
	EditOrder string
	// Private holds the values that no output may show. From names the file in which a reproducer can find them.
	Private private.Values
	From    *scenario.ValuesFrom
}

// Shard is one of several equal parts of a campaign. Its zero value is the whole.
type Shard struct{ Index, Of int }

// ParseShard reads "I/N". Shard N is shard 0, so both 0..N-1 and 1..N cover a campaign.
func ParseShard(text string) (Shard, error) {
	index, of, _ := strings.Cut(text, "/")
	i, indexErr := strconv.Atoi(index)
	n, ofErr := strconv.Atoi(of)
	if indexErr != nil || ofErr != nil || n < 1 || n > 1<<20 || i < 0 || i > n {
		return Shard{}, fmt.Errorf("the shard %q is not I/N with I from 0 to N, such as 2/8", text)
	}
	return Shard{i, n}, nil
}

// run returns the number of the shard's nth run.
func (s Shard) run(n int) int {
	of := max(s.Of, 1)
	return s.Index%of + n*of
}

// size returns how many of a campaign's runs are the shard's.
func (s Shard) size(runs int) int {
	if first := s.run(0); first < runs {
		return 1 + (runs-first-1)/max(s.Of, 1)
	}
	return 0
}
