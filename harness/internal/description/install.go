package description

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/harness/internal/manifest"
	"github.com/quorate-dev/quorate/sim/kube"
)

// install adds an entry's manifests. A manifest replaces an earlier one of the same name, as it would if both were applied.
func (l *loader) install(ctx context.Context, at, entry string) {
	path, err := find(ctx, l.dir, entry)
	if err != nil {
		l.problem(at, "%v", err)
		return
	}
	var objects []*unstructured.Unstructured
	if dir := kustomizationAt(path); dir != "" {
		if objects, err = Kustomize(dir); err != nil {
			l.problem(at, "%v", err)
		}
	} else if exists(filepath.Join(path, "Chart.yaml")) {
		l.problem(at, "%s is a Helm chart; write it to a file with `helm template --include-crds`, and name that", path)
	} else {
		objects, err = manifest.Load(path)
		l.problems.Join(err)
	}
	for _, obj := range objects {
		// Whether other kinds are cluster-scoped is not known until the catalog is loaded.
		if kind := kube.KeyOf(obj).Kind; kind == kube.NamespaceKind || kind == kube.DefinitionKind {
			obj.SetNamespace("")
		} else {
			obj.SetNamespace(cmp.Or(obj.GetNamespace(), l.File.Namespace, metav1.NamespaceDefault))
		}
		key := kube.KeyOf(obj)
		l.Manifests = append(slices.DeleteFunc(l.Manifests, func(o *unstructured.Unstructured) bool { return key.Name != "" && kube.KeyOf(o) == key }), obj)
	}
}
