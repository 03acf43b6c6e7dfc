package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	strictjson "sigs.k8s.io/json"

	"github.com/quorate-dev/quorate/harness/internal/suggest"
)

// Mismatch is where an object does not fit its Go type.
type Mismatch struct {
	// Path is that of the field, if it is known.
	Path    string
	Message string
	// Unknown is true if the type has no such field.
	Unknown bool
}

func (m Mismatch) Error() string {
	if m.Path == "" {
		return m.Message
	}
	return m.Path + ": " + m.Message
}

// Mismatches decodes an object into typed, and returns the first value of the wrong type, or else every unknown field.
func Mismatches(obj *unstructured.Unstructured, typed runtime.Object) []Mismatch {
	data, err := json.Marshal(obj.Object)
	var unknown []error
	if err == nil {
		unknown, err = strictjson.UnmarshalStrict(data, typed, strictjson.DisallowUnknownFields)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// For a number, the error also has its value, which may be a password.
		found, _, _ := strings.Cut(wrong.Value, " ")
		message := fmt.Sprintf("expected %s, but found %s", wrong.Type, found)
		if zero := reflect.Zero(wrong.Type); found == "string" && (zero.CanInt() || zero.Kind() == reflect.Bool) {
			message += "; write it without quotes"
		}
		return []Mismatch{{Path: wrong.Field, Message: message}}
	} else if err != nil {
		return []Mismatch{{Message: fmt.Sprintf("not a valid %s: %v", obj.GetKind(), err)}}
	}
	var all []Mismatch
	for _, err := range unknown {
		if field, ok := errors.AsType[strictjson.FieldError](err); ok {
			names := strings.Split(field.FieldPath(), ".")
			last := names[len(names)-1]
			hint := suggest.Hint(last, fieldNames(reflect.TypeOf(typed), names[:len(names)-1]))
			all = append(all, Mismatch{field.FieldPath(), fmt.Sprintf("unknown field %q in a %s%s", last, obj.GetKind(), hint), true})
		}
	}
	return all
}

// fieldNames lists the JSON fields of the struct that path leads to.
func fieldNames(t reflect.Type, path []string) []string {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	var names []string
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			names = slices.Concat(names, fieldNames(field.Type, path))
		case name == "" || name == "-":
		case len(path) == 0:
			names = append(names, name)
		case path[0] == name || strings.HasPrefix(path[0], name+"["):
			return fieldNames(field.Type, path[1:])
		}
	}
	return names
}
