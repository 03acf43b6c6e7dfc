package live

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/definition"
	"github.com/quorate-dev/quorate/sim/kube"
)

// A server ends the watches of a kind one second after its CRD changes, and they cannot
// be resumed. That is the only time at which a kind is listed again.

// specVersion identifies one version of a CRD's spec.
type specVersion struct {
	uid        types.UID
	generation int64
}

func specVersionOf(crd client.Object) specVersion {
	return specVersion{crd.GetUID(), crd.GetGeneration()}
}

func definitionKey(name string) kube.Key { return kube.Key{Kind: kube.DefinitionKind, Name: name} }

// servedAs returns the kind that a CRD defines, at the version to watch. The version is empty if none is served.
func servedAs(crd *apiextensionsv1.CustomResourceDefinition) schema.GroupVersionKind {
	kind := kube.DefinedBy(crd).GroupKind().WithVersion("")
	for _, v := range crd.Spec.Versions {
		if v.Served && (v.Storage || kind.Version == "") {
			kind.Version = v.Name
		}
	}
	return kind
}

// isServed reports whether the CRD's kind can be watched.
func isServed(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return crd != nil && servedAs(crd).Version != "" && apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established)
}

// define takes note of a CRD that has changed, and follows its kind if nothing does yet.
func (a *API) define(obj client.Object) {
	crd := definition.Of(obj)
	if crd == nil || servedAs(crd).Version == "" {
		return
	}
	kind, next := servedAs(crd), *a.served.Load()
	next.mapper, next.watched = definition.Mapper(next.mapper, crd), maps.Clone(next.watched)
	next.watched[kind.GroupKind()] = kind
	a.served.Store(&next)
	if _, followed := a.listedSpecs[crd.Name]; !followed && isServed(crd) {
		a.listedSpecs[crd.Name] = specVersion{}
		a.start(&watcher{api: a, kind: kind, definition: crd.Name})
	}
}

// awaitDefinition waits until a CRD that was just written is in force, so that it applies to the next call.
func (a *API) awaitDefinition(written client.Object) error {
	name := written.GetName()
	return a.await(awaited("CRD "+name+" to be served"), func() bool {
		crd := definition.Of(a.store.Get(definitionKey(name)))
		return crd == nil || servedAs(crd).Version == "" || apihelpers.IsCRDConditionFalse(crd, apiextensionsv1.NamesAccepted) || a.listedSpecs[name] == specVersionOf(crd)
	})
}

// redefined lists the watcher's kind again if its CRD has changed, and reports whether the kind is still served. It
// retries, since the server may be restarting, and learns of its own CRDs only through a watch.
func (w *watcher) redefined(ctx context.Context) (served bool, err error) {
	for began := time.Now(); ; {
		if served, err = w.relist(ctx); err == nil || time.Since(began) > serverTimeout || !sleep(ctx, retryPause) {
			return served, err
		}
	}
}

func (w *watcher) relist(ctx context.Context) (served bool, err error) {
	a := w.api
	got, err := a.list(ctx, &kube.Request{Verb: kube.Get, Kind: kube.DefinitionKind.WithVersion("v1"), Name: w.definition}, nil, runtime.ContentTypeJSON)
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading its CRD: %w", err)
	}
	crd := definition.Of(got.Object)
	if !isServed(crd) {
		a.Post(func() { a.undefine(w, got.Object == nil) })
		return false, nil
	}
	if specVersionOf(crd) == w.specVersion {
		return true, nil
	}
	list, err := a.list(ctx, &kube.Request{Verb: kube.List, Kind: servedAs(crd)}, nil, runtime.ContentTypeJSON)
	if err != nil {
		return false, fmt.Errorf("listing it after its CRD changed: %w", err)
	}
	w.kind, w.specVersion, w.revision = servedAs(crd), specVersionOf(crd), list.Revision
	a.Post(func() {
		a.replace(servedAs(crd).GroupKind(), list.Items, list.Revision)
		a.listedSpecs[crd.Name] = specVersionOf(crd)
	})
	return true, nil
}

// undefine stops watching a kind. If its CRD has already been created again, a new watch begins.
func (a *API) undefine(w *watcher, gone bool) {
	if delete(a.listedSpecs, w.definition); gone {
		a.replace(w.kind.GroupKind(), nil, a.timeline.now().revision)
	}
	if crd := a.store.Get(definitionKey(w.definition)); crd != nil && specVersionOf(crd) != w.specVersion {
		a.define(crd)
	}
}

// replace makes the Reader show a list. An object may differ at the same revision, if a new schema has added defaults.
func (a *API) replace(kind schema.GroupKind, items []client.Object, revision uint64) {
	listed := map[kube.Key]types.UID{}
	for _, obj := range items {
		listed[kube.KeyOf(obj)] = obj.GetUID()
	}
	for _, old := range a.store.List(kind, "", nil) {
		if listed[kube.KeyOf(old)] != old.GetUID() {
			a.apply(watch.Deleted, old, revision)
		}
	}
	for _, obj := range items {
		switch old := a.store.Get(kube.KeyOf(obj)); {
		case old == nil:
			a.apply(watch.Added, obj, kube.RevisionOf(obj))
		case kube.RevisionOf(old) != kube.RevisionOf(obj):
			a.apply(watch.Modified, obj, kube.RevisionOf(obj))
		case !reflect.DeepEqual(old, obj):
			a.apply(watch.Modified, obj, revision)
		}
	}
	a.seen[kind] = revision
}
