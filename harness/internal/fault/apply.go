package fault

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (a *action) apply(m *scenario.Manifest) {
	a.announce("apply %s", kube.KeyOf(&m.Unstructured))
	a.retry(func() error { return a.Apply(&m.Unstructured) })
}

// Apply creates an object and its namespace, or updates it as kubectl apply does: fields that the
// last Apply set and obj lacks are removed, and those of other writers are kept.
func (s *Executor) Apply(obj client.Object) error {
	kind, err := apiutil.GVKForObject(obj, s.cluster.Scheme())
	if err != nil {
		return err
	}
	req, err := s.request(kube.Create, kind, obj.GetNamespace(), obj.GetName())
	if err != nil {
		return err
	}
	if req.Namespace != "" && s.cluster.Get(kube.Key{Kind: kube.NamespaceKind, Name: req.Namespace}) == nil {
		if err := backend.EnsureNamespace(s.cluster, req.Namespace); err != nil {
			return err
		}
	}
	req.FieldValidation = metav1.FieldValidationStrict
	req.Object = obj.DeepCopyObject().(client.Object)
	req.Object.SetNamespace(req.Namespace)
	_, err = s.cluster.Do(req)
	if apierrors.IsAlreadyExists(err) {
		err = s.reapply(req, obj)
	}
	if err == nil {
		s.applied[req.Key()] = obj
	}
	return err
}

func (s *Executor) reapply(create *kube.Request, obj client.Object) error {
	get := *create
	get.Verb, get.Object = kube.Get, nil
	stored, err := s.cluster.Do(&get)
	if err != nil {
		return err
	}
	last := s.applied[create.Key()]
	if last == nil {
		last = &unstructured.Unstructured{Object: map[string]any{}}
	}
	var docs [3][]byte
	for i, o := range []client.Object{last, obj, stored.Object} {
		if docs[i], err = json.Marshal(o); err != nil {
			return err
		}
	}
	patch := get
	patch.Verb, patch.PatchType = kube.Patch, types.MergePatchType
	if patch.Patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(docs[0], docs[1], docs[2]); err != nil {
		return err
	}
	_, err = s.cluster.Do(&patch)
	return err
}
