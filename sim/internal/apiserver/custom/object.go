// Package custom serves the kinds that CustomResourceDefinitions define, with
// the libraries that a real server uses to default, prune and validate them.
package custom

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// object is a custom resource as a real server would store it. The operator's Go type cannot be used for this, since
// it loses the difference between absent and zero, on which defaults and the generation depend.
type object struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	// content is everything except apiVersion, kind and metadata, as parsed JSON. Values below the top level are shared
	// between revisions of the object.
	content map[string]any
	// validUnder is the schema that the content is known to satisfy in full, or nil. An object from a dump, or from before
	// a change to its CRD, may violate its schema. Only the server's libraries know which errors ratcheting then allows.
	validUnder *compiled
	// passedUnchanged lists the top-level fields whose CEL rules have passed with oldSelf equal to self.
	passedUnchanged []string
}

// DeepCopyObject implements runtime.Object.
func (o *object) DeepCopyObject() runtime.Object {
	return &object{TypeMeta: o.TypeMeta, ObjectMeta: *o.DeepCopy(), content: runtime.DeepCopyJSON(o.content)}
}

// forRules is the object as schemas and rules see it.
func (o *object) forRules() map[string]any {
	root := make(map[string]any, len(o.content)+3)
	maps.Copy(root, o.content)
	meta := map[string]any{"name": o.Name}
	if o.GenerateName != "" {
		meta["generateName"] = o.GenerateName
	}
	root["apiVersion"], root["kind"], root["metadata"] = o.APIVersion, o.Kind, meta
	return root
}

// encode returns the whole object, sharing its content.
func (o *object) encode() (map[string]any, error) {
	meta, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&o.ObjectMeta)
	root := o.forRules()
	root["metadata"] = meta
	return root, err
}

func isHeader(name string) bool { return name == "apiVersion" || name == "kind" || name == "metadata" }
