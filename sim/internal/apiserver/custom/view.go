package custom

import (
	"fmt"
	"maps"
	"reflect"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (k *kind) Publish(obj, old rules.Object, oldView client.Object) (client.Object, error) {
	o := obj.(*object)
	if k.goType == nil {
		root, err := o.encode()
		return &unstructured.Unstructured{Object: root}, err
	}
	v := reflect.New(k.goType)
	var known map[string]any
	if old != nil {
		known = old.(*object).content
		v.Elem().Set(reflect.ValueOf(oldView).Elem())
	}
	if err := k.decoder.Update(v.Elem(), o.content, known); err != nil {
		return nil, kube.NotModelled("%s %s, which its schema accepts but its Go type cannot hold: %v", o.Kind, o.Name, err)
	}
	view := v.Interface().(rules.Object)
	*rules.Meta(view) = o.ObjectMeta
	if header, ok := view.GetObjectKind().(*metav1.TypeMeta); ok {
		*header = o.TypeMeta
	}
	return view, nil
}

func (k *kind) Fields(view client.Object) fields.Set {
	if len(k.selectable) == 0 {
		return nil
	}
	var content map[string]any
	if view != nil {
		// What was decoded from JSON can be encoded again.
		content, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(view)
	}
	set := fields.Set{}
	for _, f := range k.selectable {
		name := strings.TrimPrefix(f.JSONPath, ".")
		set[name] = ""
		if value, _, _ := unstructured.NestedFieldNoCopy(content, splitPath(name)...); value != nil {
			set[name] = fmt.Sprint(value)
		}
	}
	return set
}

func (k *kind) Import(obj rules.Object) (rules.Object, error) {
	o := obj.(*object)
	if o.APIVersion == k.apiVersion {
		return o, nil
	}
	out := &object{TypeMeta: metav1.TypeMeta{APIVersion: k.apiVersion, Kind: o.Kind}, ObjectMeta: o.ObjectMeta, content: maps.Clone(o.content)}
	if k.byWebhook {
		converted, err := k.convert(o)
		if err != nil {
			return nil, err
		}
		out.Labels, out.Annotations = converted.GetLabels(), converted.GetAnnotations()
		parsed, err := k.parse(converted)
		if err != nil {
			return nil, err
		}
		out.content = parsed.content
	}
	_, err := k.pruneAndDefault(out.content, nil)
	return out, err
}

// Reread converts a stored object to the storage version of a changed CRD. A real server applies the defaults of the
// version in which the object was written, and not those of the version that is read.
func Reread(stored rules.Object, storage rules.Kind) (rules.Object, error) {
	k, old := storage.(*kind), stored.(*object)
	o := &object{TypeMeta: old.TypeMeta, ObjectMeta: old.ObjectMeta, content: maps.Clone(old.content)}
	if written := k.versions[o.APIVersion]; written != nil {
		if _, err := written.pruneAndDefault(o.content, nil); err != nil || written == k {
			return o, err
		}
	}
	content, err := o.encode()
	if err == nil {
		content, err = k.ConvertJSON(content)
	}
	if err != nil {
		return nil, err
	}
	return k.parse(&unstructured.Unstructured{Object: content})
}

func (k *kind) Zero() map[string]any { return nil }

func (k *kind) ConvertJSON(content map[string]any) (map[string]any, error) {
	if !k.byWebhook {
		out := runtime.DeepCopyJSON(content)
		out["apiVersion"] = k.apiVersion
		pruning.Prune(out, k.structural, true)
		return out, nil
	}
	obj, err := k.parse(&unstructured.Unstructured{Object: content})
	if err != nil {
		return nil, err
	}
	converted, err := k.Import(obj)
	if err != nil {
		return nil, err
	}
	return k.Encode(converted)
}

// convert calls the conversion webhook, or else does what controller-runtime's would.
func (k *kind) convert(o *object) (client.Object, error) {
	if call := k.converter(); call != nil {
		content, err := o.encode()
		if err != nil {
			return nil, err
		}
		return (*call)(k.name, &unstructured.Unstructured{Object: content}, k.apiVersion)
	}
	var hub conversion.Hub
	for _, version := range k.versions {
		if h, ok := version.newTyped().(conversion.Hub); ok {
			hub = h
		}
	}
	if k.versions[o.APIVersion] == nil {
		return nil, kube.NotModelled("converting %s by webhook from %s, which is no longer served", o.Kind, o.APIVersion)
	}
	from, err := k.versions[o.APIVersion].Publish(o.DeepCopyObject().(*object), nil, nil)
	if err != nil {
		return nil, err
	}
	to := k.newTyped()
	fromHub, isFromHub := from.(conversion.Hub)
	toHub, isToHub := to.(conversion.Hub)
	fromSpoke, isFromSpoke := from.(conversion.Convertible)
	toSpoke, isToSpoke := to.(conversion.Convertible)
	switch {
	case isFromHub && isToSpoke:
		err = toSpoke.ConvertFrom(fromHub)
	case isFromSpoke && isToHub:
		err = fromSpoke.ConvertTo(toHub)
	case isFromSpoke && isToSpoke && hub != nil:
		if err = fromSpoke.ConvertTo(hub); err == nil {
			err = toSpoke.ConvertFrom(hub)
		}
	default:
		return nil, kube.NotModelled("converting %s from %s to %s, whose Go types are not a conversion.Hub and its spokes", o.Kind, o.APIVersion, k.apiVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("conversion webhook for %s, Kind=%s failed: %w", o.APIVersion, o.Kind, err)
	}
	return to, nil
}

func (k *kind) newTyped() client.Object {
	if k.goType == nil {
		return nil
	}
	return reflect.New(k.goType).Interface().(client.Object)
}
