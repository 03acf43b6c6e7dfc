package informer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/quorate-dev/quorate/sim/internal/apiserver"
	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Config describes one process's cache.
type Config struct {
	Catalog *apiserver.Catalog
	Options cache.Options
	// ReadOnly is kube.Wiring's ReadOnlyCache.
	ReadOnly bool
	// Until StaleUntil, the cache shows the cluster as of StaleRevision.
	StaleRevision uint64
	StaleUntil    time.Time
	// Guard runs code that calls the operator's, and deals with its panics.
	Guard func(func())
	// OnRead, if set, is told of each read.
	OnRead func(context.Context, *kube.CacheRead)
}

// Cache is the simulator's cache.Cache. Informers start on first use.
type Cache struct {
	k         *kernel.Kernel
	hub       *Hub
	cfg       Config
	informers map[Shape]*informer

	started, stopped bool
	running          signal
	atStart          []func()
	cause            *kube.Cause
}

var _ cache.Cache = (*Cache)(nil)

// NewCache returns a cache that is fed by the hub once it is opened.
func (h *Hub) NewCache(cfg Config) *Cache {
	return &Cache{k: h.k, hub: h, cfg: cfg, informers: map[Shape]*informer{}, running: signal{"cache", make(chan struct{})}}
}

// Open starts the cache. It runs on the loop.
func (c *Cache) Open() {
	c.started = true
	for _, in := range c.sorted() {
		c.cfg.Guard(in.start)
	}
	for _, register := range c.atStart {
		register()
	}
	c.atStart = nil
	close(c.running.done)
}

// Close stops all informers. It runs on the loop.
func (c *Cache) Close() {
	c.stopped = true
	for _, in := range c.informers {
		in.stop()
	}
}

// Cause is the watch event whose handlers are running, or nil.
func (c *Cache) Cause() *kube.Cause { return c.cause }

func (c *Cache) sorted() []*informer {
	return slices.SortedFunc(maps.Values(c.informers), func(a, b *informer) int { return strings.Compare(a.id, b.id) })
}

// ShapeOf returns the shape of an object, or of a list's items.
func ShapeOf(obj runtime.Object, scheme *runtime.Scheme) (Shape, error) {
	gvk, err := apiutil.GVKForObject(obj, scheme)
	if _, isList := obj.(client.ObjectList); isList && meta.IsListType(obj) {
		gvk.Kind = strings.TrimSuffix(gvk.Kind, "List")
	}
	return Shape{gvk, FormOf(obj)}, err
}

// informer returns the informer of a shape, and makes it on first use. The caller must hold the kernel's lock.
func (c *Cache) informer(shape Shape) (*informer, error) {
	if c.stopped {
		return nil, context.Canceled
	}
	if in := c.informers[shape]; in != nil {
		return in, nil
	}
	mapping, err := c.cfg.Catalog.Mapper().RESTMapping(shape.Kind.GroupKind(), shape.Kind.Version)
	if err != nil {
		return nil, err
	}
	in := &informer{
		Shape: shape, cache: c, kind: shape.Kind.GroupKind(),
		id:         shape.Kind.Kind + "." + shape.Kind.Version + "." + shape.Kind.Group + "/" + string(shape.Form),
		namespaced: mapping.Scope.Name() == meta.RESTScopeNameNamespace,
		indexes:    map[string]func(client.Object) []string{},
	}
	if in.scope, err = newScope(c.cfg.Catalog, &c.cfg.Options, shape.Kind, in.namespaced); err != nil {
		return nil, err
	}
	c.informers[shape] = in
	if c.started {
		in.start()
	}
	return in, nil
}

// GetInformer implements cache.Cache.
func (c *Cache) GetInformer(_ context.Context, obj client.Object, _ ...cache.InformerGetOption) (cache.Informer, error) {
	shape, err := ShapeOf(obj, c.cfg.Catalog.Scheme())
	return c.watch(shape, err)
}

// GetInformerForKind implements cache.Cache.
func (c *Cache) GetInformerForKind(_ context.Context, gvk schema.GroupVersionKind, _ ...cache.InformerGetOption) (cache.Informer, error) {
	_, err := c.cfg.Catalog.Scheme().New(gvk)
	return c.watch(Shape{gvk, Typed}, err)
}

func (c *Cache) watch(shape Shape, err error) (cache.Informer, error) {
	c.k.Lock()
	defer c.k.Unlock()
	var in *informer
	if err == nil {
		in, err = c.informer(shape)
	}
	if err == nil {
		return in, nil
	}
	// controller-runtime's source would retry silently for minutes, and the run would pass without a controller.
	if !c.stopped {
		c.k.Fail(fmt.Errorf("the operator cannot watch a kind; check its AddToScheme and CRDs: %w", err))
	}
	return nil, err
}

// RemoveInformer implements cache.Cache.
func (c *Cache) RemoveInformer(_ context.Context, obj client.Object) error {
	shape, err := ShapeOf(obj, c.cfg.Catalog.Scheme())
	c.k.Lock()
	defer c.k.Unlock()
	if in := c.informers[shape]; in != nil {
		in.stop()
		delete(c.informers, shape)
	}
	return err
}

// Start implements cache.Cache. The manager opens the cache, so this only waits.
func (c *Cache) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

// WaitForCacheSync implements cache.Cache.
func (c *Cache) WaitForCacheSync(ctx context.Context) bool {
	select {
	case <-c.running.done:
		return true
	case <-ctx.Done():
		return false
	}
}

// IndexField implements cache.Cache.
func (c *Cache) IndexField(_ context.Context, obj client.Object, field string, extract client.IndexerFunc) error {
	shape, err := ShapeOf(obj, c.cfg.Catalog.Scheme())
	if err != nil {
		return err
	}
	c.k.Lock()
	defer c.k.Unlock()
	in, err := c.informer(shape)
	if err != nil {
		return err
	}
	if in.indexes[field] != nil {
		return fmt.Errorf("indexer conflict: map[field:%s:{}]", field)
	}
	in.indexes[field] = extract
	return nil
}
