package sim

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/conversion"
)

// withConversion sets webhook conversion on the CRDs whose Go types include a conversion.Hub. controller-gen leaves
// that setting to a kustomize patch, and without it the fields in which the versions differ would be dropped.
func withConversion(scheme *runtime.Scheme, crds []*apiextensionsv1.CustomResourceDefinition) []*apiextensionsv1.CustomResourceDefinition {
	crds = slices.Clone(crds)
	for i, crd := range crds {
		isHub := func(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
			obj, _ := scheme.New(schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind})
			_, ok := obj.(conversion.Hub)
			return ok
		}
		if crd.Spec.Conversion != nil || len(crd.Spec.Versions) < 2 || !slices.ContainsFunc(crd.Spec.Versions, isHub) {
			continue
		}
		crds[i] = crd.DeepCopy()
		crds[i].Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
			Strategy: apiextensionsv1.WebhookConverter,
			Webhook: &apiextensionsv1.WebhookConversion{
				ConversionReviewVersions: []string{"v1"},
				ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: new("https://operator.invalid/convert")},
			},
		}
	}
	return crds
}
