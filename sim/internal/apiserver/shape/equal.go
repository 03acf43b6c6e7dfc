// Package shape normalises, compares and decodes API objects as if they had been encoded to JSON and decoded again.
// Really doing that would cost more than all the rest of a write.
package shape

import (
	"bytes"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Equal reports whether two built-in API values would be stored alike: empty
// equals nil, and times are compared as they are encoded. Shared parts cost nothing.
func Equal[T any](a, b *T) bool {
	return EqualValues(reflect.ValueOf(a).Elem(), reflect.ValueOf(b).Elem())
}

// EqualValues is Equal for two values of one type.
func EqualValues(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.String:
		return a.String() == b.String()
	case reflect.Bool:
		return a.Bool() == b.Bool()
	case reflect.Int, reflect.Int32, reflect.Int64:
		return a.Int() == b.Int()
	case reflect.Pointer:
		if a.UnsafePointer() == b.UnsafePointer() {
			return true
		}
		return !a.IsNil() && !b.IsNil() && EqualValues(a.Elem(), b.Elem())
	case reflect.Slice:
		return equalSlices(a, b)
	case reflect.Map:
		return equalMaps(a, b)
	case reflect.Struct:
		return equalStructs(a, b)
	}
	return reflect.DeepEqual(a.Interface(), b.Interface())
}

func equalSlices(a, b reflect.Value) bool {
	n := a.Len()
	switch {
	case n != b.Len():
		return false
	case n == 0 || a.UnsafePointer() == b.UnsafePointer():
		return true
	case a.Type().Elem().Kind() == reflect.Uint8:
		return bytes.Equal(a.Bytes(), b.Bytes())
	}
	for i := range n {
		if !EqualValues(a.Index(i), b.Index(i)) {
			return false
		}
	}
	return true
}

func equalMaps(a, b reflect.Value) bool {
	switch {
	case a.Len() != b.Len():
		return false
	case a.Len() == 0 || a.UnsafePointer() == b.UnsafePointer():
		return true
	case a.Type() == reflect.TypeFor[map[string]string]():
		return maps.Equal(as[map[string]string](a), as[map[string]string](b))
	case a.Type() == reflect.TypeFor[corev1.ResourceList]():
		return maps.EqualFunc(as[corev1.ResourceList](a), as[corev1.ResourceList](b), equalQuantities)
	}
	for it := a.MapRange(); it.Next(); {
		if other := b.MapIndex(it.Key()); !other.IsValid() || !EqualValues(it.Value(), other) {
			return false
		}
	}
	return true
}

func equalStructs(a, b reflect.Value) bool {
	switch a.Type() {
	case reflect.TypeFor[metav1.Time]():
		return as[metav1.Time](a).Unix() == as[metav1.Time](b).Unix()
	case reflect.TypeFor[metav1.MicroTime]():
		return as[metav1.MicroTime](a).UnixMicro() == as[metav1.MicroTime](b).UnixMicro()
	case reflect.TypeFor[resource.Quantity]():
		return equalQuantities(as[resource.Quantity](a), as[resource.Quantity](b))
	}
	for i := range a.NumField() {
		if !EqualValues(a.Field(i), b.Field(i)) {
			return false
		}
	}
	return true
}

func equalQuantities(a, b resource.Quantity) bool {
	return a.Cmp(b) == 0 && (a.Format == b.Format || a.String() == b.String())
}

func as[T any](v reflect.Value) T {
	t, _ := reflect.TypeAssert[T](v)
	return t
}
