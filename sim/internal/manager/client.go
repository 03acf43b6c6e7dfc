package manager

import (
	"context"
	"errors"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/quorate-dev/quorate/sim/internal/informer"
	"github.com/quorate-dev/quorate/sim/kube"
)

// liveClient is a client.Client whose every call reaches the server, with no
// HTTP and no JSON in between.
type liveClient struct{ p *process }

var _ client.Client = (*liveClient)(nil)

func (c *liveClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	var options client.GetOptions
	raw := options.ApplyOptions(opts).Raw
	req := &kube.Request{Verb: kube.Get, Namespace: key.Namespace, Name: key.Name, Cached: raw != nil && raw.ResourceVersion == "0"}
	return c.exchange(ctx, req, obj, obj)
}

func (c *liveClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	var options client.ListOptions
	req := &kube.Request{Verb: kube.List}
	if err := c.setListOptions(req, options.ApplyOptions(opts)); err != nil {
		return err
	}
	shape, response, err := c.send(ctx, req, list)
	if err != nil {
		return err
	}
	list.SetResourceVersion(strconv.FormatUint(response.Revision, 10))
	list.SetContinue(response.Continue)
	if informer.CopyItems(list, response.Items, schema.GroupVersionKind{}) {
		return nil
	}
	items := make([]runtime.Object, len(response.Items))
	for i, stored := range response.Items {
		if items[i], err = shape.Decode(c.p.catalog(), stored); err != nil {
			return err
		}
	}
	return meta.SetList(list, items)
}

func (c *liveClient) setListOptions(req *kube.Request, o *client.ListOptions) (err error) {
	req.Namespace, req.Labels, req.Fields, req.Limit, req.Continue = o.Namespace, o.LabelSelector, o.FieldSelector, o.Limit, o.Continue
	if req.Labels != nil {
		// labels.Nothing is sent as an empty string, which matches everything.
		if _, selectable := req.Labels.Requirements(); !selectable {
			req.Labels = nil
		}
	}
	if o.Raw == nil {
		return nil
	}
	if o.Raw.ResourceVersionMatch == metav1.ResourceVersionMatchExact {
		return c.p.unmodelled(kube.NotModelled("a list at an exact resourceVersion"))
	}
	req.Cached = o.Raw.ResourceVersion == "0"
	if o.LabelSelector == nil {
		req.Labels, err = labels.Parse(o.Raw.LabelSelector)
	}
	if o.FieldSelector == nil && err == nil {
		req.Fields, err = fields.ParseSelector(o.Raw.FieldSelector)
	}
	return err
}

func (c *liveClient) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	var options client.CreateOptions
	return c.create(ctx, "", obj, obj, options.ApplyOptions(opts))
}

func (c *liveClient) create(ctx context.Context, subresource string, obj, body client.Object, options *client.CreateOptions) error {
	if informer.FormOf(obj) == informer.Metadata {
		return errors.New("cannot create using only metadata")
	}
	o := options.AsCreateOptions()
	req := writeRequest(kube.Create, subresource, obj, o.DryRun, o.FieldManager, o.FieldValidation)
	req.Object = body.DeepCopyObject().(client.Object)
	return c.exchange(ctx, req, obj, body)
}

func (c *liveClient) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	var options client.UpdateOptions
	return c.update(ctx, "", obj, obj, options.ApplyOptions(opts))
}

func (c *liveClient) update(ctx context.Context, subresource string, obj, body client.Object, options *client.UpdateOptions) error {
	if informer.FormOf(obj) == informer.Metadata {
		return errors.New("cannot update using only metadata -- did you mean to patch?")
	}
	o := options.AsUpdateOptions()
	req := writeRequest(kube.Update, subresource, obj, o.DryRun, o.FieldManager, o.FieldValidation)
	req.Object = body.DeepCopyObject().(client.Object)
	return c.exchange(ctx, req, obj, body)
}

func (c *liveClient) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	var options client.PatchOptions
	return c.patch(ctx, "", obj, obj, patch, options.ApplyOptions(opts).AsPatchOptions())
}

func (c *liveClient) patch(ctx context.Context, subresource string, obj, body client.Object, patch client.Patch, o *metav1.PatchOptions) (err error) {
	req := writeRequest(kube.Patch, subresource, obj, o.DryRun, o.FieldManager, o.FieldValidation)
	req.PatchType, req.Force = patch.Type(), o.Force != nil && *o.Force
	if req.Patch, err = patch.Data(body); err != nil {
		return err
	}
	return c.exchange(ctx, req, obj, body)
}

func (c *liveClient) Apply(ctx context.Context, obj runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	var options client.ApplyOptions
	return c.apply(ctx, "", obj, obj, options.ApplyOptions(opts))
}

func (c *liveClient) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	var options client.DeleteOptions
	o := options.ApplyOptions(opts).AsDeleteOptions()
	req := writeRequest(kube.Delete, "", obj, o.DryRun, "", "")
	req.Delete = *o.DeepCopy()
	_, _, err := c.send(ctx, req, obj)
	return err
}

func (c *liveClient) DeleteAllOf(ctx context.Context, obj client.Object, opts ...client.DeleteAllOfOption) error {
	var options client.DeleteAllOfOptions
	o := options.ApplyOptions(opts).AsDeleteOptions()
	req := &kube.Request{Verb: kube.DeleteCollection, Delete: *o.DeepCopy(), DryRun: len(o.DryRun) > 0}
	if err := c.setListOptions(req, &options.ListOptions); err != nil {
		return err
	}
	_, _, err := c.send(ctx, req, obj)
	return err
}

func (c *liveClient) Status() client.SubResourceWriter { return c.SubResource("status") }

func (c *liveClient) SubResource(name string) client.SubResourceClient {
	return subresourceClient{c, name}
}

func (c *liveClient) Scheme() *runtime.Scheme     { return c.p.catalog().Scheme() }
func (c *liveClient) RESTMapper() meta.RESTMapper { return c.p.catalog().Mapper() }

func (c *liveClient) GroupVersionKindFor(obj runtime.Object) (schema.GroupVersionKind, error) {
	return apiutil.GVKForObject(obj, c.Scheme())
}

func (c *liveClient) IsObjectNamespaced(obj runtime.Object) (bool, error) {
	return apiutil.IsObjectNamespaced(obj, c.Scheme(), c.RESTMapper())
}
