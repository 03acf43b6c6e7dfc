package custom

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
)

// sizeLimit is the largest request that etcd takes by default.
const sizeLimit = 3 << 19

// kind is one version of a custom kind.
type kind struct {
	*compiled
	*definition
	traits     rules.Traits
	apiVersion string
	// goType is nil when the scheme has none.
	goType     reflect.Type
	scale      *apiextensionsv1.CustomResourceSubresourceScale
	selectable []apiextensionsv1.SelectableField
}

// definition is what the versions of a kind share.
type definition struct {
	scheme    *runtime.Scheme
	decoder   *shape.Decoder
	versions  map[string]*kind
	byWebhook bool
	name      string
	converter func() *Converter
}

// Converter calls the conversion webhook of the named CRD.
type Converter func(crd string, obj *unstructured.Unstructured, apiVersion string) (*unstructured.Unstructured, error)

// Kinds returns a CRD's storage version, and then the other served versions. While converter returns nil, the scheme's
// Go types do the conversion that a webhook would.
func Kinds(crd *apiextensionsv1.CustomResourceDefinition, scheme *runtime.Scheme, decoder *shape.Decoder, converter func() *Converter) ([]rules.Kind, error) {
	d := &definition{
		scheme: scheme, decoder: decoder, versions: map[string]*kind{}, name: crd.Name, converter: converter,
		byWebhook: crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter,
	}
	var stored, others []rules.Kind
	for i := range crd.Spec.Versions {
		version := &crd.Spec.Versions[i]
		if !version.Served && !version.Storage {
			continue
		}
		k, err := d.add(crd, version)
		if err != nil {
			return nil, fmt.Errorf("loading version %s of CRD %s: %w", version.Name, crd.Name, err)
		}
		if version.Storage {
			stored = append(stored, k)
		} else {
			others = append(others, k)
		}
	}
	if len(stored) != 1 {
		return nil, fmt.Errorf("loading CRD %s: it has %d storage versions, and must have one", crd.Name, len(stored))
	}
	return append(stored, others...), nil
}

func (d *definition) add(crd *apiextensionsv1.CustomResourceDefinition, version *apiextensionsv1.CustomResourceDefinitionVersion) (*kind, error) {
	gvk := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
	c, err := compile(gvk, version.Schema)
	if err != nil {
		return nil, err
	}
	k := &kind{
		compiled: c, definition: d, apiVersion: gvk.GroupVersion().String(),
		goType: d.scheme.AllKnownTypes()[gvk], selectable: version.SelectableFields,
		traits: rules.Traits{
			Kind: gvk, Plural: crd.Spec.Names.Plural, Namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
			Custom: true, HasGeneration: true, NeedsVersion: true, ValidName: validation.NameIsDNSSubdomain,
		},
	}
	if k.goType != nil && !reflect.PointerTo(k.goType).Implements(reflect.TypeFor[rules.Object]()) {
		k.goType = nil
	}
	if sub := version.Subresources; sub != nil {
		k.scale, k.traits.HasScale, k.traits.HasStatus = sub.Scale, sub.Scale != nil, sub.Status != nil
	}
	if k.scale != nil {
		k.traits.Replicas = splitPath(k.scale.SpecReplicasPath)
	}
	d.versions[k.apiVersion] = k
	return k, nil
}

func asObject(obj client.Object) *object {
	o, _ := obj.(*object)
	return o
}

func (k *kind) Traits() *rules.Traits { return &k.traits }

func (k *kind) Types() (managedfields.TypeConverter, error) { return k.types() }

func (k *kind) AdmitMutating(_, _ rules.Object, _ rules.Cluster) error { return nil }

func (k *kind) AdmitValidating(_, _ rules.Object, _ rules.Cluster) error { return nil }

func (k *kind) Decode(body client.Object, strict bool) (rules.Object, error) {
	obj, err := k.parse(body)
	if err != nil {
		return nil, err
	}
	unknown, err := k.pruneAndDefault(obj.content, nil)
	if err == nil && strict && len(unknown) > 0 {
		problems := make([]error, len(unknown))
		for i, path := range unknown {
			problems[i] = fmt.Errorf("unknown field %q", path)
		}
		err = runtime.NewStrictDecodingError(problems)
	}
	return obj, err
}

func (k *kind) DecodeApplied(body client.Object) (rules.Object, error) {
	obj, err := k.parse(body)
	if err != nil {
		return nil, err
	}
	defaulting.Default(obj.content, k.structural)
	return obj, nil
}

func (k *kind) parse(body client.Object) (*object, error) {
	obj := &object{TypeMeta: metav1.TypeMeta{APIVersion: k.apiVersion, Kind: k.traits.Kind.Kind}}
	var err error
	if typed, ok := body.(rules.Object); ok {
		obj.ObjectMeta = *rules.Meta(typed)
		obj.content, err = k.decoder.Content(typed)
		return obj, err
	}
	u, ok := body.(runtime.Unstructured)
	if !ok {
		return nil, fmt.Errorf("a %T has no metadata", body)
	}
	content, err := shape.Normal(u.UnstructuredContent())
	if err != nil {
		return nil, err
	}
	if obj.content, _ = content.(map[string]any); obj.content == nil {
		obj.content = map[string]any{}
	}
	err = k.mergeHeaders(obj, obj.content)
	maps.DeleteFunc(obj.content, func(name string, _ any) bool { return isHeader(name) })
	return obj, err
}

func (k *kind) mergeHeaders(obj *object, patch map[string]any) error {
	if kind, ok := patch["kind"].(string); ok {
		obj.Kind = kind
	}
	if version, ok := patch["apiVersion"].(string); ok {
		obj.APIVersion = version
	}
	if meta, ok := patch["metadata"]; ok {
		return k.decoder.Merge(reflect.ValueOf(&obj.ObjectMeta).Elem(), meta)
	}
	return nil
}

func (k *kind) Encode(obj rules.Object) (map[string]any, error) {
	root, err := obj.(*object).encode()
	return runtime.DeepCopyJSON(root), err
}

func (k *kind) Merge(old rules.Object, patch map[string]any) (rules.Object, error) {
	obj := *old.(*object)
	obj.content = maps.Clone(obj.content)
	for name, change := range patch {
		if change == nil {
			delete(obj.content, name)
		} else if !isHeader(name) {
			obj.content[name] = shape.MergeJSON(obj.content[name], change)
		}
	}
	if err := k.mergeHeaders(&obj, patch); err != nil {
		return nil, err
	}
	_, err := k.pruneAndDefault(obj.content, func(part string) bool { return patch[part] == nil })
	return &obj, err
}

func (k *kind) Strategic(rules.Object, map[string]any) (rules.Object, error) {
	return nil, errors.New("custom resources take no strategic merge patches")
}

func (k *kind) Prepare(obj, old rules.Object, subresource string, cluster rules.Cluster) error {
	o, before := obj.(*object), asObject(old)
	given := o.content
	switch {
	case before == nil:
		o.content, o.Generation = k.withStatus(given, nil), 1
	case subresource == rules.Status:
		managed := o.ManagedFields
		o.ObjectMeta, o.content = before.ObjectMeta, k.withStatus(before.content, given)
		o.ManagedFields = managed
	default:
		if o.content = k.withStatus(given, before.content); shape.EqualJSON(o.content, before.content) {
			o.content = before.content
			return nil
		}
		o.Generation++
	}
	if k.defaultParts(o.content) {
		cluster.DefaultedOnRead()
	}
	if shape.Size(o.content) > sizeLimit {
		return &apierrors.StatusError{ErrStatus: metav1.Status{
			Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: "etcdserver: request is too large",
		}}
	}
	return nil
}

// withStatus returns a shallow copy of content. If status is a subresource, the copy has the status of from.
func (k *kind) withStatus(content, from map[string]any) map[string]any {
	content = maps.Clone(content)
	if status, ok := from["status"]; ok && k.traits.HasStatus {
		content["status"] = status
	} else if k.traits.HasStatus {
		delete(content, "status")
	}
	return content
}

func (k *kind) SameContent(obj, old rules.Object, status bool) bool {
	content, before := obj.(*object).content, old.(*object).content
	if !status {
		content = k.withStatus(content, before)
	}
	return shape.EqualJSON(content, before)
}
