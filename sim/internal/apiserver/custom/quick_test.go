package custom

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
)

type props = apiextensionsv1.JSONSchemaProps

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "one") }

func sometimes(t *rapid.T) bool { return oneOf(t, false, false, false, true) }

func rarely(t *rapid.T) bool { return sometimes(t) && oneOf(t, false, false, false, true) }

// maybe returns nil more often than one of the values.
func maybe[T any](t *rapid.T, values ...T) *T {
	if !sometimes(t) {
		return nil
	}
	return new(oneOf(t, values...))
}

func rawJSON(value any) apiextensionsv1.JSON {
	data, _ := json.Marshal(value)
	return apiextensionsv1.JSON{Raw: data}
}

// drawSchema uses small bounds, so that drawn values fall on both sides of each.
func drawSchema(t *rapid.T, depth int) props {
	types := []string{"string", "integer", "number", "boolean", "int-or-string", "anything"}
	if depth > 0 {
		types = append(types, "object", "object", "map", "array", "set", "keyed list")
	}
	p := props{Type: oneOf(t, types...), Nullable: sometimes(t)}
	switch p.Type {
	case "string":
		p.MinLength, p.MaxLength = maybe[int64](t, 1, 2), maybe[int64](t, 1, 2)
		p.Pattern, p.Format = oneOf(t, "", "", "^a"), oneOf(t, "", "", "", "date-time", "duration", "byte", "k8s-short-name", "unknown")
	case "integer", "number":
		p.Minimum, p.Maximum, p.MultipleOf = maybe(t, 0, 1, 1.5), maybe(t, 1, 1.5, 2, 1<<31-1, 1<<32, 1e19), maybe(t, 2.0)
		p.ExclusiveMinimum, p.ExclusiveMaximum = sometimes(t), sometimes(t)
		p.Format = oneOf(t, "", "", "int32", "int64", "float", "double")
	case "int-or-string":
		p = props{XIntOrString: true, Pattern: oneOf(t, "", "^a"), Minimum: maybe(t, 1.0)}
		if sometimes(t) {
			p.AnyOf = []props{{Type: "integer"}, {Type: "string"}}
		}
	case "anything":
		p = props{Type: oneOf(t, "", "object"), XPreserveUnknownFields: new(true)}
		p.XEmbeddedResource = p.Type == "object" && sometimes(t)
	case "object":
		p.Properties = map[string]props{"a": drawSchema(t, depth-1), "b": drawSchema(t, depth-1)}
		p.Required, p.XPreserveUnknownFields = oneOf(t, nil, nil, []string{"a"}), maybe(t, true)
		p.MinProperties, p.MaxProperties = maybe[int64](t, 1, 2), maybe[int64](t, 1, 2)
		if sometimes(t) {
			either := []props{{Required: []string{"a"}}, {Required: []string{"b"}}}
			p.AnyOf, p.OneOf, p.AllOf, p.Not = oneOf(t, nil, either), oneOf(t, nil, either), oneOf(t, nil, either), maybe(t, either...)
		}
	case "map":
		p.Type, p.AdditionalProperties = "object", &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(drawSchema(t, depth-1))}
		p.MaxProperties = maybe[int64](t, 1)
	case "array", "set", "keyed list":
		item := drawSchema(t, depth-1)
		switch p.Type {
		case "set":
			item, p.XListType = drawSchema(t, 0), new("set")
		case "keyed list":
			item = props{Type: "object", Required: []string{"a"}, Properties: map[string]props{"a": {Type: oneOf(t, "string", "integer")}, "b": item}}
			p.XListType, p.XListMapKeys = new("map"), []string{"a"}
		}
		p.Type, p.Items = "array", &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &item}
		p.MinItems, p.MaxItems = maybe[int64](t, 1, 2), maybe[int64](t, 1, 2)
	}
	if rarely(t) {
		p.Enum = []apiextensionsv1.JSON{rawJSON(drawValue(t, &p)), rawJSON(drawValue(t, &p))}
	}
	if rarely(t) {
		p.Default = new(rawJSON(drawValue(t, &p)))
	}
	return p
}

// drawValue mostly keeps to the schema's type, and ignores its other limits.
func drawValue(t *rapid.T, p *props) any {
	jsonType := p.Type
	if jsonType == "" || rarely(t) {
		jsonType = oneOf(t, "string", "integer", "number", "boolean", "null", "object", "array")
	}
	switch jsonType {
	case "string":
		return oneOf(t, "a", "ab", "", "b", "é", "abc", "1h", "YQ==", "A_", "2000-01-01T00:00:00Z")
	case "integer":
		return oneOf[int64](t, 1, 2, 0, 3, -1, 1<<31, 1<<53+1)
	case "number":
		return oneOf[any](t, 1.5, int64(1), int64(2), 0.5, 2.5, 1e40)
	case "boolean":
		return oneOf(t, true, false)
	case "array":
		list := []any{}
		for p.Items != nil && len(list) < 3 && !sometimes(t) {
			list = append(list, drawValue(t, p.Items.Schema))
		}
		return list
	case "object":
		object, fields := map[string]any{}, p.Properties
		if rest := p.AdditionalProperties; rest != nil {
			fields = map[string]props{"a": *rest.Schema, "b": *rest.Schema}
		}
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if !sometimes(t) {
				object[name] = drawValue(t, new(fields[name]))
			}
		}
		if rarely(t) {
			object["unknown"] = "a"
		}
		return object
	}
	return nil
}

// drawEdit keeps some parts of a value as they are, since the server forgives old errors in those.
func drawEdit(t *rapid.T, p *props, old any) any {
	switch old := old.(type) {
	case map[string]any:
		if len(p.Properties) > 0 {
			edited, name := maps.Clone(old), oneOf(t, slices.Sorted(maps.Keys(p.Properties))...)
			edited[name] = drawEdit(t, new(p.Properties[name]), old[name])
			return edited
		}
	case []any:
		if p.Items != nil && len(old) > 0 {
			last := len(old) - 1
			edited := drawEdit(t, p.Items.Schema, old[last])
			return oneOf(t, append(slices.Clone(old), edited), append(slices.Clone(old[:last]), edited), old[1:])
		}
	}
	return drawValue(t, p)
}

func TestTheQuickCheckPassesOnlyWhatTheLibrariesLeaveAlone(t *testing.T) {
	var passed, refused, tidy, edited int
	rapid.Check(t, func(t *rapid.T) {
		g, part := NewWithT(t), drawSchema(t, 2)
		root := props{Type: "object", Properties: map[string]props{"spec": part, "status": part}}
		c, err := compile(schema.GroupVersionKind{Version: "v1", Kind: "Thing"}, &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &root})
		if err != nil {
			// A real server refuses this schema too, mostly for a default that breaks its limits.
			return
		}
		for range 40 {
			name := oneOf(t, "spec", rules.Status)
			before := drawValue(t, &part)
			value := oneOf(t, before, drawEdit(t, &part, before))

			content := map[string]any{name: runtime.DeepCopyJSONValue(value)}
			pruning.Prune(content, c.structural, true)
			defaulting.PruneNonNullableNullsWithoutDefaults(content, c.structural)
			defaulting.Default(content, c.structural)
			if c.quick.isNormalField(name, value) {
				tidy++
				g.Expect(content[name]).To(Equal(value), "in %s", rawJSON(part).Raw)
			} else {
				edited++
			}

			object, old, subresource := map[string]any{name: value}, oneOf(t, nil, map[string]any{name: before}), ""
			if old != nil && name == rules.Status {
				subresource = rules.Status
			}
			trusted := old
			if old != nil && len(c.validateSchema(old, nil, "")) > 0 {
				trusted = nil
			}
			if errs := c.validateSchema(object, old, subresource); c.quick.valid(object, orNil(trusted)) {
				passed++
				g.Expect(errs.ToAggregate()).To(Succeed(), "for %s after %s in %s", rawJSON(object).Raw, rawJSON(old).Raw, rawJSON(part).Raw)
			} else if len(errs) > 0 {
				refused++
			}
		}
	})
	NewWithT(t).Expect([]int{passed, refused, tidy, edited}).To(HaveEach(BeNumerically(">", 100)), "each outcome must be common")
}
