package variants

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core"
)

// editingReader is a reader whose answers are edited on their way to the operator.
type editingReader struct {
	client.Reader
	get  func(client.Object)
	list func(context.Context, client.ObjectList, *client.ListOptions) error
}

func (r editingReader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	err := r.Reader.Get(ctx, key, obj, opts...)
	if err == nil && r.get != nil {
		r.get(obj)
	}
	return err
}

func (r editingReader) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if err := r.Reader.List(ctx, list, opts...); err != nil || r.list == nil {
		return err
	}
	return r.list(ctx, list, (&client.ListOptions{}).ApplyOptions(opts))
}

func eachItem(edit func(client.Object)) func(context.Context, client.ObjectList, *client.ListOptions) error {
	return func(_ context.Context, list client.ObjectList, _ *client.ListOptions) error {
		return meta.EachListItem(list, func(item runtime.Object) error {
			edit(item.(client.Object))
			return nil
		})
	}
}

// editReads edits each object that the operator reads, live or from its cache, or gets back from a patch.
func editReads(o *core.Options, edit func(client.Object)) {
	o.APIReader = editingReader{Reader: o.APIReader, get: edit, list: eachItem(edit)}
	o.Client = editingClient{o.Client, editingReader{Reader: o.Client, get: edit}}
}

type editingClient struct {
	client.Client
	reader editingReader
}

func (c editingClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	return c.reader.Get(ctx, key, obj, opts...)
}

func (c editingClient) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	err := c.Client.Patch(ctx, obj, patch, opts...)
	c.reader.get(obj)
	return err
}

// only applies an edit to objects of one type.
func only[T client.Object](edit func(T)) func(client.Object) {
	return func(obj client.Object) {
		if typed, ok := obj.(T); ok {
			edit(typed)
		}
	}
}
