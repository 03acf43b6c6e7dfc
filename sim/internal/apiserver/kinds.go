package apiserver

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
)

// kindSet is what a server serves between two changes of its CRDs. It never changes once indexed.
type kindSet struct {
	// known also has the versions that are no longer served, since caches and histories hold objects of them.
	known   map[schema.GroupVersionKind]*resource
	storage map[schema.GroupKind]*resource
	// versions lists the served versions of each kind.
	versions map[schema.GroupKind][]*resource
	ordered  []*rules.Traits
	kinds    []schema.GroupVersionKind
	mapper   meta.RESTMapper
	// mapsRemovedVersions is set while the mapper knows versions that are no longer served. A running client's mapper
	// knows them too, and its calls get a 404.
	mapsRemovedVersions bool
}

// resource is one version of a kind.
type resource struct {
	rules.Kind
	traits     *rules.Traits
	apiVersion string
	// stored is the kind's storage version, which may be this resource.
	stored *resource
}

func newKindSet() *kindSet {
	return &kindSet{known: map[schema.GroupVersionKind]*resource{}, storage: map[schema.GroupKind]*resource{}, versions: map[schema.GroupKind][]*resource{}}
}

func (s *kindSet) serves(kind schema.GroupVersionKind) bool {
	return slices.Contains(s.versions[kind.GroupKind()], s.known[kind])
}

// add needs the storage version of each kind to come before the kind's other versions.
func (s *kindSet) add(kinds []rules.Kind) {
	for _, k := range kinds {
		t := k.Traits()
		kind := t.Kind.GroupKind()
		r := &resource{Kind: k, traits: t, apiVersion: t.Kind.GroupVersion().String(), stored: s.storage[kind]}
		if r.stored == nil {
			r.stored, s.storage[kind] = r, r
		}
		s.known[t.Kind], s.versions[kind] = r, append(s.versions[kind], r)
	}
}

// replacing returns a set in which a kind has these versions, which may be none.
func (s *kindSet) replacing(kind schema.GroupKind, versions []rules.Kind) *kindSet {
	next := &kindSet{known: maps.Clone(s.known), storage: maps.Clone(s.storage), versions: maps.Clone(s.versions)}
	delete(next.storage, kind)
	delete(next.versions, kind)
	next.add(versions)
	return next.indexed()
}

func (s *kindSet) indexed() *kindSet {
	known := slices.SortedFunc(maps.Values(s.known), func(a, b *resource) int {
		x, y := a.traits.Kind, b.traits.Kind
		switch {
		case x.Group != y.Group:
			return strings.Compare(x.Group, y.Group)
		case x.Version != y.Version:
			return version.CompareKubeAwareVersionStrings(y.Version, x.Version)
		}
		return strings.Compare(x.Kind, y.Kind)
	})
	var gone []*rules.Traits
	for _, r := range known {
		if !s.serves(r.traits.Kind) {
			gone = append(gone, r.traits)
			continue
		}
		if s.ordered = append(s.ordered, r.traits); r == r.stored && !r.traits.Unmodelled && !r.traits.Review {
			s.kinds = append(s.kinds, r.traits.Kind)
		}
	}
	slices.SortFunc(s.kinds, func(a, b schema.GroupVersionKind) int {
		return kube.Key{Kind: a.GroupKind()}.Compare(kube.Key{Kind: b.GroupKind()})
	})
	s.mapper, s.mapsRemovedVersions = newMapper(slices.Concat(s.ordered, gone)), len(gone) > 0
	return s
}
