package explore

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/quorate-dev/quorate/harness/scenario"
)

var redactionMark = regexp.MustCompile(`\(redacted \d+\)`)

// leakCheck returns a function that reports whether a patch would add a secret to a reproducer. Patches are derived
// from the stored spec, into which the operator may have copied a Secret's value. Saving a reproducer replaces only
// the scenario's own private values. A value that the scenario shows anyway, such as an image's name, is no leak.
func (v *survey) leakCheck() func(*scenario.Patch) bool {
	// The redactor caches as it works, and runs are generated concurrently.
	var mu sync.Mutex
	redacted := func(s *scenario.Scenario) string {
		s = v.private.Conceal(s)
		text, _ := json.Marshal([]any{s.Cluster.Objects, s.Steps}) // A valid scenario holds only what JSON can.
		mu.Lock()
		defer mu.Unlock()
		return v.secrets.Text(string(text))
	}
	shownAnyway := redacted(v.base)
	return func(patch *scenario.Patch) bool {
		marks := redactionMark.FindAllString(redacted(&scenario.Scenario{Steps: []scenario.Step{{Patch: patch}}}), -1)
		return slices.ContainsFunc(marks, func(mark string) bool { return !strings.Contains(shownAnyway, mark) })
	}
}
