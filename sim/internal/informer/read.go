package informer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// The errors here are worded as controller-runtime's, since operators log and match them.

// Get implements client.Reader.
func (c *Cache) Get(ctx context.Context, name client.ObjectKey, out client.Object, opts ...client.GetOption) error {
	var obj client.Object
	in, err := c.read(out, func(in *informer) error {
		key := kube.Key{Kind: in.kind, Name: name.Name}
		if in.namespaced {
			key.Namespace = name.Namespace
		}
		if in.scope.in(key.Namespace) == nil {
			return fmt.Errorf("unable to get: %v because of unknown namespace for the cache", name)
		}
		obj = in.store.Get(key)
		if c.cfg.OnRead != nil {
			c.cfg.OnRead(ctx, in.describeGet(key, obj))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if obj == nil {
		return apierrors.NewNotFound(schema.GroupResource{Group: in.kind.Group, Resource: in.kind.Kind}, name.Name)
	}
	var options client.GetOptions
	shared := options.ApplyOptions(opts).UnsafeDisableDeepCopy
	if shared == nil && CopyInto(out, obj, in.Kind) {
		return nil
	}
	return Assign(out, in.copyForCaller(obj, shared))
}

// List implements client.Reader.
func (c *Cache) List(ctx context.Context, out client.ObjectList, opts ...client.ListOption) error {
	var options client.ListOptions
	options.ApplyOptions(opts)
	var found []client.Object
	in, err := c.read(out, func(in *informer) (err error) {
		if found, err = in.list(&options); err != nil {
			return err
		}
		if c.cfg.OnRead != nil {
			c.cfg.OnRead(ctx, in.describeList(&options, found))
		}
		in.shuffle(found)
		return nil
	})
	if err != nil {
		return err
	}
	if options.Limit > 0 && int64(len(found)) > options.Limit {
		found = found[:options.Limit]
	}
	out.SetContinue("continue-not-supported")
	if options.UnsafeDisableDeepCopy == nil && CopyItems(out, found, in.Kind) {
		return nil
	}
	items := make([]runtime.Object, len(found))
	for i, obj := range found {
		items[i] = in.copyForCaller(obj, options.UnsafeDisableDeepCopy)
	}
	return meta.SetList(out, items)
}

func (c *Cache) read(out runtime.Object, read func(*informer) error) (*informer, error) {
	shape, err := ShapeOf(out, c.cfg.Catalog.Scheme())
	if err != nil {
		return nil, err
	}
	c.k.Lock()
	defer c.k.Unlock()
	if c.cfg.Options.ReaderFailOnMissingInformer && c.informers[shape] == nil {
		return nil, &cache.ErrResourceNotCached{GVK: shape.Kind}
	}
	in, err := c.informer(shape)
	if err != nil {
		return nil, err
	}
	if !c.started {
		return nil, &cache.ErrCacheNotStarted{}
	}
	return in, read(in)
}

func (in *informer) copyForCaller(obj client.Object, shared *bool) client.Object {
	if shared != nil && *shared {
		return obj
	}
	obj = obj.DeepCopyObject().(client.Object)
	obj.GetObjectKind().SetGroupVersionKind(in.Kind)
	return obj
}

func (in *informer) list(o *client.ListOptions) ([]client.Object, error) {
	if o.Continue != "" {
		return nil, errors.New("continue list option is not supported by the cache")
	}
	if o.Namespace != "" && in.scope.in(o.Namespace) == nil {
		return nil, fmt.Errorf("unable to list: %v because of unknown namespace for the cache", o.Namespace)
	}
	if o.FieldSelector == nil {
		return in.store.List(in.kind, o.Namespace, o.LabelSelector), nil
	}
	terms := o.FieldSelector.Requirements()
	if len(terms) == 0 || slices.ContainsFunc(terms, inexact) {
		return nil, errors.New("non-exact field matches are not supported by the cache")
	}
	for _, term := range terms {
		if in.indexes[term.Field] == nil {
			return nil, fmt.Errorf("Index with name field:%s does not exist", term.Field) //nolint:staticcheck // client-go's wording
		}
	}
	first := terms[0]
	found := in.store.ListBy(in.kind, first.Field, in.indexes[first.Field], first.Value, o.Namespace, o.LabelSelector)
	return slices.DeleteFunc(found, func(obj client.Object) bool { return !in.hasFields(obj, terms[1:]) }), nil
}

func inexact(r fields.Requirement) bool {
	return r.Operator != selection.Equals && r.Operator != selection.DoubleEquals
}

func (in *informer) hasFields(obj client.Object, terms []fields.Requirement) bool {
	return !slices.ContainsFunc(terms, func(t fields.Requirement) bool {
		return !slices.Contains(in.indexes[t.Field](obj), t.Value)
	})
}

// shuffle imitates a real cache's map order. It does not use a shared random stream, since Go's scheduler decides the
// order in which goroutines list.
func (in *informer) shuffle(objects []client.Object) {
	if len(objects) > 1 {
		k := in.cache.k
		r := rand.New(rand.NewPCG(uint64(k.Seed())+in.version<<32, uint64(k.Now().UnixNano())))
		r.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	}
}
