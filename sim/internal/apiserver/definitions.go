package apiserver

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/apiserver/custom"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/rules"
	"github.com/quorate-dev/quorate/sim/internal/apiserver/shape"
	"github.com/quorate-dev/quorate/sim/kube"
)

// redefinition is the effect that a write to a CRD will have. It is computed before anything is committed.
type redefinition struct {
	kinds     *kindSet
	instances []instance
}

// instance is a custom resource converted for a changed CRD. view is set only if readers will see a difference.
type instance struct {
	key    kube.Key
	stored rules.Object
	view   client.Object
}

// installed returns one of the CRDs that a server starts with, as it is stored.
func installed(given *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinition {
	crd := given.DeepCopy()
	crd.SetGroupVersionKind(kube.DefinitionKind.WithVersion("v1"))
	crd.UID, crd.ResourceVersion, crd.Generation = types.UID("installed-"+crd.Name), "1", 1
	crd.Status = apiextensionsv1.CustomResourceDefinitionStatus{}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
	establish(crd, metav1.Time{})
	// Servers share it, so it must need no rounding later.
	shape.Round(reflect.ValueOf(crd).Elem())
	return crd
}

// establish gives a CRD the status that a real server's controllers would a moment later.
func establish(crd *apiextensionsv1.CustomResourceDefinition, now metav1.Time) {
	status := &crd.Status
	if stored := kube.DefinedBy(crd).Version; !slices.Contains(status.StoredVersions, stored) {
		status.StoredVersions = append(slices.Clip(status.StoredVersions), stored)
	}
	if status.AcceptedNames = crd.Spec.Names; len(status.Conditions) == 0 {
		const yes = apiextensionsv1.ConditionTrue
		status.Conditions = []apiextensionsv1.CustomResourceDefinitionCondition{
			{Type: apiextensionsv1.NamesAccepted, Status: yes, LastTransitionTime: now, Reason: "NoConflicts", Message: "no conflicts found"},
			{Type: apiextensionsv1.Established, Status: yes, LastTransitionTime: now, Reason: "InitialNamesAccepted", Message: "the initial names have been accepted"},
		}
	}
}

// define prepares a write to a CRD. It does nothing for other kinds.
func (c *call) define(obj, old rules.Object) error {
	crd, ok := obj.(*apiextensionsv1.CustomResourceDefinition)
	if !ok || old != nil && old.GetGeneration() == crd.Generation {
		return nil
	}
	kinds, err := c.compile(crd)
	if err != nil {
		return c.invalid(field.ErrorList{field.Invalid(field.NewPath("spec", "versions"), field.OmitValueType{}, err.Error())})
	}
	if old == nil && c.stored() != nil {
		// The create is about to fail, because the name is taken.
		return nil
	}
	kind, before := kube.DefinedBy(crd).GroupKind(), c.now()
	if old == nil && slices.ContainsFunc(before.ordered, func(t *rules.Traits) bool {
		return t.Kind.Group == kind.Group && (t.Kind.Kind == kind.Kind || t.Plural == crd.Spec.Names.Plural)
	}) {
		return kube.NotModelled("CRD %s, whose kind or plural is taken in its group", crd.Name)
	}
	establish(crd, shape.Stamp(c.Now()))
	next := &redefinition{kinds: before.replacing(kind, kinds)}
	for _, view := range c.store.List(kind, "", nil) {
		key := kube.KeyOf(view)
		migrated, err := reread(c.customResources[key], before.storage[kind], next.kinds.storage[kind])
		if err != nil {
			return err
		}
		migrated.key = key
		next.instances = append(next.instances, migrated)
	}
	c.redefined = next
	return nil
}

func (c *Catalog) compile(crd *apiextensionsv1.CustomResourceDefinition) ([]rules.Kind, error) {
	// A webhook's address and certificate differ from run to run, and play no part here.
	spec := crd.Spec
	spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: spec.Conversion.Strategy}
	data, err := json.Marshal(&spec)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(data)
	if kinds, ok := c.compiled.Load(sum); ok {
		return kinds.([]rules.Kind), nil
	}
	kinds, err := custom.Kinds(crd, c.scheme, &c.decoder, c.converter.Load)
	if err == nil {
		c.compiled.Store(sum, kinds)
	}
	return kinds, err
}

func reread(old rules.Object, from, to *resource) (out instance, err error) {
	out.stored, err = custom.Reread(old, to.Kind)
	if err == nil && (from.apiVersion != to.apiVersion || !to.SameContent(out.stored, old, true)) {
		out.view, err = to.Publish(out.stored, nil, nil)
	}
	return out, err
}

// migrate commits the instances that now read differently. A real server has its watchers list again instead.
func (c *call) migrate(instances []instance) {
	for _, in := range instances {
		if c.customResources[in.key] = in.stored; in.view != nil {
			revision := strconv.FormatUint(c.revision+1, 10)
			in.stored.SetResourceVersion(revision)
			in.view.SetResourceVersion(revision)
			req := &kube.Request{Origin: kube.Origin{Actor: serverActor}, Verb: kube.Update}
			(&call{Server: c.Server, req: req, key: in.key}).put(in.view)
		}
	}
}

// terminating marks a shallow copy of a CRD as deleted. Its finalizer stays until its instances have gone.
func (c *call) terminating(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinition {
	now := shape.Stamp(c.Now())
	if crd.DeletionTimestamp = &now; !slices.Contains(crd.Finalizers, apiextensionsv1.CustomResourceCleanupFinalizer) {
		crd.Finalizers = append(slices.Clip(crd.Finalizers), apiextensionsv1.CustomResourceCleanupFinalizer)
	}
	crd.Status.Conditions = append(slices.Clip(crd.Status.Conditions), apiextensionsv1.CustomResourceDefinitionCondition{
		Type: apiextensionsv1.Terminating, Status: apiextensionsv1.ConditionTrue, LastTransitionTime: now,
		Reason: "InstanceDeletionInProgress", Message: "CustomResource deletion is in progress",
	})
	return crd
}

// admitToDefinition refuses new instances of a CRD that is being deleted.
func (c *call) admitToDefinition() error {
	if !c.kind.traits.Custom {
		return nil
	}
	resource := c.kind.traits.Resource()
	if crd := c.store.Get(kube.Key{Kind: kube.DefinitionKind, Name: resource.String()}); crd != nil && crd.GetDeletionTimestamp() != nil {
		return apierrors.NewForbidden(resource, c.key.Name, errors.New("create not allowed while custom resource definition is terminating"))
	}
	return nil
}

// undefine stops serving the kind of a CRD that is being removed. Instances remain only if someone removed the CRD's
// finalizer. A real server then hides them, and this one deletes them.
func (c *call) undefine() {
	crd, ok := c.store.Get(c.key).(*apiextensionsv1.CustomResourceDefinition)
	if !ok {
		return
	}
	kind := kube.DefinedBy(crd).GroupKind()
	for _, obj := range c.store.List(kind, "", nil) {
		req := &kube.Request{Origin: kube.Origin{Actor: serverActor}, Verb: kube.Delete}
		(&call{Server: c.Server, req: req, key: kube.KeyOf(obj)}).remove()
	}
	c.latest.Store(c.now().replacing(kind, nil))
}
