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
	// Notes are what the reader should know of it.
	Notes []string
	// Runs is how many there are, or 0 if there is no end to them.
	Runs int
	// Case always gives the same case for a number. It is safe for concurrent use.
	Case func(run int) (Case, error)
}

// titleOf tells campaigns apart, so that a merge does not let the shard of one stand in for another's.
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
	// Added is how many of the first steps were added to someone's story. The
	// rest are what its expectations and its clean ending depend on.
	Added int
	// Drawn is set when the fuzzer made up the story's end, so that nothing depends on its being whole.
	Drawn bool
	// Brisk lets the run end once it has come to rest with nothing wrong.
	Brisk bool
	// Strict is set when every step has to fire.
	Strict bool
	// WentWrong is set when this very run has been made before, and did not pass.
	WentWrong bool
	// EditOrder, if set, is the order of steps on which the story's expectations rest.
	EditOrder string
	// Private is what no output may show, and From where a reproducer can find it.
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
