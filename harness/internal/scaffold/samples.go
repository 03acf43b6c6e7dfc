package scaffold

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/quorate-dev/quorate/harness/internal/description"
	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/harness/internal/manifest"
	"github.com/quorate-dev/quorate/sim/kube"
)

// maxSamples limits the samples of each kind and version, to keep a first sweep short.
const maxSamples = 2

// ownKind is a served version of one of the operator's kinds.
type ownKind struct {
	schema.GroupVersionKind
	namespaced, storage bool
	schema              apiextensionsv1.JSONSchemaProps
}

func ownKinds(install []*unstructured.Unstructured) (kinds []ownKind) {
	for _, obj := range install {
		var crd apiextensionsv1.CustomResourceDefinition
		if kube.KeyOf(obj).Kind != kube.DefinitionKind || runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &crd) != nil {
			continue
		}
		for _, v := range crd.Spec.Versions {
			if v.Served && v.Schema != nil && v.Schema.OpenAPIV3Schema != nil {
				kinds = append(kinds, ownKind{
					GroupVersionKind: schema.GroupVersionKind{Group: crd.Spec.Group, Version: v.Name, Kind: crd.Spec.Names.Kind},
					namespaced:       crd.Spec.Scope == apiextensionsv1.NamespaceScoped, storage: v.Storage, schema: *v.Schema.OpenAPIV3Schema,
				})
			}
		}
	}
	return kinds
}

// readSamples builds the folder's kustomization. That is often out of date, so if it fails the files are read one by one.
func (r *Report) readSamples(dir string) []*unstructured.Unstructured {
	samples, err := description.Kustomize(dir)
	if err == nil && len(samples) > 0 {
		return samples
	}
	names, _, _ := document.Files{}.Find(dir)
	for _, name := range names {
		if strings.HasPrefix(filepath.Base(name), "kustomization.") {
			continue
		}
		if objects, err := manifest.Load(name); err != nil {
			first, _, _ := strings.Cut(err.Error(), "\n")
			r.note("A sample was left out: %s.", first)
		} else {
			samples = append(samples, objects...)
		}
	}
	return samples
}

// samples returns objects of the operator's kinds, and the built-in ones that came with them.
func (r *Report) samples(dir string, kinds []ownKind) (own, others []*unstructured.Unstructured) {
	taken := map[*ownKind]int{}
	add := func(obj *unstructured.Unstructured, kind *ownKind) {
		if taken[kind]++; taken[kind] > maxSamples {
			if taken[kind] == maxSamples+1 {
				r.note("Only the first %d samples of %s are used, which is enough for a first sweep.", maxSamples, kind.Kind)
			}
			return
		}
		r.complete(obj, kind)
		// Each version of a kind has a sample of the same name, and they would be one object.
		for n, name := 2, obj.GetName(); has(own, obj); n++ {
			obj.SetName(fmt.Sprint(name, "-", n))
		}
		own = append(own, obj)
	}
	for _, obj := range r.readSamples(filepath.Join(dir, "config", "samples")) {
		// With these fields, the sample would be mistaken for part of a cluster dump.
		delete(obj.Object, "status")
		obj.SetUID("")
		obj.SetResourceVersion("")
		switch i := slices.IndexFunc(kinds, func(k ownKind) bool { return k.GroupVersionKind == obj.GroupVersionKind() }); {
		case i >= 0:
			add(obj, &kinds[i])
		case !clientgoscheme.Scheme.Recognizes(obj.GroupVersionKind()):
			r.note("The sample %s was left out, since %s does not serve its kind as %s.", kube.KeyOf(obj), installDir, obj.GetAPIVersion())
		case !has(others, obj):
			others = append(others, obj)
		}
	}
	if len(own) > 0 {
		return own, others
	}
	for i := range kinds {
		if kind := &kinds[i]; kind.storage {
			obj := &unstructured.Unstructured{}
			obj.SetGroupVersionKind(kind.GroupVersionKind)
			add(obj, kind)
		}
	}
	if len(own) > 0 {
		r.note("There is no sample of the operator's kinds in config/samples, so the scenario has empty ones.")
	}
	return own, others
}

func has(objects []*unstructured.Unstructured, obj *unstructured.Unstructured) bool {
	return slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool { return kube.KeyOf(o) == kube.KeyOf(obj) })
}

// complete fills in what a scaffolded sample leaves out.
func (r *Report) complete(obj *unstructured.Unstructured, kind *ownKind) {
	obj.SetName(cmp.Or(obj.GetName(), strings.ToLower(kind.Kind)+"-sample"))
	namespace := ""
	if kind.namespaced {
		namespace = cmp.Or(obj.GetNamespace(), "default")
	}
	obj.SetNamespace(namespace)
	spec, hasSpec := kind.schema.Properties["spec"]
	if obj.Object["spec"] == nil {
		if delete(obj.Object, "spec"); hasSpec {
			obj.Object["spec"] = map[string]any{}
		}
	}
	given, _ := obj.Object["spec"].(map[string]any)
	missing := slices.DeleteFunc(slices.Clone(spec.Required), func(name string) bool { return given[name] != nil || spec.Properties[name].Default != nil })
	if len(missing) > 0 {
		r.note("The spec of %s lacks %s, which its CRD requires. Fill that in, unless a webhook does.", kube.KeyOf(obj), strings.Join(missing, ", "))
	}
}
