package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// json reads text if it is one or more JSON values. The YAML parser would refuse
// some of JSON's escapes, and could not take a large List one item at a time.
func (r *reader) json(text []byte) (handled bool) {
	if body := bytes.TrimSpace(text); len(body) == 0 || body[0] != '{' && body[0] != '[' {
		return false
	}
	if offset, err := checkJSON(text); err != nil {
		// It may be YAML in flow style.
		if !strings.HasSuffix(strings.ToLower(r.name), ".json") && len(text) <= MaxDocumentBytes {
			return false
		}
		if strings.Contains(err.Error(), "unexpected end") {
			err = fmt.Errorf("%w; the file is cut short", err)
		}
		r.problem(lineAt(text, offset), "invalid JSON: %v", err)
		return true
	}
	for s := (jsonScanner{text: text, line: 1}); s.more() && !r.problems.Full(); {
		r.jsonValue(&s, nil)
	}
	return true
}

func checkJSON(text []byte) (offset int, err error) {
	if json.Valid(text) {
		return 0, nil
	}
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		start := int(decoder.InputOffset())
		err := decoder.Decode(new(json.RawMessage))
		if errors.Is(err, io.EOF) {
			return 0, nil
		} else if err == nil {
			continue
		}
		// A Decoder's offsets leave out white space; those of Unmarshal do not.
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text[start:], new(json.RawMessage))); ok {
			return start + max(int(syntax.Offset)-1, 0), syntax
		}
		return start, err
	}
}

// jsonValue reads the next value, which is an item of list if that is not nil.
func (r *reader) jsonValue(s *jsonScanner, list *yaml.Node) {
	start := *s
	if s.skip(); s.at-start.at <= MaxDocumentBytes {
		r.emit(start.node(), list)
		return
	}
	items, shell := start, &yaml.Node{Kind: yaml.MappingNode}
	if start.text[start.at] != '[' {
		items, shell = start.cutItems()
	}
	if shell == nil || list != nil {
		r.tooLarge(start.line)
		return
	}
	for items.at++; items.more() && !r.problems.Full(); {
		r.jsonValue(&items, shell)
	}
}

// jsonScanner walks text that is known to be valid JSON, counting lines.
type jsonScanner struct {
	text     []byte
	at, line int
}

// more moves to the next value, and reports whether there is one at this level.
func (s *jsonScanner) more() bool {
	for ; s.at < len(s.text); s.at++ {
		switch s.text[s.at] {
		case '\n':
			s.line++
		case ' ', '\t', ',', ':':
		case '}', ']':
			return false
		default:
			return true
		}
	}
	return false
}

func (s *jsonScanner) skip() {
	switch s.text[s.at] {
	case '{', '[':
		for s.at++; s.more(); {
			s.skip()
		}
		s.at++
	case '"':
		for s.at++; s.text[s.at] != '"'; s.at++ {
			if s.text[s.at] == '\\' {
				s.at++
			}
		}
		s.at++
	default:
		for s.at++; s.at < len(s.text) && strings.IndexByte(" \t\n,]}[{\"", s.text[s.at]) < 0; {
			s.at++
		}
	}
}

func (s *jsonScanner) node() *yaml.Node {
	n, start := &yaml.Node{Kind: yaml.ScalarNode, Line: s.line}, s.at
	first := s.text[start]
	if first == '{' || first == '[' {
		if n.Kind = yaml.MappingNode; first == '[' {
			n.Kind = yaml.SequenceNode
		}
		for s.at++; s.more(); {
			n.Content = append(n.Content, s.node())
		}
		s.at++
		return n
	}
	s.skip()
	raw := s.text[start:s.at]
	switch {
	case first != '"':
		n.Value = string(raw)
		return n
	case bytes.IndexByte(raw, '\\') < 0:
		n.Value = string(raw[1 : len(raw)-1])
	default:
		_ = json.Unmarshal(raw, &n.Value) // The text is valid.
	}
	n.Tag, n.Style = stringTag, yaml.DoubleQuotedStyle
	return n
}

// cutItems finds the items of the List at s. Shell is the List without its items, or nil if the value is not a List.
func (s jsonScanner) cutItems() (items jsonScanner, shell *yaml.Node) {
	if s.text[s.at] != '{' {
		return items, nil
	}
	shell = &yaml.Node{Kind: yaml.MappingNode}
	for s.at++; s.more(); {
		key := s.node()
		s.more()
		value := s
		s.skip()
		switch first := value.text[value.at]; {
		case key.Value == "items" && first == '[' && items.text == nil:
			items, shell.Content = value, append(shell.Content, key, &yaml.Node{Kind: yaml.SequenceNode})
		case key.Value == "items":
			return items, nil
		case first == '"' && (key.Value == "kind" || key.Value == "apiVersion"):
			shell.Content = append(shell.Content, key, value.node())
		}
	}
	if !isList(shell) {
		return items, nil
	}
	return items, shell
}
