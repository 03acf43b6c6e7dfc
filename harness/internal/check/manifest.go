package check

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/harness/internal/manifest"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// MaxPods bounds the pods of a run. Kubernetes itself is made for 150,000.
const MaxPods = 200_000

func (v *validator) manifest(path string, m *scenario.Manifest) {
	kind := m.GroupVersionKind()
	if kind.Kind == "" {
		return
	}
	served, err := resolve(v.kinds, kind.GroupKind().String())
	if err != nil {
		v.problem(path+".kind", "%v", err)
		return
	}
	if _, err := v.catalog.Mapper().RESTMapping(kind.GroupKind(), kind.Version); err != nil || served.Group != kind.Group {
		v.problem(path+".apiVersion", "%s is not served as %q; did you mean %q?", kind.Kind, m.GetAPIVersion(), served.GroupVersion())
		return
	}
	if typed, err := v.catalog.Scheme().New(kind); err == nil {
		for _, mismatch := range manifest.Mismatches(&m.Unstructured, typed) {
			v.problem(strings.TrimSuffix(path+"."+mismatch.Path, "."), "%s", mismatch.Message)
		}
	}
	if replicas, _, _ := unstructured.NestedInt64(m.Object, "spec", "replicas"); replicas > MaxPods && kind.Group == appsv1.GroupName {
		v.problem(path+".spec.replicas", "is %d, and the limit on a cluster's pods is %d", replicas, MaxPods)
	}
}
