package scenario

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/reports/words"
)

// lineWidth is the width within which a mapping or list is kept on one line.
const lineWidth = 100

// Marshal writes a scenario as compact YAML, without the fields that were left out.
func Marshal(s *Scenario) ([]byte, error) {
	var e encoder
	root := e.node(reflect.ValueOf(s), field{})
	root.Content = append([]*yaml.Node{
		document.String("apiVersion"), document.String(APIVersion), document.String("kind"), document.String(Kind),
	}, root.Content...)
	for key, value := range document.Pairs(root) {
		layOut(value, len(key.Value), key.Value == "timing" || key.Value == "valuesFrom")
	}
	var out bytes.Buffer
	writer := yaml.NewEncoder(&out)
	writer.SetIndent(2)
	if err := cmp.Or(e.err, writer.Encode(root), writer.Close()); err != nil {
		return nil, fmt.Errorf("writing scenario %q: %w", s.Name(), err)
	}
	return out.Bytes(), nil
}

type encoder struct{ err error }

func (e *encoder) node(v reflect.Value, f field) *yaml.Node {
	switch x := v.Interface().(type) {
	case nil:
		return plain("null")
	case time.Duration:
		if f.instant && x == Instant {
			x = 0
		}
		return plain(strings.Replace(words.Duration(x), "µ", "u", 1))
	case Manifest:
		return e.node(reflect.ValueOf(x.Object), field{})
	case Step:
		n := e.object(v)
		if x.Timed() && x.At == 0 {
			n.Content = append([]*yaml.Node{plain("at"), plain("0s")}, n.Content...)
		}
		// Whatever its length, a step shows its trigger and action on separate lines.
		n.Style = yaml.LiteralStyle
		return n
	}
	switch {
	case v.Kind() == reflect.Pointer, v.Kind() == reflect.Interface:
		return e.node(v.Elem(), f)
	case v.Kind() == reflect.Struct:
		return e.object(v)
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return e.mapping(v)
	case v.Kind() == reflect.Slice:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for i := range v.Len() {
			n.Content = append(n.Content, e.node(v.Index(i), field{}))
		}
		return n
	case v.Kind() == reflect.String:
		return text(v.String())
	case v.CanInt():
		return plain(strconv.FormatInt(v.Int(), 10))
	case v.CanFloat():
		return plain(strconv.FormatFloat(v.Float(), 'g', -1, 64))
	case v.Kind() == reflect.Bool:
		return plain(strconv.FormatBool(v.Bool()))
	}
	e.err = fmt.Errorf("JSON cannot hold a %s", v.Type())
	return plain("null")
}

func (e *encoder) object(v reflect.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	for _, f := range fieldsOf(v.Type()) {
		part := v.Field(f.index)
		if part.IsZero() {
			continue
		}
		if value := e.node(part, f); len(value.Content) > 0 || part.Kind() != reflect.Slice && part.Kind() != reflect.Struct {
			n.Content = append(n.Content, plain(f.name), value)
		}
	}
	return n
}

func (e *encoder) mapping(v reflect.Value) *yaml.Node {
	first := []string{"name", "metadata", "kind", "apiVersion"}
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int {
		return cmp.Or(slices.Index(first, b.String())-slices.Index(first, a.String()), cmp.Compare(a.String(), b.String()))
	})
	n := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range keys {
		n.Content = append(n.Content, text(key.String()), e.node(v.MapIndex(key), field{}))
	}
	return n
}

func plain(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

func text(value string) *yaml.Node {
	n := document.String(value)
	// The library's block style does not read back when the text starts with
	// white space or has line breaks other than \n.
	if strings.TrimLeft(value, " \t\n") != value || strings.ContainsAny(value, "\u0085\u2028\u2029\uFEFF") {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// layOut puts each mapping or list on one line if it fits. Unless inline is set, n itself is never put on one line.
func layOut(n *yaml.Node, column int, inline bool) {
	switch {
	case n.Kind == yaml.ScalarNode:
		return
	case inline && column+width(n) <= lineWidth:
		n.Style = yaml.FlowStyle
		return
	}
	n.Style = 0
	for i, child := range n.Content {
		if n.Kind == yaml.SequenceNode {
			layOut(child, 8, true)
		} else if i%2 == 1 {
			// A list of mappings reads best with one to a line.
			layOut(child, 8+len(n.Content[i-1].Value), child.Kind != yaml.SequenceNode || len(child.Content) == 0 || child.Content[0].Kind == yaml.ScalarNode)
		}
	}
}

func width(n *yaml.Node) int {
	if n.Style == yaml.LiteralStyle || strings.Contains(n.Value, "\n") || document.Field(n, "apiVersion") != nil || document.Field(n, "cel") != nil {
		return lineWidth
	}
	total := len(n.Value) + 2
	for _, child := range n.Content {
		total += width(child)
	}
	return total
}
