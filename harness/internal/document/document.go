// Package document reads YAML and JSON as people save them: in UTF-8 or UTF-16, with any
// line ending, with anchors, several documents and Lists. Scenarios,
// manifests, CRDs and cluster dumps all come through it.
package document

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on input.
const (
	// maxFileBytes bounds a file of manifests.
	maxFileBytes = 512 << 20
	// MaxDocumentBytes bounds one document, or one item of a List.
	MaxDocumentBytes = 4 << 20
	// maxDepth bounds nesting.
	maxDepth = 200
	// maxAliased bounds the values that a file's aliases stand for.
	maxAliased = 250_000
)

// reader reads one file.
type reader struct {
	name     string
	problems *Problems
	visit    func(*yaml.Node)
	aliased  int
}

// Each calls visit with each document of a file, and with each item in place of
// a List. A node is a mapping, with aliases and merges resolved and no duplicate
// keys. Only one is held at a time, so a large dump costs little beyond its text.
func Each(name string, data []byte, problems *Problems, visit func(*yaml.Node)) {
	r := &reader{name: name, problems: problems, visit: visit}
	text, ok := r.text(data)
	if ok && !r.json(text) {
		r.yaml(text)
	}
}

func (r *reader) problem(line int, format string, args ...any) {
	r.problems.Add(Pos{r.name, line}, format, args...)
}

func (r *reader) tooLarge(line int) {
	r.problem(line, "this document is larger than the limit of %d MiB", MaxDocumentBytes>>20)
}

// emit resolves a parsed document and visits its objects. If n is an item of a List, list is that List.
func (r *reader) emit(n, list *yaml.Node) {
	if n = r.resolve(n); n == nil {
		return
	}
	if list == nil && isCutShort(n) {
		last := n
		for len(last.Content) > 0 {
			last = last.Content[len(last.Content)-1]
		}
		r.cutShort(last.Line)
		return
	}
	for _, item := range Flatten(inherit(n, list)) {
		if item.Kind == yaml.MappingNode {
			r.visit(item)
		} else {
			r.problem(item.Line, "expected an object with apiVersion and kind, but found %s", Shape(item))
		}
	}
}

// isCutShort reports whether a List lacks its kind, or has only the start of it. kubectl prints that after the items.
func isCutShort(n *yaml.Node) bool {
	kind := Text(n, "kind")
	return Field(n, "items") != nil && Field(n, "apiVersion") != nil && kind != "List" && strings.HasPrefix("List", kind)
}

func (r *reader) cutShort(line int) {
	r.problem(line, "the file is cut short: kubectl prints `kind: List` after the items, and it is missing; take the dump again")
}

// Flatten replaces Lists and sequences with their items, and drops what is empty.
func Flatten(n *yaml.Node) []*yaml.Node {
	items := n
	if IsNull(n) {
		return nil
	} else if isList(n) {
		items = Field(n, "items")
	} else if n.Kind != yaml.SequenceNode {
		return []*yaml.Node{n}
	}
	var flat []*yaml.Node
	for _, item := range items.Content {
		flat = append(flat, Flatten(inherit(item, n))...)
	}
	return flat
}

func isList(n *yaml.Node) bool {
	items := Field(n, "items")
	return items != nil && (items.Kind == yaml.SequenceNode || IsNull(items)) && strings.HasSuffix(Text(n, "kind"), "List")
}

// inherit gives an item of a PodList the kind that the API server leaves out.
func inherit(item, list *yaml.Node) *yaml.Node {
	kind := strings.TrimSuffix(Text(list, "kind"), "List")
	if kind == "" || item.Kind != yaml.MappingNode || Field(item, "kind") != nil || Field(item, "apiVersion") != nil {
		return item
	}
	typed := *item
	typed.Content = append([]*yaml.Node{
		String("apiVersion"), String(Text(list, "apiVersion")), String("kind"), String(kind),
	}, item.Content...)
	return &typed
}
