package engine_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim"
)

var _ = It("compiles one catalog for operators with the same types, and another for an operator with more", func() {
	catalogOf := func(op plugin.Operator) *sim.Catalog {
		registry, err := engine.NewRegistry(op)
		Expect(err).NotTo(HaveOccurred())
		subject, err := registry.Subject(op.Name)
		Expect(err).NotTo(HaveOccurred())
		return subject.Loaded.Catalog
	}
	first, other := catalogOf(onConfigMaps(mirror)), onConfigMaps(mirror)
	Expect(catalogOf(other)).To(BeIdenticalTo(first))

	other.AddToScheme = func(s *runtime.Scheme) error {
		s.AddKnownTypeWithName(schema.GroupVersionKind{Group: "example.test", Version: "v1", Kind: "Extra"}, &corev1.Secret{})
		return nil
	}
	Expect(catalogOf(other)).NotTo(BeIdenticalTo(first))
})
