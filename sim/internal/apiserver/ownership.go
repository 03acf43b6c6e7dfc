package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
)

// fieldManager returns the library's manager for one kind and subresource. It
// works on unstructured objects, which the kind's own rules convert.
func (c *call) fieldManager(kind *resource, subresource string) (*managedfields.FieldManager, error) {
	ignored := map[fieldpath.APIVersion]fieldpath.Filter{}
	if set := resetFields(kind.traits, subresource); set != nil {
		ignored[fieldpath.APIVersion(kind.apiVersion)] = fieldpath.NewExcludeSetFilter(set)
	}
	gvk, scheme := kind.traits.Kind, unstructuredScheme{c.Catalog}
	return managedfields.NewDefaultFieldManager(scheme, scheme, scheme, scheme, gvk, gvk.GroupVersion(), subresource, ignored)
}

// resetFields are those that a write to a subresource cannot set, and so never owns.
func resetFields(t *rules.Traits, subresource string) *fieldpath.Set {
	path := fieldpath.MakePathOrDie
	switch {
	case !t.HasStatus:
		return nil
	case subresource != rules.Status:
		return fieldpath.NewSet(path("status"))
	case t.Custom:
	case t.Kind.Kind == "Deployment":
		return fieldpath.NewSet(path("spec"), path("metadata", "labels"))
	case t.Kind.Kind == "Pod":
		return fieldpath.NewSet(path("spec"), path("metadata", "deletionTimestamp"), path("metadata", "ownerReferences"))
	}
	return fieldpath.NewSet(path("spec"))
}

// toUnstructured encodes an object. For nil, it returns the empty object with which a creation is compared.
func toUnstructured(kind *resource, obj rules.Object) (*unstructured.Unstructured, error) {
	if obj == nil {
		u := &unstructured.Unstructured{Object: kind.Zero()}
		u.SetGroupVersionKind(kind.traits.Kind)
		return u, nil
	}
	content, err := kind.Encode(obj)
	return &unstructured.Unstructured{Object: content}, err
}

// restamp gives the entries that the library has just written the simulated time.
func restamp(entries, before []metav1.ManagedFieldsEntry, now time.Time) []metav1.ManagedFieldsEntry {
	for i := range entries {
		e := &entries[i]
		if e.Time != nil && !slices.ContainsFunc(before, func(old metav1.ManagedFieldsEntry) bool {
			return old.Manager == e.Manager && old.Operation == e.Operation && old.Subresource == e.Subresource && old.Time.Equal(e.Time)
		}) {
			e.Time = new(shape.Stamp(now))
		}
	}
	seconds := func(e *metav1.ManagedFieldsEntry) int64 { return cmp.Or(e.Time, &metav1.Time{}).Unix() }
	slices.SortFunc(entries, func(a, b metav1.ManagedFieldsEntry) int {
		return cmp.Or(cmp.Compare(a.Operation, b.Operation), cmp.Compare(seconds(&a), seconds(&b)),
			cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Subresource, b.Subresource))
	})
	return entries
}

// unstructuredScheme is the scheme and the schemas as a field manager needs them.
type unstructuredScheme struct{ *Catalog }

func (w unstructuredScheme) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	if r := w.now().known[kind]; r != nil {
		return toUnstructured(r, nil)
	}
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(kind)
	return u, nil
}

// Default does nothing, since defaults are set when the result is decoded.
func (unstructuredScheme) Default(runtime.Object) {}

func (unstructuredScheme) Convert(_, _, _ any) error { return errors.ErrUnsupported }

func (unstructuredScheme) ConvertFieldLabel(schema.GroupVersionKind, string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported
}

func (w unstructuredScheme) ConvertToVersion(in runtime.Object, to runtime.GroupVersioner) (runtime.Object, error) {
	kind := in.GetObjectKind().GroupVersionKind()
	wanted, _ := to.KindForGroupVersionKinds([]schema.GroupVersionKind{kind})
	if wanted == kind {
		return in, nil
	}
	from, target := w.now().known[kind], w.now().known[wanted]
	if from == nil || target == nil {
		return nil, runtime.NewNotRegisteredErrForKind("apiserver", wanted)
	}
	u := in.(*unstructured.Unstructured)
	content, err := target.ConvertJSON(u.Object)
	return &unstructured.Unstructured{Object: content}, err
}

func (w unstructuredScheme) ObjectToTyped(obj runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	kind := obj.GetObjectKind().GroupVersionKind()
	r := w.now().known[kind]
	if r == nil {
		return nil, fmt.Errorf("no schema for %s", kind)
	}
	types, err := r.Types()
	if err != nil {
		return nil, fmt.Errorf("reading the schema of %s: %w", kind, err)
	}
	return types.ObjectToTyped(obj, options...)
}

func (unstructuredScheme) TypedToObject(value *typed.TypedValue) (runtime.Object, error) {
	content, ok := value.AsValue().Unstructured().(map[string]any)
	if !ok {
		return nil, errors.New("the merged object is not a map")
	}
	return &unstructured.Unstructured{Object: content}, nil
}
