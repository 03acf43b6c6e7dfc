package apiserver

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
)

func newMapper(resources []*rules.Traits) meta.RESTMapper {
	var versions []schema.GroupVersion
	for _, t := range resources {
		versions = append(versions, t.Kind.GroupVersion())
	}
	versions = slices.Compact(versions)
	mapper := meta.NewDefaultRESTMapper(versions)
	for _, t := range resources {
		scope, gv := meta.RESTScopeRoot, t.Kind.GroupVersion()
		if t.Namespaced {
			scope = meta.RESTScopeNamespace
		}
		mapper.AddSpecific(t.Kind, gv.WithResource(t.Plural), gv.WithResource(strings.ToLower(t.Kind.Kind)), scope)
	}
	preferring := meta.PriorityRESTMapper{Delegate: mapper}
	for _, gv := range versions {
		preferring.ResourcePriority = append(preferring.ResourcePriority, gv.WithResource(meta.AnyResource))
		preferring.KindPriority = append(preferring.KindPriority, gv.WithKind(meta.AnyKind))
	}
	return &cachingMapper{RESTMapper: preferring}
}

// cachingMapper keeps the mapping of each kind and version, which clients
// ask for on every call and which is costly to work out.
type cachingMapper struct {
	meta.RESTMapper
	known sync.Map
}

func (m *cachingMapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	if len(versions) != 1 {
		return m.RESTMapper.RESTMapping(kind, versions...)
	}
	key := kind.WithVersion(versions[0])
	if mapping, ok := m.known.Load(key); ok {
		return new(mapping.(meta.RESTMapping)), nil
	}
	mapping, err := m.RESTMapper.RESTMapping(kind, versions...)
	if err == nil {
		m.known.Store(key, *mapping)
	}
	return mapping, err
}

// currentMapper delegates to the catalog's current mapper, since clients keep their mapper while CRDs change.
type currentMapper struct{ catalog *Catalog }

func (m currentMapper) KindFor(r schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	return m.catalog.now().mapper.KindFor(r)
}

func (m currentMapper) KindsFor(r schema.GroupVersionResource) ([]schema.GroupVersionKind, error) {
	return m.catalog.now().mapper.KindsFor(r)
}

func (m currentMapper) ResourceFor(r schema.GroupVersionResource) (schema.GroupVersionResource, error) {
	return m.catalog.now().mapper.ResourceFor(r)
}

func (m currentMapper) ResourcesFor(r schema.GroupVersionResource) ([]schema.GroupVersionResource, error) {
	return m.catalog.now().mapper.ResourcesFor(r)
}

func (m currentMapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	return m.catalog.now().mapper.RESTMapping(kind, versions...)
}

func (m currentMapper) RESTMappings(kind schema.GroupKind, versions ...string) ([]*meta.RESTMapping, error) {
	return m.catalog.now().mapper.RESTMappings(kind, versions...)
}

func (m currentMapper) ResourceSingularizer(resource string) (string, error) {
	return m.catalog.now().mapper.ResourceSingularizer(resource)
}
