// Package manifest reads Kubernetes objects from manifests, CRD files and
// cluster dumps. Its errors are document.Problems: all that is wrong, by line.
package manifest

import (
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/internal/document"
)

// Visit receives an object and the place where it was written.
type Visit func(*unstructured.Unstructured, document.Pos)

// Read returns the objects in one file's contents.
func Read(name string, data []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	err := each(name, data, func(obj *unstructured.Unstructured, _ document.Pos) { objects = append(objects, obj) })
	return objects, err
}

// Load returns the objects in files, and in the YAML and JSON files under folders.
func Load(paths ...string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	err := Walk(document.Files{}, paths, func(obj *unstructured.Unstructured, _ document.Pos) { objects = append(objects, obj) })
	return objects, err
}

// each visits the objects in one file's contents.
func each(name string, data []byte, visit Visit) error {
	var problems document.Problems
	document.Each(name, data, &problems, func(n *yaml.Node) {
		if IsKustomization(n) {
			return
		}
		if obj := FromNode(n, name, &problems); obj != nil {
			visit(obj, document.Pos{File: name, Line: n.Line})
		}
	})
	return problems.Err()
}

// IsKustomization reports whether a document is Kustomize's configuration. Folders of
// manifests often hold one, but it is not a Kubernetes object.
func IsKustomization(n *yaml.Node) bool {
	return document.Text(n, "kind") == "Kustomization" && document.Field(n, "spec") == nil
}

// Walk visits the objects in files, and in the YAML and JSON files under folders, with their positions.
func Walk(files document.Files, paths []string, visit Visit) error {
	var problems document.Problems
	for _, root := range paths {
		files.ReadEach(root, &problems, func(name string, data []byte, _ bool) { problems.Join(each(name, data, visit)) })
	}
	return problems.Err()
}

// FromNode converts a node of the named file, or reports why it is no object and returns nil.
func FromNode(n *yaml.Node, file string, problems *document.Problems) *unstructured.Unstructured {
	pos := document.Pos{File: file, Line: n.Line}
	fields, ok := document.Value(n, file, problems).(map[string]any)
	if !ok {
		problems.Add(pos, "expected a manifest, but found %s", document.Shape(n))
		return nil
	}
	obj := &unstructured.Unstructured{Object: fields}
	// The getters of Unstructured answer "" for a value of the wrong type.
	ok = metadataIsText(document.Field(n, "metadata"), fields, file, problems)
	if lacks := Lacks(obj); ok && lacks != "" {
		problems.Add(pos, "the manifest needs %s", lacks)
		ok = false
	}
	if !ok {
		return nil
	}
	return obj
}

// Lacks names the first required field that obj does not have, or is empty.
func Lacks(obj *unstructured.Unstructured) string {
	version, err := schema.ParseGroupVersion(obj.GetAPIVersion())
	switch {
	case err != nil || version.Version == "":
		return "an apiVersion, such as v1 or apps/v1"
	case obj.GetKind() == "":
		return "a kind"
	case obj.GetName() == "" && obj.GetGenerateName() == "":
		return "a metadata.name"
	}
	return ""
}

func metadataIsText(n *yaml.Node, object map[string]any, file string, problems *document.Problems) bool {
	ok := true
	need := func(what string, value any, at *yaml.Node) {
		if _, text := value.(string); !text {
			problems.Add(document.Pos{File: file, Line: at.Line}, "metadata.%s must be text, but is %s; put it in quotes", what, document.Shape(at))
			ok = false
		}
	}
	metadata, _ := object["metadata"].(map[string]any)
	for key, at := range document.Pairs(n) {
		value := metadata[key.Value]
		switch entries, isMap := value.(map[string]any); {
		case value == nil:
		case key.Value == "name", key.Value == "namespace":
			need(key.Value, value, at)
		case key.Value != "labels" && key.Value != "annotations":
		case !isMap:
			problems.Add(document.Pos{File: file, Line: at.Line}, "metadata.%s must be a mapping, but found %s", key.Value, document.Shape(at))
			ok = false
		default:
			for name, entry := range document.Pairs(at) {
				if entries[name.Value] == nil {
					entries[name.Value] = ""
				}
				need(key.Value+"."+name.Value, entries[name.Value], entry)
			}
		}
	}
	return ok
}
