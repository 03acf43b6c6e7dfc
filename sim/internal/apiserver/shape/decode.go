package shape

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Decoder fills Go values from parsed JSON. It remembers the layout of types,
// and is safe for concurrent use.
type Decoder struct{ layouts sync.Map }

type layout struct {
	// opaque types are left to the JSON library.
	opaque bool
	fields map[string][]int
}

func (d *Decoder) layout(t reflect.Type) *layout {
	if l, ok := d.layouts.Load(t); ok {
		return l.(*layout)
	}
	l := &layout{opaque: reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())}
	if t.Kind() == reflect.Struct && !l.opaque {
		l.fields = map[string][]int{}
		l.add(t, nil)
	}
	d.layouts.Store(t, l)
	return l
}

func (l *layout) add(t reflect.Type, prefix []int) {
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		index := append(prefix[:len(prefix):len(prefix)], f.Index...)
		switch {
		case name == "" && f.Anonymous && f.Type.Kind() == reflect.Struct:
			l.add(f.Type, index)
		case name == "" && f.Anonymous, strings.Contains(options, "string"):
			l.opaque = true
		case name != "-" && f.IsExported():
			if name == "" {
				name = f.Name
			}
			if other, ok := l.fields[name]; !ok || len(index) < len(other) {
				l.fields[name] = index
			}
		}
	}
}

// Field returns the field of a struct that has a JSON name, or the zero Value.
func (d *Decoder) Field(v reflect.Value, name string) reflect.Value {
	if index, ok := d.layout(v.Type()).fields[name]; ok {
		return v.FieldByIndex(index)
	}
	return reflect.Value{}
}

// Merge applies a merge patch to an addressable value; merging into a zero value
// decodes. It copies whatever it changes behind a pointer or in a map, so v may
// be a shallow copy. Unknown fields are ignored.
func (d *Decoder) Merge(v reflect.Value, patch any) error { return d.set(v, patch, true) }

// Decode replaces an addressable value. Unlike in Merge, a null in a map gives a zero entry.
func (d *Decoder) Decode(v reflect.Value, value any) error {
	v.SetZero()
	return d.set(v, value, false)
}

func (d *Decoder) set(v reflect.Value, value any, merging bool) error {
	if value == nil {
		v.SetZero()
		return nil
	}
	if v.Kind() == reflect.Pointer {
		p := reflect.New(v.Type().Elem())
		if !v.IsNil() {
			p.Elem().Set(v.Elem())
		}
		v.Set(p)
		return d.set(p.Elem(), value, merging)
	}
	l := d.layout(v.Type())
	if l.opaque {
		return setOpaque(v, value, merging)
	}
	switch value := value.(type) {
	case string:
		if v.Kind() == reflect.String {
			v.SetString(value)
			return nil
		}
	case bool:
		if v.Kind() == reflect.Bool {
			v.SetBool(value)
			return nil
		}
	case int64:
		if v.CanInt() && !v.OverflowInt(value) {
			v.SetInt(value)
			return nil
		}
	case []any:
		if v.Kind() == reflect.Slice {
			return d.setSlice(v, value)
		}
	case map[string]any:
		if v.Kind() == reflect.Struct {
			return d.setStruct(v, l, value, merging)
		}
		if v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String {
			return d.setMap(v, value, merging)
		}
	}
	return setOpaque(v, value, merging)
}

func (d *Decoder) setSlice(v reflect.Value, items []any) error {
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.set(v.Index(i), item, false); err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) setStruct(v reflect.Value, l *layout, items map[string]any, merging bool) error {
	var failure firstError
	for name, item := range items {
		if index, ok := l.fields[name]; ok {
			failure.note(name, d.set(v.FieldByIndex(index), item, merging))
		}
	}
	return failure.result()
}

func (d *Decoder) setMap(v reflect.Value, items map[string]any, merging bool) error {
	if old, ok := reflect.TypeAssert[map[string]string](v); ok {
		if merged, ok := mergeStrings(old, items, merging); ok {
			v.Set(reflect.ValueOf(merged))
			return nil
		}
	}
	out := reflect.MakeMapWithSize(v.Type(), v.Len()+len(items))
	for it := v.MapRange(); it.Next(); {
		out.SetMapIndex(it.Key(), it.Value())
	}
	var failure firstError
	key, elem := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for name, item := range items {
		key.SetString(name)
		if item == nil && merging {
			out.SetMapIndex(key, reflect.Value{})
			continue
		}
		elem.SetZero()
		if old := out.MapIndex(key); old.IsValid() {
			elem.Set(old)
		}
		failure.note(name, d.set(elem, item, merging))
		out.SetMapIndex(key, elem)
	}
	v.Set(out)
	return failure.result()
}

func mergeStrings(old map[string]string, items map[string]any, merging bool) (map[string]string, bool) {
	out := make(map[string]string, len(old)+len(items))
	maps.Copy(out, old)
	for key, item := range items {
		if s, ok := item.(string); ok {
			out[key] = s
		} else if item == nil && merging {
			delete(out, key)
		} else {
			return nil, false
		}
	}
	return out, true
}

func setOpaque(v reflect.Value, value any, merging bool) error {
	switch given := value.(type) {
	case string:
		if target, ok := reflect.TypeAssert[*metav1.Time](v.Addr()); ok {
			t, err := time.Parse(time.RFC3339, given)
			target.Time = t.Local()
			return err
		}
	case map[string]any:
		if merging {
			old, err := Normal(v.Addr().Interface())
			if err != nil {
				return err
			}
			value = MergeJSON(old, value)
		}
	}
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	v.SetZero()
	return kjson.Unmarshal(data, v.Addr().Interface())
}

// firstError keeps the error whose name sorts first, so that the result does not depend on map order.
type firstError struct {
	name string
	err  error
}

func (f *firstError) note(name string, err error) {
	if err != nil && (f.err == nil || name < f.name) {
		f.name, f.err = name, err
	}
}

func (f *firstError) result() error {
	if f.err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.name, f.err)
}
