package explore

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quorate-dev/quorate/reports/trace"
)

// Cause is what failures are grouped by. A run without a verdict has no Invariant.
type Cause struct{ Invariant, Phrase string }

// Finding is a group of runs that went wrong for one cause.
type Finding struct {
	Cause
	// Run is the number of the group's first run, and After is how long the campaign took to reach it.
	Run   int
	After time.Duration
	Runs  int
	// Once the reproducer is saved, Result is its result and Steps is its number of steps.
	Result trace.Result
	Steps  int

	// allCauses holds every cause that the first run showed.
	allCauses []Cause
}

// Title says the cause in words.
func (f Finding) Title() string {
	if f.Invariant == "" {
		reason, _, _ := strings.Cut(f.Result.Reason, "\n")
		return "No verdict: " + reason
	}
	return strings.TrimSuffix(f.Invariant+": "+f.Phrase, ": ")
}

// violationIn returns a run's first violation with this cause, or nil.
func (c Cause) violationIn(r *trace.Result) *trace.Violation {
	for i, v := range r.Violations {
		if (Cause{v.Invariant, v.Cause}) == c {
			return &r.Violations[i]
		}
	}
	return nil
}

var variableParts = regexp.MustCompile(`"[^"]*"|0x[0-9a-f]+|[0-9]+`)

// causesOf lists a run's causes in order of time. Missed expectations come last, since they say least about why the run
// failed.
func causesOf(r *trace.Result) []Cause {
	if r.Verdict == trace.Pass {
		return nil
	} else if len(r.Violations) == 0 {
		reason, _, _ := strings.Cut(r.Reason, "\n")
		return []Cause{{Phrase: fmt.Sprintf("%.120s", variableParts.ReplaceAllString(reason, "_"))}}
	}
	var causes, unmet []Cause
	for _, v := range r.Violations {
		if cause := (Cause{v.Invariant, v.Cause}); v.Invariant == trace.Expect {
			unmet = append(unmet, cause)
		} else if !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	return append(causes, unmet...)
}

func (r *reply) shows(cause Cause) bool { return slices.Contains(causesOf(&r.Result), cause) }

func (r *reply) trace() (*trace.Trace, error) {
	if len(r.Trace) == 0 {
		return nil, nil
	}
	return trace.Read(bytes.NewReader(r.Trace))
}
