package explore

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// editor makes up other endings for a story.
type editor struct {
	// forks are the points from which it may go on otherwise.
	forks []fork
}

// fork is a story up to some step.
type fork struct {
	stages    []stage
	resources []resource
	pods      []*scenario.Delete
	// done is when the work on its last step was over.
	done time.Duration
}

// resource is an object of the user's that the operator acts on.
type resource struct {
	key  kube.Key
	kind string
	// made is its manifest, and spec what it has come to since.
	made *scenario.Manifest
	spec map[string]any
	// earlier is the spec before the last drawn change, and schema is nil unless it is one of the operator's kinds.
	earlier map[string]any
	schema  *apiextensionsv1.JSONSchemaProps
	gone    bool
	// ownNamespace is set if nothing of the operator or of Kubernetes is in its namespace.
	ownNamespace bool
}

// editor is nil for an operator with a generator of its own, and for a story with nothing to edit.
func (v *survey) editor() *editor {
	if v.subject.Plugin.Generate != nil {
		return nil
	}
	e := &editor{}
	for fired := range len(v.stages) + 1 {
		changes := len(v.changes)
		if fired < len(v.stages) {
			changes = v.stages[fired].changes
		}
		// Steps that fire together belong together.
		if fired > 0 && fired < len(v.stages) && v.stages[fired].at-v.stages[fired-1].at < time.Second {
			continue
		}
		world := v.worldAfter(changes)
		if f := (fork{stages: v.stages[:fired], resources: v.resourcesIn(world, v.stages[:fired]), pods: v.podsIn(world)}); len(f.resources) > 0 {
			if changes > 0 {
				f.done = v.changes[changes-1].At.Sub(v.zero).Truncate(time.Second)
			}
			e.forks = append(e.forks, f)
		}
	}
	if len(e.forks) == 0 {
		return nil
	}
	return e
}

func (v *survey) resourcesIn(world *kube.Store, stages []stage) (found []resource) {
	var manifests []*scenario.Manifest
	for i := range v.story.Cluster.Objects {
		manifests = append(manifests, &v.story.Cluster.Objects[i])
	}
	for _, s := range stages {
		if m := v.story.Steps[s.step].Apply; m != nil {
			manifests = append(manifests, m)
		}
	}
	for _, m := range manifests {
		key := kube.KeyOf(&m.Unstructured)
		obj := cmp.Or(world.Get(key), world.Get(kube.Key{Kind: key.Kind, Namespace: metav1.NamespaceDefault, Name: key.Name}))
		if obj == nil || obj.GetDeletionTimestamp() != nil || m.GetUID() != "" {
			continue
		}
		r := resource{key: kube.KeyOf(obj), kind: v.nameOf(key.Kind), made: m, schema: v.schemaOf(key), ownNamespace: v.isUsers(obj.GetNamespace())}
		written := slices.ContainsFunc(v.changes, func(c *kube.Change) bool { return c.Key == r.key && c.Actor == kube.ActorController })
		if r.schema == nil && (!written || key.Kind == kube.NodeKind || key.Kind == kube.NamespaceKind) {
			continue
		}
		if fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj); err == nil {
			r.spec, _ = fields["spec"].(map[string]any)
		}
		found = append(slices.DeleteFunc(found, func(other resource) bool { return other.key == r.key }), r)
	}
	return found
}

// isUsers reports whether a namespace could be deleted with no harm to the operator.
func (v *survey) isUsers(namespace string) bool {
	if namespace == "" || namespace == metav1.NamespaceDefault || strings.HasPrefix(namespace, "kube-") {
		return false
	}
	packaged := v.subject.Plugin.Packaged
	return packaged == nil || !slices.ContainsFunc(packaged.Install, func(u *unstructured.Unstructured) bool { return u.GetNamespace() == namespace })
}

// schemaOf returns the schema of a stored object's spec, or nil if its kind is not the operator's.
func (v *survey) schemaOf(key kube.Key) *apiextensionsv1.JSONSchemaProps {
	for _, crd := range v.subject.Loaded.CRDs {
		for _, version := range crd.Spec.Versions {
			if kube.DefinedBy(crd).GroupKind() == key.Kind && version.Storage && version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
				return new(version.Schema.OpenAPIV3Schema.Properties["spec"])
			}
		}
	}
	return nil
}

// podsIn lists the deletions of pods that something would replace.
func (v *survey) podsIn(world *kube.Store) (deletions []*scenario.Delete) {
	for _, obj := range world.List(kube.PodKind, "", nil) {
		pod := obj.(*corev1.Pod)
		owner, selector := metav1.GetControllerOfNoCopy(pod), selectorOf(pod)
		if owner != nil && owner.Kind != "Node" && len(selector.MatchLabels) > 0 && !kube.HasEnded(pod) && !v.subject.Plugin.Packaged.IsReplica(pod) {
			deletions = append(deletions, &scenario.Delete{Kind: kube.PodKind.Kind, Namespace: pod.Namespace, Selector: selector})
		}
	}
	return deletions
}
