package apiserver

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/kube"
)

// apply is server-side apply.
func (c *call) apply() (res kube.Response, err error) {
	old, err := c.current()
	if err != nil {
		return res, err
	}
	if old == nil && c.subresource != "" && !c.kind.traits.CreateOnUpdate {
		return res, c.notFound()
	}
	obj, err := c.applied(old)
	if err != nil {
		return res, err
	}
	if old == nil && obj.GetUID() != "" {
		return res, c.conflict("uid mismatch: the provided object specified uid %s, and no existing object was found", obj.GetUID())
	}
	if c.kind.traits.Custom && c.subresource == "" && hasEmptyCollection(rules.Meta(obj)) {
		c.DefaultedOnRead()
	}
	if err := c.checkAddress(obj); err != nil {
		return res, err
	}
	if old == nil {
		return c.insert(obj)
	}
	return c.replace(obj, old)
}

func hasEmptyCollection(m *metav1.ObjectMeta) bool {
	return m.Labels != nil && len(m.Labels) == 0 || m.Annotations != nil && len(m.Annotations) == 0 ||
		m.Finalizers != nil && len(m.Finalizers) == 0 || m.OwnerReferences != nil && len(m.OwnerReferences) == 0
}

// configuration parses the body of an apply, which is nearly always JSON.
func (c *call) configuration() (*unstructured.Unstructured, error) {
	wanted := &unstructured.Unstructured{}
	if kjson.Unmarshal(c.req.Patch, &wanted.Object) == nil {
		return wanted, nil
	}
	data, err := yaml.YAMLToJSON(c.req.Patch)
	if err == nil {
		err = kjson.Unmarshal(data, &wanted.Object)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("error decoding YAML: %v", err))
	}
	return wanted, nil
}

func (c *call) applied(old rules.Object) (rules.Object, error) {
	wanted, err := c.configuration()
	if err != nil {
		return nil, err
	}
	live, err := toUnstructured(c.kind, old)
	if err != nil {
		return nil, err
	}
	owners, err := c.owners(old)
	if err != nil {
		return nil, err
	}
	live.SetManagedFields(owners)
	manager, err := c.fieldManager(c.kind, c.subresource)
	if err != nil {
		return nil, err
	}
	merged, err := manager.Apply(live, wanted, c.req.FieldManager, c.req.Force)
	if err != nil {
		return nil, err
	}
	obj, err := c.kind.DecodeApplied(merged.(*unstructured.Unstructured))
	if err != nil {
		return nil, fmt.Errorf("failed to convert new object to proper version: %w", err)
	}
	obj.SetManagedFields(restamp(obj.GetManagedFields(), owners, c.Now()))
	return obj, nil
}
