package record

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quorate-dev/quorate/harness/internal/private"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// shortestSought is the length below which a value is redacted only in its
	// Secret: hiding each "1" or "on" elsewhere would ruin the trace and give it away.
	shortestSought = 4
	// shortestLine is the same for one line of a longer value.
	shortestLine = 12
	// shortestEmbedded is the same for a value inside a longer text in base64, where a few characters could match by chance.
	shortestEmbedded = 8

	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
)

// secrets knows a scenario's private values and those that Secrets held in a run, and hides them.
type secrets struct {
	// marks are numbered, not hashed: a change shows, and nothing can be guessed from them.
	marks map[string]string
	// spellings maps each way of writing a value to its mark.
	spellings map[string]string
	replacer  *strings.Replacer
	// whole holds the marks of values that are hidden only where they fill a field.
	whole map[string]string
}

func newSecrets(values private.Values) *secrets {
	s := &secrets{marks: map[string]string{}, spellings: map[string]string{}, whole: map[string]string{}}
	for _, v := range values {
		switch {
		case v.Encoded:
			s.learnEncoded(v.Text)
		case v.Within:
			s.learn(v.Text)
		case len(v.Text) >= shortestSought:
			mark := s.mark(v.Text)
			s.whole[v.Text] = mark
			for _, quoted := range quotings(v.Text) {
				s.seek(`"`+mark+`"`, `"`+quoted+`"`)
			}
		}
	}
	return s
}

// Hide returns a result with a scenario's private values redacted, for a run that may have no trace.
func Hide(values private.Values, result trace.Result) trace.Result {
	return newSecrets(values).result(result)
}

// HideText does the same for a message.
func HideText(values private.Values, text string) string { return newSecrets(values).text(text) }

func (s *secrets) mark(value string) string {
	if s.marks[value] == "" {
		s.marks[value] = fmt.Sprintf("(redacted %d)", len(s.marks)+1)
	}
	return s.marks[value]
}

// learn returns what stands for a value, and from now on looks for it in text.
func (s *secrets) learn(value string) string {
	if mark, known := s.marks[value]; known || value == "" {
		return mark
	}
	mark := s.mark(value)
	if trimmed := strings.TrimSpace(value); len(trimmed) >= shortestSought {
		s.seek(mark, spellingsOf(value)...)
		s.seek(mark, spellingsOf(trimmed)...)
	}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			s.seek(mark, line)
		}
	}
	return mark
}

// learnEncoded is learn for a value in base64. One that is malformed is still a secret.
func (s *secrets) learnEncoded(encoded string) string {
	if value, err := base64.StdEncoding.DecodeString(encoded); err == nil {
		mark := s.learn(string(value))
		// Plain text put under data by mistake may happen to decode.
		if len(value) >= shortestSought {
			s.seek(mark, encoded)
		}
		return mark
	}
	return s.learn(encoded)
}

func (s *secrets) seek(mark string, spellings ...string) {
	for _, spelling := range spellings {
		if s.spellings[spelling] == "" {
			s.spellings[spelling], s.replacer = mark, nil
		}
	}
}

// spellingsOf lists how logs, errors and manifests come to write a value.
func spellingsOf(value string) []string {
	raw := []byte(value)
	spellings := []string{
		value, url.QueryEscape(value),
		base64.StdEncoding.EncodeToString(raw), base64.RawURLEncoding.EncodeToString(raw), hex.EncodeToString(raw),
		strings.Trim(fmt.Sprintf("%d", raw), "[]"), strings.TrimPrefix(fmt.Sprintf("%#v", raw), "[]byte"),
	}
	// A message that quotes the value may itself be quoted, in a patch or an error.
	for _, once := range quotings(value) {
		spellings = append(append(spellings, once), quotings(once)...)
	}
	// Inside a longer text, a value may begin at any of three places in a group of base64. The characters at its ends depend on its neighbours.
	for before := 0; before < 3 && len(raw) >= shortestEmbedded; before++ {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, before), raw...))
		spellings = append(spellings, encoded[(before*8+5)/6:(before+len(raw))*8/6])
	}
	return spellings
}

func quotings(text string) []string {
	inGo := strconv.Quote(text)
	inJSON, _ := json.Marshal(text) // a string always encodes
	return []string{inGo[1 : len(inGo)-1], string(inJSON[1 : len(inJSON)-1])}
}

// token is a JSON Web Token, such as a pod's own.
var token = regexp.MustCompile(`eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+`)

func (s *secrets) text(text string) string {
	text = s.known(text)
	if strings.Contains(text, ".eyJ") {
		return token.ReplaceAllStringFunc(text, s.mark)
	}
	return text
}

func (s *secrets) known(text string) string {
	if len(s.spellings) == 0 {
		return text
	}
	if mark, ok := s.whole[text]; ok {
		return mark
	}
	if s.replacer == nil {
		// Longest first, or a value that begins another would leave the rest of it showing.
		longestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) }
		var pairs []string
		for _, spelling := range slices.SortedFunc(maps.Keys(s.spellings), longestFirst) {
			pairs = append(pairs, spelling, s.spellings[spelling])
		}
		// A mark stays as it is, so text may pass through twice.
		s.replacer = strings.NewReplacer(append([]string{"(redacted ", "(redacted "}, pairs...)...)
	}
	return s.replacer.Replace(text)
}

func (s *secrets) texts(texts []string) []string {
	texts = slices.Clone(texts)
	for i := range texts {
		texts[i] = s.text(texts[i])
	}
	return texts
}

// object redacts decoded content in place. What identifies the object is left.
func (s *secrets) object(key kube.Key, content document) {
	if key.Kind == kube.SecretKind {
		s.secret(content)
	}
	for name, value := range content {
		if metadata, ok := value.(document); ok && name == "metadata" {
			s.within(metadata["annotations"])
			s.within(metadata["labels"])
		} else if name != "apiVersion" && name != "kind" {
			content[name] = s.within(value)
		}
	}
}

func (s *secrets) within(value any) any {
	switch v := value.(type) {
	case string:
		return s.text(v)
	case document:
		for name := range v {
			v[name] = s.within(v[name])
		}
	case []any:
		for i := range v {
			v[i] = s.within(v[i])
		}
	}
	return value
}

// secret learns and redacts the values of a Secret, or of a merge patch on one.
func (s *secrets) secret(content document) {
	redact := func(field string, learn func(string) string) {
		values, _ := content[field].(document)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if values[name] != nil && !namesItsNamespace(content, name, values[name]) {
				values[name] = learn(fmt.Sprint(values[name]))
			}
		}
	}
	redact("data", s.learnEncoded)
	redact("stringData", s.learn)
	metadata, _ := content["metadata"].(document)
	annotations, _ := metadata["annotations"].(document)
	if applied, ok := annotations[lastApplied].(string); ok {
		s.learnPatch([]byte(applied))
		annotations[lastApplied] = "(redacted)"
	}
}

// namesItsNamespace picks the value that Kubernetes puts in a token's Secret. It is no secret, and hiding it would hide the namespace everywhere.
func namesItsNamespace(secret document, key string, value any) bool {
	metadata, _ := secret["metadata"].(document)
	namespace, _ := metadata["namespace"].(string)
	return key == "namespace" && value == base64.StdEncoding.EncodeToString([]byte(namespace))
}

func (s *secrets) result(r trace.Result) trace.Result {
	r.Reason, r.Notes = s.text(r.Reason), s.texts(r.Notes)
	r.Violations, r.Losses = s.violations(r.Violations), s.violations(r.Losses)
	r.Faults = slices.Clone(r.Faults)
	for i := range r.Faults {
		r.Faults[i].Detail = s.text(r.Faults[i].Detail)
	}
	return r
}

func (s *secrets) violations(list []trace.Violation) []trace.Violation {
	list = slices.Clone(list)
	for i := range list {
		v := &list[i]
		v.Message, v.Cause, v.Details = s.text(v.Message), s.text(v.Cause), s.texts(v.Details)
		v.Subject, v.Mismatches = s.text(v.Subject), s.mismatches(v.Mismatches)
	}
	return list
}
