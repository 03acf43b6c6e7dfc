package apiserver

import (
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Frozen returns a read-only server that holds the given objects unchanged. It serves the built-in kinds and those of
// the given CRDs.
func Frozen(cat *Catalog, clock kube.Clock, definitions []*apiextensionsv1.CustomResourceDefinition, objects []client.Object) (*Server, error) {
	s := &Server{Catalog: cat.fork(), Clock: clock}
	for _, crd := range cat.installed {
		s.latest.Store(s.now().replacing(kube.DefinedBy(crd).GroupKind(), nil))
	}
	for _, obj := range objects {
		s.store.Put(kube.KeyOf(obj), obj)
		s.revision = max(s.revision, kube.RevisionOf(obj))
	}
	for _, crd := range definitions {
		crd = crd.DeepCopy()
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
		kind := kube.DefinedBy(crd)
		if crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter {
			// No webhook runs any more, so only the version that the objects have can be served.
			crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return !v.Storage })
		}
		kinds, err := s.compile(crd)
		if err != nil {
			return nil, fmt.Errorf("serving %s: %w", kind.Kind, err)
		}
		s.latest.Store(s.now().replacing(kind.GroupKind(), kinds))
	}
	return s, nil
}
