package scenario

import "reflect"

// Clone returns a deep copy. The copy is meant to be edited, so its Locate returns only the scenario's first line.
func (s *Scenario) Clone() *Scenario {
	clone := *s
	clone.source = nil
	deepCopyInPlace(reflect.ValueOf(&clone).Elem())
	return &clone
}

// deepCopyInPlace replaces every pointer, slice and map under v with a copy.
func deepCopyInPlace(v reflect.Value) {
	copyOf := func(from reflect.Value) reflect.Value {
		to := reflect.New(from.Type()).Elem()
		to.Set(from)
		deepCopyInPlace(to)
		return to
	}
	if !v.CanSet() || v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(copyOf(v.Elem()).Addr())
	case reflect.Interface:
		v.Set(copyOf(v.Elem()))
	case reflect.Struct:
		for i := range v.NumField() {
			deepCopyInPlace(v.Field(i))
		}
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			deepCopyInPlace(v.Index(i))
		}
	case reflect.Map:
		entries := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			entries.SetMapIndex(key, copyOf(value))
		}
		v.Set(entries)
	default:
	}
}
