package document

import (
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

// span is a run of whole lines.
type span struct {
	text []byte
	line int
}

// yaml reads a stream one document at a time, so that a mistake in one does not
// hide those in the next.
func (r *reader) yaml(text []byte) {
	start, startLine, at, line := 0, 1, 0, 1
	for l := range bytes.Lines(text) {
		opens := isMarker(l, "---")
		if opens || isMarker(l, "...") || isMarker(l, "%YAML") {
			r.yamlDocument(span{text[start:at], startLine})
			if start, startLine = at, line; !opens {
				start, startLine = at+len(l), line+1
			}
		}
		at, line = at+len(l), line+1
	}
	r.yamlDocument(span{text[start:], startLine})
}

func isMarker(line []byte, marker string) bool {
	rest, ok := bytes.CutPrefix(line, []byte(marker))
	return ok && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\n')
}

func (r *reader) yamlDocument(doc span) {
	if len(doc.text) <= MaxDocumentBytes {
		r.emit(r.parse(doc), nil)
		return
	}
	// The parser's tree takes some twenty times the space of its text, so a
	// large List is cut into its items first.
	shell, items := cutItems(doc)
	if len(items) == 0 {
		r.tooLarge(doc.line)
		return
	}
	list := r.resolve(r.parseAny(shell))
	if list == nil {
		return
	}
	if isCutShort(list) {
		r.cutShort(doc.line + bytes.Count(bytes.TrimSpace(doc.text), []byte("\n")))
		return
	}
	if !isList(list) {
		r.tooLarge(doc.line)
		return
	}
	for _, item := range items {
		if r.problems.Full() {
			return
		}
		if n := r.parse(item); n != nil && n.Kind == yaml.SequenceNode {
			for _, one := range n.Content {
				r.emit(one, list)
			}
		}
	}
}

// cutItems takes the entries out of a top-level `items:`. Blank lines stand in
// for them, so that the rest keeps its line numbers.
func cutItems(doc span) (shell span, items []span) {
	const before, inside, after = 0, 1, 2
	state, indent, start, at, line := before, -1, 0, 0, doc.line
	shell.line = doc.line
	for l := range bytes.Lines(doc.text) {
		body := bytes.TrimLeft(l, " ")
		depth, blank := len(l)-len(body), len(body) == 0 || body[0] == '\n' || body[0] == '#'
		switch {
		case state != inside || blank:
		case isMarker(body, "-") && (indent < 0 || depth == indent):
			indent, start, items = depth, at, append(items, span{line: line})
		case depth == 0 && body[0] != '\t' || indent < 0:
			state = after
		}
		at, line = at+len(l), line+1
		if state == inside && indent >= 0 {
			items[len(items)-1].text, l = doc.text[start:at], []byte("\n")
		}
		if shell.text = append(shell.text, l...); len(shell.text) > MaxDocumentBytes+line {
			return span{}, nil
		}
		if state == before && isMarker(l, "items:") {
			state = inside
		}
	}
	return shell, items
}

// parse returns nil for a document that is empty or was refused.
func (r *reader) parse(doc span) *yaml.Node {
	if len(doc.text) > MaxDocumentBytes {
		r.tooLarge(doc.line)
		return nil
	}
	return r.parseAny(doc)
}

func (r *reader) parseAny(doc span) *yaml.Node {
	if len(doc.text) == 0 || r.problems.Full() {
		return nil
	}
	n, err := parseYAML(doc.text)
	if err != nil {
		r.syntaxError(doc, err)
		return nil
	}
	if n != nil && doc.line > 1 {
		shift(n, doc.line-1)
	}
	return n
}

func parseYAML(text []byte) (*yaml.Node, error) {
	var doc, rest yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&doc); err != nil {
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return nil, err
	}
	// The parser stops at the end of the first value, whatever follows it.
	if err := decoder.Decode(&rest); err == nil {
		return nil, errors.New("found a second document that does not start on a line of its own")
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return doc.Content[0], nil
}

func shift(n *yaml.Node, lines int) {
	n.Line += lines
	for _, child := range n.Content {
		shift(child, lines)
	}
}
