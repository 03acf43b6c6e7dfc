package apiserver

import (
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (c *call) update() (res kube.Response, err error) {
	obj, err := c.body()
	if err != nil {
		return res, err
	}
	old, err := c.current()
	if err != nil {
		return res, err
	}
	if old == nil && !c.kind.traits.CreateOnUpdate {
		return res, c.notFound()
	}
	if err := c.checkUID(obj.GetUID(), old); err != nil {
		return res, err
	}
	if old == nil {
		return c.insert(obj)
	}
	return c.replace(obj, old)
}

// checkUID refuses an update whose body has a different UID from the stored object.
func (c *call) checkUID(uid types.UID, old rules.Object) error {
	var actual types.UID
	if old != nil {
		actual = old.GetUID()
	}
	if uid == "" || uid == actual {
		return nil
	}
	return c.conflict("StorageError: invalid object, Code: 4, Key: %s, ResourceVersion: 0, AdditionalErrorMsg: Precondition failed: UID in precondition: %s, UID in object meta: %s", c.key, uid, actual)
}

// replace validates and stores the result of an update or a patch.
func (c *call) replace(obj, old rules.Object) (res kube.Response, err error) {
	if err := c.track(obj, old); err != nil {
		return res, err
	}
	if obj, err = c.mutate(obj, old); err != nil {
		return res, err
	}
	if err := c.preventEscalation(obj, old); err != nil {
		return res, err
	}
	if err := c.checkVersion(obj, old); err != nil {
		return res, err
	}
	obj.SetGeneration(old.GetGeneration())
	if err := c.prepareAndValidate(obj, old); err != nil {
		return res, err
	}
	if grace := old.GetDeletionGracePeriodSeconds(); old.GetDeletionTimestamp() != nil && (grace == nil || *grace == 0) && !hasFinalizers(obj) {
		return c.finish(obj)
	}
	res.Object, err = c.commit(obj)
	return res, err
}

// finish removes an object whose last finalizer an update has removed. The caller gets the updated object, but
// watchers see only the deletion.
func (c *call) finish(obj rules.Object) (res kube.Response, err error) {
	if obj, err = c.kind.stored.Import(obj); err != nil {
		return res, err
	}
	if res.Object, err = c.kind.stored.Publish(obj, nil, nil); err == nil {
		c.remove()
	}
	return res, err
}

// hasFinalizers reports whether finalizers keep an object from being removed.
func hasFinalizers(obj rules.Object) bool {
	ns, ok := obj.(*corev1.Namespace)
	return len(obj.GetFinalizers()) > 0 || ok && len(ns.Spec.Finalizers) > 0
}

func (c *call) checkVersion(obj, old rules.Object) error {
	given := obj.GetResourceVersion()
	switch {
	case given == old.GetResourceVersion():
		return nil
	case given != "" && given != "0":
		if _, err := strconv.ParseUint(given, 10, 64); err != nil {
			return fmt.Errorf("reading the resourceVersion: %w", err)
		}
		return c.modified()
	case c.kind.traits.NeedsVersion:
		return apierrors.NewInvalid(schema.GroupKind{Group: c.key.Kind.Group, Kind: c.kind.traits.Plural}, c.key.Name, field.ErrorList{
			field.Invalid(field.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update"),
		})
	}
	obj.SetResourceVersion(old.GetResourceVersion())
	return nil
}
