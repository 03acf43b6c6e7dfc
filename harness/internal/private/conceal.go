package private

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/scenario"
)

// Conceal returns a copy of a scenario with stand-ins for the values.
func (values Values) Conceal(s *scenario.Scenario) *scenario.Scenario {
	whole := map[string]string{}
	var pairs []string
	// Longer values go first. Otherwise a value that is a prefix of another would leave the rest of that one showing.
	for _, v := range slices.SortedStableFunc(slices.Values(values), func(a, b Value) int { return cmp.Compare(len(b.Text), len(a.Text)) }) {
		if whole[v.Text] = v.StandIn; v.Within {
			pairs = append(pairs, v.Text, v.StandIn)
		}
	}
	within := strings.NewReplacer(pairs...)
	return rewrite(s, func(text string, free bool) string {
		if standIn, ok := whole[text]; ok && free {
			return standIn
		}
		return within.Replace(text)
	})
}

// restore undoes Conceal.
func (values Values) restore(s *scenario.Scenario) *scenario.Scenario {
	var pairs []string
	for _, v := range values {
		pairs = append(pairs, v.StandIn, v.Text)
	}
	replacer := strings.NewReplacer(pairs...)
	return rewrite(s, func(text string, _ bool) string { return replacer.Replace(text) })
}

var literal = regexp.MustCompile(`[rR]"[^"]*"|[rR]'[^']*'|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`)

// editLiteral unescapes a CEL string before it edits it, since escapes would keep a value from being recognised.
func editLiteral(quoted string, edit func(text string, free bool) string) string {
	quote := quoted[len(quoted)-1:]
	opening := strings.Index(quoted, quote) + 1
	body := quoted[opening : len(quoted)-1]
	escape := strings.NewReplacer(`\`, `\\`, quote, `\`+quote, "\n", `\n`)
	plain := strings.NewReplacer(`\\`, `\`, `\`+quote, quote, `\n`, "\n").Replace(body)
	if raw := opening > 1; raw || escape.Replace(plain) != body {
		return quoted[:opening] + edit(body, false) + quote
	}
	return quote + escape.Replace(edit(plain, false)) + quote
}

// rewrite returns a copy in which all text that may hold a value is edited.
func rewrite(s *scenario.Scenario, edit func(text string, free bool) string) *scenario.Scenario {
	s = s.Clone()
	for _, p := range partsOf(s) {
		p.walk(func(name, text string, free bool) string {
			if !free && slices.Contains([]string{"apiVersion", "kind", "name", "namespace"}, name) {
				return text
			}
			return edit(text, free)
		})
	}
	check := func(c *scenario.Check) {
		if c != nil {
			c.CEL = literal.ReplaceAllStringFunc(c.CEL, func(quoted string) string { return editLiteral(quoted, edit) })
		}
	}
	for i := range s.Steps {
		check(s.Steps[i].When)
		if custom := s.Steps[i].Custom; custom != nil {
			for name, text := range custom.Args {
				custom.Args[name] = edit(text, true)
			}
		}
	}
	for i := range s.Expect {
		check(s.Expect[i].Check())
	}
	return s
}
