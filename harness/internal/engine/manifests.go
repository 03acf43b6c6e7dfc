package engine

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/harness/internal/manifest"
	"github.com/quorate-dev/quorate/harness/plugin"
)

func readCRDs(op *plugin.Operator) ([]*unstructured.Unstructured, error) {
	documents, err := loadManifests(document.Files{}, op.CRDs...)
	if err == nil && op.CRDFS != nil {
		var more []*unstructured.Unstructured
		more, err = loadManifests(document.Files{FS: op.CRDFS}, ".")
		documents = append(documents, more...)
	}
	if err != nil || op.Packaged == nil {
		return documents, err
	}
	for _, crd := range op.Packaged.CRDs {
		documents = append(slices.DeleteFunc(documents, func(o *unstructured.Unstructured) bool { return o.GetName() == crd.GetName() }), crd)
	}
	return documents, nil
}

// loadManifests accepts kubebuilder's folders unchanged. Kustomize is not run, so its files and patches are skipped.
func loadManifests(files document.Files, paths ...string) ([]*unstructured.Unstructured, error) {
	var wanted []string
	for _, root := range paths {
		names, folder, err := files.Find(root)
		if err != nil || !folder || len(names) == 0 {
			// Walk reports a path that is missing or empty.
			wanted = append(wanted, root)
			continue
		}
		wanted = append(wanted, slices.DeleteFunc(names, func(name string) bool {
			within, _ := filepath.Rel(root, name)
			return forKustomize.MatchString(filepath.ToSlash(within))
		})...)
	}
	var documents []*unstructured.Unstructured
	err := manifest.Walk(files, wanted, func(obj *unstructured.Unstructured, _ document.Pos) { documents = append(documents, obj) })
	return documents, err
}

var forKustomize = regexp.MustCompile(`(^|/)(patches/|kustomiz(ation|econfig)\.ya?ml$)|[-_]patch\.ya?ml$`)

func readWebhooks(op *plugin.Operator, loaded *backend.Operator) error {
	if len(op.Webhooks) == 0 {
		return nil
	}
	documents, err := loadManifests(document.Files{}, op.Webhooks...)
	if err != nil {
		return err
	}
	if loaded.Mutating, err = decodeAll[admissionv1.MutatingWebhookConfiguration](documents, "MutatingWebhookConfiguration"); err != nil {
		return err
	}
	if loaded.Validating, err = decodeAll[admissionv1.ValidatingWebhookConfiguration](documents, "ValidatingWebhookConfiguration"); err != nil {
		return err
	}
	if len(loaded.Mutating)+len(loaded.Validating) == 0 {
		return fmt.Errorf("there is no webhook configuration in %q", op.Webhooks)
	}
	return nil
}

// decodeAll skips other kinds, since these folders often hold a Service as well.
func decodeAll[T any](documents []*unstructured.Unstructured, kind string) ([]*T, error) {
	var objects []*T
	for _, doc := range documents {
		if doc.GetKind() != kind {
			continue
		}
		obj := new(T)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(doc.Object, obj); err != nil {
			return nil, fmt.Errorf("reading the %s %s: %w", kind, doc.GetName(), err)
		}
		objects = append(objects, obj)
	}
	return objects, nil
}
