package kube

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// DefinitionKind is the kind of CRDs.
var DefinitionKind = schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}

// DefinedBy returns the kind that a CRD defines, at its storage version.
func DefinedBy(crd *apiextensionsv1.CustomResourceDefinition) schema.GroupVersionKind {
	kind := schema.GroupVersionKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
	for i := range crd.Spec.Versions {
		if crd.Spec.Versions[i].Storage {
			kind.Version = crd.Spec.Versions[i].Name
		}
	}
	return kind
}
