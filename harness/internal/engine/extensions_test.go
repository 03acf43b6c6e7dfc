package engine_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/reports/trace"
)

var _ = Describe("What extends the API server", func() {
	DescribeTable("is named in the result if it is only stored", func(object, note string) {
		p := play(onConfigMaps(mirror), base+"    - "+object+"\n")
		Expect(p.Result.Verdict).To(Equal(trace.Pass))
		Expect(p.Result.Notes).To(ContainElement(ContainSubstring(note)))
	},
		Entry("a webhook", "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: inject}}",
			"not called (first met at MutatingWebhookConfiguration inject)"),
		Entry("a policy", "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: deny}}",
			"not enforced (first met at ValidatingAdmissionPolicyBinding deny)"),
		Entry("an aggregated API", `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.a.test},
        spec: {group: a.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: app, name: a}}}`,
			"nothing serves its API (first met at APIService v1.a.test)"),
	)

	It("serves a running operator the kind that a step defines", func() {
		op := onConfigMaps(func(ctx context.Context, c client.Client, cm *corev1.ConfigMap) error {
			note := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "a.test/v1", "kind": "Note"}}
			note.SetNamespace(cm.Namespace)
			note.SetName(cm.Name)
			return client.IgnoreAlreadyExists(c.Create(ctx, note))
		})
		p := play(op, base+`steps:
  - at: 10s
    apply:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: notes.a.test}
      spec:
        group: a.test
        scope: Namespaced
        names: {kind: Note, plural: notes}
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  - at: 20s
    patch: {kind: ConfigMap, namespace: app, name: a, merge: {data: {v: "1"}}}
expect:
  - atEnd: {kind: Note, cel: size(objects) == 1}
`)
		Expect(p.Result.Verdict).To(Equal(trace.Pass), "%+v", p.Result)
	})
})
