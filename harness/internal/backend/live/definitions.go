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

// A server ends the watches of a kind a second after its CRD has changed, and
// they cannot be resumed. So that is the one time at which a kind is listed again.

// edition tells the specs of a CRD apart.
type edition struct {
	uid        types.UID
	generation int64
}

func editionOf(crd client.Object) edition { return edition{crd.GetUID(), crd.GetGeneration()} }

func definitionKey(name string) kube.Key { return kube.Key{Kind: kube.DefinitionKind, Name: name} }

// servedAs is the kind that a CRD defines, at the version in which it is followed. That is empty if none is served.
func servedAs(crd *apiextensionsv1.CustomResourceDefinition) schema.GroupVersionKind {
	kind := kube.DefinedBy(crd).GroupKind().WithVersion("")
	for _, v := range crd.Spec.Versions {
		if v.Served && (v.Storage || kind.Version == "") {
			kind.Version = v.Name
		}
	}
	return kind
}

// isServed reports whether there is a kind to follow.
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
	if _, followed := a.editions[crd.Name]; !followed && isServed(crd) {
		a.editions[crd.Name] = edition{}
		a.start(&watcher{api: a, kind: kind, definition: crd.Name})
	}
}

// awaitDefinition waits until a CRD that was written is in force, so that the next call is judged by it.
func (a *API) awaitDefinition(written client.Object) error {
	name := written.GetName()
	return a.await(phrase("CRD "+name+" to be served"), func() bool {
		crd := definition.Of(a.store.Get(definitionKey(name)))
		return crd == nil || servedAs(crd).Version == "" || apihelpers.IsCRDConditionFalse(crd, apiextensionsv1.NamesAccepted) || a.editions[name] == editionOf(crd)
	})
}

// redefined lists the watcher's kind again if its CRD has changed, and reports whether that is still served.
// It is patient, since the server may be restarting, and learns of its own CRDs through a watch.
func (w *watcher) redefined(ctx context.Context) (served bool, err error) {
	for began := time.Now(); ; {
		if served, err = w.relist(ctx); err == nil || time.Since(began) > patience || !sleep(ctx, retryPause) {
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
	if editionOf(crd) == w.edition {
		return true, nil
	}
	list, err := a.list(ctx, &kube.Request{Verb: kube.List, Kind: servedAs(crd)}, nil, runtime.ContentTypeJSON)
	if err != nil {
		return false, fmt.Errorf("listing it after its CRD changed: %w", err)
	}
	w.kind, w.edition, w.revision = servedAs(crd), editionOf(crd), list.Revision
	a.Post(func() {
		a.replace(servedAs(crd).GroupKind(), list.Items, list.Revision)
		a.editions[crd.Name] = editionOf(crd)
	})
	return true, nil
}

// undefine ends the following of a kind, which begins afresh if its CRD is back already.
func (a *API) undefine(w *watcher, gone bool) {
	if delete(a.editions, w.definition); gone {
		a.replace(w.kind.GroupKind(), nil, a.timeline.now().revision)
	}
	if crd := a.store.Get(definitionKey(w.definition)); crd != nil && editionOf(crd) != w.edition {
		a.define(crd)
	}
}

// replace makes the Reader show a list. An object may differ at the same revision, by a new schema's defaults.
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
			a.apply(watch.Added, obj, revisionOf(obj))
		case revisionOf(old) != revisionOf(obj):
			a.apply(watch.Modified, obj, revisionOf(obj))
		case !reflect.DeepEqual(old, obj):
			a.apply(watch.Modified, obj, revision)
		}
	}
	a.seen[kind] = revision
}
