package vary_test

import (
	"math/rand/v2"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/quorate-dev/quorate/harness/internal/vary"
)

func TestVary(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Varying a spec")
}

const (
	schemaText = `
type: object
required: [replicas]
properties:
  replicas: {type: integer, minimum: 1, maximum: 4}
  mode: {type: string, enum: [Fast, Safe]}
  paused: {type: boolean}
  storage: {type: string, pattern: "^[0-9]+Gi$"}
  secretName: {type: string}
  selector: {type: object, additionalProperties: {type: string}}
  backup: {type: object, required: [keep], properties: {keep: {type: integer, minimum: 5}, fast: {type: boolean}}}
  groups: {type: array, items: {type: object, required: [name], properties: {name: {type: string}}}}
  template: {type: object, x-kubernetes-preserve-unknown-fields: true}`
	sampleText = `{replicas: 3, mode: Safe, storage: 1Gi, secretName: login, selector: {app: db}, groups: [{name: a}],
  template: {containers: [{name: db, image: "db:v1"}]}}`
)

var _ = It("keeps a spec within its schema, reaches each sort of field, and leaves references alone", func() {
	var (
		schema   apiextensionsv1.JSONSchemaProps
		internal apiextensions.JSONSchemaProps
		sample   map[string]any
	)
	Expect(yaml.Unmarshal([]byte(schemaText), &schema)).To(Succeed())
	Expect(yaml.Unmarshal([]byte("# YAML\n"+sampleText), &sample)).To(Succeed())
	Expect(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&schema, &internal, nil)).To(Succeed())
	validator, _, err := validation.NewSchemaValidator(&internal)
	Expect(err).NotTo(HaveOccurred())

	var specs []map[string]any
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		spec := runtime.DeepCopyJSON(sample)
		Expect(vary.Spec(r, spec, &schema)).To(BeTrue())
		Expect(spec).NotTo(Equal(sample))
		Expect(validator.Validate(spec).Errors).To(BeEmpty())
		for _, name := range []string{"secretName", "selector"} {
			Expect(spec[name]).To(Or(BeNil(), Equal(sample[name])))
		}
		specs = append(specs, spec)
	}
	each := vary.Each(r, sample, &schema)
	Expect(each).To(And(HaveLen(len(vary.Each(r, sample, &schema))), Not(ContainElement(sample)), ContainElements(
		HaveKeyWithValue("mode", "Fast"), Not(HaveKey("mode")), Not(HaveKey("storage")), HaveKey("paused"), HaveKey("backup"), HaveKeyWithValue("groups", HaveLen(2)))))
	Expect(specs).To(ContainElements(
		HaveKeyWithValue("replicas", int64(1)), HaveKeyWithValue("replicas", int64(4)), HaveKeyWithValue("mode", "Fast"), HaveKeyWithValue("paused", true),
		HaveKeyWithValue("backup", HaveKey("keep")), HaveKeyWithValue("groups", HaveLen(2)), Not(HaveKey("storage")),
		HaveKeyWithValue("template", HaveKeyWithValue("containers", ConsistOf(HaveKeyWithValue("image", "db:v12"))))))
})
