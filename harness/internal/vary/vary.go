// Package vary changes a custom resource's spec as its user might, within its CRD's schema.
package vary

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorate-dev/quorate/harness/internal/setting"
	"github.com/quorate-dev/quorate/harness/pick"
)

type schema = apiextensionsv1.JSONSchemaProps

// category is a category of change. The category is picked before the change, so that a schema's many optional fields do not
// outnumber the other changes.
type category int

const (
	size category = iota
	image
	value
	addition
	removal
	listing
	categories
)

// weights favour what people do most.
var weights = [categories]int{size: 5, image: 3, value: 3, addition: 4, removal: 1, listing: 1}

// maxSize keeps a run small.
const maxSize = 6

type varier struct {
	r       *rand.Rand
	changes [categories][]func()
}

// Spec makes one change to a spec, in place. It reports false if there is none to make.
func Spec(r *rand.Rand, spec map[string]any, s *schema) bool {
	v := &varier{r: r}
	v.object(spec, s)
	var open []category
	for s := range categories {
		if len(v.changes[s]) > 0 {
			open = append(open, slices.Repeat([]category{s}, weights[s])...)
		}
	}
	if len(open) == 0 {
		return false
	}
	pick.One(r, v.changes[pick.One(r, open...)]...)()
	return true
}

// Each returns a copy of a spec for every change that Spec could make. Their number does not depend on r.
func Each(r *rand.Rand, spec map[string]any, s *schema) (all []map[string]any) {
	for i := 0; ; i++ {
		v, changed := &varier{r: r}, runtime.DeepCopyJSON(spec)
		v.object(changed, s)
		changes := slices.Concat(v.changes[:]...)
		if i == len(changes) {
			return all
		}
		changes[i]()
		all = append(all, changed)
	}
}

func (v *varier) offer(s category, change func()) { v.changes[s] = append(v.changes[s], change) }

func (v *varier) object(object map[string]any, s *schema) {
	// In a pod template only the images are changed. The other fields are handled by Kubernetes, and would outnumber the
	// operator's own.
	if containers, isPod := object["containers"].([]any); isPod {
		for _, c := range containers {
			if container, ok := c.(map[string]any); ok {
				v.field(container, "image", &schema{Type: "string"})
			}
		}
		return
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if known, ok := s.Properties[name]; ok {
			v.field(object, name, &known)
			if !slices.Contains(s.Required, name) {
				v.offer(removal, func() { delete(object, name) })
			}
		} else if more := s.AdditionalProperties; more != nil && more.Schema != nil {
			v.field(object, name, more.Schema)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if _, set := object[name]; !set {
			v.absent(name, s.Properties[name], 1, func(value any) { object[name] = value })
		}
	}
}

// absent offers values for a field that is not set, down to depth levels inside it.
func (v *varier) absent(name string, s schema, depth int, set func(any)) {
	switch {
	case len(s.Enum) > 0, s.Type == "boolean", s.Type == "integer", s.XIntOrString:
		v.offer(addition, func() { set(v.other(nil, name, &s)) })
	case s.Type == "object" && depth > 0:
		for _, inner := range slices.Sorted(maps.Keys(s.Properties)) {
			if len(s.Required) == 0 || slices.Equal(s.Required, []string{inner}) {
				v.absent(inner, s.Properties[inner], depth-1, func(value any) { set(map[string]any{inner: value}) })
			}
		}
	}
}

func (v *varier) field(object map[string]any, name string, s *schema) {
	change := func() { object[name] = v.other(object[name], name, s) }
	switch current := object[name].(type) {
	case map[string]any:
		// Labels and selectors must match each other, so they are left alone.
		if lower := strings.ToLower(name); !strings.HasSuffix(lower, "selector") && !strings.HasSuffix(lower, "labels") && name != "metadata" {
			v.object(current, s)
		}
	case []any:
		if s.Items != nil && s.Items.Schema != nil {
			v.list(current, s.Items.Schema, func(items []any) { object[name] = items })
		}
	case int64:
		if setting.NamesSize(name) {
			v.offer(size, change)
		} else {
			v.offer(value, change)
		}
	case bool:
		v.offer(value, change)
	case string:
		lower := strings.ToLower(name)
		switch {
		case len(s.Enum) > 0:
			v.offer(value, change)
		case strings.HasSuffix(lower, "image") || lower == "version" || lower == "tag":
			v.offer(image, change)
		// A changed name would usually refer to an object that does not exist.
		case s.Pattern == "" && s.Format == "" && !s.XIntOrString && !strings.Contains(lower, "name"):
			v.offer(value, change)
		}
	}
}

func (v *varier) list(items []any, s *schema, set func([]any)) {
	for i, item := range items {
		object, ok := item.(map[string]any)
		if !ok {
			continue
		}
		if v.object(object, s); len(items) > 1 {
			v.offer(listing, func() { set(slices.Delete(slices.Clone(items), i, i+1)) })
		}
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if name, ok := object[key].(string); ok && strings.HasSuffix(strings.ToLower(key), "name") {
				v.offer(listing, func() {
					twin := runtime.DeepCopyJSON(object)
					twin[key] = name + strconv.Itoa(len(items))
					set(append(slices.Clone(items), twin))
				})
				break
			}
		}
	}
}

// other returns a value that the schema allows, and that is not the current one if there is a choice.
func (v *varier) other(current any, name string, s *schema) any {
	var choices []any
	text, isText := current.(string)
	switch n, isNumber := current.(int64); {
	case len(s.Enum) > 0:
		for _, raw := range s.Enum {
			var choice any
			if json.Unmarshal(raw.Raw, &choice) == nil {
				choices = append(choices, choice)
			}
		}
	case s.Type == "boolean":
		return current != true
	case isText:
		// Appending a digit keeps a version valid. It also keeps a private value intact, so that the value is still
		// recognised and hidden.
		return text + "2"
	case isNumber && setting.NamesSize(name):
		choices = within(s, max(maxSize, n), 0, 1, n-2, n-1, n-1, n+1, n+1, n+2)
	case isNumber:
		choices = within(s, n+1, 0, n-1, n+1)
	default:
		choices = within(s, 1<<16, 0, 1, 1, 2, 3)
	}
	if choices = slices.DeleteFunc(choices, func(choice any) bool { return reflect.DeepEqual(choice, current) }); len(choices) == 0 {
		return current
	}
	return pick.One(v.r, choices...)
}

func within(s *schema, most int64, numbers ...int64) (allowed []any) {
	for _, n := range numbers {
		if s.Minimum != nil {
			n = max(n, int64(*s.Minimum))
		}
		if s.Maximum != nil {
			n = min(n, int64(*s.Maximum))
		}
		if n >= 0 && n <= most {
			allowed = append(allowed, n)
		}
	}
	return allowed
}
