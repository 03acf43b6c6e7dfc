package apiserver

import (
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
)

// scaleOwnership converts the managed fields of an object's replicas to those of its Scale, and back.
type scaleOwnership struct {
	*managedfields.ScaleHandler
	manager *managedfields.FieldManager
	live    *unstructured.Unstructured
}

func scaleKind() schema.GroupVersionKind { return autoscalingv1.SchemeGroupVersion.WithKind("Scale") }

func (c *call) newScaleOwnership(kind *resource, old rules.Object, owners []metav1.ManagedFieldsEntry) (*scaleOwnership, error) {
	paths := managedfields.ResourcePathMappings{}
	for _, r := range c.now().versions[kind.traits.Kind.GroupKind()] {
		var path fieldpath.Path
		for i := range r.traits.Replicas {
			path = append(path, fieldpath.PathElement{FieldName: &r.traits.Replicas[i]})
		}
		paths[r.apiVersion] = path
	}
	o := &scaleOwnership{ScaleHandler: managedfields.NewScaleHandler(owners, kind.traits.Kind.GroupVersion(), paths)}
	lent, err := o.ToSubresource()
	if err != nil {
		return nil, err
	}
	if o.live, err = unstructuredScale(kind, old); err != nil {
		return nil, err
	}
	o.live.SetManagedFields(lent)
	scheme, gvk := unstructuredScheme{c.Catalog}, scaleKind()
	o.manager, err = managedfields.NewDefaultFieldManager(managedfields.NewDeducedTypeConverter(), scheme, scheme, scheme, gvk, gvk.GroupVersion(), rules.Scale, nil)
	return o, err
}

func unstructuredScale(kind *resource, obj rules.Object) (*unstructured.Unstructured, error) {
	scale, err := scaleOf(kind, obj)
	if scale == nil {
		return nil, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(scale)
	return &unstructured.Unstructured{Object: content}, err
}

// ownersAfterScale returns the managed fields after an update of the scale.
func (c *call) ownersAfterScale(w *write, owners []metav1.ManagedFieldsEntry) ([]metav1.ManagedFieldsEntry, error) {
	o, err := c.newScaleOwnership(w.kind, w.old, owners)
	if err != nil {
		return nil, err
	}
	next, err := unstructuredScale(w.kind, w.new)
	if err != nil {
		return nil, err
	}
	return o.ToParent(o.manager.UpdateNoErrors(o.live, next, w.manager).(*unstructured.Unstructured).GetManagedFields())
}

// appliedScale returns the Scale that an apply asks for, with its parent's managed fields.
func (c *call) appliedScale(old rules.Object) (*autoscalingv1.Scale, error) {
	if c.kind.traits.Custom {
		return nil, kube.NotModelled("server-side apply in %s, on which a real server can fail", c.req)
	}
	wanted, err := c.configuration()
	if err != nil {
		return nil, err
	}
	owners, err := c.owners(old)
	if err != nil {
		return nil, err
	}
	o, err := c.newScaleOwnership(c.kind, old, owners)
	if err != nil {
		return nil, err
	}
	merged, err := o.manager.Apply(o.live, wanted, c.req.FieldManager, c.req.Force)
	if err != nil {
		return nil, err
	}
	scale, err := contentAs[autoscalingv1.Scale](c, merged.(*unstructured.Unstructured).Object)
	if err != nil {
		return nil, err
	}
	scale.ManagedFields, err = o.ToParent(scale.ManagedFields)
	return scale, err
}
