package harness_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorate-dev/quorate/harness/internal/engine"
)

var _ = It("Operators with the same types each keep their own defaulting functions", func() {
	defaultingTo := func(name string) func(*runtime.Scheme) error {
		return func(s *runtime.Scheme) error {
			s.AddTypeDefaultingFunc(&corev1.ConfigMap{}, func(obj any) { obj.(*corev1.ConfigMap).Name = name })
			return nil
		}
	}
	schemeOf := func(addToScheme func(*runtime.Scheme) error) *runtime.Scheme {
		op := twins
		op.AddToScheme = addToScheme
		registry, err := engine.NewRegistry(op)
		Expect(err).NotTo(HaveOccurred())
		subject, err := registry.Subject("")
		Expect(err).NotTo(HaveOccurred())
		return subject.Loaded.Scheme
	}
	for _, name := range []string{"a", "b"} {
		addToScheme, defaulted := defaultingTo(name), &corev1.ConfigMap{}
		scheme := schemeOf(addToScheme)
		scheme.Default(defaulted)
		Expect(defaulted.Name).To(Equal(name))
	}
})
