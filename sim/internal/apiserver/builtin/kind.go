// Package builtin holds the kinds that a Kubernetes API server serves by
// default, with their defaults, admission and main validation.
package builtin

import (
	"encoding/json"
	"fmt"
	"reflect"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kjson "sigs.k8s.io/json"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/kube"
)

// hooks hold the behaviour that is specific to one kind. Each is optional, and old is nil for a creation.
type hooks[T any] struct {
	// defaults writes only what is missing, since obj may share parts.
	defaults               func(obj *T)
	admit, admitValidating func(obj, old *T, cluster rules.Cluster) error
	// prepare and validate are for the resource itself, not its subresources.
	prepare        func(obj, old *T, cluster rules.Cluster) error
	validate       func(obj, old *T) field.ErrorList
	prepareStatus  func(obj, old *T, cluster rules.Cluster)
	validateStatus func(obj, old *T) field.ErrorList
	fields         func(obj *T) fields.Set
	scale          func(obj *T) (*autoscalingv1.Scale, error)
	// newGeneration names changes beyond the spec that count for the generation.
	newGeneration func(obj, old *T) bool
	// convert is for a kind with two versions. It converts from the other version, and shares memory with its argument.
	convert func(other rules.Object) *T
	// types gives the schema for server-side apply, for a kind that client-go's schemas lack.
	types func() managedfields.TypeConverter
}

// common is the part of a kind that does not depend on its Go type.
type common struct {
	traits rules.Traits
	*shared
	goType reflect.Type
	// parts are the indexes of the top-level fields other than the metadata. status is the index of the status, or -1.
	parts  []int
	status int
}

type shared struct {
	scheme      *runtime.Scheme
	decoder     *shape.Decoder
	clientTypes func() managedfields.TypeConverter
}

func (k *common) Traits() *rules.Traits { return &k.traits }

func (k *common) Encode(obj rules.Object) (map[string]any, error) {
	return runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
}

func (k *common) Zero() map[string]any {
	// Zero values of the built-in types always encode.
	content, _ := k.Encode(reflect.New(k.goType).Interface().(rules.Object))
	return content
}

func (k *common) Publish(obj, _ rules.Object, _ client.Object) (client.Object, error) {
	return obj, nil
}

func (k *common) SameContent(obj, old rules.Object, status bool) bool {
	a, b := reflect.ValueOf(obj).Elem(), reflect.ValueOf(old).Elem()
	for _, i := range k.parts {
		if (status || i != k.status) && !shape.EqualValues(a.Field(i), b.Field(i)) {
			return false
		}
	}
	return true
}

func (k *common) decode(body client.Object, strict bool) (rules.Object, error) {
	if reflect.TypeOf(body).Elem() == k.goType {
		return body.(rules.Object), nil
	}
	u, ok := body.(runtime.Unstructured)
	if !ok {
		return nil, kube.NotModelled("a %T as the body of a %s", body, k.traits.Kind.Kind)
	}
	v := reflect.New(k.goType)
	obj := v.Interface().(rules.Object)
	if !strict {
		return obj, k.decoder.Decode(v.Elem(), u.UnstructuredContent())
	}
	data, err := json.Marshal(u.UnstructuredContent())
	if err != nil {
		return nil, err
	}
	unknown, err := kjson.UnmarshalStrict(data, obj)
	if err == nil && len(unknown) > 0 {
		err = runtime.NewStrictDecodingError(unknown)
	}
	return obj, err
}

// strategic encodes and decodes only the top-level parts that the patch names.
func (k *common) strategic(old rules.Object, patch map[string]any) (rules.Object, error) {
	obj := shape.Shallow(old)
	v, touched := reflect.ValueOf(obj).Elem(), reflect.New(k.goType)
	for name := range patch {
		if part := k.decoder.Field(v, name); part.IsValid() {
			k.decoder.Field(touched.Elem(), name).Set(part)
		} else if name == "$patch" || name == "$retainKeys" {
			return nil, kube.NotModelled("%s at the top of a strategic merge patch", name)
		}
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(touched.Interface())
	if err != nil {
		return nil, err
	}
	var names []string
	for name := range patch {
		names = append(names, name)
	}
	if content, err = strategicpatch.StrategicMergeMapPatch(content, patch, obj); err != nil {
		return nil, &PatchError{err}
	}
	if err := k.decoder.Decode(touched.Elem(), content); err != nil {
		return nil, err
	}
	for _, name := range names {
		if part := k.decoder.Field(v, name); part.IsValid() {
			part.Set(k.decoder.Field(touched.Elem(), name))
		}
	}
	return obj, nil
}

// PatchError is a strategic merge patch that could not be applied, as opposed
// to one whose result could not be decoded.
type PatchError struct{ Err error }

func (e *PatchError) Error() string { return e.Err.Error() }

// keepUnchangedParts copies from old the top-level fields that the write may not change or did not change, and rounds
// the others. It reports whether any field other than the status changed.
func (k *common) keepUnchangedParts(obj, old rules.Object, subresource string) (changed bool) {
	a, b := reflect.ValueOf(obj).Elem(), reflect.ValueOf(old).Elem()
	for _, i := range k.parts {
		if (i == k.status) != (subresource == rules.Status) || shape.EqualValues(a.Field(i), b.Field(i)) {
			a.Field(i).Set(b.Field(i))
			continue
		}
		shape.Round(a.Field(i))
		changed = changed || i != k.status
	}
	return changed
}

// kind implements rules.Kind for the Go type T.
type kind[T any] struct {
	common
	hooks[T]
}

func typed[T any](obj client.Object) *T {
	t, _ := any(obj).(*T)
	return t
}

func (k *kind[T]) defaulted(obj rules.Object, err error) (rules.Object, error) {
	if err != nil {
		return nil, err
	}
	if t := obj.GetObjectKind().(*metav1.TypeMeta); t.Kind == "" || t.APIVersion == "" {
		t.SetGroupVersionKind(k.traits.Kind)
	}
	if k.defaults != nil {
		k.defaults(typed[T](obj))
	}
	return obj, nil
}

func (k *kind[T]) Types() (managedfields.TypeConverter, error) {
	if k.types != nil {
		return k.types(), nil
	}
	return k.clientTypes(), nil
}

func (k *kind[T]) Import(obj rules.Object) (rules.Object, error) {
	if k.convert == nil || typed[T](obj) != nil {
		return obj, nil
	}
	return k.defaulted(any(k.convert(obj)).(rules.Object), nil)
}

func (k *kind[T]) ConvertJSON(content map[string]any) (map[string]any, error) {
	from := (&unstructured.Unstructured{Object: content}).GroupVersionKind()
	if k.convert == nil || from == k.traits.Kind {
		return content, nil
	}
	other, err := k.scheme.New(from)
	if err != nil {
		return nil, err
	}
	if err := k.decoder.Decode(reflect.ValueOf(other).Elem(), content); err != nil {
		return nil, err
	}
	obj := any(k.convert(other.(rules.Object))).(rules.Object)
	obj.GetObjectKind().SetGroupVersionKind(k.traits.Kind)
	return k.Encode(obj)
}

func (k *kind[T]) Decode(body client.Object, strict bool) (rules.Object, error) {
	return k.defaulted(k.decode(body, strict))
}

func (k *kind[T]) DecodeApplied(body client.Object) (rules.Object, error) {
	return k.Decode(body, false)
}

func (k *kind[T]) Merge(old rules.Object, patch map[string]any) (rules.Object, error) {
	obj := shape.Shallow(old)
	return k.defaulted(obj, k.decoder.Merge(reflect.ValueOf(obj).Elem(), patch))
}

func (k *kind[T]) Strategic(old rules.Object, patch map[string]any) (rules.Object, error) {
	return k.defaulted(k.strategic(old, patch))
}

func (k *kind[T]) AdmitMutating(obj, old rules.Object, cluster rules.Cluster) error {
	if k.admit == nil {
		return nil
	}
	return k.admit(typed[T](obj), typed[T](old), cluster)
}

func (k *kind[T]) AdmitValidating(obj, old rules.Object, cluster rules.Cluster) error {
	if k.admitValidating == nil {
		return nil
	}
	return k.admitValidating(typed[T](obj), typed[T](old), cluster)
}

func (k *kind[T]) Prepare(obj, old rules.Object, subresource string, cluster rules.Cluster) error {
	v := reflect.ValueOf(obj).Elem()
	// A kubelet registers its node with a status.
	if old == nil && k.status >= 0 && k.traits.Kind.GroupKind() != kube.NodeKind {
		v.Field(k.status).SetZero()
	}
	switch {
	case subresource == rules.Status && k.prepareStatus != nil:
		k.prepareStatus(typed[T](obj), typed[T](old), cluster)
	case subresource == "" && k.prepare != nil:
		if err := k.prepare(typed[T](obj), typed[T](old), cluster); err != nil {
			return err
		}
	}
	if old == nil {
		shape.Round(v)
		if k.traits.HasGeneration {
			obj.SetGeneration(1)
		}
		return nil
	}
	changed := k.keepUnchangedParts(obj, old, subresource)
	if k.traits.HasGeneration && (changed || subresource == "" && k.newGeneration != nil && k.newGeneration(typed[T](obj), typed[T](old))) {
		obj.SetGeneration(old.GetGeneration() + 1)
	}
	return nil
}

func (k *kind[T]) Validate(obj, old rules.Object, subresource string) field.ErrorList {
	validate := k.validate
	if subresource == rules.Status {
		validate = k.validateStatus
	}
	if validate == nil {
		return nil
	}
	return validate(typed[T](obj), typed[T](old))
}

func (k *kind[T]) Fields(view client.Object) fields.Set {
	switch {
	case k.fields == nil:
		return nil
	case view == nil:
		return k.fields(new(T))
	}
	return k.fields(typed[T](view))
}

func (k *kind[T]) Scale(obj rules.Object) (*autoscalingv1.Scale, error) {
	scale, err := k.scale(typed[T](obj))
	if err != nil {
		return nil, fmt.Errorf("reading the scale of %s: %w", obj.GetName(), err)
	}
	return scale, nil
}

func (k *kind[T]) WithReplicas(old rules.Object, replicas int32) (rules.Object, error) {
	return k.Merge(old, map[string]any{"spec": map[string]any{"replicas": int64(replicas)}})
}
