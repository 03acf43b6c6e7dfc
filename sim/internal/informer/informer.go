package informer

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/kernel"
	"github.com/quorate-dev/quorate/sim/kube"
)

// informer caches the objects of one Shape. It keeps private copies, so that a handler which edits its argument
// corrupts only its own cache, as on a real cluster.
type informer struct {
	Shape
	cache      *Cache
	id         string
	kind       schema.GroupKind
	namespaced bool
	scope      *scope
	store      kube.Store
	stream     *Stream
	indexes    map[string]func(client.Object) []string
	handlers   []*registration
	// version counts the updates. It is part of the seed with which lists are shuffled.
	version    uint64
	stopped    bool
	stopResync func()
}

// start fills the cache at once. Only the loop changes the state that it
// reads, so it does not matter which goroutine gets here first.
func (in *informer) start() {
	c := in.cache
	from := c.hub.Revision()
	var hold time.Time
	if c.k.Now().Before(c.cfg.StaleUntil) {
		from, hold = c.cfg.StaleRevision, c.cfg.StaleUntil
	}
	for _, stored := range c.hub.listAt(in.kind, from) {
		in.store.Put(kube.KeyOf(stored), in.cacheCopy(stored))
	}
	in.stream = c.hub.Open(Watch{
		ID: in.id, Kind: in.kind, From: from, Hold: hold, NoHeartbeats: in.scope.in(corev1.NamespaceNodeLease) == nil,
		Matches: in.scope.matches, Deliver: in.deliver, Expire: in.relist,
	})
	in.planResync()
}

func (in *informer) stop() {
	in.stopped, in.handlers = true, nil
	if in.stream != nil {
		in.stream.Close()
	}
	if in.stopResync != nil {
		in.stopResync()
	}
}

// cacheCopy returns the cache's copy of a stored object, or nil if it is out of scope.
func (in *informer) cacheCopy(stored client.Object) client.Object {
	if stored == nil || !in.scope.matches(stored) {
		return nil
	}
	obj, err := in.decode(stored)
	if transform := in.scope.in(stored.GetNamespace()).Transform; err == nil && transform != nil {
		var transformed any
		if transformed, err = transform(obj); err == nil {
			obj = transformed.(client.Object)
		}
	}
	if err != nil {
		in.cache.k.Fail(fmt.Errorf("caching %s: %w", kube.KeyOf(stored), err))
		return nil
	}
	return obj
}

func (in *informer) decode(stored client.Object) (client.Object, error) {
	if pod, ok := stored.(*corev1.Pod); ok && in.cache.cfg.ReadOnly && in.Form == Typed {
		shallow := *pod
		shallow.SetGroupVersionKind(schema.GroupVersionKind{})
		return &shallow, nil
	}
	return in.Decode(in.cache.cfg.Catalog, stored)
}

func (in *informer) deliver(c *kube.Change) {
	if server := in.cache.hub.server; server.Traits(in.Kind) == nil && server.Get(c.Key) != nil {
		in.cache.k.Fail(kube.NotModelled("watching %s at %s, which its CRD no longer serves", in.Kind.Kind, in.Kind.Version))
	}
	in.cache.cfg.Guard(func() {
		obj := in.cacheCopy(c.New)
		old := in.put(c.Key, obj)
		if obj == nil && old != nil {
			// A deletion carries the last state, at the deletion's revision.
			if last := in.cacheCopy(c.Old); last != nil {
				old = last
				old.SetResourceVersion(fmt.Sprint(c.Revision))
			}
		}
		in.notify(in.handlers, kube.Cause{Type: kube.CauseWatch, Key: c.Key, Revision: c.Revision}, func(h toolscache.ResourceEventHandler) {
			switch {
			case obj == nil && old != nil:
				h.OnDelete(old)
			case old != nil:
				h.OnUpdate(old, obj)
			case obj != nil:
				h.OnAdd(obj, false)
			}
		})
	})
}

func (in *informer) put(key kube.Key, obj client.Object) client.Object {
	in.version++
	return in.store.Put(key, obj)
}

// relist replaces the cache with the current state, so the states in between are never seen. As in client-go, the
// whole cache is replaced before any handler runs. Handlers get an update for every object that still exists, even if
// it is unchanged or was recreated under the same name.
func (in *informer) relist() {
	in.cache.cfg.Guard(func() {
		before := in.store
		in.store = kube.Store{}
		for _, now := range in.cache.hub.server.List(in.kind, "", nil) {
			if obj := in.cacheCopy(now); obj != nil {
				in.put(kube.KeyOf(now), obj)
			}
		}
		for _, old := range before.List(in.kind, "", nil) {
			if key := in.key(old); in.store.Get(key) == nil {
				gone := toolscache.DeletedFinalStateUnknown{Key: toolscache.MetaObjectToName(old).String(), Obj: old}
				in.notify(in.handlers, kube.Cause{Type: kube.CauseWatch, Key: key}, func(h toolscache.ResourceEventHandler) { h.OnDelete(gone) })
			}
		}
		for _, obj := range in.all() {
			key := in.key(obj)
			in.notify(in.handlers, kube.Cause{Type: kube.CauseWatch, Key: key, Revision: kube.RevisionOf(obj)}, func(h toolscache.ResourceEventHandler) {
				if old := before.Get(key); old != nil {
					h.OnUpdate(old, obj)
				} else {
					h.OnAdd(obj, false)
				}
			})
		}
	})
}

func (in *informer) planResync() {
	period := in.scope.resync
	if period <= 0 {
		return
	}
	k := in.cache.k
	in.stopResync = k.After(kernel.Between(k.Rand("resync/"+in.id), period-period/10, period+period/10+1), func() {
		in.planResync()
		in.resync(in.handlers)
	})
}

func (in *informer) resync(handlers []*registration) {
	for _, obj := range in.all() {
		in.cache.cfg.Guard(func() {
			in.notify(handlers, kube.Cause{Type: kube.CauseOther}, func(h toolscache.ResourceEventHandler) { h.OnUpdate(obj, obj) })
		})
	}
}

func (in *informer) notify(handlers []*registration, cause kube.Cause, tell func(toolscache.ResourceEventHandler)) {
	if len(handlers) == 0 || in.stopped {
		return
	}
	in.cache.cause = &cause
	defer func() { in.cache.cause = nil }()
	in.cache.k.RunCallback(func() {
		for _, r := range handlers {
			tell(r.handler)
		}
	})
}

func (in *informer) all() []client.Object { return in.store.List(in.kind, "", nil) }

func (in *informer) key(obj client.Object) kube.Key {
	return kube.Key{Kind: in.kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
}
