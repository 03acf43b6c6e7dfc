package shape

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Normal returns a deep copy of v as a server would parse it from JSON.
func Normal(v any) (any, error) {
	var err error
	switch v := v.(type) {
	case nil, string, bool, int64:
		return v, nil
	case float64:
		if v == math.Trunc(v) && math.Abs(v) < 1<<53 {
			return int64(v), nil
		}
	case map[string]any:
		if v == nil {
			return nil, nil
		}
		out := make(map[string]any, len(v))
		for key, item := range v {
			if out[key], err = Normal(item); err != nil {
				return nil, err
			}
		}
		return out, nil
	case []any:
		if v == nil {
			return nil, nil
		}
		out := make([]any, len(v))
		for i, item := range v {
			if out[i], err = Normal(item); err != nil {
				return nil, err
			}
		}
		return out, nil
	}
	data, err := json.Marshal(v)
	if err != nil {
		return nil, fmt.Errorf("encoding a %T: %w", v, err)
	}
	var out any
	err = kjson.Unmarshal(data, &out)
	return out, err
}

// EqualJSON compares parsed JSON. Shared parts cost nothing.
func EqualJSON(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && (SameMap(a, b) || maps.EqualFunc(a, b, EqualJSON))
	case []any:
		b, ok := b.([]any)
		return ok && len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.EqualFunc(a, b, EqualJSON))
	}
	return a == b
}

// SameMap reports whether a and b are the same map in memory.
func SameMap[V any](a, b map[string]V) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

// MergeJSON applies a merge patch (RFC 7386). The result shares what the patch
// does not touch with target, which is left alone.
func MergeJSON(target, patch any) any {
	changes, ok := patch.(map[string]any)
	if !ok {
		return patch
	}
	base, _ := target.(map[string]any)
	out := make(map[string]any, len(base)+len(changes))
	maps.Copy(out, base)
	for key, change := range changes {
		if change == nil {
			delete(out, key)
		} else {
			out[key] = MergeJSON(base[key], change)
		}
	}
	return out
}

// Size estimates the length of v as JSON. It ignores escapes and the digits of numbers.
func Size(v any) int {
	n := 1
	switch v := v.(type) {
	case string:
		n += len(v) + 1
	case map[string]any:
		for key, item := range v {
			n += len(key) + 4 + Size(item)
		}
	case []any:
		for _, item := range v {
			n += 1 + Size(item)
		}
	}
	return n
}
