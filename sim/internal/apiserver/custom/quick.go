package custom

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"sync"
	"unicode/utf8"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
)

// node is a fast check of a value against a schema. It only says whether the server's libraries would certainly accept
// the value unchanged. If in doubt it says no, and the libraries decide. It never produces an error or an edit itself.
type node struct {
	structural.Generic
	structural.Extensions
	limits      structural.ValueValidation
	properties  map[string]*node
	items, rest *node
	// defaulted lists the properties that have a default.
	defaulted []string
	pattern   func() (*regexp.Regexp, error)
	// unsupported is set if the schema uses a feature that only the libraries can check.
	unsupported bool
	// hasEmbedded is set if the schema has an embedded resource at any depth. The server checks those even if they are unchanged.
	hasEmbedded bool
}

func newNode(s *structural.Structural) *node {
	if s == nil {
		return nil
	}
	n := &node{Generic: s.Generic, Extensions: s.Extensions, items: newNode(s.Items), unsupported: s.XEmbeddedResource, hasEmbedded: s.XEmbeddedResource}
	if s.AdditionalProperties != nil {
		n.rest = newNode(s.AdditionalProperties.Structural)
		n.unsupported = n.unsupported || n.rest == nil
	}
	n.properties = make(map[string]*node, len(s.Properties))
	for name, property := range s.Properties {
		n.properties[name] = newNode(&property)
		if property.Default.Object != nil {
			n.defaulted = append(n.defaulted, name)
		}
	}
	for _, child := range append(slices.Collect(maps.Values(n.properties)), n.items, n.rest) {
		n.hasEmbedded = n.hasEmbedded || child != nil && child.hasEmbedded
	}
	if v := s.ValueValidation; v != nil {
		n.limits = *v
		n.unsupported = n.unsupported || len(v.AllOf)+len(v.OneOf) > 0 || v.Not != nil || v.MultipleOf != nil || v.UniqueItems ||
			len(v.AnyOf) > 0 && (!s.XIntOrString || !isIntOrString(v.AnyOf))
		if v.Pattern != "" {
			n.pattern = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(v.Pattern) })
		}
	}
	return n
}

func isIntOrString(anyOf []structural.NestedValueValidation) bool {
	return len(anyOf) == 2 && anyOf[0].ForbiddenGenerics.Type == "integer" && anyOf[1].ForbiddenGenerics.Type == "string"
}

func (n *node) field(name string) *node {
	if property := n.properties[name]; property != nil {
		return property
	}
	return n.rest
}

// isNormal reports that pruning and defaulting would not change the value.
func (n *node) isNormal(value any) bool {
	switch value := value.(type) {
	case nil:
		return false
	case map[string]any:
		for name, item := range value {
			if !n.isNormalField(name, item) {
				return false
			}
		}
		return !n.XEmbeddedResource && hasAll(value, n.defaulted)
	case []any:
		return n.items != nil && !slices.ContainsFunc(value, func(item any) bool { return !n.items.isNormal(item) })
	}
	return true
}

func (n *node) isNormalField(name string, value any) bool {
	if f := n.field(name); f != nil {
		return f.isNormal(value)
	}
	return n.XPreserveUnknownFields
}

func hasAll(m map[string]any, names []string) bool {
	for _, name := range names {
		if _, ok := m[name]; !ok {
			return false
		}
	}
	return true
}

// valid reports whether the value satisfies the schema, apart from CEL rules. old must be nil or valid, so the parts
// of the value that are equal in old need no check.
func (n *node) valid(value, old any) bool {
	if old != nil && !n.hasEmbedded && shape.EqualJSON(value, old) {
		return true
	}
	if n.unsupported || len(n.limits.Enum) > 0 && !n.listed(value) {
		return false
	}
	switch value := value.(type) {
	case bool:
		return n.is("boolean")
	case string:
		return (n.is("string") || n.XIntOrString) && n.validString(value)
	case int64:
		return (n.is("integer") || n.is("number") || n.XIntOrString) && n.validNumber(float64(value))
	case float64:
		return n.is("number") && n.validNumber(value)
	case []any:
		before, _ := old.([]any)
		return n.is("array") && n.validList(value, before)
	case map[string]any:
		before, _ := old.(map[string]any)
		return n.is("object") && n.validMap(value, before)
	}
	return false
}

func (n *node) is(jsonType string) bool { return n.Type == jsonType || n.Type == "" && !n.XIntOrString }

func (n *node) listed(value any) bool {
	return slices.ContainsFunc(n.limits.Enum, func(e structural.JSON) bool { return shape.EqualJSON(value, e.Object) })
}

func within(n int, least, most *int64) bool {
	return (least == nil || int64(n) >= *least) && (most == nil || int64(n) <= *most)
}

func (n *node) validString(s string) bool {
	if n.pattern != nil {
		if pattern, err := n.pattern(); err != nil || !pattern.MatchString(s) {
			return false
		}
	}
	return within(utf8.RuneCountInString(s), n.limits.MinLength, n.limits.MaxLength) &&
		(n.limits.Format == "" || strfmt.Default.Validates(n.limits.Format, s))
}

func (n *node) validNumber(f float64) bool {
	l := &n.limits
	// The library also refuses every value if a bound does not fit the type.
	unfit := func(bound *float64) bool { return bound != nil && (!n.inRange(*bound) || *bound != math.Trunc(*bound)) }
	return n.inRange(f) && !unfit(l.Minimum) && !unfit(l.Maximum) &&
		(l.Minimum == nil || f > *l.Minimum || f == *l.Minimum && !l.ExclusiveMinimum) &&
		(l.Maximum == nil || f < *l.Maximum || f == *l.Maximum && !l.ExclusiveMaximum)
}

func (n *node) inRange(f float64) bool {
	if format := n.limits.Format; format != "" && format != "int64" {
		return math.Abs(f) <= math.MaxInt32
	}
	return math.Abs(f) < 1<<53
}

func (n *node) validList(list, old []any) bool {
	for i, item := range list {
		var before any
		if i < len(old) {
			before = old[i]
		}
		if n.items != nil && !n.items.valid(item, before) {
			return false
		}
	}
	return within(len(list), n.limits.MinItems, n.limits.MaxItems) && n.distinct(list)
}

func (n *node) distinct(list []any) bool {
	if n.XListType == nil || *n.XListType == "atomic" || len(list) < 2 {
		return true
	}
	if len(n.XListMapKeys) > 3 {
		return false
	}
	seen := make(map[[3]any]bool, len(list))
	for _, item := range list {
		key := [3]any{item}
		for i, name := range n.XListMapKeys {
			entry, _ := item.(map[string]any)
			key[i] = entry[name]
		}
		for _, part := range key {
			switch part.(type) {
			case map[string]any, []any:
				return false
			}
		}
		if seen[key] {
			return false
		}
		seen[key] = true
	}
	return true
}

func (n *node) validMap(m, old map[string]any) bool {
	for name, item := range m {
		if f := n.field(name); f != nil && !f.valid(item, old[name]) {
			return false
		}
	}
	return within(len(m), n.limits.MinProperties, n.limits.MaxProperties) && hasAll(m, n.limits.Required)
}
