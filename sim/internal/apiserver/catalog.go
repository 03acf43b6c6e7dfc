package apiserver

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/builtin"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/custom"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/webhook"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Catalog holds the kinds that a server serves. It is costly to build, so any number of servers may start from one,
// even concurrently. Each server then has its own copy, which follows that server's CRDs.
type Catalog struct {
	*sharedCatalog
	// latest is read on the operator's goroutines too.
	latest atomic.Pointer[kindSet]
}

// sharedCatalog is the part of a catalog that all its copies share.
type sharedCatalog struct {
	scheme     *runtime.Scheme
	decoder    shape.Decoder
	conditions webhook.Conditions
	// installed are the CRDs with which each server starts.
	installed []*apiextensionsv1.CustomResourceDefinition
	// compiled holds the kinds of the CRDs that runs have written, since a campaign writes the same ones in each run.
	compiled sync.Map
	// converter is set while a server calls conversion webhooks.
	converter atomic.Pointer[custom.Converter]
}

var _ kube.Catalog = (*Catalog)(nil)

// NewCatalog serves the built-in kinds, whose types it adds to the scheme, and the CRDs.
func NewCatalog(scheme *runtime.Scheme, crds []*apiextensionsv1.CustomResourceDefinition) (*Catalog, error) {
	c, set := &Catalog{sharedCatalog: &sharedCatalog{scheme: scheme}}, newKindSet()
	kinds, err := builtin.Kinds(scheme, &c.decoder)
	if err != nil {
		return nil, err
	}
	set.add(kinds)
	for _, crd := range crds {
		if kind := kube.DefinedBy(crd).GroupKind(); set.storage[kind] != nil {
			return nil, fmt.Errorf("loading CRD %s: kind %s is already defined", crd.Name, kind)
		}
		if kinds, err = custom.Kinds(crd, scheme, &c.decoder, c.converter.Load); err != nil {
			return nil, err
		}
		set.add(kinds)
		c.installed = append(c.installed, installed(crd))
	}
	c.latest.Store(set.indexed())
	return c, nil
}

func (c *Catalog) now() *kindSet { return c.latest.Load() }

func (c *Catalog) fork() *Catalog {
	forked := &Catalog{sharedCatalog: c.sharedCatalog}
	forked.latest.Store(c.now())
	return forked
}

// Rediscover makes the mapper forget the kinds that are no longer served, as the mapper of a newly started process would.
func (c *Catalog) Rediscover() {
	if set := *c.now(); set.mapsRemovedVersions {
		set.mapper, set.mapsRemovedVersions = newMapper(set.ordered), false
		c.latest.Store(&set)
	}
}

// Scheme implements kube.Catalog.
func (c *Catalog) Scheme() *runtime.Scheme { return c.scheme }

// Decode fills a typed object from parsed JSON, and ignores unknown fields.
func (c *Catalog) Decode(content map[string]any, into runtime.Object) error {
	return c.decoder.Decode(reflect.ValueOf(into).Elem(), content)
}

// Mapper implements kube.Catalog.
func (c *Catalog) Mapper() meta.RESTMapper { return currentMapper{c} }

// Kinds implements kube.Catalog. It leaves out the kinds of which nothing is stored, like reviews.
func (c *Catalog) Kinds() []schema.GroupVersionKind { return slices.Clone(c.now().kinds) }

// Resources describes every served version of every kind, by group and with the preferred version first.
func (c *Catalog) Resources() []*rules.Traits { return slices.Clone(c.now().ordered) }

// Traits describes a served version of a kind, or is nil.
func (c *Catalog) Traits(kind schema.GroupVersionKind) *rules.Traits {
	if set := c.now(); set.serves(kind) {
		return set.known[kind].traits
	}
	return nil
}

// Convert returns a stored object at another served version of its kind, or
// the object itself if that is its version or it is of another kind, like a Scale.
func (c *Catalog) Convert(stored client.Object, to schema.GroupVersionKind) (client.Object, error) {
	kind := stored.GetObjectKind().GroupVersionKind()
	if kind == to || kind.GroupKind() != to.GroupKind() {
		return stored, nil
	}
	from, target := c.now().known[kind], c.now().known[to]
	if from == nil || target == nil || target.traits.Unmodelled {
		return nil, kube.NotModelled("converting %s from %s to %s", kind.Kind, kind.Version, to.Version)
	}
	obj, err := from.Decode(stored, false)
	if err == nil {
		obj, err = target.Import(obj)
	}
	if err != nil {
		return nil, fmt.Errorf("converting %s to %s: %w", kube.KeyOf(stored), to.Version, err)
	}
	return target.Publish(obj, nil, nil)
}

// Fields returns the fields by which a stored object can be selected.
func (c *Catalog) Fields(stored client.Object) fields.Set {
	var set fields.Set
	if r := c.now().known[stored.GetObjectKind().GroupVersionKind()]; r != nil {
		set = r.Fields(stored)
	}
	if set == nil {
		set = fields.Set{}
	}
	set[metav1.ObjectNameField], set[namespaceField] = stored.GetName(), stored.GetNamespace()
	return set
}
