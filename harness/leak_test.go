package harness_test

import (
	"context"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/explore"
	"github.com/quorate-dev/quorate/harness/scenario"
)

const databaseCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: databases.example.test}
spec:
  group: example.test
  scope: Namespaced
  names: {kind: Database, plural: databases}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {image: {type: string}, login: {type: string}, encoded: {type: string}}}
`

var _ = It("The fuzzer keeps a Secret that the operator copied into a spec out of the scenarios that it may save", func(ctx context.Context) {
	const password, encoded = "correct-horse", "Y29ycmVjdC1ob3JzZQ=="
	op := onConfigMaps("copies", func(ctx context.Context, c client.Client, req ctrl.Request) error {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, Name: req.Name}, StringData: map[string]string{"user": "postgres", "key": password}}
		if err := client.IgnoreAlreadyExists(c.Create(ctx, secret)); err != nil {
			return err
		}
		db := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "example.test/v1", "kind": "Database", "metadata": map[string]any{"namespace": "app", "name": "db"},
		}}
		return c.Patch(ctx, db, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"login": "me:`+password+`", "encoded": "`+encoded+`"}}`)))
	})
	op.CRDFS = fstest.MapFS{"crd.yaml": {Data: []byte(databaseCRD)}}
	registry, err := engine.NewRegistry(op)
	Expect(err).NotTo(HaveOccurred())
	subject, bases, err := explore.Bases(registry, "", []string{scenarioFile(oneConfigMap + `  - at: 0s
    apply: {apiVersion: example.test/v1, kind: Database, metadata: {name: db, namespace: app}, spec: {image: "postgres:1"}}
`)})
	Expect(err).NotTo(HaveOccurred())
	plan, err := explore.Fuzz(ctx, subject, bases, 1)
	Expect(err).NotTo(HaveOccurred())

	patchesImage := false
	for run := range 1000 {
		drawn, err := plan.Case(run)
		Expect(err).NotTo(HaveOccurred())
		Expect(scenario.Marshal(drawn.Scenario)).NotTo(Or(ContainSubstring(password), ContainSubstring(encoded)))
		for _, step := range drawn.Scenario.Steps {
			if step.Patch != nil {
				image, _, _ := unstructured.NestedString(step.Patch.Merge, "spec", "image")
				patchesImage = patchesImage || image != ""
			}
		}
	}
	Expect(patchesImage).To(BeTrue(), "the image is also a Secret's value, but the scenario shows it anyway")
})
