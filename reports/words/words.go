// Package words holds the wording of events and of objects' states, as one table for the terminal and the report's page.
// Each words an event only when it shows the event, so writing a report costs nothing for wording.
package words

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Facts are what a phrase may mention, as decoded JSON.
type Facts = map[string]any

// Rule is one way to word a phrase. The first rule whose conditions all hold is used.
//
// A name is a path into the facts, such as call.error, or another phrase, such as @request. A fact that is missing, false or
// an empty string is not set.
type Rule struct {
	// When lists conditions, separated by spaces. Each is "name", which must be set, or "name=value". A leading ! negates it.
	When string `json:"when,omitempty"`
	// In Tag and Text, {name} stands for a value. [a|b] stands for the first choice whose names are all set, or for nothing.
	Tag  string `json:"tag,omitempty"`
	Text string `json:"text"`
	// Tone is the page's CSS class for the tag.
	Tone string `json:"tone,omitempty"`
}

// Table returns all the phrases in JSON. The function say in reports/assets/words.js reads them as Say does.
func Table() string {
	text, _ := json.Marshal(phrases) // Strings can always be encoded.
	return string(text)
}

// Say words a phrase. The text is empty if no rule applies.
func Say(phrase string, facts Facts) (tag, text string) {
	fails := func(condition string) bool {
		condition, negated := strings.CutPrefix(condition, "!")
		name, wanted, compares := strings.Cut(condition, "=")
		value := valueOf(name, facts)
		return negated == (value != "" && (!compares || value == wanted))
	}
	for _, rule := range phrases[phrase] {
		if !slices.ContainsFunc(strings.Fields(rule.When), fails) {
			return fill(rule.Tag, facts), fill(rule.Text, facts)
		}
	}
	return "", ""
}

var placeholder = regexp.MustCompile(`\[.*?]|{.*?}`)

// fill never scans the values that it inserts, since they hold users' text.
func fill(template string, facts Facts) string {
	return placeholder.ReplaceAllStringFunc(template, func(found string) string {
		inner := found[1 : len(found)-1]
		if found[0] == '{' {
			return valueOf(inner, facts)
		}
		for choice := range strings.SplitSeq(inner, "|") {
			if !slices.ContainsFunc(placeholder.FindAllString(choice, -1), func(name string) bool { return fill(name, facts) == "" }) {
				return fill(choice, facts)
			}
		}
		return ""
	})
}

// valueOf is empty for a name that is not set.
func valueOf(name string, facts Facts) string {
	if phrase, ok := strings.CutPrefix(name, "@"); ok {
		_, text := Say(phrase, facts)
		return text
	}
	var value any = facts
	for field := range strings.SplitSeq(name, ".") {
		fields, _ := value.(Facts)
		value = fields[field]
	}
	switch fields, isMap := value.(Facts); {
	case value == nil, value == false, isMap && fields == nil:
		return ""
	case isMap:
		return "{…}"
	}
	return fmt.Sprint(value)
}
