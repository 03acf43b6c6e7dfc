package live

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/quorate-dev/quorate/sim/kube"
)

// observedCache is a real cache. A detailed run compares its reads with the true state.
type observedCache struct {
	cache.Cache
	process *process
	scheme  *runtime.Scheme
}

func (p *process) observeCache(build cache.NewCacheFunc) cache.NewCacheFunc {
	if build == nil {
		build = cache.New
	}
	return func(config *rest.Config, opts cache.Options) (cache.Cache, error) {
		inner, err := build(config, opts)
		return &observedCache{inner, p, opts.Scheme}, err
	}
}

func (c *observedCache) Get(ctx context.Context, name client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	err := c.Cache.Get(ctx, name, obj, opts...)
	if !c.process.cluster.spec.Detailed || client.IgnoreNotFound(err) != nil {
		return err
	}
	kind, _ := apiutil.GVKForObject(obj, c.scheme)
	read := &kube.CacheRead{Reconcile: reconcileOf(ctx), Verb: kube.Get, Key: kube.Key{Kind: kind.GroupKind(), Name: name.Name}}
	if namespaced, _ := apiutil.IsGVKNamespaced(kind, c.process.cluster.Mapper()); namespaced {
		read.Key.Namespace = name.Namespace
	}
	if err == nil {
		read.Count, read.Seen = 1, obj.DeepCopyObject().(client.Object)
	}
	c.process.post(func() {
		c.process.compare(read, read.Key, read.Seen)
		c.process.cluster.Emit(read)
	})
	return err
}

func (c *observedCache) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	err := c.Cache.List(ctx, list, opts...)
	if !c.process.cluster.spec.Detailed || err != nil {
		return err
	}
	o := (&client.ListOptions{}).ApplyOptions(opts)
	kind, _ := apiutil.GVKForObject(list, c.scheme)
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	items, _ := meta.ExtractList(list.DeepCopyObject())
	read := &kube.CacheRead{
		Reconcile: reconcileOf(ctx), Verb: kube.List, Key: kube.Key{Kind: kind.GroupKind(), Namespace: o.Namespace},
		Selector: describe(o), Count: len(items),
	}
	c.process.post(func() {
		c.process.compareList(read, o, items)
		c.process.cluster.Emit(read)
	})
	return nil
}

func describe(o *client.ListOptions) string {
	var text string
	if o.LabelSelector != nil {
		text = o.LabelSelector.String()
	}
	if o.FieldSelector != nil {
		text += "," + o.FieldSelector.String()
	}
	return strings.Trim(text, ",")
}

func (p *process) compareList(read *kube.CacheRead, o *client.ListOptions, items []runtime.Object) {
	listed := map[kube.Key]bool{}
	for _, item := range items {
		obj := item.(client.Object)
		key := kube.Key{Kind: read.Key.Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
		listed[key] = true
		p.compare(read, key, obj)
	}
	// Only the operator's own indexes know what a field selector should have found.
	if o.FieldSelector == nil && o.Limit == 0 {
		for _, truth := range p.cluster.List(read.Key.Kind, o.Namespace, o.LabelSelector) {
			if key := kube.KeyOf(truth); !listed[key] {
				p.compare(read, key, nil)
			}
		}
	}
	slices.SortFunc(read.Stale, func(a, b kube.Staleness) int { return a.Key.Compare(b.Key) })
}

// compare records an object that the cache had wrong. A cache that is ahead of the harness's own watch is not stale.
func (p *process) compare(read *kube.CacheRead, key kube.Key, seen client.Object) {
	truth := p.cluster.Get(key)
	var stale bool
	switch {
	case seen == nil:
		stale = truth != nil && p.watches(truth)
	case truth == nil:
		stale = kube.RevisionOf(seen) <= p.cluster.seen[key.Kind]
	default:
		stale = kube.RevisionOf(seen) < kube.RevisionOf(truth)
	}
	if stale {
		read.Stale = append(read.Stale, kube.Staleness{Key: key, Seen: seen, True: truth})
	}
}

// watches reports whether an object certainly belongs in the process's cache.
func (p *process) watches(obj client.Object) bool {
	kind := kube.KeyOf(obj).Kind
	return slices.ContainsFunc(p.scopes, func(s *kube.Request) bool {
		return s.Kind.GroupKind() == kind && (s.Namespace == "" || s.Namespace == obj.GetNamespace()) &&
			s.Fields == nil && (s.Labels == nil || s.Labels.Matches(labels.Set(obj.GetLabels())))
	})
}
