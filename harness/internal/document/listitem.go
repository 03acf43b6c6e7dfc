package document

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v3"
)

// itemParser reads an item of a List as kubectl prints it, several times faster than the YAML library.
// It understands only block mappings, block sequences and simple values that fit on one line. It hands any
// other entry to the library, so the nodes are always the library's own, apart from their columns.
type itemParser struct {
	text []byte
	cursor
	// words holds one copy of each short text, since a dump repeats the same few millions of times.
	words map[string]string
	// spare holds nodes that are allocated and not yet used, and children those of the unfinished collections.
	spare    []yaml.Node
	children []*yaml.Node
}

// cursor is the place of the next thing to read. Its column is -1 at the end of the text.
type cursor struct{ at, column, line int }

// parse returns a sequence, or nil if the library has to read the whole item, as it must to report an error.
func (p *itemParser) parse(item span) *yaml.Node {
	if len(item.text) > MaxDocumentBytes || !bytes.HasSuffix(item.text, []byte("\n")) {
		return nil
	}
	if p.words == nil {
		p.words = map[string]string{}
	}
	p.text, p.children = item.text, p.children[:0]
	if p.moveTo(0, item.line); !p.atDash() {
		return nil
	}
	if n := p.collection(yaml.SequenceNode); p.column < 0 {
		return n
	}
	return nil
}

// moveTo takes the offset and number of a line, and goes to the first line from there on that is not blank.
func (p *itemParser) moveTo(start, line int) {
	for at := start; at < len(p.text); at++ {
		switch p.text[at] {
		case ' ':
		case '\n':
			start, line = at+1, line+1
		default:
			p.cursor = cursor{at, at - start, line}
			return
		}
	}
	p.cursor = cursor{len(p.text), -1, line}
}

func (p *itemParser) restOfLine() []byte {
	rest := p.text[p.at:]
	return rest[:bytes.IndexByte(rest, '\n')]
}

func (p *itemParser) nextLine() { p.moveTo(p.at+len(p.restOfLine())+1, p.line+1) }

func (p *itemParser) skip(n int) { p.at, p.column = p.at+n, p.column+n }

func (p *itemParser) atDash() bool { return p.column >= 0 && isMarker(p.text[p.at:], "-") }

// keyLength is zero unless the cursor is at a key that needs no quotes.
func (p *itemParser) keyLength() int {
	const longest = 400
	rest := p.text[p.at:]
	for i, c := range rest[:min(len(rest), longest)] {
		if !isAlphanumeric(c) && (i == 0 || c != '-' && c != '.' && c != '/' && c != '_') {
			if isMarker(rest[i:], ":") {
				return i
			}
			break
		}
	}
	return 0
}

// collection reads the mapping or sequence whose first entry is at the cursor.
func (p *itemParser) collection(kind yaml.Kind) *yaml.Node {
	n, column, first := p.node(kind, "!!map", ""), p.column, len(p.children)
	if kind == yaml.SequenceNode {
		n.Tag = "!!seq"
	}
	for p.column == column && (kind == yaml.SequenceNode) == p.atDash() {
		if !p.entry(kind) {
			return nil
		}
	}
	n.Content = append(n.Content, p.children[first:]...)
	p.children = p.children[:first]
	return n
}

// entry adds to children an element of a sequence, or a key and its value.
func (p *itemParser) entry(kind yaml.Kind) (ok bool) {
	start, before := p.cursor, len(p.children)
	if kind == yaml.SequenceNode {
		p.skip(len("-"))
	} else if length := p.keyLength(); length > 0 {
		p.children = append(p.children, p.plain(p.text[p.at:p.at+length]))
		p.skip(length + len(":"))
	} else {
		// What else may start a line, such as "?" or a comment, cannot be read apart from the lines around it.
		c := p.text[p.at]
		return (isAlphanumeric(c) || c == '"' || c == '\'' || c == '.') && p.entryByLibrary(kind)
	}
	var nested yaml.Kind
	switch p.text[p.at] {
	case ' ':
		if p.skip(1); kind == yaml.SequenceNode && p.keyLength() > 0 {
			nested = yaml.MappingNode
		} else if value := p.scalar(p.restOfLine()); value != nil {
			// A line that is indented further would continue the value.
			if p.nextLine(); p.column <= start.column {
				p.children = append(p.children, value)
				return true
			}
		}
	case '\n':
		switch p.nextLine(); {
		case kind == yaml.MappingNode && p.column >= start.column && p.atDash():
			nested = yaml.SequenceNode
		case p.column > start.column && p.keyLength() > 0:
			nested = yaml.MappingNode
		}
	}
	if nested == 0 {
		p.cursor, p.children = start, p.children[:before]
		return p.entryByLibrary(kind)
	}
	value := p.collection(nested)
	p.children = append(p.children, value)
	return value != nil
}

// entryByLibrary is entry for anything that this parser does not understand.
func (p *itemParser) entryByLibrary(kind yaml.Kind) (ok bool) {
	start, nodes := p.cursor, 1
	if kind == yaml.MappingNode {
		nodes = 2
	}
	for p.nextLine(); p.column > start.column || p.column == start.column && kind == yaml.MappingNode && p.atDash(); {
		p.nextLine()
	}
	text := append(bytes.Repeat([]byte(" "), start.column), p.text[start.at:p.at-max(p.column, 0)]...)
	// The library takes these characters for the end of a line.
	if bytes.ContainsAny(text, "\u0085\u2028\u2029") {
		return false
	}
	n, err := parseYAML(text)
	if err != nil || n == nil || n.Kind != kind || len(n.Content) != nodes {
		return false
	}
	shift(n, start.line-1)
	p.children = append(p.children, n.Content...)
	return true
}

// scalar returns nil for a value that has escapes or any other syntax in it.
func (p *itemParser) scalar(text []byte) (n *yaml.Node) {
	for i, c := range text {
		last := i == len(text)-1
		if c < ' ' || c > '~' || c == '\\' || c == '#' || c == ' ' && last || c == ':' && (last || text[i+1] == ' ') {
			return nil
		}
	}
	switch {
	case len(text) == 0:
	case isAlphanumeric(text[0]) || text[0] == '/' || len(text) > 1 && text[0] == '-' && text[1] != ' ':
		n = p.plain(text)
	case len(text) > 1 && text[0] == '"' && bytes.IndexByte(text[1:], '"') == len(text)-2:
		n = p.node(yaml.ScalarNode, stringTag, p.word(text[1:len(text)-1]))
		n.Style = yaml.DoubleQuotedStyle
	case string(text) == "{}":
		n = p.node(yaml.MappingNode, "!!map", "")
		n.Style = yaml.FlowStyle
	}
	return n
}

// plain makes a scalar that has no quotes. The library is asked for its tag
// only if it may be a number, a time, a boolean or null.
func (p *itemParser) plain(text []byte) *yaml.Node {
	n := p.node(yaml.ScalarNode, stringTag, p.word(text))
	if text[0] <= '9' || strings.EqualFold(n.Value, "true") || strings.EqualFold(n.Value, "false") || strings.EqualFold(n.Value, "null") {
		n.Tag = ""
		n.Tag = n.ShortTag()
	}
	return n
}

func (p *itemParser) node(kind yaml.Kind, tag, value string) *yaml.Node {
	if len(p.spare) == 0 {
		p.spare = make([]yaml.Node, 128)
	}
	n := &p.spare[0]
	p.spare = p.spare[1:]
	n.Kind, n.Tag, n.Value, n.Line = kind, tag, value, p.line
	return n
}

func (p *itemParser) word(text []byte) string {
	const longest, most = 64, 1 << 16
	word, known := p.words[string(text)]
	if !known {
		if word = string(text); len(word) <= longest && len(p.words) < most {
			p.words[word] = word
		}
	}
	return word
}

func isAlphanumeric(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9'
}
