package informer

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/quorate-dev/quorate/sim/internal/apiserver"
)

// scope is what cache.Options says about one kind.
type scope struct {
	catalog *apiserver.Catalog
	// all applies to the namespaces without an entry. If it is nil, those namespaces are not cached.
	all        *cache.Config
	namespaces map[string]*cache.Config
	resync     time.Duration
}

const defaultResync = 10 * time.Hour

func newScope(catalog *apiserver.Catalog, opts *cache.Options, kind schema.GroupVersionKind, namespaced bool) (*scope, error) {
	var own cache.ByObject
	for obj, by := range opts.ByObject {
		gvk, err := apiutil.GVKForObject(obj, catalog.Scheme())
		if err != nil {
			return nil, fmt.Errorf("reading the cache options for %T: %w", obj, err)
		}
		if gvk == kind {
			own = by
		}
	}
	if !namespaced && own.Namespaces != nil {
		return nil, fmt.Errorf("%s is not namespaced, but its ByObject.Namespaces is set", kind.Kind)
	}
	forKind := cache.Config{LabelSelector: own.Label, FieldSelector: own.Field, Transform: own.Transform, SyncPeriod: own.SyncPeriod}
	defaults := cache.Config{
		LabelSelector: opts.DefaultLabelSelector, FieldSelector: opts.DefaultFieldSelector,
		Transform: opts.DefaultTransform, SyncPeriod: cmp.Or(opts.SyncPeriod, new(defaultResync)),
	}
	s := &scope{catalog: catalog, all: firstOf(forKind, defaults)}
	s.resync = *s.all.SyncPeriod
	namespaces := own.Namespaces
	if namespaces == nil {
		namespaces = opts.DefaultNamespaces
	}
	if namespaced && len(namespaces) > 0 {
		s.namespaces = map[string]*cache.Config{}
		for name, config := range namespaces {
			s.namespaces[name] = firstOf(config, forKind, opts.DefaultNamespaces[name], defaults)
		}
		s.all = s.namespaces[metav1.NamespaceAll]
	}
	return s, nil
}

// firstOf takes each setting from the first config that has it.
func firstOf(configs ...cache.Config) *cache.Config {
	var out cache.Config
	for _, c := range configs {
		if out.LabelSelector == nil {
			out.LabelSelector = c.LabelSelector
		}
		if out.FieldSelector == nil {
			out.FieldSelector = c.FieldSelector
		}
		if out.Transform == nil {
			out.Transform = c.Transform
		}
		out.SyncPeriod = cmp.Or(out.SyncPeriod, c.SyncPeriod)
	}
	return &out
}

// in returns nil for a namespace that is not cached.
func (s *scope) in(namespace string) *cache.Config {
	return cmp.Or(s.namespaces[namespace], s.all)
}

func (s *scope) matches(stored client.Object) bool {
	c := s.in(stored.GetNamespace())
	return c != nil &&
		(c.LabelSelector == nil || c.LabelSelector.Matches(labels.Set(stored.GetLabels()))) &&
		(c.FieldSelector == nil || c.FieldSelector.Matches(s.catalog.Fields(stored)))
}
