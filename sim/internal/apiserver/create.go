package apiserver

import (
	"cmp"
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (c *call) strict() bool { return c.req.FieldValidation == metav1.FieldValidationStrict }

// body decodes the body of a create or update.
func (c *call) body() (rules.Object, error) {
	obj, err := c.kind.Decode(c.req.Object, c.strict())
	if err != nil {
		if isStatusError(err) {
			return nil, err
		}
		kind := c.req.Kind
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %s: %v", kind.Kind, kind.Version, kind.Kind, err))
	}
	return obj, c.checkAddress(obj)
}

// checkAddress checks that an object has the kind, namespace and name that the request gives.
func (c *call) checkAddress(obj rules.Object) error {
	m, header := rules.Meta(obj), obj.GetObjectKind().(*metav1.TypeMeta)
	switch {
	case header.APIVersion != c.kind.apiVersion || header.Kind != c.key.Kind.Kind:
		return apierrors.NewBadRequest(fmt.Sprintf("the kind in the data (%s, %s) does not match the expected kind (%s, %s)",
			header.APIVersion, header.Kind, c.kind.apiVersion, c.key.Kind.Kind))
	case c.kind.traits.Namespaced && m.Namespace != "" && m.Namespace != c.key.Namespace:
		return apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	case m.Name != c.key.Name && c.req.Verb != kube.Create:
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", m.Name, c.key.Name))
	}
	m.Namespace = c.key.Namespace
	return nil
}

func (c *call) create() (kube.Response, error) {
	obj, err := c.body()
	if err != nil {
		return kube.Response{}, err
	}
	if c.req.Restore {
		return c.restore(obj)
	}
	return c.insert(obj)
}

// restore stores an object as it is, filling in only what every object has.
func (c *call) restore(obj rules.Object) (res kube.Response, err error) {
	m := rules.Meta(obj)
	if c.key.Name = m.Name; m.Name == "" {
		return res, apierrors.NewBadRequest("an object to restore needs a name")
	}
	if c.stored() != nil {
		return res, apierrors.NewAlreadyExists(c.kind.traits.Resource(), m.Name)
	}
	if m.UID == "" {
		m.UID = c.newUID()
	}
	c.restored[m.UID] = true
	if m.CreationTimestamp.IsZero() {
		m.CreationTimestamp = shape.Stamp(c.Now())
	}
	if m.Generation == 0 && c.kind.traits.HasGeneration {
		m.Generation = 1
	}
	m.ManagedFields = nil
	normalizeMeta(m, nil)
	if err := c.define(obj, nil); err != nil {
		return res, err
	}
	res.Object, err = c.commit(obj)
	res.Created = true
	return res, err
}

// insert makes a new object, for a create or for an update or apply that finds none.
func (c *call) insert(obj rules.Object) (res kube.Response, err error) {
	if c.subresource != "" {
		return res, kube.NotModelled("%s of a missing object, which a real server would half create", c.req)
	}
	c.key.Name = obj.GetName()
	c.clearSystemFields(rules.Meta(obj))
	if err := c.track(obj, nil); err != nil {
		return res, err
	}
	if err := c.admitToNamespace(cmp.Or(c.key.Name, obj.GetGenerateName())); err != nil {
		return res, err
	}
	if err := c.admitToDefinition(); err != nil {
		return res, err
	}
	if obj, err = c.mutate(obj, nil); err != nil {
		return res, err
	}
	if err := c.preventEscalation(obj, nil); err != nil {
		return res, err
	}
	m := rules.Meta(obj)
	c.clearSystemFields(m)
	if c.key.Name = m.Name; m.Name == "" && m.GenerateName != "" {
		c.generateName(m.GenerateName)
	}
	m.Name, m.UID, m.CreationTimestamp = c.key.Name, c.newUID(), shape.Stamp(c.Now())
	if err := c.prepareAndValidate(obj, nil); err != nil {
		return res, err
	}
	if m.ResourceVersion != "" && m.ResourceVersion != "0" && c.req.Verb == kube.Create && !c.dryRun {
		return res, errors.New("resourceVersion should not be set on objects to be created")
	}
	if old := c.stored(); old != nil {
		exists := apierrors.NewAlreadyExists(c.kind.traits.Resource(), m.Name)
		if old.GetDeletionTimestamp() != nil {
			exists.ErrStatus.Message = "object is being deleted: " + exists.ErrStatus.Message
		}
		return res, exists
	}
	res.Object, err = c.commit(obj)
	res.Created = true
	return res, err
}

// clearSystemFields lets an update or apply create an object that is already being deleted, as a real server does.
func (c *call) clearSystemFields(m *metav1.ObjectMeta) {
	m.UID, m.CreationTimestamp = "", metav1.Time{}
	if c.req.Verb == kube.Create {
		m.DeletionTimestamp, m.DeletionGracePeriodSeconds = nil, nil
	}
}

// prepareAndValidate does everything between mutating admission and storage: defaults, validation, validating admission and quotas.
func (c *call) prepareAndValidate(obj, old rules.Object) error {
	if err := c.kind.Prepare(obj, old, c.strategy(), c); err != nil {
		return err
	}
	m := rules.Meta(obj)
	var before *metav1.ObjectMeta
	if old != nil {
		before = rules.Meta(old)
		m.UID, m.CreationTimestamp = cmp.Or(m.UID, before.UID), before.CreationTimestamp
		m.DeletionTimestamp = cmp.Or(before.DeletionTimestamp, m.DeletionTimestamp)
		m.DeletionGracePeriodSeconds = cmp.Or(m.DeletionGracePeriodSeconds, before.DeletionGracePeriodSeconds)
	}
	normalizeMeta(m, before)
	errs := c.kind.Validate(obj, old, c.strategy())
	// A real server validates the metadata of a new PodDisruptionBudget only if the rest is valid.
	if len(errs) == 0 || old != nil || c.key.Kind != kube.BudgetKind {
		errs = append(errs, c.validateMeta(m, before)...)
	}
	if len(errs) > 0 {
		return c.invalid(errs)
	}
	if c.subresource != "" {
		return c.callWebhooks(operationOn(old), obj, old, false)
	}
	if err := c.authorizeCreation(old); err != nil {
		return err
	}
	if err := c.define(obj, old); err != nil {
		return err
	}
	if err := c.kind.AdmitValidating(obj, old, c); err != nil {
		return err
	}
	if err := c.callWebhooks(operationOn(old), obj, old, false); err != nil {
		return err
	}
	return c.chargeQuotas(obj, old)
}

// strategy is the subresource whose rules apply. Scaling is a plain update.
func (c *call) strategy() string {
	if c.subresource == rules.Scale {
		return ""
	}
	return c.subresource
}

func operationOn(old rules.Object) admissionv1.Operation {
	if old == nil {
		return admissionv1.Create
	}
	return admissionv1.Update
}

// admitToNamespace models the admission plugin NamespaceLifecycle.
func (c *call) admitToNamespace(object string) error {
	name := c.key.Namespace
	if name == "" {
		return nil
	}
	ns := c.store.Get(kube.Key{Kind: kube.NamespaceKind, Name: name})
	if ns == nil {
		return apierrors.NewNotFound(corev1.Resource("namespaces"), name)
	}
	if ns.GetDeletionTimestamp() == nil {
		return nil
	}
	err := apierrors.NewForbidden(c.kind.traits.Resource(), object,
		fmt.Errorf("unable to create new content in namespace %s because it is being terminated", name))
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{
		Type: corev1.NamespaceTerminatingCause, Message: "namespace " + name + " is being terminated", Field: "metadata.namespace",
	}}
	return err
}
