package informer

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/apiserver"
)

// Form is one of the three ways in which controller-runtime represents an object.
type Form string

// The forms.
const (
	Typed        Form = "typed"
	Unstructured Form = "unstructured"
	Metadata     Form = "metadata"
)

// Shape is a kind in a form.
type Shape struct {
	Kind schema.GroupVersionKind
	Form Form
}

// FormOf returns the form of an object or a list.
func FormOf(obj runtime.Object) Form {
	switch obj.(type) {
	case runtime.Unstructured:
		return Unstructured
	case *metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList:
		return Metadata
	}
	return Typed
}

// Decode returns a private copy of a stored object, as a client would decode it. As with a real client, a typed object
// has no TypeMeta.
func (s Shape) Decode(catalog *apiserver.Catalog, stored client.Object) (client.Object, error) {
	obj, err := stored, error(nil)
	if from := stored.GetObjectKind().GroupVersionKind(); from != s.Kind && !from.Empty() {
		if obj, err = catalog.Convert(stored, s.Kind); err != nil {
			return nil, err
		}
	}
	loose, isLoose := obj.(*unstructured.Unstructured)
	var out client.Object
	switch {
	case s.Form == Metadata:
		out = meta.AsPartialObjectMetadata(obj).DeepCopy()
	case isLoose == (s.Form == Unstructured):
		out = obj.DeepCopyObject().(client.Object)
	case isLoose:
		out, err = s.typed(catalog.Scheme(), loose)
	default:
		u := &unstructured.Unstructured{}
		u.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		out = u
	}
	if err != nil {
		return nil, fmt.Errorf("decoding %s %s: %w", s.Kind.Kind, stored.GetName(), err)
	}
	if s.Form == Typed {
		out.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	} else {
		out.GetObjectKind().SetGroupVersionKind(s.Kind)
	}
	return out, nil
}

func (s Shape) typed(scheme *runtime.Scheme, u *unstructured.Unstructured) (client.Object, error) {
	obj, err := scheme.New(s.Kind)
	if err != nil {
		return nil, err
	}
	return obj.(client.Object), runtime.DefaultUnstructuredConverter.FromUnstructured(u.DeepCopy().Object, obj)
}

// Assign overwrites out with obj.
func Assign(out, obj runtime.Object) error {
	to, from := reflect.ValueOf(out), reflect.ValueOf(obj)
	if to.Type() != from.Type() {
		return fmt.Errorf("the answer is a %T, but a %T was asked for", obj, out)
	}
	to.Elem().Set(from.Elem())
	return nil
}
