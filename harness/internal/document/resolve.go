package document

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// extent is how large a node is once its aliases are expanded.
type extent struct{ values, depth int }

// resolver replaces a document's aliases and merge keys in place.
type resolver struct {
	*reader
	// anchors holds the anchored nodes that are complete.
	anchors map[*yaml.Node]extent
	refused bool
}

// resolve returns nil for a document that is nil or was refused.
func (r *reader) resolve(n *yaml.Node) *yaml.Node {
	if n == nil {
		return nil
	}
	res := resolver{reader: r}
	if n, _ = res.walk(n, 1); res.refused {
		return nil
	}
	return n
}

func (r *reader) tooDeep(line int) {
	r.problem(line, "values are nested deeper than the limit of %d", maxDepth)
}

func (r *resolver) walk(n *yaml.Node, depth int) (*yaml.Node, extent) {
	switch {
	case r.refused:
		return n, extent{}
	case n.Kind == yaml.AliasNode:
		return n.Alias, r.alias(n, depth)
	case depth > maxDepth:
		r.tooDeep(n.Line)
		r.refused = true
		return n, extent{}
	}
	if strings.HasPrefix(n.Tag, "!") && !strings.HasPrefix(n.Tag, "!!") {
		r.problem(n.Line, "this value is read as a YAML tag; put a value that starts with ! in quotes")
	}
	// Long text counts for more, or an alias could repeat it without bound.
	size := extent{values: 1 + len(n.Value)/64, depth: 1}
	for i, child := range n.Content {
		var inner extent
		n.Content[i], inner = r.walk(child, depth+1)
		size = extent{size.values + inner.values, max(size.depth, inner.depth+1)}
	}
	if n.Kind == yaml.MappingNode && !r.refused {
		r.mapping(n)
	}
	if n.Anchor != "" {
		if r.anchors == nil {
			r.anchors = map[*yaml.Node]extent{}
		}
		r.anchors[n] = size
	}
	return n, size
}

func (r *resolver) alias(n *yaml.Node, depth int) extent {
	size, complete := r.anchors[n.Alias]
	switch r.aliased += size.values; {
	case !complete:
		r.problem(n.Line, "this alias is inside its own anchor")
	case r.aliased > maxAliased:
		r.problem(n.Line, "aliases expand to more than the limit of %d values", maxAliased)
	case depth+size.depth-1 > maxDepth:
		r.tooDeep(n.Line)
	default:
		return size
	}
	r.refused = true
	return extent{}
}

// mapping drops and reports bad keys, and carries out merges.
func (r *resolver) mapping(n *yaml.Node) {
	var merged []*yaml.Node
	lines, kept := make(map[string]int), n.Content[:0]
	for key, value := range Pairs(n) {
		first, duplicate := lines[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			r.problem(key.Line, "a key must be text, but found %s; is this a template that was not rendered?", Describe(key))
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case duplicate && key.Value == "apiVersion":
			r.problem(key.Line, `duplicate key "apiVersion", first on line %d; put a line of --- between documents`, first)
		case duplicate:
			r.problem(key.Line, "duplicate key %s, first on line %d", Quote(key.Value), first)
		default:
			lines[key.Value], kept = key.Line, append(kept, key, value)
		}
	}
	for _, from := range merged {
		if from.Kind != yaml.MappingNode {
			r.problem(from.Line, "<< merges mappings, but found %s", Shape(from))
		}
		for key, value := range Pairs(from) {
			if _, set := lines[key.Value]; !set {
				lines[key.Value], kept = key.Line, append(kept, key, value)
			}
		}
	}
	n.Content = kept
}
