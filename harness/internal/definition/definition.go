// Package definition reads what the harness needs from CRDs that are created during a run.
package definition

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Of returns an object as a CRD, or nil if it is not one. The result may lack the schemas, which are most of a CRD's size.
func Of(obj client.Object) *apiextensionsv1.CustomResourceDefinition {
	u, loose := obj.(*unstructured.Unstructured)
	if !loose {
		crd, _ := obj.(*apiextensionsv1.CustomResourceDefinition)
		return crd
	}
	if kube.KeyOf(u).Kind != kube.DefinitionKind {
		return nil
	}
	spec, _ := u.Object["spec"].(map[string]any)
	listed, _ := spec["versions"].([]any)
	var versions []any
	for _, v := range listed {
		version, _ := v.(map[string]any)
		versions = append(versions, map[string]any{"name": version["name"], "served": version["served"], "storage": version["storage"]})
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{
		"metadata": u.Object["metadata"], "status": u.Object["status"],
		"spec": map[string]any{"group": spec["group"], "names": spec["names"], "scope": spec["scope"], "versions": versions},
	}, crd) != nil {
		return nil
	}
	return crd
}

// Mapper adds the versions of a CRD to a mapper.
func Mapper(base meta.RESTMapper, crd *apiextensionsv1.CustomResourceDefinition) meta.RESTMapper {
	names, scope := crd.Spec.Names, meta.RESTScopeRoot
	if crd.Spec.Scope == apiextensionsv1.NamespaceScoped {
		scope = meta.RESTScopeNamespace
	}
	own := meta.NewDefaultRESTMapper([]schema.GroupVersion{kube.DefinedBy(crd).GroupVersion()})
	for _, v := range crd.Spec.Versions {
		gv := schema.GroupVersion{Group: crd.Spec.Group, Version: v.Name}
		own.AddSpecific(gv.WithKind(names.Kind), gv.WithResource(names.Plural), gv.WithResource(names.Plural), scope)
	}
	return meta.FirstHitRESTMapper{MultiRESTMapper: meta.MultiRESTMapper{own, base}}
}

// Foresee returns a catalog that also has the kinds which a scenario's objects and steps define.
func Foresee(catalog kube.Catalog, s *scenario.Scenario) kube.Catalog {
	for i := range s.Cluster.Objects {
		catalog = with(catalog, &s.Cluster.Objects[i])
	}
	for i := range s.Steps {
		if m := s.Steps[i].Apply; m != nil {
			catalog = with(catalog, m)
		}
	}
	return catalog
}

type foreseen struct {
	kube.Catalog
	mapper meta.RESTMapper
	kinds  []schema.GroupVersionKind
}

func (f *foreseen) Mapper() meta.RESTMapper          { return f.mapper }
func (f *foreseen) Kinds() []schema.GroupVersionKind { return slices.Clone(f.kinds) }

func with(catalog kube.Catalog, m *scenario.Manifest) kube.Catalog {
	crd := Of(&m.Unstructured)
	if crd == nil {
		return catalog
	}
	kind, kinds := kube.DefinedBy(crd), catalog.Kinds()
	if at, known := slices.BinarySearchFunc(kinds, kind, func(a, b schema.GroupVersionKind) int {
		return kube.Key{Kind: a.GroupKind()}.Compare(kube.Key{Kind: b.GroupKind()})
	}); !known {
		kinds = slices.Insert(kinds, at, kind)
	}
	return &foreseen{catalog, Mapper(catalog.Mapper(), crd), kinds}
}
