package certmanager

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Group is cert-manager's API group.
const Group = "cert-manager.io"

var (
	certificateKind   = schema.GroupKind{Group: Group, Kind: "Certificate"}
	issuerKind        = schema.GroupKind{Group: Group, Kind: "Issuer"}
	clusterIssuerKind = schema.GroupKind{Group: Group, Kind: "ClusterIssuer"}
)

// CRDs returns new definitions of Certificate, Issuer and ClusterIssuer. They keep every field, and check none.
func CRDs() []*apiextensionsv1.CustomResourceDefinition {
	return []*apiextensionsv1.CustomResourceDefinition{
		define(certificateKind, apiextensionsv1.NamespaceScoped),
		define(issuerKind, apiextensionsv1.NamespaceScoped),
		define(clusterIssuerKind, apiextensionsv1.ClusterScoped),
	}
}

func define(kind schema.GroupKind, scope apiextensionsv1.ResourceScope) *apiextensionsv1.CustomResourceDefinition {
	singular := strings.ToLower(kind.Kind)
	open := apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	return &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: kube.DefinitionKind.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: singular + "s." + Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: Group, Scope: scope,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, ListKind: kind.Kind + "List", Singular: singular, Plural: singular + "s"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{
					Type: "object", Required: []string{"spec"}, Properties: map[string]apiextensionsv1.JSONSchemaProps{"spec": open, "status": open},
				}},
			}},
		},
	}
}

// Needed reports whether manifests rely on cert-manager: they hold one of its objects, or ask for an injection.
// It is false if they define Certificate themselves, since they then bring their own cert-manager.
func Needed(manifests []*unstructured.Unstructured) bool {
	defines := func(m *unstructured.Unstructured) bool {
		return kube.KeyOf(m) == kube.Key{Kind: kube.DefinitionKind, Name: "certificates." + Group}
	}
	uses := func(m *unstructured.Unstructured) bool {
		return m.GroupVersionKind().Group == Group || wantsInjection(m)
	}
	return slices.ContainsFunc(manifests, uses) && !slices.ContainsFunc(manifests, defines)
}
