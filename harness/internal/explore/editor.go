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

// editor replaces the end of a scenario with generated edits.
type editor struct {
	// branchPoints are the places at which the scenario may be cut off.
	branchPoints []branchPoint
}

// branchPoint is a scenario up to one of its steps.
type branchPoint struct {
	firedSteps []firedStep
	resources  []resource
	pods       []*scenario.Delete
	// done is when the cluster stopped changing after the last of these steps.
	done time.Duration
	// leaks reports whether a patch would add a secret to a reproducer.
	leaks func(*scenario.Patch) bool
}

// resource is an object of the user's that the operator acts on.
type resource struct {
	key  kube.Key
	kind string
	// manifest is how the object was created, and spec is its current spec.
	manifest *scenario.Manifest
	spec     map[string]any
	// earlier is the spec before the last generated change. schema is nil unless the object is of one of the operator's
	// kinds.
	earlier map[string]any
	schema  *apiextensionsv1.JSONSchemaProps
	gone    bool
	// ownNamespace is set if nothing of the operator or of Kubernetes is in its namespace.
	ownNamespace bool
}

// editor returns nil if the operator has its own generator, or if the scenario has nothing to edit.
func (v *survey) editor() *editor {
	if v.subject.Plugin.Generate != nil {
		return nil
	}
	e, leaks := &editor{}, v.leakCheck()
	for fired := range len(v.firedSteps) + 1 {
		changes := len(v.changes)
		if fired < len(v.firedSteps) {
			changes = v.firedSteps[fired].changes
		}
		// Never cut between steps that fire together.
		if fired > 0 && fired < len(v.firedSteps) && v.firedSteps[fired].at-v.firedSteps[fired-1].at < time.Second {
			continue
		}
		world := v.worldAfter(changes)
		if f := (branchPoint{firedSteps: v.firedSteps[:fired], resources: v.resourcesIn(world, v.firedSteps[:fired]), pods: v.podsIn(world), leaks: leaks}); len(f.resources) > 0 {
			if changes > 0 {
				f.done = v.changes[changes-1].At.Sub(v.zero).Truncate(time.Second)
			}
			e.branchPoints = append(e.branchPoints, f)
		}
	}
	if len(e.branchPoints) == 0 {
		return nil
	}
	return e
}

func (v *survey) resourcesIn(world *kube.Store, firedSteps []firedStep) (found []resource) {
	var manifests []*scenario.Manifest
	for i := range v.base.Cluster.Objects {
		manifests = append(manifests, &v.base.Cluster.Objects[i])
	}
	for _, s := range firedSteps {
		if m := v.base.Steps[s.step].Apply; m != nil {
			manifests = append(manifests, m)
		}
	}
	for _, m := range manifests {
		key := kube.KeyOf(&m.Unstructured)
		obj := cmp.Or(world.Get(key), world.Get(kube.Key{Kind: key.Kind, Namespace: metav1.NamespaceDefault, Name: key.Name}))
		if obj == nil || obj.GetDeletionTimestamp() != nil || m.GetUID() != "" {
			continue
		}
		r := resource{key: kube.KeyOf(obj), kind: v.nameOf(key.Kind), manifest: m, schema: v.schemaOf(key), ownNamespace: v.isUserNamespace(obj.GetNamespace())}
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

// isUserNamespace reports whether a namespace could be deleted without harming the operator.
func (v *survey) isUserNamespace(namespace string) bool {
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

// podsIn returns a delete action for each pod that a controller would replace.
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
