package scenario

import (
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"
)

var update = flag.Bool("update", false, "write the JSON Schema instead of checking it")

type node = map[string]any

// comments holds the comment of each field, by "Type.Field".
type comments map[string]string

func (c comments) read(file *ast.File) {
	ast.Inspect(file, func(n ast.Node) bool {
		if declared, ok := n.(*ast.TypeSpec); ok {
			if fields, ok := declared.Type.(*ast.StructType); ok {
				for _, f := range fields.Fields.List {
					for _, name := range f.Names {
						c[declared.Name.Name+"."+name.Name] = strings.Join(strings.Fields(f.Doc.Text()), " ")
					}
				}
			}
		}
		return true
	})
}

func (c comments) schema(t reflect.Type) node {
	texts := node{"type": "object", "additionalProperties": node{"type": []string{"string", "number", "boolean", "null"}}}
	switch t {
	case reflect.TypeFor[time.Duration]():
		return node{"type": "string", "pattern": `^(0|(([0-9]*\.)?[0-9]+(ns|us|µs|ms|s|m|h))+)$`}
	case reflect.TypeFor[Manifest]():
		return node{"type": "object", "required": []string{"apiVersion", "kind"}}
	case reflect.TypeFor[map[string]any]():
		return node{"type": "object"}
	case reflect.TypeFor[map[string]string]():
		return texts
	case reflect.TypeFor[metav1.LabelSelector]():
		return node{"anyOf": []node{c.object(t), texts, {"type": "string"}}}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return c.schema(t.Elem())
	case reflect.Slice:
		return node{"type": "array", "items": c.schema(t.Elem())}
	case reflect.Struct:
		return c.object(t)
	case reflect.Int:
		return node{"type": "integer", "minimum": 0}
	case reflect.Int64:
		return node{"type": "integer"}
	case reflect.Bool:
		return node{"type": "boolean"}
	default:
		if values := allowedValues(t); values != nil {
			return node{"type": "string", "enum": values}
		}
		return node{"type": "string"}
	}
}

func (c comments) object(t reflect.Type) node {
	properties := node{}
	object := node{"type": "object", "additionalProperties": false, "properties": properties}
	var required []string
	for _, f := range fieldsOf(t) {
		declared := t.Field(f.index)
		property := c.schema(declared.Type)
		if text := c[t.Name()+"."+declared.Name]; text != "" {
			property["description"] = f.name + strings.TrimPrefix(text, declared.Name)
		}
		if f.positive && property["type"] == "integer" {
			property["minimum"] = 1
		}
		if properties[f.name] = property; f.required {
			required = append(required, f.name)
		}
	}
	if required != nil {
		object["required"] = required
	}
	return object
}

// CheckSchema compares a kind's schema with the one that its type and the comments in some files give.
// It returns a function that checks a document against it.
func CheckSchema(t *testing.T, kind string, root reflect.Type, files ...string) func(text string) error {
	schemaFile := "../../docs/" + strings.ToLower(kind) + ".schema.json"
	g, c := NewWithT(t), comments{}
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		g.Expect(err).NotTo(HaveOccurred())
		c.read(file)
	}
	object := c.schema(root)
	object["$schema"], object["title"] = "http://json-schema.org/draft-07/schema#", "Quorate "+strings.ToLower(kind)
	object["required"] = append([]string{"apiVersion", "kind"}, object["required"].([]string)...)
	properties := object["properties"].(node)
	properties["apiVersion"], properties["kind"] = node{"enum": []string{APIVersion}}, node{"enum": []string{kind}}
	generated, err := json.MarshalIndent(object, "", " ")
	g.Expect(err).NotTo(HaveOccurred())
	if *update {
		g.Expect(os.WriteFile(schemaFile, append(generated, '\n'), 0o600)).To(Succeed())
	}
	g.Expect(os.ReadFile(schemaFile)).To(MatchJSON(generated), "the schema is out of date: run make schema")

	var schema spec.Schema
	g.Expect(json.Unmarshal(generated, &schema)).To(Succeed())
	return func(text string) error {
		var value any
		g.Expect(yaml.Unmarshal([]byte(text), &value)).To(Succeed())
		return validate.AgainstSchema(&schema, value, strfmt.Default)
	}
}

func TestSchema(t *testing.T) {
	g := NewWithT(t)
	against := CheckSchema(t, Kind, reflect.TypeFor[Scenario](), "scenario.go", "cluster.go", "step.go", "actions.go", "machines.go", "network.go", "replicas.go")
	example, err := os.ReadFile("testdata/everything.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(against(string(example))).To(Succeed())
	g.Expect(against(strings.Replace(string(example), "rebootNode", "reboot", 1))).NotTo(Succeed())
	g.Expect(against(strings.Replace(string(example), "1h30m", "90", 1))).NotTo(Succeed())
}
