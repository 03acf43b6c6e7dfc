package builtin

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/applyconfiguration"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	names "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
)

// definitionHooks do not validate the schemas. The server does that when it compiles them.
func definitionHooks(scheme *runtime.Scheme) hooks[apiextensionsv1.CustomResourceDefinition] {
	return hooks[apiextensionsv1.CustomResourceDefinition]{
		defaults: apiextensionsv1.SetObjectDefaults_CustomResourceDefinition, validate: validateDefinition,
		validateStatus: func(crd, _ *apiextensionsv1.CustomResourceDefinition) field.ErrorList {
			var c check
			if stored, err := apihelpers.GetCRDStorageVersion(crd); err == nil && !apihelpers.IsStoredVersion(crd, stored) {
				c.invalid(field.NewPath("status", "storedVersions"), crd.Status.StoredVersions, "must have the storage version "+stored)
			}
			c.storedVersions(crd)
			return c.errs
		},
		types: sync.OnceValue(func() managedfields.TypeConverter { return applyconfiguration.NewTypeConverter(scheme) }),
	}
}

func validateDefinition(crd, old *apiextensionsv1.CustomResourceDefinition) field.ErrorList {
	var c check
	spec, path := &crd.Spec, specPath()
	if old == nil && crd.Name != spec.Names.Plural+"."+spec.Group {
		c.invalid(field.NewPath("metadata", "name"), crd.Name, `must be spec.names.plural+"."+spec.group`)
	}
	if c.required(path.Child("group"), spec.Group != "") && !strings.Contains(spec.Group, ".") {
		c.invalid(path.Child("group"), spec.Group, "should be a domain with at least one dot")
	}
	if state, why := apihelpers.GetAPIApprovalState(crd.Annotations); old == nil && apihelpers.IsProtectedCommunityGroup(spec.Group) &&
		(state == apihelpers.APIApprovalMissing || state == apihelpers.APIApprovalInvalid) {
		c.add(field.Required(field.NewPath("metadata", "annotations").Key(apiextensionsv1.KubeAPIApprovedAnnotation), why))
	}
	c.required(path.Child("names", "plural"), spec.Names.Plural != "")
	c.required(path.Child("names", "kind"), spec.Names.Kind != "")
	oneOf(&c, path.Child("scope"), spec.Scope, apiextensionsv1.ClusterScoped, apiextensionsv1.NamespaceScoped)
	if spec.PreserveUnknownFields {
		c.invalid(path.Child("preserveUnknownFields"), true, "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead")
	}
	for i, v := range spec.Versions {
		c.invalid(path.Child("versions").Index(i).Child("name"), v.Name, names.IsDNS1035Label(v.Name)...)
		if slices.ContainsFunc(spec.Versions[:i], func(o apiextensionsv1.CustomResourceDefinitionVersion) bool { return o.Name == v.Name }) {
			c.invalid(path.Child("versions"), v.Name, "must contain unique version names")
		}
	}
	if old != nil {
		immutable(&c, path.Child("group"), &spec.Group, &old.Spec.Group)
		immutable(&c, path.Child("scope"), &spec.Scope, &old.Spec.Scope)
		immutable(&c, path.Child("names", "plural"), &spec.Names.Plural, &old.Spec.Names.Plural)
		immutable(&c, path.Child("names", "kind"), &spec.Names.Kind, &old.Spec.Names.Kind)
		c.storedVersions(crd)
	}
	return c.errs
}

// storedVersions keeps a version from being dropped while objects may still be stored in it.
func (c *check) storedVersions(crd *apiextensionsv1.CustomResourceDefinition) {
	for i, name := range crd.Status.StoredVersions {
		if !slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == name }) {
			c.invalid(field.NewPath("status", "storedVersions").Index(i), name, "must appear in spec.versions")
		}
	}
}

func apiServiceHooks() hooks[registrationv1.APIService] {
	return hooks[registrationv1.APIService]{
		defaults: registrationv1.SetObjectDefaults_APIService, validate: validateAPIService, types: managedfields.NewDeducedTypeConverter,
	}
}

func validateAPIService(s, _ *registrationv1.APIService) field.ErrorList {
	var c check
	spec, path := &s.Spec, specPath()
	if want := spec.Version + "." + spec.Group; s.Name != want {
		c.invalid(field.NewPath("metadata", "name"), s.Name, `must be spec.version+"."+spec.group: "`+want+`"`)
	}
	if spec.GroupPriorityMinimum <= 0 || spec.GroupPriorityMinimum > 20000 {
		c.invalid(path.Child("groupPriorityMinimum"), spec.GroupPriorityMinimum, "must be positive and less than 20000")
	}
	if spec.VersionPriority <= 0 || spec.VersionPriority > 1000 {
		c.invalid(path.Child("versionPriority"), spec.VersionPriority, "must be positive and less than 1000")
	}
	if spec.Service != nil {
		c.required(path.Child("service", "namespace"), spec.Service.Namespace != "")
		c.required(path.Child("service", "name"), spec.Service.Name != "")
	}
	return c.errs
}
