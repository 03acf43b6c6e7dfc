package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/reports/trace"
)

// excuses are violations that the engine turned into notes. They are printed, since only the operator's author can tell
// which are bugs.
type excuses []excuse

type excuse struct {
	// pattern is the note without names and numbers.
	pattern, note string
	run           int
}

const maxExcuses = 5

var objectName = regexp.MustCompile(`\S+/\S+`)

func (e *excuses) note(run int, r *trace.Result) {
	for _, note := range r.Notes {
		if !strings.HasPrefix(note, engine.Excused) || len(*e) == maxExcuses {
			continue
		}
		pattern := variableParts.ReplaceAllString(objectName.ReplaceAllString(note, ""), "")
		if !slices.ContainsFunc(*e, func(known excuse) bool { return known.pattern == pattern }) {
			*e = append(*e, excuse{pattern, note, run})
		}
	}
}

func (e excuses) lines() (lines []string) {
	for _, x := range e {
		lines = append(lines, fmt.Sprintf("Run %d: %.500s", x.run+1, strings.ReplaceAll(x.note, "\n", " ")))
	}
	return lines
}
