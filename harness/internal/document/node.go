package document

import (
	"cmp"
	"iter"
	"math"
	"strconv"
	"strings"
	"unique"

	"go.yaml.in/yaml/v3"
)

const stringTag = "!!str"

// Pairs yields the keys and values of a mapping, and nothing for any other node.
func Pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if n == nil || n.Kind != yaml.MappingNode {
			return
		}
		for i := 0; i+1 < len(n.Content) && yield(n.Content[i], n.Content[i+1]); {
			i += 2
		}
	}
}

// Field returns the value of a mapping's key, or nil.
func Field(n *yaml.Node, name string) *yaml.Node {
	for key, value := range Pairs(n) {
		if key.Value == name {
			return value
		}
	}
	return nil
}

// Text returns the text of a mapping's key, or "".
func Text(n *yaml.Node, name string) string {
	if value := Field(n, name); value != nil && !IsNull(value) {
		return value.Value
	}
	return ""
}

// Locate returns the line of a field such as "spec.ports[1].name", or else of the nearest thing that
// holds it. Where a path has no index into a list, it takes the first item that has the field.
func Locate(n *yaml.Node, path string) (line int, found bool) {
	return locate(n, strings.FieldsFunc(path, func(c rune) bool { return c == '.' || c == '[' || c == ']' }), n.Line)
}

func locate(n *yaml.Node, path []string, line int) (at int, found bool) {
	if len(path) == 0 {
		return line, true
	}
	for key, value := range Pairs(n) {
		if key.Value == path[0] {
			return locate(value, path[1:], cmp.Or(key.Line, line))
		}
	}
	for i := 0; n.Kind == yaml.SequenceNode && i < len(n.Content); i++ {
		if path[0] == strconv.Itoa(i) {
			return locate(n.Content[i], path[1:], n.Content[i].Line)
		}
		if at, found := locate(n.Content[i], path, line); found {
			return at, true
		}
	}
	return line, false
}

// IsNull reports whether a value is null or was left blank.
func IsNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// String makes a node that reads back as this text, by YAML 1.1 as well as 1.2.
func String(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: stringTag, Value: text}
	if _, ambiguous := oldBool(text); ambiguous || text == "<<" {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// Describe says what a node is, for a message.
func Describe(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "a mapping"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case IsNull(n):
		return "nothing"
	}
	return Quote(n.Value)
}

// Shape names the type of a node without quoting its value, for a place where that may be a password.
func Shape(n *yaml.Node) string {
	if n.Kind != yaml.ScalarNode || IsNull(n) {
		return Describe(n)
	}
	switch value, _ := scalar(n); value.(type) {
	case bool:
		return "true or false"
	case int64, float64:
		return "a number"
	}
	return "text"
}

// Value converts a node of the named file to what kubectl would send for it:
// maps, slices, strings, bools, int64, float64 and nil.
func Value(n *yaml.Node, file string, problems *Problems) any {
	switch n.Kind {
	case yaml.MappingNode:
		fields := make(map[string]any, len(n.Content)/2)
		for key, value := range Pairs(n) {
			// A dump repeats the same few keys millions of times.
			fields[unique.Make(key.Value).Value()] = Value(value, file, problems)
		}
		return fields
	case yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			items[i] = Value(item, file, problems)
		}
		return items
	default:
		value, ok := scalar(n)
		if !ok {
			problems.Add(Pos{file, n.Line}, "this is not a value that JSON can hold; quote it if it is text")
		}
		return value
	}
}

func scalar(n *yaml.Node) (value any, ok bool) {
	switch n.ShortTag() {
	case "!!null":
		return nil, true
	case "!!bool":
		var b bool
		err := n.Decode(&b)
		return b, err == nil
	case "!!int", "!!float":
		return number(n)
	case "!!binary":
		var text string
		err := n.Decode(&text)
		return text, err == nil
	}
	if b, is := oldBool(n.Value); is && n.Style == 0 {
		return b, true
	}
	return n.Value, true
}

func number(n *yaml.Node) (value any, ok bool) {
	var whole int64
	if n.ShortTag() == "!!int" && n.Decode(&whole) == nil {
		return whole, true
	}
	var f float64
	if err := n.Decode(&f); err != nil || math.IsInf(f, 0) || math.IsNaN(f) {
		return nil, false
	}
	// JSON does not tell 3.0 from 3.
	if f == math.Trunc(f) && math.Abs(f) < 1<<53 {
		return int64(f), true
	}
	return f, true
}

// oldBool reads the booleans of YAML 1.1, which kubectl follows.
func oldBool(text string) (value, is bool) {
	switch text {
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return true, true
	case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return false, true
	}
	return false, false
}
