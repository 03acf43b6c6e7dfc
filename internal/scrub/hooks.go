package scrub

import (
	"regexp"
	"slices"
	"strings"
)

const sleep = `(?:exec\s+)?(?:/usr)?(?:/bin/)?sleep\s+\d{1,6}(?:\.\d+)?[smh]?`

var (
	onlySleep = regexp.MustCompile(`^` + sleep + `$`)
	sleeps    = regexp.MustCompile(`(?:^|;|&&|\n)(?:\s*` + sleep + `[ \t]*(?:$|;|&&|\n))+`)
	shell     = regexp.MustCompile(`^(?:/usr)?(?:/bin/)?(?:a|ba|da|z)?sh -[eilux]*c[eilux]*$`)
)

// hook is a lifecycle hook's command, and a copy of its words from before they were replaced.
type hook struct {
	command []any
	words   []string
	// key is the field that the hook was found under. Sorting the few hooks by it is cheaper than sorting every field.
	key string
}

// hooksIn finds the hooks under a value, in a fixed order.
func hooksIn(value any) (found []hook) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			found = append(found, hooksIn(item)...)
		}
	case map[string]any:
		for key, inner := range v {
			if key != "preStop" && key != "postStart" {
				found = append(found, under(key, hooksIn(inner))...)
				continue
			}
			handler, _ := inner.(map[string]any)
			exec, _ := handler["exec"].(map[string]any)
			h := hook{key: key}
			h.command, _ = exec["command"].([]any)
			for _, word := range h.command {
				text, _ := word.(string)
				h.words = append(h.words, text)
			}
			found = append(found, h)
		}
		slices.SortStableFunc(found, func(a, b hook) int { return strings.Compare(a.key, b.key) })
	}
	return found
}

func under(key string, hooks []hook) []hook {
	for i := range hooks {
		hooks[i].key = key
	}
	return hooks
}

// keepSleeps puts a hook's sleeps back, since they say how long its pod takes to stop or start.
func (s *Scrubber) keepSleeps(h hook) {
	switch {
	case onlySleep.MatchString(strings.Join(h.words, " ")):
		for i, word := range h.words {
			h.command[i] = word
		}
	case len(h.words) >= 3 && shell.MatchString(h.words[0]+" "+h.words[1]):
		script, kept, from := h.words[2], "", 0
		for _, span := range sleeps.FindAllStringIndex(script, -1) {
			kept, from = kept+s.standIn(script[from:span[0]])+script[span[0]:span[1]], span[1]
		}
		h.command[0], h.command[1], h.command[2] = h.words[0], h.words[1], kept+s.standIn(script[from:])
	}
}
